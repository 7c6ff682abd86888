"""The result of `describe`, and how it is shown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from .._files import replacing
from .._table.schema import Schema
from .._text import printable
from .profile import Profile

MAX_SHOWN_CLUSTERS = 50
MAX_SHOWN_COLUMNS = 10
_NOTHING = "nothing sets it clearly apart"
_LEGEND = "The share of rows that fit each descriptor, inside its cluster and outside."


@dataclass(frozen=True, repr=False, eq=False)
class Description:
    """What sets each cluster apart. Print it, or show it in a notebook.

    Attributes
    ----------
    table : DataFrame
        A row for each descriptor, by cluster and then best first: `cluster`, its `size`, the
        `descriptor` in words, its `length` in conditions, `support_inside` and `support_outside`.
    sizes : Series
        The number of rows in each cluster, or the sum of their weights, by label.
    n_noise : int
        The number of rows that were left out as noise.
    left_out : dict
        The reason for each column that was not used.
    columns : DataFrame
        What each column was taken to be: `column`, `kind` and `note`.
    """

    table: pd.DataFrame
    sizes: pd.Series
    n_noise: float
    left_out: dict[Any, str]
    _make_supports: Callable[[], pd.DataFrame]
    _make_profile: Callable[[], Profile]
    _make_importance: Callable[[], pd.Series]
    _schema: Schema

    @property
    def columns(self) -> pd.DataFrame:
        names, fields = self._schema.names, self._schema.fields
        facts = {"kind": [f.kind for f in fields], "note": [f.note for f in fields]}
        return pd.DataFrame({"column": names, **facts})

    @cached_property
    def _profile(self) -> Profile:
        return self._make_profile()

    @property
    def profile(self) -> pd.DataFrame:
        """Every column (rows) by cluster (columns), and in `total`: unrounded means or shares."""
        return self._profile.table

    @cached_property
    def importance(self) -> pd.Series:
        """The share of the uncertainty about a row's cluster that each column removes."""
        return self._make_importance()

    def to_excel(self, path: str | PathLike[str]) -> None:
        """Saves the profile and the descriptors as a workbook. Needs XlsxWriter."""
        from .export import write_description

        with replacing(Path(path)) as file:
            write_description(file, self._profile, self.sizes, self.table)

    @cached_property
    def supports(self) -> pd.DataFrame:
        """The support of each listed descriptor (rows) in every cluster (columns)."""
        return self._make_supports()

    def plot(self, **options: Any) -> Any:
        """Draws `supports` as a heat map. Needs matplotlib."""
        from ..plot import plot_descriptors

        return plot_descriptors(self, **options)

    def __repr__(self) -> str:
        lines = [_LEGEND]
        for heading, rows in self._sections():
            lines += ["", heading]
            lines += ["  inside  outside"] if rows else [f"  {_NOTHING}"]
            lines += [f"  {inside:>6}  {outside:>7}  {words}" for words, inside, outside in rows]
        notes = self._notes()
        return "\n".join([*lines, "", *notes] if notes else lines)

    def _repr_html_(self) -> str:
        left = 'style="text-align:left"'
        body = []
        for heading, rows in self._sections():
            body.append(
                f"<tr><th {left}>{escape(heading)}</th><th>inside</th><th>outside</th></tr>"
            )
            for row in rows or [(_NOTHING, "", "")]:
                words, inside, outside = map(escape, row)
                body.append(f"<tr><td {left}>{words}</td><td>{inside}</td><td>{outside}</td></tr>")
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._notes())
        # The classes keep a notebook from reading dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{_LEGEND}</p>'
            f"<table>{''.join(body)}</table>{notes}</div>"
        )

    def _sections(self) -> Iterator[tuple[str, list[tuple[str, str, str]]]]:
        """Each cluster's heading, and its descriptors with their supports."""
        shown = self.sizes.iloc[:MAX_SHOWN_CLUSTERS]
        rows: dict[Any, list[tuple[str, str, str]]] = {label: [] for label in shown.index}
        for row in self.table[self.table["cluster"].isin(shown.index)].itertuples():
            supports = percent(row.support_inside), percent(row.support_outside)
            rows[row.cluster].append((printable(row.descriptor), *supports))
        n_rows = self.sizes.sum()
        for label, size in shown.items():
            share = percent(size / n_rows)
            yield f"Cluster {printable(label)}: {word_size(size)} ({share})", rows[label]

    def _notes(self) -> list[str]:
        notes = []
        if (hidden := len(self.sizes) - MAX_SHOWN_CLUSTERS) > 0:
            notes.append(f"The other clusters ({hidden:,}) are in .table.")
        if self.n_noise:
            notes.append(f"Left out as noise: {word_size(self.n_noise)}.")
        for name, reason in list(self.left_out.items())[:MAX_SHOWN_COLUMNS]:
            notes.append(f"Left out the column {printable(name)}: {reason}.")
        if (hidden := len(self.left_out) - MAX_SHOWN_COLUMNS) > 0:
            notes.append(f"The other columns left out ({hidden:,}) are in .left_out.")
        for field, places in self._schema.groups.items():
            if note := field.note if field.kind != "vector" else "":
                names = [printable(self._schema.names[place]) for place in places[:3]]
                more = f" and {len(places) - 3:,} more" * (len(places) > 3)
                notes.append(f"{', '.join(names)}{more}: {printable(note)}.")
        return notes


def word_size(count: float) -> str:
    """Fractional weights make a size a float, which is no number of rows."""
    if isinstance(count, float):
        return f"weight {count:,.0f}" if count >= 100 else f"weight {count:.3g}"
    return "1 row" if count == 1 else f"{count:,} rows"


def percent(share: float) -> str:
    """0% and 100% are kept for none and all."""
    share = round(share, 12)  # Sums of weights over the chunks of Dask are not exact.
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
