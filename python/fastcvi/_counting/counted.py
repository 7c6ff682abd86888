"""A table that has been counted, and can be gone through again for patterns."""

# Annotations of inner functions would else be evaluated in every call.
from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._chunks import InMemory, places_among, read_source
from .._table import Labels
from .._table.features import Categorical, Features, read_features
from .counts import Counts, NotBinaryError, count, count_sparsely
from .merging import feature_places, merge

Reader = Callable[[Any, NDArray[np.bool_] | None, int | None], Features]
"""Takes X or a chunk of it; perhaps which columns have categories in any chunk; and `n_jobs`."""

PatternCounter = Callable[[NDArray[np.uint32], NDArray[np.uint64]], NDArray[Any]]
"""From itemsets and their masks of clusters to a table of clusters by itemsets."""

_NO_FEATURE = np.iinfo(np.uint32).max


class CountedTable(NamedTuple):
    counts: Counts
    counter_for: Callable[[NDArray[np.uint32]], PatternCounter]
    """Takes the items that itemsets refer to, as rows of a first and a last feature."""


def reader(categorical: Categorical, **options: bool) -> Reader:
    """`read_features` with these arguments."""
    return lambda table, coded, n_jobs: read_features(
        table, categorical if coded is None else coded, n_jobs, **options
    )


def count_table(
    X: Any,
    labels: Any,
    read: Reader,
    noise_label: object,
    n_jobs: int | None,
    *,
    if_not_binary: Reader | None = None,
    may_be_sparse: bool = False,
) -> CountedTable:
    """Counts the features in each cluster.

    Rows in which `read` meets a number other than 0 and 1 are read again by `if_not_binary`.
    If it `may_be_sparse`, a large table of counts that is mostly zeros stores only the others.
    """
    source = read_source(X, labels, noise_label, n_jobs, takes_gaps=True)
    threads = source.n_jobs

    def read_first(rows: Any) -> tuple[Any, Features]:
        return rows, read(rows, None, threads)

    def count_chunk(chunk: tuple[Any, Features], found: Labels) -> Counts:
        is_whole = may_be_sparse and isinstance(source, InMemory)
        if is_whole and (sparse := count_sparsely(chunk[1], found)):
            return sparse
        try:
            return count(chunk[1], found, threads)
        except NotBinaryError:
            if if_not_binary is None:
                raise
        return count(if_not_binary(chunk[0], None, threads), found, threads)

    counts = source.reduce(read_first, count_chunk, merge)
    clusters, layout = counts.clusters, counts.layout

    def read_alike(rows: Any) -> tuple[Any, Features]:
        """A chunk on its own may take for flags what others show to be categories."""
        return rows, read(rows, layout.coded(), threads)

    def index_chunk(items: NDArray[np.uint32], chunk: tuple[Any, Features], found: Labels) -> Any:
        features = chunk[1]
        if features.layout is not layout:
            places = feature_places(layout, features.layout)
            local = np.full(layout.widths().sum(), _NO_FEATURE, np.uint32)
            local[places] = np.arange(len(places))
            items = local[items]
        bitsets = _core.Bitsets(features.cells, found.partition, items, threads)
        return bitsets, places_among(clusters, found).tolist()

    def count_patterns(itemsets: Any, masks: Any, indexed: Any) -> NDArray[Any]:
        bitsets, numbers = indexed
        held: NDArray[Any] = bitsets.count(itemsets, masks, numbers, threads)
        if len(numbers) == len(clusters):
            return held
        table = np.zeros((len(clusters), len(masks)), held.dtype)
        table[numbers] = held
        return table

    def counter_for(items: NDArray[np.uint32]) -> PatternCounter:
        again = read_first if isinstance(source, InMemory) else read_alike
        reduce = source.prepared(again, partial(index_chunk, items))
        add = partial(np.add, dtype=counts.sizes.dtype)
        return lambda *candidates: reduce(partial(count_patterns, *candidates), add)

    return CountedTable(counts, counter_for)
