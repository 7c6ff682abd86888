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

    def score_slab(slab: NDArray[Any], first_row: int) -> NDArray[np.float64]:
        # A metric's own rounding can leave a row just off zero from itself.
        slab = borrowable(slab)
        np.fill_diagonal(slab[:, first_row:], 0)
        scored = [_core.silhouette_from_distances(slab, first_row, p, n_jobs) for p in partitions]
        return np.column_stack(scored)

    slabs = pairwise_distances_chunked(
        _as_rows(X),
        reduce_func=score_slab,
        metric=metric,
        n_jobs=n_jobs,
        **kwds | {"working_memory": kwds.get("working_memory") or SLAB_MEGABYTES},
    )
    return list(np.ascontiguousarray(np.concatenate(list(slabs)).T))


def rows_through_scikit_learn(
    X: Any,
    labels: _core.Partition,
    sample: NDArray[Any],
    metric: Any,
    kwds: dict[str, Any],
    n_jobs: int | None,
) -> NDArray[np.float64]:
    """The coefficients of the rows in `sample`, which holds no noise."""
    from sklearn.metrics import pairwise_distances_chunked

    rows, codes, sizes = _as_rows(X), labels.codes, labels.sizes.astype(np.float64)
    options = kwds | {"working_memory": kwds.get("working_memory") or SLAB_MEGABYTES}
    # scikit-learn derives these from X only if X is on both sides.
    if metric == "seuclidean" and "V" not in options:
        options["V"] = np.var(rows, axis=0, ddof=1)
    if metric == "mahalanobis" and "VI" not in options:
        options["VI"] = np.linalg.inv(np.atleast_2d(np.cov(rows.T))).T

    def sum_slab(slab: NDArray[Any], first: int) -> NDArray[Any]:
        slab[np.arange(len(slab)), sample[first : first + len(slab)]] = 0
        return np.array([np.bincount(codes + 1, row, len(sizes) + 1)[1:] for row in slab])

    slabs = pairwise_distances_chunked(
        rows[sample], rows, reduce_func=sum_slab, metric=metric, n_jobs=n_jobs, **options
    )
    sums = np.concatenate(list(slabs)).T.ravel()
    own, places = _core.encode_labels(codes[sample][:, None], None)
    return _core.silhouette_from_sums(sums, (own, places.astype(np.int32)), sizes, 0)


def _as_rows(X: Any) -> Any:
    if (rows := as_scipy_sparse(X)) is not None:
        return rows.tocsr()
    # Metrics for booleans warn of any other type.
    return X if type(X) is np.ndarray and X.dtype == bool else read_points(X)
