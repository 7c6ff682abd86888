"""How many rows of each cluster have each feature."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import Csr, Labels, read_sparse
from .._table.features import Features
from .._table.layout import Layout
from .._table.points import is_binary

_CELLS_PER_STORED_CELL = 16
_LEAST_SPARSE_CELLS = 1 << 20
"""A table of counts is worth keeping sparse if it is this large, and that much larger than X."""


class Counts(NamedTuple):
    clusters: NDArray[Any]
    """Their labels, sorted."""
    sizes: NDArray[Any]
    """Numbers of rows. If rows have weights, these and the tables hold the sums of those."""
    n_rows: int
    """Noise included."""
    layout: Layout
    present: Any
    """Clusters by features: an array, or from `count_sparsely` a `Csr`."""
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


def count_sparsely(features: Features, labels: Labels) -> Counts | None:
    """For complete 0/1 cells in a sparse matrix, if most clusters lack most features."""
    if isinstance(features.cells, list) or features.omits_zeros:
        return None
    cells, transposed = Csr(*features.cells[0]), features.cells[1]
    partition, n_clusters = labels.partition, len(labels.names)
    least = max(_LEAST_SPARSE_CELLS, _CELLS_PER_STORED_CELL * len(cells.values))
    if n_clusters * len(features.layout.names) < least or not is_binary(cells):
        return None
    from scipy.sparse import csr_array

    matrix = csr_array((cells.values[:, 0], cells.columns, cells.starts), cells.shape)
    matrix.check_format()
    rows = np.flatnonzero(partition.codes >= 0)
    weights = np.ones(len(rows)) if partition.weights is None else partition.weights[rows]
    members = csr_array((weights, (partition.codes[rows], rows)), (n_clusters, features.n_rows))
    present = read_sparse(members @ (matrix.T if transposed else matrix))
    return Counts(labels.names, partition.masses, features.n_rows, features.layout, present, None)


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
