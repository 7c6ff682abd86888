"""MST-DCVI as a scikit-learn clusterer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _core
from ._indices.dcvi import wrap_cores
from ._table import check_count, is_cosine, read_points
from ._table.metrics import Measured


class MSTDCVI(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters of any shape, and their number, from one spanning tree over the density cores.

    Parameters
    ----------
    min_cluster_size : "auto" or int, default "auto"
        "auto" keeps clusters apart where a valley in density or a neck lies between them, and
        may find a single one. A number above 1 does the same with that least number of rows in
        a cluster. 1 is a different rule: the algorithm as published by Xie et al. (2020).
    metric : {"euclidean", "cosine"}
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered in the order of their first rows; noise is -1.
    n_clusters_ : int
    dcvi_scores_ : dict
        For each k that the published rule tries, the DCVI of cutting the k - 1 longest edges.
        Only `min_cluster_size=1` chooses by it.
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
        self.cores_ = wrap_cores(cores, Measured(points, self.metric))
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _least_rows(self, n_rows: int) -> int | None:
        size = self.min_cluster_size
        if isinstance(size, str) and size == "auto":
            return None
        return min(check_count('min_cluster_size, unless "auto",', size), n_rows + 1)

    def _read(self, X: Any, reset: bool) -> NDArray[Any]:
        try:
            points = read_points(X)
        except ValueError:
            if type(X) is np.ndarray:
                # An estimator must refuse an array in scikit-learn's own words where it has any.
                check_array(X, estimator=self, input_name="X")
            raise
        validate_data(
            self, X if hasattr(X, "columns") else points, reset=reset, skip_check_array=True
        )
        return points
