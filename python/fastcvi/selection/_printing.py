"""Results as text for a terminal and as HTML for a notebook. Users' text stays text in both."""

from html import escape
from textwrap import fill
from typing import Any

import pandas as pd

from .._text import printable
from ._encoding import Encoding

_WIDTH = 100
_NAMES_LISTED = 6


def listed(items: list[Any]) -> str:
    """The items as in a sentence, with a long list cut short."""
    words = [str(item) for item in items[:_NAMES_LISTED]]
    if len(items) > _NAMES_LISTED:
        words[-1] = f"{len(items) - _NAMES_LISTED + 1:,} more"
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def encoding_notes(encoding: Encoding) -> list[str]:
    """A line for each treatment, naming the columns that got it."""
    if encoding.distances is not None:
        return ["Methods that need coordinates got some that were fitted to the distances."]
    return [
        f"{'Column' if len(names) == 1 else 'Columns'} {listed(names.tolist())}: {treatment}."
        for treatment, names in encoding.columns.groupby("treatment", sort=False)["column"]
    ]


def as_text(verdict: str, table: pd.DataFrame, notes: list[str]) -> str:
    notes = _problems(table) + notes
    lines = [fill(printable(note), _WIDTH, subsequent_indent="  ") for note in notes]
    return "\n".join([fill(printable(verdict), _WIDTH), "", _shown(table).to_string(), "", *lines])


def as_html(verdict: str, table: pd.DataFrame, notes: list[str]) -> str:
    items = "".join(f"<li>{escape(printable(note))}</li>" for note in _problems(table) + notes)
    # The classes keep Jupyter from reading dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(printable(verdict))}</b></p>'
        f"{_shown(table).to_html(escape=True)}<ul>{items}</ul></div>"
    )


def _problems(table: pd.DataFrame) -> list[str]:
    groups = table[table["problem"] != ""].groupby("problem", sort=False)
    return [f"{listed(rows.index.tolist())}: {problem}." for problem, rows in groups]


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    shown = table.drop(columns="problem").set_axis([printable(name) for name in table.index])
    for name in shown.select_dtypes("float"):
        shown[name] = [_number(value, name == "noise") for value in shown[name]]
    return shown if (table["noise"] > 0).any() else shown.drop(columns="noise")


def _number(value: float, is_share: bool) -> str:
    if value != value:
        return "-"
    if is_share:
        return f"{value:.0%}"
    return (
        f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}" if value < 1e9 else f"{value:.2e}"
    )
