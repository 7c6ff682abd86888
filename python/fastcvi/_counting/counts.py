"""How many rows of each cluster have each feature."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import Labels
from .._table.features import Features
from .._table.layout import Layout


class Counts(NamedTuple):
    clusters: NDArray[Any]
    """Their labels, sorted."""
    sizes: NDArray[Any]
    """Numbers of rows. If rows have weights, these and the tables hold the sums of those."""
    n_rows: int
    """Noise included."""
    layout: Layout
    present: NDArray[Any]
    """Clusters by features."""
    missing: NDArray[Any] | None
    """Clusters by columns, if any cell is missing."""

    def features(self) -> NDArray[np.intp] | slice:
        """Indexes the real features: every 0/1 column, and the categories that a cluster has."""
        if self.layout.is_binary:
            return slice(None)
        coded = self.layout.coded().repeat(self.layout.widths())
        return np.flatnonzero(self.present.any(axis=0) | ~coded)

    def supports(self) -> NDArray[np.float64]:
        """Clusters by features: the share that has it, of the rows that answered its column."""
        answered = self.sizes[:, None]
        if self.missing is not None:
            answered = (answered - self.missing).repeat(self.layout.widths(), axis=1)
        return np.asarray(self.present / np.where(answered > 0, answered, 1))


class NotBinaryError(ValueError):
    """A column of numbers holds something other than 0, 1 and missing cells."""


def count(features: Features, labels: Labels, n_jobs: int | None) -> Counts:
    sizes = labels.partition.masses
    kernel: Any = _core.weigh_features if sizes.dtype.kind == "f" else _core.count_features
    try:
        present, missing = kernel(features.cells, labels.partition, n_jobs)
    except _core.NotBinary as error:
        column, value = error.args
        (name,) = features.layout.names[column : column + 1]
        raise NotBinaryError(
            f"column {name!r} holds {repr(value).removesuffix('.0')}, but numbers must be 0 or 1; "
            "pass categorical=True if they are codes for categories, or else cut them into ranges"
        ) from None
    if features.omits_zeros:
        ((n_columns, categories),) = features.layout.spans
        assert categories is not None
        shape, zero = (len(sizes), n_columns, len(categories)), categories.searchsorted(0)
        by_column = present.reshape(shape)
        missing = None if missing is None else missing.reshape(shape)[:, :, zero].copy()
        answered = sizes[:, None] if missing is None else sizes[:, None] - missing
        by_column[:, :, zero] = answered - by_column.sum(axis=2, dtype=sizes.dtype)
    return Counts(labels.names, sizes, features.n_rows, features.layout, present, missing)
