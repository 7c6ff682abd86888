"""A table that has been counted, and can be gone through again for patterns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._input import read_labels
from .._input.features import Categorical, Features, read_features
from .counts import Counts, count

Reader = Callable[[Any, NDArray[np.bool_] | None], Features]
"""Reads X or a chunk of it. A mask, if given, has the columns that have categories in any chunk."""

PatternCounter = Callable[[NDArray[np.uint32], NDArray[np.uint64]], NDArray[Any]]
"""From itemsets and their masks of clusters to a table of clusters by itemsets."""


ALL_ROWS = object()
"""In place of labels: every row is in the one cluster."""


class Census(NamedTuple):
    counts: Counts
    counter_for: Callable[[NDArray[np.uint32]], PatternCounter]
    """Takes the items that itemsets refer to, as rows of a first and a last feature."""


def reader(categorical: Categorical, n_jobs: int | None, **options: bool) -> Reader:
    """`read_features` with these arguments."""
    return lambda table, coded: read_features(
        table, categorical if coded is None else coded, n_jobs, **options
    )


def take_census(
    X: Any,
    labels: Any,
    read: Reader,
    noise_label: object,
    n_jobs: int | None,
    min_clusters: int = 2,
) -> Census:
    """Counts the features in each cluster."""
    features = read(X, None)
    if labels is ALL_ROWS:
        labels = np.zeros(features.n_rows, np.int8)
    found = read_labels(labels, features.n_rows, noise_label, min_clusters)

    def counter_for(items: NDArray[np.uint32]) -> PatternCounter:
        bitsets = _core.Bitsets(features.cells, found.partition, items, n_jobs)
        numbers = list(range(len(found.names)))
        return lambda itemsets, masks: bitsets.count(itemsets, masks, numbers, n_jobs)

    return Census(count(features, found, n_jobs), counter_for)
