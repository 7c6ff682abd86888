"""Conditions in the table's own column names and values."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from .._table.layout import Layout
from .conditions import Events
from .ranges import Kind, Plan
from .survey import SAMPLE_SIZE, Survey

_SECONDS_A_DAY = 86_400


def _titles(names: list[Any], columns: set[int]) -> dict[int, str]:
    """Positions become X0, X1 and so on, and a name that repeats gets its position."""
    uses = Counter(filter({names[column] for column in columns}.__contains__, names))
    titles = {}
    for column in columns:
        name = names[column]
        title = f"X{name}" if isinstance(name, (int, np.integer)) else str(name)
        title = f"column {title}" if title.isdigit() else title
        titles[column] = title if uses[name] == 1 else f"{title} [{column}]"
    return titles


def word_conditions(
    runs: set[tuple[int, int]], events: Events, layout: Layout, survey: Survey, plan: Plan
) -> dict[tuple[int, int], str]:
    edges_row = (plan.kinds == Kind.BINS).cumsum() - 1
    on_features = [run for run in runs if run[0] < events.n_features]
    meanings = layout.explain(np.array([first for first, _ in on_features], np.intp))
    later_columns = np.append(events.flag_columns, np.arange(len(plan.kinds)))
    others = {
        run: int(later_columns[run[0] - events.n_features]) for run in runs.difference(on_features)
    }
    titles = _titles(layout.name_list(), {column for column, _ in meanings}.union(others.values()))
    words = {}
    for (first, last), (column, value) in zip(on_features, meanings, strict=True):
        title = titles[column]
        if value is None:
            words[first, last] = f"{title} != 0" if survey.marks_nonzeros else title
        elif plan.kinds[column] == Kind.CATEGORY:
            words[first, last] = f"{title} = {str(value) or repr(str(value))}"
        else:
            bounds = [np.nan, *plan.edges[edges_row[column]].tolist()]
            low, high = bounds[value], bounds[value + last - first + 1]
            words[first, last] = _range(
                title, low, high, survey.samples[column], survey.times.get(column)
            )
    for run, column in others.items():
        title = titles[column]
        if run[0] - events.n_features < len(events.flag_columns):
            words[run] = f"{title} = 0" if survey.marks_nonzeros else f"not {title}"
        else:
            words[run] = f"{title} is missing"
    return words


def _range(title: str, low: float, high: float, sample: Any, time: str | None) -> str:
    """From `low` up to but not including `high`. NaN is no bound."""
    has_low, has_high, below = low == low, high == high, "<"
    if not (has_low or has_high):
        return f"{title} is not missing"
    values = sample[sample == sample]
    if len(values) < SAMPLE_SIZE:
        # These are all the values that the column has.
        values = values[~((values < low) | (values >= high))]
        if len(values) == 1:
            return f"{title} = {_value(values[0], time)}"
        if (values == np.floor(values)).all():
            low, high, below = values[0], values[-1], "<="
    if not has_high:
        return f"{title} >= {_value(low, time)}"
    upper = f"{title} {below} {_value(high, time)}"
    return f"{_value(low, time)} <= {upper}" if has_low else upper


def _value(number: float, time: str | None) -> str:
    if time is None:
        # float32 values are written as they were typed.
        is_short = abs(number) < 1e38 and float(np.float32(number)) == number and number % 1 != 0
        return (str(np.float32(number)) if is_short else repr(float(number))).removesuffix(".0")
    if time == "m":
        duration = pd.Timedelta(float(f"{number * _SECONDS_A_DAY:.15g}"), "s")
        return str(duration).removesuffix(" 00:00:00")
    moment = np.datetime64(round(number * _SECONDS_A_DAY * 1e6), "us")
    return str(np.datetime_as_string(moment, "auto")).replace("T", " ")
