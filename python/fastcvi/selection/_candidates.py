"""The clusterings that `select_k` chooses among."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.base import clone
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.metrics import euclidean_distances

from .._table import read_labels
from ._evidence import Evidence
from ._mixture import mixtures, refine
from ._progress import Runner
from ._strays import Codes, nearest_rows, renumbered

MAX_LINKED_ROWS = 1000
"""Linkage takes quadratic memory, so other rows join the nearest of this many."""

_SPARE_CLUSTERS = 4
"""The mixtures start from this many more clusters than are asked for, to catch small ones."""

_LEAST_MEAN_SIZE = 3
"""Smaller clusters have no spread to judge them by."""

_K_PARAMETERS = ("n_clusters", "n_components", "k")


class Candidate(NamedTuple):
    name: Any
    labels: Codes | None
    """None if there is a `problem`."""
    method: str = ""
    asked_k: int | None = None
    problem: str = ""

    @property
    def k(self) -> int:
        return (self.asked_k or 0) if self.labels is None else int(self.labels.max()) + 1

    @property
    def noise(self) -> float:
        return np.nan if self.labels is None else float(np.mean(self.labels < 0))


def named(method: str, k: int, labels: Codes | None, problem: str = "") -> Candidate:
    return Candidate(f"{method}, k={k}", labels, method, k, problem)


def default_candidates(
    evidence: Evidence, ks: Sequence[int], open_ended: bool, seed: int, runner: Runner
) -> list[Candidate]:
    """Labelings of the sample's rows. If `open_ended`, MST-DCVI's k may exceed `ks`."""
    points = evidence.sample.points
    distinct = len(np.unique(points @ np.random.default_rng(0).random(points.shape[1])))
    most = min(distinct, max(len(points) // _LEAST_MEAN_SIZE, ks[0]))
    possible = [k for k in ks if k <= most]
    if not possible:
        raise ValueError(
            f"X has only {distinct} different rows, too few for k = {ks[0]}; lower k_range"
        )
    spare = possible[-1] + _SPARE_CLUSTERS
    tasks = [partial(_linkages, points, [*possible, spare])]
    tasks += [partial(_k_means, points, k, seed) for k in possible]
    linked, *means = runner.run("clustering", tasks)
    found = [candidate for [candidate] in means] + linked

    starts = [c.labels for c in found if c.labels is not None and c.method != "average linkage"]
    gaps = evidence.parted
    if gaps.any() and gaps.max() < spare:
        starts.append(gaps)
    mixed = mixtures(evidence, starts, possible)
    found += [named("mixture", k, labels) for k, labels in mixed.items()]
    found = [c for c in found if c.k == c.asked_k and c.k in possible]

    beyond = open_ended and gaps.max() >= ks[-1]
    if beyond and (polished := refine(evidence.model, gaps)).max() >= ks[-1]:
        found.append(named("mixture", int(polished.max()) + 1, polished))
    if beyond or gaps.max() + 1 in ks:
        found.append(named("MST-DCVI", int(gaps.max()) + 1, gaps))
    return found


def _k_means(points: NDArray[Any], k: int, seed: int) -> list[Candidate]:
    # The mixtures go on from here, so a cheap start and a few rounds are enough.
    first = points[: max(MAX_LINKED_ROWS, 20 * k)]
    centres, _ = kmeans_plusplus(first, k, random_state=(seed + k) % 2**32)
    labels = KMeans(k, init=centres, n_init=1, max_iter=20).fit_predict(points)
    return [named("k-means", k, renumbered(labels))]


def _linkages(points: NDArray[Any], ks: list[int]) -> list[Candidate]:
    """One tree of each kind serves every k. The rows come in random order."""
    linked = points[:MAX_LINKED_ROWS]
    nearest = np.append(np.arange(len(linked)), nearest_rows(linked, points[MAX_LINKED_ROWS:]))
    distances = squareform(euclidean_distances(linked.astype(np.float64)), checks=False)
    return [
        named(method, k, renumbered(fcluster(tree, k, "maxclust")[nearest] - 1))
        for method, tree in [
            ("Ward", linkage(distances, "ward")),
            ("average linkage", linkage(distances, "average")),
        ]
        for k in ks
    ]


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
        last = self._estimator[-1] if hasattr(self._estimator, "steps") else self._estimator
        self.name: str = getattr(last, "__name__", type(last).__name__).strip("<>")
        self._k_parameter = next((name for name in _K_PARAMETERS if hasattr(last, name)), None)
        self.takes_k = self._is_function or self._k_parameter is not None

    def __call__(self, X: Any, k: int | None) -> Codes:
        labels = self._estimator(X, k) if self._is_function else self._fit(X, k)
        return read_labels(labels, X.shape[0], -1, min_clusters=0).partition.codes

    def _fit(self, X: Any, k: int | None) -> Any:
        model = clone(self._estimator, safe=False)
        parameters = model.get_params() if hasattr(model, "get_params") else {}
        for name, value in parameters.items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                model.set_params(**{name: self._seed})
        if self._k_parameter is not None:
            setattr(model[-1] if hasattr(model, "steps") else model, self._k_parameter, k)
        if hasattr(model, "fit_predict"):
            return model.fit_predict(X)
        model.fit(X)
        return model.labels_ if hasattr(model, "labels_") else model.predict(X)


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


def fitted_candidates(
    clusterers: dict[str, Clusterer], X: Any, ks: Sequence[int], runner: Runner
) -> list[Candidate]:
    """Labelings of all rows. A clusterer that finds its own k is fitted once."""
    tasks = [
        partial(_attempt, method, clusterer, X, k)
        for method, clusterer in clusterers.items()
        for k in (ks if clusterer.takes_k else [None])
    ]
    return runner.run("clustering", tasks)


def _attempt(method: str, clusterer: Clusterer, X: Any, k: int | None) -> Candidate:
    try:
        labels = clusterer(X, k)
    except (ValueError, ArithmeticError) as error:
        return named(method, k or 0, None, f"the fit failed: {error}")
    return named(method, k or int(labels.max()) + 1, labels)
