"""MST-DCVI as a scikit-learn clusterer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _core
from ._indices.dcvi import wrap_cores
from ._table import check_count, read_points
from ._table.metrics import read_measured


class MSTDCVI(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters of any shape, and their number, with nothing to tune.

    Parameters
    ----------
    min_cluster_size : "auto" or int, default "auto"
        "auto" keeps clusters apart where a gap, a valley in density or a neck lies between them,
        and may find a single one. A number above 1 does the same with that least number of rows
        in a cluster. 1 is a different rule: the algorithm as published by Xie et al. (2020), which
        cuts a spanning tree over the density cores.
    metric : str, default "euclidean"
        Or "cosine" or "haversine"; or, by trying all pairs, "manhattan", "chebyshev", "gower" or
        "precomputed". There is no `predict` under "gower".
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
        The spanning tree, as pairs of rows. The default rule does not need it, and computes it
        and `dcvi_scores_` when one of them is first read.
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
        if self.metric == "gower":
            validate_data(self, X, skip_check_array=True)
        else:
            points = self._read(X, reset=True)
            # Sparse distances are checked for the cells that they omit.
            X = X if self.metric == "precomputed" else points
        x = read_measured(X, self.metric, n_jobs=self.n_jobs)
        cores, labels, edges, scores = _core.mst_dcvi(
            x.cells, x.metric, self._least_rows(len(x.cells)), self.n_jobs
        )
        self.labels_ = labels
        self.n_clusters_ = int(labels.max()) + 1
        self.cores_ = wrap_cores(cores, x)
        is_precomputed = x.metric == "precomputed"
        self._points = (x.cells[:0] if is_precomputed else x.cells).copy()
        self._tree = (edges, dict(scores)) if len(edges) or is_precomputed else None
        return self

    @property
    def tree_(self) -> NDArray[np.int64]:
        """The minimum spanning tree of the cores, as pairs of rows."""
        return self._published()[0].reshape(-1, 2)

    @property
    def dcvi_scores_(self) -> dict[int, float]:
        """For each k that the published rule tries, the DCVI of cutting the k - 1 longest edges."""
        return self._published()[1]

    @available_if(lambda self: self.metric != "gower")  # type: ignore[untyped-decorator]
    def predict(self, X: Any) -> NDArray[np.int64]:
        """Give each row the label of the nearest fitted row that is not noise.

        With metric="precomputed", X holds each row's distances to the fitted rows.
        """
        check_is_fitted(self)
        points, metric = self._read(X, reset=False), self.cores_.metric
        known = np.flatnonzero(self.labels_ >= 0)
        if metric == "precomputed":
            nearest = check_array(X, input_name="X")[:, known].argmin(axis=1)
        elif metric in ("manhattan", "chebyshev"):
            nearest = pairwise_distances_argmin(points, self._points[known], metric=metric)
        else:
            rows = read_measured(points, metric).cells
            nearest = _core.nearest_known(
                rows, self._points[known], metric == "cosine", self.n_jobs
            )
        return np.asarray(self.labels_[known[nearest]])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags

    def _published(self) -> tuple[NDArray[np.int64], dict[int, float]]:
        check_is_fitted(self)
        if self._tree is None:
            *_, edges, scores = _core.mst_dcvi(self._points, self.cores_.metric, 1, self.n_jobs)
            self._tree = edges, dict(scores)
        return self._tree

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
