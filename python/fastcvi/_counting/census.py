"""A table that has been counted, and can be gone through again for patterns."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import Labels, read_labels
from .._table.arrays import is_dask
from .._table.features import Categorical, Features, read_features
from .._table.labels import too_few_clusters, unite_names
from .counts import Counts, NotBinaryError, count
from .merging import feature_places, merge

Reader = Callable[[Any, NDArray[np.bool_] | None, int | None], Features]
"""Takes X or a chunk of it; perhaps which columns have categories in any chunk; and `n_jobs`."""

PatternCounter = Callable[[NDArray[np.uint32], NDArray[np.uint64]], NDArray[Any]]
"""From itemsets and their masks of clusters to a table of clusters by itemsets."""

ALL_ROWS = object()
"""In place of labels: every row is in the one cluster."""

_NO_FEATURE = np.iinfo(np.uint32).max


class Census(NamedTuple):
    counts: Counts
    counter_for: Callable[[NDArray[np.uint32]], PatternCounter]
    """Takes the items that itemsets refer to, as rows of a first and a last feature."""


def reader(categorical: Categorical, **options: bool) -> Reader:
    """`read_features` with these arguments."""
    return lambda table, coded, n_jobs: read_features(
        table, categorical if coded is None else coded, n_jobs, **options
    )


def take_census(
    X: Any,
    labels: Any,
    read: Reader,
    noise_label: object,
    n_jobs: int | None,
    *,
    if_not_binary: Reader | None = None,
) -> Census:
    """Counts the features in each cluster.

    Rows in which `read` meets a number other than 0 and 1 are read again by `if_not_binary`.
    """
    min_clusters = 1 if labels is ALL_ROWS else 2
    if is_dask(X):
        job = _Job(
            read, if_not_binary, noise_label, labels is ALL_ROWS, 1 if n_jobs is None else n_jobs
        )
        return _census_of_chunks(job, X, labels, min_clusters)
    job = _Job(read, if_not_binary, noise_label, labels is ALL_ROWS, n_jobs)
    features, found, counts = job.count_rows(X, labels, min_clusters)

    def counter_for(items: NDArray[np.uint32]) -> PatternCounter:
        bitsets = _core.Bitsets(features.cells, found.partition, items, n_jobs)
        numbers = list(range(len(found.names)))
        return lambda itemsets, masks: bitsets.count(itemsets, masks, numbers, n_jobs)

    return Census(counts, counter_for)


class _Job(NamedTuple):
    """What is done with the whole of X, or with each of its chunks."""

    read: Reader
    if_not_binary: Reader | None
    noise_label: object
    is_unlabelled: bool
    n_jobs: int | None

    def labels(self, labels: Any, n_rows: int, min_clusters: int) -> Labels:
        labels = np.zeros(n_rows, np.int8) if self.is_unlabelled else labels
        return read_labels(labels, n_rows, self.noise_label, min_clusters)

    def count_rows(self, X: Any, labels: Any, min_clusters: int) -> tuple[Features, Labels, Counts]:
        features = self.read(X, None, self.n_jobs)
        found = self.labels(labels, features.n_rows, min_clusters)
        try:
            return features, found, count(features, found, self.n_jobs)
        except NotBinaryError:
            if self.if_not_binary is None:
                raise
        features = self.if_not_binary(X, None, self.n_jobs)
        return features, found, count(features, found, self.n_jobs)


def _census_of_chunks(job: _Job, X: Any, labels: Any, min_clusters: int) -> Census:
    from .._chunks.chunks import Chunks

    chunks = Chunks(X, None if job.is_unlabelled else labels)
    counts = chunks.reduce(lambda rows, labels: job.count_rows(rows, labels, 0)[2], merge)
    clusters, layout = counts.clusters, counts.layout
    if len(clusters) < min_clusters:
        noise_label = job.noise_label if counts.sizes.sum() < counts.n_rows else None
        raise too_few_clusters(len(clusters), min_clusters, noise_label)

    def count_in_chunk(items: Any, itemsets: Any, masks: Any, rows: Any, labels: Any) -> Any:
        features = job.read(rows, layout.coded(), job.n_jobs)
        found = job.labels(labels, features.n_rows, 0)
        places = feature_places(layout, features.layout)
        local = np.full(layout.widths().sum(), _NO_FEATURE, np.uint32)
        local[places] = np.arange(len(places))
        bitsets = _core.Bitsets(features.cells, found.partition, local[items], job.n_jobs)
        numbers = unite_names(clusters, found.names)[2]
        table = np.zeros((len(clusters), len(masks)), np.int64)
        table[numbers] = bitsets.count(itemsets, masks, numbers.tolist(), job.n_jobs)
        return table

    def counter_for(items: NDArray[np.uint32]) -> PatternCounter:
        return lambda *candidates: chunks.reduce(
            partial(count_in_chunk, items, *candidates), np.add
        )

    return Census(counts, counter_for)
