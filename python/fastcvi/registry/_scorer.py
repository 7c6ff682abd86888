"""Any index as a scikit-learn scorer that needs no y."""

from dataclasses import dataclass
from inspect import signature
from math import isfinite
from typing import Any

from .._table import read_labels
from .._table.distances import read_distances
from .._table.weights import with_weights
from ._entries import get_index
from ._many import own_options, score


def make_scorer(index: str = "silhouette", *, noise_label: object = -1, **options: Any) -> "Scorer":
    """A `scoring` for `GridSearchCV`, `cross_validate` and the like, over a clusterer.

    Higher is better, so an index for which lower is better is negated. The rows are labelled by
    `predict`, or by a fresh `fit_predict` if the clusterer cannot predict. A pipeline is scored on
    the rows as its last step sees them. A clusterer with metric="precomputed" is scored on its
    distances, which takes `cv=[(rows, rows)]`: a fold holds none among its own rows.

    Noise cannot win: the score moves towards the index's worst value with the share of rows that
    are noise. A clustering that is mostly noise, has fewer than two clusters or has only
    singletons gets that worst value.

    Parameters
    ----------
    index : str
        A name from `INDICES`. Some, such as CDR, CVNN and those with an elbow, judge candidates
        only against each other, which a scorer never sees; use `select_k` or `compare` for them.
    noise_label : default -1
    **options
        Passed on to the index, such as `metric`.
    """
    entry = get_index(index)
    if entry.relative or entry.picks_by != "best":
        raise ValueError(
            f"{entry.title} judges a clustering only against other candidates, so it cannot score "
            f"one alone; use select_k or compare with indices=[{index!r}]"
        )
    # A search would turn a bad option into NaN scores, and go on to pick its first candidate.
    signature(entry.function).bind_partial(**own_options(entry, options))
    return Scorer(index, noise_label, options)


@dataclass(frozen=True, eq=False)
class Scorer:
    """What `make_scorer` returns."""

    index: str
    noise_label: object
    options: dict[str, Any]

    def __call__(
        self, estimator: Any, X: Any, y: object = None, sample_weight: Any = None
    ) -> float:
        index = get_index(self.index)
        X, clusterer = _last_step(estimator, X)
        options = dict(self.options)
        if getattr(clusterer, "metric", None) == "precomputed":
            options.setdefault("metric", "precomputed")
        if options.get("metric") == "precomputed":
            _check_fold(X)
        labels = _labels(clusterer, X)
        found = read_labels(with_weights(labels, sample_weight), None, self.noise_label, 0, X)
        sizes, weights = found.partition.masses, found.partition.weights
        total = len(found.partition) if weights is None else float(weights.sum())
        worst = index.bounds[0] if index.higher_is_better else -index.bounds[1]
        if len(sizes) < 2 or found.partition.sizes.max() == 1 or 2 * sizes.sum() < total:
            return float(worst)
        options |= {"sample_weight": sample_weight, "noise_label": self.noise_label}
        value = score(X, labels, self.index, **options) * (1 if index.higher_is_better else -1)
        kept = 1.0 if index.counts_noise else float(sizes.sum()) / total
        if isfinite(worst):
            return kept * value + (1 - kept) * worst
        return value / kept if value < 0 else value * kept

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of a scorer, and fails without it on one in a dict."""
        return get_index(self.index).takes_weights


def _last_step(estimator: Any, X: Any) -> tuple[Any, Any]:
    """The rows as the clusterer sees them, and the clusterer."""
    from sklearn.pipeline import Pipeline

    while isinstance(estimator, Pipeline):
        X = estimator[:-1].transform(X) if len(estimator) > 1 else X
        estimator = estimator[-1]
    return X, estimator


def _labels(clusterer: Any, X: Any) -> Any:
    """`labels_` would not do: X may be another fold than the one that was fitted."""
    from sklearn.base import clone

    if hasattr(clusterer, "predict"):
        return clusterer.predict(X)
    return clone(clusterer).fit_predict(X)


def _check_fold(X: Any) -> None:
    try:
        read_distances(X)
    except ValueError as error:
        raise ValueError(
            "a scorer needs the distances among the rows that it scores, but cross-validation "
            "gives it those to the rows of other folds; score all rows, with cv=[(rows, rows)] "
            f"for rows = np.arange(len(X)). The matrix was refused because {error}"
        ) from None
