"""Conditions in the table's own column names and values."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._table.layout import Layout
from .._table.schema.summary import SAMPLE_SIZE
from .conditions import Events
from .plan import Kind, Plan

_SECONDS_A_DAY = 86_400


def column_titles(plan: Plan, columns: Iterable[int]) -> dict[int, str]:
    """Positions become X0, X1 and so on, and a name that repeats gets its position."""
    names = plan.schema.names
    places = {column: int(plan.places[column]) for column in columns}
    uses = Counter(filter({names[place] for place in places.values()}.__contains__, names))
    titles = {}
    for column, place in places.items():
        name = names[place]
        title = f"X{name}" if isinstance(name, (int, np.integer)) else str(name)
        title = f"column {title}" if title.isdigit() and not plan.has_keywords else title
        titles[column] = title if uses[name] == 1 else f"{title} [{place}]"
    return titles


def word_flag(plan: Plan, column: int, title: str, is_set: bool = True) -> str:
    field = plan.field(column)
    if field.kind == "answers":
        answer = field.levels[column - plan.places.searchsorted(plan.places[column])]
        return f"{title} {'includes' if is_set else 'lacks'} {answer}"
    if field.kind == "number" and not plan.has_keywords:
        return f"{title} {'!=' if is_set else '='} 0"
    return title if is_set else f"not {title}"


def word_level(title: str, level: Any) -> str:
    return f"{title} = {str(level) or repr(str(level))}"


def word_conditions(
    runs: set[tuple[int, int]], events: Events, layout: Layout, plan: Plan
) -> dict[tuple[int, int], str]:
    on_features = [run for run in runs if run[0] < events.n_features]
    meanings = layout.explain(np.array([first for first, _ in on_features], np.intp))
    later_columns = np.append(events.flag_columns, np.arange(len(plan.kinds)))
    others = {
        run: int(later_columns[run[0] - events.n_features]) for run in runs.difference(on_features)
    }
    titles = column_titles(plan, {column for column, _ in meanings}.union(others.values()))
    totals = events.table.sum(axis=0) if plan.n_bins > 1 else np.empty(0)
    words = {}
    for (first, last), (column, code) in zip(on_features, meanings, strict=True):
        title, kind, field = titles[column], plan.kinds[column], plan.field(column)
        if kind == Kind.FLAG:
            words[first, last] = word_flag(plan, column, title)
        elif kind == Kind.CATEGORY:
            words[first, last] = word_level(title, field.levels[code])
        else:
            # A bound is left unsaid unless some row lies beyond it.
            bins, stop = totals[first - code :][: plan.n_bins], code + last - first + 1
            has_low, has_high = bool(bins[:code].any()), bool(bins[stop:].any())
            if kind == Kind.ORDERED:
                levels = [field.levels[code + i] for i in np.flatnonzero(bins[code:stop])]
                words[first, last] = _levels(title, levels, has_low, has_high)
            else:
                row = plan.binned.searchsorted(column)
                edges = plan.edges[row].tolist()
                bounds = (
                    edges[code - 1] if has_low else np.nan,
                    edges[stop - 1] if has_high else np.nan,
                )
                words[first, last] = _range(title, *bounds, plan.samples[row], field.time)
    for run, column in others.items():
        if run[0] - events.n_features < len(events.flag_columns):
            words[run] = word_flag(plan, column, titles[column], is_set=False)
        else:
            words[run] = f"{titles[column]} is missing"
    return words


def _levels(title: str, levels: list[Any], has_low: bool, has_high: bool) -> str:
    """Neighbouring levels of an ordinal scale."""
    if len(levels) == 1:
        return word_level(title, levels[0])
    if has_low and has_high:
        return f"{title} = {levels[0]} {'or' if len(levels) == 2 else 'to'} {levels[-1]}"
    if has_low or has_high:
        return f"{title} = {levels[0]} or above" if has_low else f"{title} = {levels[-1]} or below"
    return f"{title} is not missing"


def _range(title: str, low: float, high: float, sample: Any, time: str) -> str:
    """From `low` up to but not including `high`. NaN is no bound."""
    has_low, has_high, below = low == low, high == high, "<"
    if not (has_low or has_high):
        return f"{title} is not missing"
    values = sample[sample == sample]
    if len(values) < SAMPLE_SIZE:
        # These are all the values that the column has.
        n_values, span = len(values), float(values.max()) - float(values.min())
        values = values[~((values < low) | (values >= high))]
        if len(values) == 1:
            return f"{title} = {_value(values[0], time)}"
        # Whole numbers read best as inclusive bounds, unless those would be far from round.
        is_coarse = n_values <= _core.BINS or span < SAMPLE_SIZE
        if is_coarse and (values == np.floor(values)).all():
            low, high, below = values[0], values[-1], "<="
    if not has_high:
        return f"{title} >= {_value(low, time)}"
    upper = f"{title} {below} {_value(high, time)}"
    return f"{_value(low, time)} <= {upper}" if has_low else upper


def _value(number: float, time: str) -> str:
    if not time:
        # float32 values are written as they were typed.
        is_short = abs(number) < 1e38 and float(np.float32(number)) == number and number % 1 != 0
        return (str(np.float32(number)) if is_short else repr(float(number))).removesuffix(".0")
    if time == "duration":
        duration = pd.Timedelta(float(f"{number * _SECONDS_A_DAY:.15g}"), "s")
        return str(duration).removesuffix(" 00:00:00")
    moment = np.datetime64(round(number * _SECONDS_A_DAY * 1e6), "us")
    return str(np.datetime_as_string(moment, "auto")).replace("T", " ")
