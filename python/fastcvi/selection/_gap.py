"""The Gap statistic: tightness of the clusters against that of clusters in uniform data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._table import check_choice, check_count
from ._labels import Codes
from ._progress import Runner
from ._sweep import Clusterer

RULES = ("Tibs2001SEmax", "firstmax", "globalmax", "firstSEmax", "globalSEmax")

_DISTANCES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Gap:
    """The Gap statistic (Tibshirani, Walther and Hastie 2001), for `indices` of `select_k`.

    Parameters
    ----------
    rule : {"Tibs2001SEmax", "firstmax", "globalmax", "firstSEmax", "globalSEmax"}
        How k is read off the curve, named as in R's `cluster`. The first is the paper's.
    n_references : int, default 100
        The number of uniform data sets. Each is clustered for every k.
    reference : {"pca", "box"}
        Whether they fill the bounding box along the principal axes, or along the columns.
    power : {2, 1}
        The power of the distances. With 1 the time is quadratic in the rows.
    """

    rule: str = "Tibs2001SEmax"
    n_references: int = 100
    reference: str = "pca"
    power: int = 2

    name: ClassVar[str] = "gap"
    title: ClassVar[str] = "Gap"
    higher_is_better: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, RULES)
        check_count("n_references", self.n_references, 2)
        check_choice("reference", self.reference, ("pca", "box"))
        if self.power not in (1, 2):
            raise ValueError(f"power must be 1 or 2; got {self.power!r}")

    def curve(
        self, X: NDArray[Any], fit: Clusterer, found: Mapping[int, Codes], seed: int, runner: Runner
    ) -> pd.DataFrame:
        """`score` and its standard `error` for k = 1 and each k that has labels in `found`."""
        X = X.astype(np.float64)
        distinct = len(np.unique(X, axis=0))
        if max(found) >= distinct:
            raise ValueError(
                f"Gap needs more different rows than clusters, but X has {distinct} and k "
                f"reaches {max(found)}; ask for fewer clusters"
            )
        observed = self._log_dispersions(X, list(found.values()))
        centre = X.mean(axis=0)
        axes = np.eye(X.shape[1])
        if self.reference == "pca":
            axes = np.linalg.svd(X - centre, full_matrices=False)[2]
        turned = (X - centre) @ axes.T
        box = turned.min(axis=0), turned.max(axis=0), turned.shape
        tasks = [
            partial(self._of_reference, box, axes, centre, fit, list(found), [seed, draw])
            for draw in range(self.n_references)
        ]
        expected = np.array(runner.run("Gap", tasks))
        error = expected.std(axis=0, ddof=1) * np.sqrt(1 + 1 / self.n_references)
        return pd.DataFrame(
            {"score": expected.mean(axis=0) - observed, "error": error}, [1, *found]
        )

    def pick(self, curve: pd.DataFrame) -> int:
        gap, error = curve["score"].to_numpy(), curve["error"].to_numpy()
        if self.rule.startswith("global"):
            place = gap.argmax()
        else:
            allowance = error[1:] if self.rule == "Tibs2001SEmax" else 0
            place = np.append(gap[:-1] >= gap[1:] - allowance, True).argmax()
        if self.rule in ("firstSEmax", "globalSEmax"):
            place = (gap >= gap[place] - error[place]).argmax()
        return int(curve.index[place])

    def _of_reference(
        self, box: Any, axes: Any, centre: Any, fit: Clusterer, ks: list[int], seed: list[int]
    ) -> NDArray[np.float64]:
        X = np.random.default_rng(seed).uniform(*box) @ axes + centre
        return self._log_dispersions(X, [fit(X, k) for k in ks])

    def _log_dispersions(self, X: NDArray[Any], labelings: Sequence[Codes]) -> NDArray[np.float64]:
        with_one_cluster = [np.zeros(len(X), np.intp), *labelings]
        return np.log([dispersion(X, labels, self.power) for labels in with_one_cluster])


def dispersion(X: NDArray[Any], labels: Codes, power: int) -> float:
    """The sum over clusters of their pairs' distances to the `power`, divided by their size."""
    if labels.min() < 0:
        raise ValueError("Gap needs every row in a cluster, but the estimator left some as noise")
    total = 0.0
    for cluster in range(labels.max() + 1):
        rows = X[labels == cluster]
        if power == 2:
            total += rows.var(axis=0).sum() * len(rows)
        else:
            from scipy.spatial.distance import cdist

            blocks = np.array_split(rows, len(rows) ** 2 // _DISTANCES_AT_ONCE + 1)
            total += sum(cdist(block, rows).sum() for block in blocks) / (2 * len(rows))
    return total
