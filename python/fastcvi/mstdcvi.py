"""MST-DCVI as a scikit-learn clusterer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._input import check_count, is_cosine, read_points
from .indices.dcvi import wrap_cores


class MSTDCVI(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters of any shape, and their number, from one spanning tree over the density cores.

    Parameters
    ----------
    min_cluster_size : "auto" or int, default "auto"
        1 gives the algorithm as published by Xie et al. (2020).
    metric : {"euclidean", "cosine"}
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered in the order of their first rows; noise is -1.
    n_clusters_ : int
    dcvi_scores_ : dict
        The DCVI of each number of clusters that was tried.
    cores_ : DensityCores
    tree_ : ndarray of shape (n_edges, 2)
        The spanning tree, as pairs of rows.
    """

    def __init__(
        self,
        min_cluster_size: int | str = "auto",
        *,
        metric: str = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.metric = metric
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> "MSTDCVI":
        """Cluster X. `y` is ignored."""
        points = self._read(X, reset=True)
        cores, labels, edges, scores = _core.mst_dcvi(
            points, is_cosine(self.metric), self._least_rows(len(points)), self.n_jobs
        )
        self.labels_ = labels
        self.n_clusters_ = int(labels.max()) + 1
        self.dcvi_scores_ = dict(scores)
        self.cores_ = wrap_cores(cores, points, self.metric)
        self.tree_ = edges.reshape(-1, 2)
        self._points = points.copy()
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Give each row the label of the nearest fitted row that is not noise."""
        check_is_fitted(self)
        points = self._read(X, reset=False)
        known = np.flatnonzero(self.labels_ >= 0)
        both = np.concatenate([self._points[known], points])
        nearest = _core.nearest_rows(both, len(known), is_cosine(self.cores_.metric), self.n_jobs)
        return self.labels_[known[nearest]]

    def _least_rows(self, n_rows: int) -> int | None:
        size = self.min_cluster_size
        if isinstance(size, str) and size == "auto":
            return None
        return min(check_count('min_cluster_size, unless "auto",', size), n_rows + 1)

    def _read(self, X: Any, reset: bool) -> NDArray[Any]:
        points = read_points(X)
        validate_data(
            self, X if hasattr(X, "columns") else points, reset=reset, skip_check_array=True
        )
        return points
