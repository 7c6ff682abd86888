"""Labelled rows as indices with mergeable partial results see them: one chunk, or many on Dask."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._table import Labels, read_labels
from .._table.arrays import is_dask
from .._table.labels import unite_names
from .._table.tables import as_table, table_shape

T = TypeVar("T")
Read = Callable[[Any], Any]


class Source(Protocol):
    """Each method puts a chunk of X through `read`, and pairs it with that chunk's own labels."""

    n_jobs: int | None
    names: NDArray[Any]
    sizes: NDArray[np.int64]
    """The labels and sizes of all clusters, known at the latest after a `reduce`."""

    def reduce(
        self, read: Read, partial: Callable[[Any, Labels], T], merge: Callable[[T, T], T]
    ) -> T:
        """The merged partial results."""

    def map(self, read: Read, values: Callable[[Any, Labels], NDArray[Any]]) -> Any:
        """One value for each row."""


class Data:
    """An X in memory, which remembers each form that it has been read into."""

    def __init__(self, X: Any) -> None:
        self.table = as_table(X)
        self.n_rows = table_shape(self.table)[0]
        self._forms: dict[Read, Any] = {}

    def form(self, read: Callable[[Any], T]) -> T:
        if read not in self._forms:
            self._forms[read] = read(self.table)
        found: T = self._forms[read]
        return found


class Whole:
    """The `Source` of rows in memory."""

    def __init__(self, data: Data, labels: Labels, n_jobs: int | None) -> None:
        self.data, self.labels, self.n_jobs = data, labels, n_jobs
        self.names, self.sizes = labels.names, labels.partition.sizes

    def reduce(
        self, read: Read, partial: Callable[[Any, Labels], T], merge: Callable[[T, T], T]
    ) -> T:
        return partial(self.data.form(read), self.labels)

    def map(self, read: Read, values: Callable[[Any, Labels], NDArray[Any]]) -> Any:
        return values(self.data.form(read), self.labels)


def read_source(X: Any, labels: Any, noise_label: object, n_jobs: int | None) -> Source:
    if is_dask(X):
        from .._chunks.source import DaskSource

        return DaskSource(X, labels, noise_label, n_jobs)
    data = Data(X)
    return Whole(data, read_labels(labels, data.n_rows, noise_label), n_jobs)


def places_among(names: NDArray[Any], labels: Labels) -> NDArray[np.int32]:
    """Where a chunk's clusters are among the `names` of all."""
    if len(labels.names) == len(names):
        return np.arange(len(names), dtype=np.int32)
    return unite_names(names, labels.names)[2]


def check_not_all_singletons(sizes: NDArray[np.int64]) -> None:
    """As scikit-learn requires, in its words too, since people search for them."""
    if sizes.max() == 1:
        raise ValueError(
            f"Number of labels is {len(sizes)}. Valid values are 2 to n_samples - 1 (inclusive); "
            "every row is alone in its cluster, so pass a clustering with fewer labels"
        )
