"""The description of one index."""

from collections.abc import Callable, Container, Iterable, Sequence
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
    "logit elbow": "the elbow of ln(1 + exp(value)), which is 0 for one cluster",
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
    picks_by : {"best", "ratio", "elbow", "log elbow", "logit elbow", "drop"}
        How k is picked: see `rule`. All but "best" read the curve of values against k.
    needs_neighbours : bool
        Whether a value needs clusterings with one cluster fewer or one more.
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
    picks_by: Literal["best", "ratio", "elbow", "log elbow", "logit elbow", "drop"] = "best"
    takes_weights: bool = False
    counts_noise: bool = False
    needs_neighbours: bool = False

    @property
    def reads_curve(self) -> bool:
        """Whether it judges a k by the clusterings for other k."""
        return self.picks_by != "best" or self.needs_neighbours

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

    def pick(
        self,
        ks: Iterable[int],
        scores: Iterable[float | ValueError],
        among: Container[int] | None = None,
    ) -> int | None:
        """The k that this index chooses, or None if too few scores are numbers.

        NaN and errors are passed over, and ties go to the smaller k. A rule that reads the curve
        judges each k against the one before it, so give it k = 1 too; an elbow also needs the k
        after it. With `among`, only those k may be chosen.
        """
        costs = self.costs(ks, scores).items()
        allowed = [(cost, k) for k, cost in costs if among is None or k in among]
        return min(allowed)[1] if allowed else None

    def costs(self, ks: Iterable[int], scores: Iterable[float | ValueError]) -> dict[int, float]:
        """What `pick` takes the least of, for each k that the rule can judge."""
        pairs = zip(ks, scores, strict=True)
        known = sorted((k, v) for k, v in pairs if not (isinstance(v, ValueError) or isnan(v)))
        sign = -1 if self.higher_is_better else 1
        if self.picks_by == "log elbow":
            known = [(k, log(score) if score > 0 else -inf) for k, score in known]
        elif self.picks_by == "logit elbow":
            # The value is minus infinity at k = 1, so its own curve could never bend at 2.
            known = [(1, 0.0), *((k, float(np.logaddexp(0, v))) for k, v in known if k > 1)]
        costs = _COSTS[self.picks_by]([(k, sign * score) for k, score in known])
        # Of several values for one k, the least comes last and stays.
        return dict(sorted(costs, reverse=True))


Curve = list[tuple[int, float]]
"""Ascending k, each with a value for which lower is better."""


def _ratios(curve: Curve) -> Curve:
    ratios: Curve = []
    for (_, before), (k, score) in pairwise(curve):
        if ratios and before <= score:
            break
        ratios.append((k, score / before if before else inf if score else 1.0))
    return ratios


def _slopes(curve: Curve) -> Curve:
    return [(k, (after - before) / (k - j)) for (j, before), (k, after) in pairwise(curve)]


def _bends(curve: Curve) -> Curve:
    """A curve that reaches minus infinity bends there."""
    slopes = _slopes([(k, value) for k, value in curve if isfinite(value)])
    infinite = [(k, value) for k, value in curve if value == -inf]
    return infinite + [(k, into - out) for (k, into), (_, out) in pairwise(slopes)]


_COSTS: dict[str, Callable[[Curve], Curve]] = {
    "best": list,
    "ratio": _ratios,
    "drop": _slopes,
    "elbow": _bends,
    "log elbow": _bends,
    "logit elbow": _bends,
}
