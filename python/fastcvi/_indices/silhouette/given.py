"""The silhouette from distances that the caller or scikit-learn computes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._table import as_scipy_sparse, read_points
from ..._table.arrays import borrowable

SLAB_MEGABYTES = 64
"""Distances that scikit-learn computes at a time."""


def read_distances(X: Any) -> NDArray[Any]:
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
    return distances


def from_matrix(
    X: Any, partitions: list[_core.Partition], n_jobs: int | None
) -> list[NDArray[np.float64]]:
    distances = read_distances(X)
    return [_core.silhouette_from_distances(distances, 0, labels, n_jobs) for labels in partitions]


def through_scikit_learn(
    X: Any, partitions: list[_core.Partition], metric: Any, kwds: dict[str, Any], n_jobs: int | None
) -> list[NDArray[np.float64]]:
    from sklearn.metrics import pairwise_distances_chunked

    rows = as_scipy_sparse(X)
    if rows is None:
        # Metrics for booleans warn of any other type.
        rows = X if type(X) is np.ndarray and X.dtype == bool else read_points(X)
    else:
        rows = rows.tocsr()

    def score_slab(slab: NDArray[Any], first_row: int) -> NDArray[np.float64]:
        # A metric's own rounding can leave a row just off zero from itself or from a copy.
        slab = borrowable(slab)
        if -1e-9 < slab.min() < 0:
            slab = np.maximum(slab, 0)
        np.fill_diagonal(slab[:, first_row:], 0)
        scored = [_core.silhouette_from_distances(slab, first_row, p, n_jobs) for p in partitions]
        return np.column_stack(scored)

    slabs = pairwise_distances_chunked(
        rows,
        reduce_func=score_slab,
        metric=metric,
        n_jobs=n_jobs,
        working_memory=SLAB_MEGABYTES,
        **kwds,
    )
    return list(np.ascontiguousarray(np.concatenate(list(slabs)).T))
