"""Labelled rows as indices with mergeable partial results see them: one chunk, or many on Dask."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._table import Labels, read_labels
from .._table.features import Features
from .._table.labels import read_labelled, unite_names
from .._table.metrics import Measured, read_measured
from .._table.tables import as_table, table_shape

T = TypeVar("T")
Read = Callable[[Any], Any]
Reduce = Callable[[Callable[[Any], Any], Callable[[Any, Any], Any]], Any]
"""Takes a function of a prepared chunk and a way to merge its results."""

ALL_ROWS = object()
"""In place of labels: every row is in the one cluster."""


class Labelling(NamedTuple):
    """How the labels of X, or of each of its chunks, are read."""

    noise_label: object
    is_unlabelled: bool = False
    takes_gaps: bool = False
    min_clusters: int = 2

    def read(self, table: Any, n_rows: int, labels: Any, min_clusters: int) -> tuple[Any, Labels]:
        if self.is_unlabelled:
            return table, read_labels(np.zeros(n_rows, np.int8), n_rows, None, min_clusters)
        if self.takes_gaps:
            return table, read_labels(labels, n_rows, self.noise_label, min_clusters, table)
        return read_labelled(table, labels, self.noise_label, min_clusters)


class Source(Protocol):
    """Each method puts a chunk of X through `read`, and pairs it with that chunk's own labels."""

    n_jobs: int | None
    names: NDArray[Any]
    sizes: NDArray[Any]
    """The labels and sizes of all clusters, known at the latest after a `reduce`.

    If rows have weights, sizes are the sums of those, as floats."""

    def reduce(
        self, read: Read, partial: Callable[[Any, Labels], T], merge: Callable[[T, T], T]
    ) -> T:
        """The merged partial results."""

    def map(self, read: Read, values: Callable[[Any, Labels], NDArray[Any]]) -> Any:
        """One value for each row."""

    def prepared(self, read: Read, prepare: Callable[[Any, Labels], Any]) -> Reduce:
        """For several passes over `prepare(chunk, labels)`, which is kept if X is in memory."""


class Data:
    """An X in memory, which remembers each form that it has been read into."""

    def __init__(self, X: Any) -> None:
        self.table: Any = X if isinstance(X, Features) else as_table(X)
        self.n_rows = X.n_rows if isinstance(X, Features) else table_shape(self.table)[0]
        self._forms: dict[Hashable, Any] = {}

    def form(self, read: Callable[[Any], T], key: Hashable = None) -> T:
        """`read(table)`, which is remembered under `key`, or else under the function."""
        if (key := key or read) not in self._forms:
            self._forms[key] = read(self.table)
        found: T = self._forms[key]
        return found

    def measured(
        self, metric: str, categorical: Any, labels: Labels, n_jobs: int | None
    ) -> Measured:
        """All labelings of one X have the same weights, and all calls the same `categorical`."""

        def read(table: Any) -> Measured:
            return read_measured(table, metric, categorical, labels.partition.weights, n_jobs)

        return self.form(read, metric)


class InMemory:
    """The `Source` of rows in memory."""

    def __init__(self, data: Data, labels: Labels, n_jobs: int | None) -> None:
        self.data, self.labels, self.n_jobs = data, labels, n_jobs
        self.names, self.sizes = labels.names, labels.partition.masses

    def reduce(
        self, read: Read, partial: Callable[[Any, Labels], T], merge: Callable[[T, T], T]
    ) -> T:
        return partial(self.data.form(read), self.labels)

    def map(self, read: Read, values: Callable[[Any, Labels], NDArray[Any]]) -> Any:
        return values(self.data.form(read), self.labels)

    def prepared(self, read: Read, prepare: Callable[[Any, Labels], Any]) -> Reduce:
        kept = prepare(self.data.form(read), self.labels)
        return lambda partial, _: partial(kept)


def places_among(names: NDArray[Any], labels: Labels) -> NDArray[np.int32]:
    """Where a chunk's clusters are among the `names` of all."""
    if len(labels.names) == len(names):
        return np.arange(len(names), dtype=np.int32)
    return unite_names(names, labels.names)[2]
