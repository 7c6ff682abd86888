"""The user's estimators, fitted for each k."""

from collections.abc import Mapping, Sequence
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._clustering import kmeans
from .._table import read_labels
from ._labels import Candidate, Codes, named
from ._progress import Runner

_K_PARAMETERS = ("n_clusters", "n_components", "k")


class Fitted(NamedTuple):
    """A fitted estimator, and its own label for each of our cluster numbers."""

    estimator: Any
    names: NDArray[Any]


class KMeans:
    """The core's k-means, for the criteria that cluster again."""

    def __init__(self, n_jobs: int | None) -> None:
        self.n_clusters, self.random_state, self.n_jobs = 2, 0, n_jobs

    def fit(self, X: Any, sample_weight: Any = None) -> None:
        options: dict[str, Any] = {"seed": self.random_state, "n_jobs": self.n_jobs}
        [(self.labels_, self.centres, _)] = kmeans(
            X, [self.n_clusters], weights=sample_weight, **options
        )


class Clusterer:
    """A scikit-learn-style estimator, or a function of (X, k), as a function of (X, k)."""

    def __init__(self, estimator: Any, seed: int) -> None:
        self._estimator = estimator() if isinstance(estimator, type) else estimator
        self._seed = seed
        self._is_function = not hasattr(self._estimator, "fit")
        if self._is_function and not callable(self._estimator):
            raise ValueError(
                "estimator must be a scikit-learn-style clusterer, such as KMeans(), or a "
                f"function of (X, k) that returns labels; got {estimator!r}"
            )
        last = _last_step(self._estimator)[0]
        self.name: str = getattr(last, "__name__", type(last).__name__).strip("<>")
        self._k_parameter = next((name for name in _K_PARAMETERS if hasattr(last, name)), None)
        if getattr(last, "distance_threshold", None) is not None:
            self._k_parameter = None
        self.takes_k = self._is_function or self._k_parameter is not None

    def takes_distances(self) -> bool:
        """Given a matrix of distances: whether it wants that, and not coordinates."""
        last = _last_step(self._estimator)[0]
        if getattr(last, "affinity", None) == "precomputed":
            raise ValueError(
                f'{self.name} reads affinity="precomputed" as similarities, but X holds distances; '
                "pass a function of (X, k) that converts them"
            )
        steps = self._estimator.get_params() if hasattr(self._estimator, "get_params") else {}
        settings = [getattr(last, "metric", None), *steps.values()]
        if any(isinstance(each, str) and each.startswith("precomputed") for each in settings):
            return True
        is_known = isinstance(last, KMeans) or type(last).__module__.startswith("sklearn.")
        return not (is_known or hasattr(last, "metric"))

    def __call__(self, X: Any, k: int | None) -> Codes:
        return self.fit(X, k)[0]

    def fit(self, X: Any, k: int | None, weights: Any = None) -> tuple[Codes, Fitted]:
        """With `k=None` the estimator keeps its own."""
        model = None if self._is_function else self._configured(k)
        last, prefix = _last_step(model)
        options = {} if weights is None else {f"{prefix}sample_weight": weights}
        if options and (model is None or "sample_weight" not in signature(last.fit).parameters):
            raise ValueError(f"{self.name} takes no sample_weight")
        if model is None:
            labels = self._estimator(X, k)
        elif hasattr(model, "fit_predict"):
            labels = model.fit_predict(X, **options)
        else:
            model.fit(X, **options)
            labels = last.labels_ if hasattr(last, "labels_") else model.predict(X)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        partition, names = read_labels(labels, n_rows, -1, min_clusters=0, X=X)[:2]
        return partition.codes, Fitted(model, names)

    def _configured(self, k: int | None) -> Any:
        if isinstance(self._estimator, KMeans):
            model: Any = KMeans(self._estimator.n_jobs)
            model.random_state = self._seed
        else:
            from sklearn.base import clone

            model = clone(self._estimator, safe=False)
        parameters = model.get_params() if hasattr(model, "get_params") else {}
        for name, value in parameters.items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                model.set_params(**{name: self._seed})
        if self._k_parameter is not None and k is not None:
            setattr(_last_step(model)[0], self._k_parameter, k)
        return model


def _last_step(estimator: Any) -> tuple[Any, str]:
    """The clusterer within any nest of pipelines, and the prefix of its parameters' names."""
    prefix = ""
    while hasattr(estimator, "steps"):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return estimator, prefix


def read_clusterers(estimator: Any, seed: int) -> dict[str, Clusterer]:
    """One estimator, a list of them, or a dict of them by name."""
    if isinstance(estimator, Mapping):
        clusterers = {str(name): Clusterer(each, seed) for name, each in estimator.items()}
    else:
        clusterers = {}
        for each in estimator if isinstance(estimator, (list, tuple)) else [estimator]:
            clusterer = Clusterer(each, seed)
            suffix = f" {len(clusterers) + 1}" if clusterer.name in clusterers else ""
            clusterers[clusterer.name + suffix] = clusterer
    if not clusterers:
        raise ValueError("estimator is empty; pass at least one, or None for the default mix")
    return clusterers


def sweep(
    clusterers: dict[str, Clusterer],
    inputs: Mapping[str, Any],
    weights: Any,
    ks: Sequence[int],
    runner: Runner,
) -> list[Candidate]:
    """Labelings of each method's input. A clusterer that finds its own k is fitted once."""
    fits = [(m, c, k) for m, c in clusterers.items() for k in (ks if c.takes_k else [None])]
    found = runner.run(
        "clustering", [partial(_attempt, inputs[fit[0]], weights, *fit) for fit in fits]
    )
    return [each._replace(spec=fit[1:]) for each, fit in zip(found, fits, strict=True)]


def _attempt(X: Any, weights: Any, method: str, clusterer: Clusterer, k: int | None) -> Candidate:
    try:
        labels, fitted = clusterer.fit(X, k, weights)
    except Exception as error:
        kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
        return named(method, k or 0, None, problem=f"the fit failed: {kind}{error}")
    return named(method, k or int(np.max(labels)) + 1, labels, model=fitted)
