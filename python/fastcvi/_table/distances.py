"""X as a square matrix of distances, for metric="precomputed"."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .points import read_points
from .sparse import MAX_DENSIFIED_CELLS, as_scipy_sparse

_ROUNDING = 1e-5
"""The share of a distance by which two copies of a row may differ: a hundred float32 roundings."""
_ROWS_AT_ONCE = 256
_NO_GRAPH = (
    "a sparse matrix of distances may omit a cell only between identical rows, so a neighbour "
    "graph will not do; pass all distances, or the data itself"
)


def read_distances(X: Any) -> NDArray[Any]:
    """The kernels check that the cells are finite and, but for rounding, not negative."""
    sparse = as_scipy_sparse(X)
    if sparse is not None and sparse.shape[0] * sparse.shape[-1] > MAX_DENSIFIED_CELLS:
        raise ValueError(f"X is too large to be made dense, and {_NO_GRAPH}")
    distances = read_points(X)
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(
            f'with metric="precomputed", X must be a square matrix; got shape {distances.shape}'
        )
    rounding = 100 * np.finfo(distances.dtype).eps if distances.dtype.kind == "f" else 0
    if (wrong := np.abs(distances.diagonal()) > rounding).any():
        raise ValueError(
            "The precomputed distance matrix contains non-zero elements on the diagonal, first in "
            f"row {wrong.argmax()}; pass distances, and use np.fill_diagonal(X, 0)"
        )
    if sparse is not None:
        _check_omitted_cells(sparse.tocoo(), distances)
    return distances


def _check_omitted_cells(stored: Any, distances: NDArray[Any]) -> None:
    """Identical rows are equally far from all others, which a graph's unlinked rows are not."""
    omitted = np.ones(distances.shape, bool)
    omitted[stored.row, stored.col] = False
    np.fill_diagonal(omitted, False)
    rows = np.flatnonzero(omitted.any(axis=1))
    remoteness = distances.mean(axis=1, dtype=np.float64)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        unlikeness = np.where(omitted[some], np.abs(remoteness[some, None] - remoteness), -1)
        others = unlikeness.argmax(axis=1)
        own = distances[some].astype(np.float64)
        # Distances from dot products round to the root of the precision, so squares are compared.
        own, theirs = own**2, distances[others].astype(np.float64) ** 2
        differs = np.abs(own - theirs).max(axis=1) > _ROUNDING * own.max(axis=1)
        if differs.any():
            row, other = some[differs.argmax()], others[differs.argmax()]
            raise ValueError(f"X has no distance from row {row} to row {other}; {_NO_GRAPH}")
