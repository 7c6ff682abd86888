"""The description of one index."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf, isfinite, isnan, log
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._chunks import Data
from .._indices.classical.summary import Summary
from .._table import Labels, check_choice

_RULES = {
    "ratio": "the steepest relative fall from one k to the next, before the first rise",
    "elbow": "the elbow: where the gain from one more cluster falls most",
    "log elbow": "the elbow: where the relative gain from one more cluster falls most",
    "drop": "the largest fall from the k before",
}


class Task(NamedTuple):
    """One X and the options that it is scored with."""

    data: Data
    metric: Any
    categorical: Any
    n_jobs: int | None
    skipped: NDArray[np.intp]
    """The rows that HDBSCAN has skipped, for which `data` has stand-ins."""
    summaries: dict[int, Summary]
    """What the classical indices share, by the `id` of each labeling."""


@dataclass(frozen=True)
class Index:
    """A cluster validity index.

    Attributes
    ----------
    name : str
        Its key in `INDICES`.
    title : str
    function : callable
        The function, which takes `(X, labels)`, or `(X, labelings)` if `relative`.
    higher_is_better : bool
    bounds : tuple of float
        The least and the greatest value.
    data : {"numeric", "categorical"}
        The silhouette also takes categories, with metric="hamming".
    metrics : tuple of str or None
        The metrics that it takes; None if any will do.
    citation : str
    min_clusters : int
    relative : bool
        Whether a value depends on the other candidates.
    picks_by : {"best", "ratio", "elbow", "log elbow", "drop"}
        How k is picked: see `rule`. All but "best" read the curve of values against k.
    takes_weights : bool
        Whether it takes `sample_weight`.
    counts_noise : bool
        Whether rows left out as noise lower the value.
    """

    name: str
    title: str
    function: Callable[..., Any] = field(repr=False)
    score_many: Callable[[Task, Sequence[Labels]], Sequence[float | ValueError]] = field(repr=False)
    higher_is_better: bool
    bounds: tuple[float, float]
    citation: str
    data: Literal["numeric", "categorical"] = "numeric"
    metrics: tuple[str, ...] | None = ("euclidean", "cosine")
    min_clusters: int = 2
    relative: bool = False
    picks_by: Literal["best", "ratio", "elbow", "log elbow", "drop"] = "best"
    takes_weights: bool = False
    counts_noise: bool = False

    @property
    def by_ratio(self) -> bool:
        """Whether k is picked from the ratios of successive values."""
        return self.picks_by == "ratio"

    @property
    def rule(self) -> str:
        """How `pick` chooses k, in words."""
        best = "the highest value" if self.higher_is_better else "the lowest value"
        return _RULES.get(self.picks_by, best)

    def check_options(self, metric: Any, has_weights: bool) -> None:
        """Raises unless the index takes this metric, and weights if there are any."""
        if self.metrics is not None:
            check_choice(f"for {self.title}, metric", metric, self.metrics)
        if has_weights and not self.takes_weights:
            raise ValueError(f"{self.title} takes no sample_weight; choose another index")

    def pick(self, ks: Iterable[int], scores: Iterable[float]) -> int | None:
        """The k that this index chooses, or None if too few scores are numbers.

        NaN is passed over, and ties go to the smaller k. A rule that reads the curve judges each k
        against the one before it, so give it k = 1 too; an elbow also needs the k after it.
        """
        known = sorted((k, score) for k, score in zip(ks, scores, strict=True) if not isnan(score))
        if self.by_ratio:
            return _steepest_fall(known)
        sign = -1 if self.higher_is_better else 1
        if self.picks_by == "drop":
            drops = [(after - before, k) for (_, before), (k, after) in pairwise(known)]
            return min(drops)[1] if drops else None
        if self.picks_by == "log elbow":
            known = [(k, log(score) if score > 0 else -inf) for k, score in known]
        if self.picks_by != "best":
            return _elbow([(k, sign * score) for k, score in known])
        return min(known, key=lambda pair: sign * pair[1])[0] if known else None


def _steepest_fall(known: list[tuple[int, float]]) -> int | None:
    ratios: list[tuple[float, int]] = []
    for (_, before), (k, score) in pairwise(known):
        if ratios and before <= score:
            break
        ratios.append((score / before if before else inf if score else 1.0, k))
    return min(ratios)[1] if ratios else None


def _elbow(curve: list[tuple[int, float]]) -> int | None:
    """Of a curve that falls as it improves. One that reaches minus infinity bends there."""
    if endless := [k for k, value in curve if value == -inf]:
        return endless[0]
    finite = [(k, value) for k, value in curve if isfinite(value)]
    slopes = [(k, (after - before) / (k - j)) for (j, before), (k, after) in pairwise(finite)]
    bends = [(into - out, k) for (k, into), (_, out) in pairwise(slopes)]
    return min(bends)[1] if bends else None
