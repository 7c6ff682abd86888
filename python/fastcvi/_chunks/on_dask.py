"""Labelled rows on Dask, behind the interface that indices use for rows in memory."""

import operator
from collections.abc import Callable
from functools import partial as bind
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._table import Labels
from .._table.labels import too_few_clusters, too_few_weighted, unite_names
from .chunks import Chunks
from .source import Labelling, Read, Reduce
from .tasks import length

T = TypeVar("T")

MAX_TABLE_CELLS = 1 << 22
"""A task's table of rows by clusters stays below this size, which is 32 MB."""


class _Sizes(NamedTuple):
    names: NDArray[Any]
    sizes: NDArray[Any]
    n_rows: int
    longest_chunk: int


class OnDask:
    """`names` and `sizes` are known once `reduce` has run."""

    def __init__(self, X: Any, labels: Any, labelling: Labelling, n_jobs: int | None) -> None:
        if labels is None:
            raise ValueError("labels must be an array or a Dask collection; got None")
        self._chunks = Chunks(X, None if labelling.is_unlabelled else labels)
        self._labelling = labelling
        # Dask runs one task on each core.
        self.n_jobs: int | None = 1 if n_jobs is None else n_jobs

    def reduce(
        self, read: Read, partial: Callable[[Any, Labels], T], merge: Callable[[T, T], T]
    ) -> T:
        counted = bind(_with_labels, self._labelling, read, bind(_with_sizes, partial))
        result: T
        result, totals = self._chunks.reduce(counted, bind(_merge_with_sizes, merge))
        self.names, self.sizes, n_rows, self._longest_chunk = totals
        if len(self.names) < (least := self._labelling.min_clusters):
            if self.sizes.dtype.kind == "f":
                raise too_few_weighted(len(self.names), least)
            noise_label = self._labelling.noise_label if self.sizes.sum() < n_rows else None
            raise too_few_clusters(len(self.names), least, noise_label)
        return result

    def map(self, read: Read, values: Callable[[Any, Labels], NDArray[Any]]) -> Any:
        return self._chunks.map(bind(_with_labels, self._labelling, read, values))

    def prepared(self, read: Read, prepare: Callable[[Any, Labels], Any]) -> Reduce:
        return lambda partial, merge: self.reduce(
            read, lambda *rows: partial(prepare(*rows)), merge
        )

    def map_pairs(
        self,
        read: Read,
        sums: Callable[[Any, Any, Labels], NDArray[Any]],
        finish: Callable[[NDArray[Any], Labels, int], NDArray[Any]],
    ) -> Any:
        """`finish(table, labels, first row)` for runs of rows, where the table of rows by clusters
        adds up `sums(the run, a chunk, its labels)` over all chunks."""
        run = max(MAX_TABLE_CELLS // len(self.names), 1)
        labelled = bind(_labelled, self._labelling)

        def partial(piece: int, own: Any, other: Any) -> NDArray[Any]:
            rows, (others, labels) = read(labelled(*own)[0]), labelled(*other)
            return sums(rows[piece * run : (piece + 1) * run], read(others), labels)

        def values(piece: int, table: NDArray[Any], rows: Any, labels: Any) -> NDArray[Any]:
            return finish(table, labelled(rows, labels)[1], min(piece * run, length(rows)))

        return self._chunks.map_pairs(partial, operator.add, values, -(-self._longest_chunk // run))


def _labelled(labelling: Labelling, rows: Any, labels: Any) -> tuple[Any, Labels]:
    return labelling.read(rows, length(rows), labels, 0)


def _with_labels(
    labelling: Labelling, read: Read, work: Callable[[Any, Labels], Any], rows: Any, labels: Any
) -> Any:
    rows, found = _labelled(labelling, rows, labels)
    return work(read(rows), found)


def _with_sizes(partial: Callable[[Any, Labels], T], x: Any, labels: Labels) -> tuple[T, _Sizes]:
    n_rows = len(labels.partition)
    return partial(x, labels), _Sizes(labels.names, labels.partition.masses, n_rows, n_rows)


def _merge_with_sizes(
    merge: Callable[[T, T], T], first: tuple[T, _Sizes], second: tuple[T, _Sizes]
) -> tuple[T, _Sizes]:
    a, b = first[1], second[1]
    names, in_a, in_b = unite_names(a.names, b.names)
    sizes = np.zeros(len(names), a.sizes.dtype)
    sizes[in_a] = a.sizes
    sizes[in_b] += b.sizes
    totals = _Sizes(names, sizes, a.n_rows + b.n_rows, max(a.longest_chunk, b.longest_chunk))
    return merge(first[0], second[0]), totals
