"""The description of one index."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf, isnan
from typing import Any, Literal, NamedTuple

from .._chunks import Data
from .._table import Labels


class Task(NamedTuple):
    """One X and the options that it is scored with."""

    data: Data
    metric: Any
    categorical: Any
    n_jobs: int | None


@dataclass(frozen=True)
class Index:
    """A cluster validity index.

    Attributes
    ----------
    name : str
        Its key in `INDICES`.
    title : str
    function : callable
        The public function, which takes `(X, labels)`, or `(X, labelings)` if `relative`.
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
    by_ratio : bool
        Whether k is picked from the ratios of successive values, and not from the best value.
    counts_noise : bool
        Whether rows left out as noise lower the value.
    """

    name: str
    title: str
    function: Callable[..., Any] = field(repr=False)
    score_many: Callable[[Task, Sequence[Labels]], list[float]] = field(repr=False)
    higher_is_better: bool
    bounds: tuple[float, float]
    citation: str
    data: Literal["numeric", "categorical"] = "numeric"
    metrics: tuple[str, ...] | None = ("euclidean", "cosine")
    min_clusters: int = 2
    relative: bool = False
    by_ratio: bool = False
    counts_noise: bool = False

    @property
    def rule(self) -> str:
        """How `pick` chooses k, in words."""
        if self.by_ratio:
            return "the steepest relative fall from one k to the next, before the first rise"
        return "the highest value" if self.higher_is_better else "the lowest value"

    def pick(self, ks: Iterable[int], scores: Iterable[float]) -> int | None:
        """The k that this index chooses, or None if too few scores are numbers.

        NaN is passed over, and ties go to the smaller k. The ratio rule judges each k against the
        one before it, so give it k = 1 too, or it cannot choose the smallest k.
        """
        known = sorted((k, score) for k, score in zip(ks, scores, strict=True) if not isnan(score))
        if self.by_ratio:
            return _steepest_fall(known)
        sign = -1 if self.higher_is_better else 1
        return min(known, key=lambda pair: sign * pair[1])[0] if known else None


def _steepest_fall(known: list[tuple[int, float]]) -> int | None:
    ratios: list[tuple[float, int]] = []
    for (_, before), (k, score) in pairwise(known):
        if ratios and before <= score:
            break
        ratios.append((score / before if before else inf if score else 1.0, k))
    return min(ratios)[1] if ratios else None
