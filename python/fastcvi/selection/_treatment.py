"""What each column of a raw table is, and whether it is used."""

import re
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._table import Column
from .._table.features import Categorical, coded_columns

MAX_VALUES = 50
"""A category column keeps this many of its commonest values; the others become one."""

MAX_RATING_SPAN = 10
"""Whole numbers this close together are ratings, counts or codes: too coarse for a Gaussian."""

_LEAST_ROWS_A_RATING = 15

_LEAST_IDENTIFIED_ROWS = 20
"""In a shorter table, distinct values are no sign of an identifier."""

_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|no|nr)\.?$|^id[\W_])|[a-z](Id|ID)$")

Rows = NDArray[np.intp] | slice


class Treated(NamedTuple):
    name: Any
    kind: Literal["number", "binary", "rating", "category", "left out"]
    values: NDArray[Any]
    """Numbers (NaN is missing), or codes below `n_values` (-1 is missing)."""
    missing: int
    n_values: int = 0
    note: str = ""
    """Why the column is left out, or what was done to its values."""
    given: NDArray[Any] | None = None
    """The numbers that the codes of a binary or rating column stand for."""

    def indicators(self, rows: Rows) -> NDArray[np.bool_]:
        """For each code, which of `rows` have it."""
        return np.asarray(self.values[rows] == np.arange(self.n_values, dtype=np.int8)[:, None])


def treat_columns(
    columns: list[Column], categorical: Categorical, keep_constant: bool
) -> list[Treated]:
    coded = coded_columns(categorical, [column.name for column in columns])
    treated = [_treat(*pair, keep_constant) for pair in zip(columns, coded, strict=True)]
    if all(column.kind == "left out" for column in treated):
        reasons = "; ".join(f"{column.name!r}: {column.note}" for column in treated[:5])
        raise ValueError(f"no column of X can tell groups of rows apart ({reasons})")
    return treated


def _treat(column: Column, coded: bool, keep_constant: bool) -> Treated:
    given = column.values
    # One pass over a strided column, and not one for each test.
    column = column._replace(values=np.ascontiguousarray(given))
    gaps = column.missing
    missing = int(gaps.sum())

    def left_out(reason: str) -> Treated:
        return Treated(column.name, "left out", np.empty(0), missing, note=reason)

    if missing == len(column.values):
        return left_out("empty")
    if coded or column.kind == "category":
        _, codes, categories = column.as_categories()
        assert categories is not None
        counts = np.bincount(codes[codes >= 0])
        if len(counts) == 1 and not keep_constant:
            return left_out("constant")
        if _seldom_repeats(counts):
            return left_out(f"an identifier or free text ({len(counts):,} different values)")
        return _categories(column.name, codes, counts, missing)
    if column.values.dtype.kind == "M":
        return left_out("dates, which count only once converted to numbers")

    values = column.values / np.timedelta64(1, "s") if column.kind == "time" else column.values
    present = values[~gaps] if missing else values
    low, high = present.min(), present.max()
    if np.isinf(low) or np.isinf(high):
        raise ValueError(
            f"X has infinity at row {np.argmax(np.isinf(values))}, column {column.name!r}; "
            "replace it with a number, or with NaN if the value is missing"
        )
    if low == high and not keep_constant:
        return left_out("constant")
    span = float(high) - float(low)
    if _at_most_two(present[:100], low, high) and _at_most_two(present, low, high):
        # A constant column counts as present unless it is 0.
        levels = np.array([low, high] if low < high else [0, high or 1])
        codes = (values == levels[1]).astype(np.int8) - gaps
        return Treated(column.name, "binary", codes, missing, 2, given=levels)
    if span <= min(MAX_RATING_SPAN, len(present) / _LEAST_ROWS_A_RATING) and _whole(present):
        codes = np.where(gaps, -1, values - low).astype(np.int8)
        levels = float(low) + np.arange(span + 1)
        return Treated(column.name, "rating", codes, missing, len(levels), given=levels)
    if _numbers_the_rows(column.name, present, span):
        return left_out("an identifier (a different whole number in each row)")
    return Treated(column.name, "number", values if column.kind == "time" else given, missing)


def _at_most_two(values: NDArray[Any], low: Any, high: Any) -> bool:
    return bool(((values == low) | (values == high)).all())


def _whole(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "iu" or not ((values[:100] % 1).any() or (values % 1).any())


def _seldom_repeats(counts: NDArray[np.intp]) -> bool:
    rows = counts.sum()
    if len(counts) <= _LEAST_IDENTIFIED_ROWS:
        return bool(len(counts) == rows > 2)
    return bool(2 * len(counts) > rows or 4 * np.sort(counts)[-MAX_VALUES:].sum() < rows)


def _categories(name: Any, codes: NDArray[Any], counts: NDArray[np.intp], missing: int) -> Treated:
    if len(counts) <= MAX_VALUES + 1:
        return Treated(name, "category", codes, missing, len(counts))
    # The extra last place is the one that -1 reads.
    places = np.append(np.full(len(counts), MAX_VALUES, np.int8), np.int8(-1))
    places[np.argsort(-counts, kind="stable")[:MAX_VALUES]] = np.arange(MAX_VALUES)
    note = f"the {len(counts) - MAX_VALUES:,} rarest values count as one"
    return Treated(name, "category", places[codes], missing, MAX_VALUES + 1, note)


def _numbers_the_rows(name: Any, values: NDArray[Any], span: float) -> bool:
    """Whether a named column holds distinct whole numbers, and its name or their run says why."""
    if not isinstance(name, str):
        return False
    in_a_run = len(values) >= _LEAST_IDENTIFIED_ROWS and span < 1.5 * len(values)
    if not (in_a_run or _IDENTIFIER_NAME.search(name)) or not _whole(values):
        return False
    return bool(np.count_nonzero(np.diff(np.sort(values))) + 1 > 0.95 * len(values))
