"""The Consensus Index of clusterings of subsamples."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._indices.consensus import consensus_score
from .._table import check_count, check_fraction
from ._labels import Codes
from ._progress import Runner
from ._sweep import Clusterer


@dataclass(frozen=True)
class Consensus:
    """The resampled Consensus Index (Vinh and Epps 2009), for `indices` of `select_k`.

    The mean adjusted Rand index between clusterings of subsamples, on the rows they share.

    Parameters
    ----------
    n_resamples : int, default 20
    fraction : float, default 0.8
        The share of the rows in each subsample.
    """

    n_resamples: int = 20
    fraction: float = 0.8

    name: ClassVar[str] = "consensus"
    title: ClassVar[str] = "Consensus"
    higher_is_better: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_count("n_resamples", self.n_resamples, 2)
        check_fraction("fraction", self.fraction)

    def curve(
        self, X: NDArray[Any], fit: Clusterer, found: Mapping[int, Codes], seed: int, runner: Runner
    ) -> pd.DataFrame:
        """The `score` for each k that has labels in `found`."""
        tasks = [partial(self._score, X, fit, k, seed) for k in found]
        return pd.DataFrame({"score": runner.run("Consensus", tasks)}, list(found))

    def pick(self, curve: pd.DataFrame) -> int:
        return int(curve["score"].idxmax())

    def _score(self, X: NDArray[Any], fit: Clusterer, k: int, seed: int) -> float:
        random = np.random.default_rng(seed)
        labelings = np.full((self.n_resamples, len(X)), -1, np.int32)
        for labels in labelings:
            rows = random.choice(len(X), int(self.fraction * len(X)), replace=False)
            labels[rows] = fit(X[rows], k)
        return consensus_score(labelings, noise_label=-1)
