"""Counts of each column's values: all that inference sees, so the order of rows cannot matter.

The summaries of chunks merge into that of the whole table.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..arrays import borrowable
from ..columns import Column
from .fields import Level, plain_level
from .overrides import Overrides
from .source import Source, in_days

SAMPLE_SIZE = 512
"""A column of numbers with fewer distinct values than this is known in full."""

MAX_CATEGORIES = 50_000
"""So is a column of text with up to this many."""

_SAMPLED_TEXTS = 2000


class Numbers(NamedTuple):
    """A row for each column, as the kernel gives it."""

    missing: NDArray[np.float64]
    has_fractions: NDArray[np.float64]
    low: NDArray[np.float64]
    n_low: NDArray[np.float64]
    high: NDArray[np.float64]
    n_high: NDArray[np.float64]
    values: NDArray[np.float64]
    """A sample of the distinct values in ascending order, then NaN."""
    counts: NDArray[np.float64]

    @classmethod
    def of(cls, cells: NDArray[Any], n_jobs: int | None = 1) -> "Numbers":
        size = min(SAMPLE_SIZE, len(cells))
        return cls.unpack(_core.summarise_columns(borrowable(cells), size, n_jobs))

    @classmethod
    def unpack(cls, rows: NDArray[np.float64]) -> "Numbers":
        return cls(*rows[:, :6].T, *np.split(rows[:, 6:], 2, axis=1))

    def sample(self, place: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """One column's sampled values, and their counts."""
        size = np.count_nonzero(self.counts[place])
        return self.values[place, :size], self.counts[place, :size]


class Texts(NamedTuple):
    """The values of a column of text or categories, and how many rows have each."""

    counts: dict[Level, int]
    missing: int
    is_complete: bool = True
    """Otherwise `counts` is a sample."""


class Summary(NamedTuple):
    names: Sequence[Any]
    n_rows: int
    numbers: Numbers
    """Of a column that holds no numbers or times, as if it were empty."""
    texts: dict[int, Texts]
    times: dict[int, str]
    vectors: dict[int, int]
    """The width of each column of vectors."""
    orders: dict[int, tuple[Level, ...]]
    is_sparse: bool = False
    """Then `numbers` has one row, for the stored cells of all columns."""

    def texts_of(self, place: int) -> Texts:
        """Any column's values as categories."""
        if place in self.texts:
            return self.texts[place]
        values, counts = self.numbers.sample(place)
        found = dict(zip(map(plain_level, values), map(int, counts), strict=True))
        return Texts(found, int(self.numbers.missing[place]), len(values) < SAMPLE_SIZE)


def summarise(source: Source, overrides: Overrides, n_jobs: int | None) -> Summary:
    names, n_rows = source.names, source.n_rows
    if source.is_sparse:
        stored = source.block.data if source.block.nnz else np.zeros(1)
        return Summary(names, n_rows, Numbers.of(stored[:, None], n_jobs), {}, {}, {}, {}, True)
    if source.block is not None:
        summary = Summary(names, n_rows, Numbers.of(source.block, n_jobs), {}, {}, {}, {})
    else:
        summary = _summarise_columns(source, n_jobs)
    for place, kind in overrides.items():
        is_coded = kind in ("codes", "category", "rating", "answers") or isinstance(kind, tuple)
        if is_coded and place not in summary.texts and place not in summary.vectors:
            found = summary.texts_of(place)
            size = max(-summary.numbers.low[place], summary.numbers.high[place])
            if not found.is_complete or size >= 2**53 or place in summary.times:
                found = _count_texts(source.column(place).as_categories())
            summary.texts[place] = found
    return summary


def _summarise_columns(source: Source, n_jobs: int | None) -> Summary:
    size = min(SAMPLE_SIZE, source.n_rows)
    empty = [source.n_rows, 0, np.inf, 0, -np.inf, 0, *[np.nan] * size, *[0] * size]
    rows = np.tile(empty, (len(source.names), 1))
    texts, times, vectors = {}, {}, {}
    is_alone = np.ones(len(rows), bool)
    for positions, cells in source.stacks:
        rows[positions] = _core.summarise_columns(borrowable(cells), size, n_jobs)
        is_alone[positions] = False
    for place in np.flatnonzero(is_alone).tolist():
        column = source.columns[place]
        values = column.values
        if column.kind == "category":
            texts[place] = _count_texts(column)
        elif values.ndim == 2:
            vectors[place] = values.shape[1]
        else:
            if column.kind == "time":
                times[place] = "date" if values.dtype.kind == "M" else "duration"
                values = in_days(values)
            rows[place] = _core.summarise_columns(borrowable(values)[:, None], size, 1)
    numbers = Numbers.unpack(rows)
    return Summary(source.names, source.n_rows, numbers, texts, times, vectors, source.orders)


def _count_texts(column: Column) -> Texts:
    values = column.categories
    assert values is not None
    counts = np.bincount(column.values.astype(np.intp) + 1, minlength=len(values) + 1)
    missing, counts = int(counts[0]), counts[1:]
    is_complete = len(values) <= MAX_CATEGORIES
    if not is_complete:
        kept = _least_hashes(values)
        values, counts = values[kept], counts[kept]
    found: Counter[Level] = Counter()
    for value, count in zip(values, counts.tolist(), strict=True):
        found[value if type(value) is str else plain_level(value)] += count
    return Texts(found, missing, is_complete)


def _least_hashes(values: NDArray[Any]) -> NDArray[np.intp]:
    """The places of a sample that does not depend on the order of `values`."""
    import pandas as pd

    hashes = pd.util.hash_array(values.astype(object, copy=False), categorize=False)
    return np.argpartition(hashes, min(_SAMPLED_TEXTS, len(hashes) - 1))[:_SAMPLED_TEXTS]


def merge_summaries(left: Summary, right: Summary) -> Summary:
    texts = {
        place: _merge_texts(left.texts_of(place), right.texts_of(place))
        for place in left.texts.keys() | right.texts.keys()
    }
    return Summary(
        left.names,
        left.n_rows + right.n_rows,
        _merge_numbers(left.numbers, right.numbers),
        texts,
        left.times | right.times,
        left.vectors | right.vectors,
        left.orders | right.orders,
        left.is_sparse,
    )


def _merge_texts(left: Texts, right: Texts) -> Texts:
    counts: dict[Level, int] = Counter(left.counts) + Counter(right.counts)
    is_complete = left.is_complete and right.is_complete and len(counts) <= MAX_CATEGORIES
    if not is_complete:
        values = np.fromiter(counts, object, len(counts))
        counts = {value: counts[value] for value in values[_least_hashes(values)]}
    return Texts(counts, left.missing + right.missing, is_complete)


def _merge_numbers(left: Numbers, right: Numbers) -> Numbers:
    values = Numbers.of(np.hstack([left.values, right.values]).T).values
    counts = np.zeros(values.shape)
    for side in (left, right):
        for place, kept in enumerate(values):
            sampled, sampled_counts = side.sample(place)
            found = kept.searchsorted(sampled).clip(max=len(kept) - 1)
            counts[place] += np.bincount(
                found, sampled_counts * (kept[found] == sampled), len(kept)
            )
    low, high = np.minimum(left.low, right.low), np.maximum(left.high, right.high)
    return Numbers(
        left.missing + right.missing,
        np.maximum(left.has_fractions, right.has_fractions),
        low,
        left.n_low * (left.low == low) + right.n_low * (right.low == low),
        high,
        left.n_high * (left.high == high) + right.n_high * (right.high == high),
        values,
        counts,
    )
