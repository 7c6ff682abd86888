"""`select_k` as a scikit-learn clusterer."""

from collections.abc import Iterable
from typing import Any

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ._table.arrays import is_dask, is_frame, is_sparse
from ._table.schema import Categorical, Kinds
from .selection import select_k


class SelectK(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A clusterer that chooses its own method and number of clusters.

    The parameters are those of `select_k`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    n_clusters_ : int
    structure_ : {"distinct", "overlapping", "none"}
    selection_ : Selection
        The whole result, with its `table`, `verdict`, `stability` and `save`.
    """

    def __init__(
        self,
        k_range: Iterable[int] | None = None,
        *,
        estimator: Any = None,
        indices: Any = None,
        random_state: Any = 0,
        metric: Any = None,
        categorical: Categorical = False,
        kinds: Kinds = None,
        columns: Iterable[Any] | None = None,
        scale: bool | str = "auto",
        encode: bool = True,
        min_size: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k_range = k_range
        self.estimator = estimator
        self.indices = indices
        self.random_state = random_state
        self.metric = metric
        self.categorical = categorical
        self.kinds = kinds
        self.columns = columns
        self.scale = scale
        self.encode = encode
        self.min_size = min_size
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> "SelectK":
        """Cluster X. `y` is ignored."""
        X = self._checked(X, ensure_min_samples=2)
        validate_data(self, X, skip_check_array=True)
        self.selection_ = select_k(X, sample_weight=sample_weight, **self.get_params(deep=False))
        self.labels_, self.n_clusters_ = self.selection_.labels, self.selection_.best_k
        self.structure_, self._was_dense = self.selection_.structure, not is_sparse(X)
        return self

    def predict(self, X: Any) -> Any:
        """The cluster of each row of X. A data frame's columns are matched by name."""
        X = self._new(X)
        return self.selection_.predict(X)

    # scikit-learn's checks take whatever gives probabilities for sparse rows to be a classifier.
    @available_if(lambda self: getattr(self, "_was_dense", False))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The probability of each cluster, after a dense fit. Otherwise ask `selection_`."""
        X = self._new(X)
        return self.selection_.predict_proba(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _new(self, X: Any) -> Any:
        check_is_fitted(self)
        X = self._checked(X)
        if not (is_frame(X) or is_dask(X)):
            validate_data(self, X, reset=False, skip_check_array=True)
        return X

    def _checked(self, X: Any, **options: Any) -> Any:
        """An estimator must refuse an array in scikit-learn's own words."""
        if is_frame(X) or is_dask(X):
            return X
        options |= {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
        return check_array(X, estimator=self, input_name="X", **options)
