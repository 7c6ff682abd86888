"""The silhouette from distances that the caller or scikit-learn computes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._table import as_scipy_sparse, read_points
from ..._table.arrays import borrowable
from ..._table.distances import read_distances

SLAB_MEGABYTES = 64
"""Distances that scikit-learn computes at a time."""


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
        # A metric's own rounding can leave a row just off zero from itself.
        slab = borrowable(slab)
        np.fill_diagonal(slab[:, first_row:], 0)
        scored = [_core.silhouette_from_distances(slab, first_row, p, n_jobs) for p in partitions]
        return np.column_stack(scored)

    slabs = pairwise_distances_chunked(
        rows,
        reduce_func=score_slab,
        metric=metric,
        n_jobs=n_jobs,
        **kwds | {"working_memory": kwds.get("working_memory") or SLAB_MEGABYTES},
    )
    return list(np.ascontiguousarray(np.concatenate(list(slabs)).T))
