"""Labelled rows on Dask, behind the interface that indices use for rows in memory."""

import operator
from collections.abc import Callable
from functools import partial as bind
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._table import Labels, read_labels
from .._table.labels import too_few_clusters, unite_names
from .chunks import Chunks

T = TypeVar("T")
Read = Callable[[Any], Any]

MAX_TABLE_CELLS = 1 << 22
"""A task's table of rows by clusters stays below this size, which is 32 MB."""


class _Census(NamedTuple):
    names: NDArray[Any]
    sizes: NDArray[np.int64]
    n_rows: int
    longest_chunk: int


class DaskSource:
    """`names` and `sizes` are known once `reduce` has run."""

    def __init__(self, X: Any, labels: Any, noise_label: object, n_jobs: int | None) -> None:
        if labels is None:
            raise ValueError("labels must be an array or a Dask collection; got None")
        self._chunks = Chunks(X, labels)
        self._noise_label = noise_label
        # Dask runs one task on each core.
        self.n_jobs: int | None = 1 if n_jobs is None else n_jobs

    def reduce(
        self, read: Read, partial: Callable[[Any, Labels], T], merge: Callable[[T, T], T]
    ) -> T:
        counted = bind(_with_labels, self._noise_label, read, bind(_with_census, partial))
        result: T
        result, census = self._chunks.reduce(counted, bind(_merge_with_census, merge))
        self.names, self.sizes, n_rows, self._longest_chunk = census
        if len(self.names) < 2:
            left_out = self.sizes.sum() < n_rows
            raise too_few_clusters(len(self.names), 2, self._noise_label if left_out else None)
        return result

    def map(self, read: Read, values: Callable[[Any, Labels], NDArray[Any]]) -> Any:
        return self._chunks.map(bind(_with_labels, self._noise_label, read, values))

    def map_pairs(
        self,
        read: Read,
        sums: Callable[[Any, Any, Labels], NDArray[Any]],
        finish: Callable[[NDArray[Any], Labels, int], NDArray[Any]],
    ) -> Any:
        """`finish(table, labels, first row)` for runs of rows, where the table of rows by clusters
        adds up `sums(the run, a chunk, its labels)` over all chunks."""
        run = max(MAX_TABLE_CELLS // len(self.names), 1)
        noise_label = self._noise_label

        def partial(piece: int, rows: Any, others: Any, labels: Any) -> NDArray[Any]:
            own = read(rows)[piece * run : (piece + 1) * run]
            return sums(own, read(others), read_labels(labels, None, noise_label, 0))

        def values(piece: int, table: NDArray[Any], _: Any, labels: Any) -> NDArray[Any]:
            first = min(piece * run, len(labels))
            return finish(table, read_labels(labels, None, noise_label, 0), first)

        return self._chunks.map_pairs(partial, operator.add, values, -(-self._longest_chunk // run))


def _with_labels(
    noise_label: object, read: Read, work: Callable[[Any, Labels], Any], rows: Any, labels: Any
) -> Any:
    return work(read(rows), read_labels(labels, None, noise_label, min_clusters=0))


def _with_census(partial: Callable[[Any, Labels], T], x: Any, labels: Labels) -> tuple[T, _Census]:
    n_rows = len(labels.partition)
    return partial(x, labels), _Census(labels.names, labels.partition.sizes, n_rows, n_rows)


def _merge_with_census(
    merge: Callable[[T, T], T], first: tuple[T, _Census], second: tuple[T, _Census]
) -> tuple[T, _Census]:
    a, b = first[1], second[1]
    names, in_a, in_b = unite_names(a.names, b.names)
    sizes = np.zeros(len(names), np.int64)
    sizes[in_a] = a.sizes
    sizes[in_b] += b.sizes
    census = _Census(names, sizes, a.n_rows + b.n_rows, max(a.longest_chunk, b.longest_chunk))
    return merge(first[0], second[0]), census
