"""CNAK: how little the centroids of k-means move from one subsample to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._clustering import kmeans
from .._table import check_count, check_fraction
from ._labels import Codes
from ._progress import Runner
from ._sweep import Clusterer

_FIRST_RUNS = 4
_MAX_RUNS = 100
_RUNS_PER_VARIATION = 28.28


@dataclass(frozen=True)
class CNAK:
    """CNAK (Saha and Mukherjee 2021), for `indices` of `select_k`. It runs its own k-means.

    Parameters
    ----------
    fraction : float, default 0.7
        The share of the rows in each subsample.
    n_init : int, default 20
        The starts of each k-means.
    repeats : int, default 1
        The whole procedure runs this often, and the k that is picked most often wins.
    """

    fraction: float = 0.7
    n_init: int = 20
    repeats: int = 1

    name: ClassVar[str] = "cnak"
    title: ClassVar[str] = "CNAK"
    higher_is_better: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_fraction("fraction", self.fraction)
        check_count("n_init", self.n_init)
        check_count("repeats", self.repeats)

    def curve(
        self, X: NDArray[Any], fit: Clusterer, found: Mapping[int, Codes], seed: int, runner: Runner
    ) -> pd.DataFrame:
        """The mean `score`, each repeat's own, and the `centroids`, for k = 1 and those found."""
        ks = [1, *found]
        if int(self.fraction * len(X)) < max(ks):
            raise ValueError(
                f"CNAK's subsamples have {int(self.fraction * len(X))} rows, too few for "
                f"k = {max(ks)}; ask for fewer clusters"
            )
        seeds = [(k, [seed, k, repeat]) for k in ks for repeat in range(self.repeats)]
        results = runner.run(
            "CNAK", [partial(self._score, X, *each, runner.threads) for each in seeds]
        )
        scores = np.reshape([score for score, _ in results], (len(ks), -1))
        centroids = [centroids for _, centroids in results[:: self.repeats]]
        columns = {"score": scores.mean(axis=1), "repeats": list(scores), "centroids": centroids}
        return pd.DataFrame(columns, ks)

    def pick(self, curve: pd.DataFrame) -> int:
        picks = np.stack(curve["repeats"].tolist()).argmin(axis=0)
        return int(curve.index[np.bincount(picks).argmax()])

    def _score(
        self, X: NDArray[Any], k: int, seed: list[int], n_jobs: int | None
    ) -> tuple[float, NDArray[Any]]:
        random = np.random.default_rng(seed)

        def run() -> NDArray[Any]:
            rows = X[random.choice(len(X), int(self.fraction * len(X)), replace=False)]
            # One cluster has one solution, whatever the start.
            starts = self.n_init if k > 1 else 1
            [fit] = kmeans(
                rows, [k], starts=starts, seed=int(random.integers(2**32)), n_jobs=n_jobs
            )
            # Fewer distinct rows than k leave some centroids on top of others.
            return np.resize(fit.centres, (k, X.shape[1]))

        runs = [run() for _ in range(_FIRST_RUNS)]
        distances = [matching(*pair)[0] for pair in combinations(runs, 2)]
        while len(runs) < _MAX_RUNS and runs_wanted(distances) > len(runs) + 1:
            runs.append(run())
            distances += [matching(earlier, runs[-1])[0] for earlier in runs[:-1]]
        return float(np.mean(distances)), np.mean([matching(runs[0], r)[1] for r in runs], axis=0)


def matching(first: NDArray[Any], second: NDArray[Any]) -> tuple[float, NDArray[Any]]:
    """The mean distance in the cheapest pairing of centroids, and `second` in that order."""
    from scipy.optimize import linear_sum_assignment

    costs = np.linalg.norm(first[:, None] - second, axis=2)
    rows, columns = linear_sum_assignment(costs)
    return float(costs[rows, columns].mean()), second[columns]


def runs_wanted(distances: list[float]) -> float:
    mean = np.mean(distances)
    return float(_RUNS_PER_VARIATION * np.std(distances) / mean) if mean else 0.0
