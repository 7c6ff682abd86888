"""From candidates and criteria to a ranked table."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._indices.consensus import adjusted_rand_matrix
from ..registry import Index
from ._contest import Contest
from ._criteria import EVIDENCE, Criterion, Resampling
from ._labels import Candidate, Codes, filled, without_outliers
from ._scoring import Score

Curves = dict[tuple[str, str], pd.DataFrame]
"""A resampling's scores by k, for each (resampling, method)."""

_DIGITS = 10
"""Scores that agree to this many digits tie, so that rounding picks no winner."""

_NEAR_EVIDENCE, _NEAR_INDEX = 0.5, 0.05
"""An alternative trails the best by at most this much evidence, or this share of an index."""
_SAME = 0.85
"""Clusterings with a higher adjusted Rand index than this are no alternatives to each other."""
_ALTERNATIVES = 2


class Ranking:
    """The `deciding` criteria are scored at once, and the others when the table is asked for."""

    def __init__(
        self, contest: Contest, criteria: dict[str, Criterion], deciding: list[str], curves: Curves
    ) -> None:
        self.contest, self.criteria, self.deciding = contest, criteria, deciding
        self.candidates, self._curves = contest.candidates, curves
        self._problems = [[flaw] for flaw in contest.flaws]
        self._shown: dict[str, NDArray[np.float64]] = {}
        self._merits: dict[str, NDArray[np.float64]] = {}
        """Higher is better, and NaN cannot win."""
        self._winners: dict[str, Any] = {}
        self._add_all(deciding)

    @property
    def order(self) -> NDArray[np.intp]:
        """By the mean rank under the deciding criteria, then by the first of them."""
        ranks = [_ranks(self._merits[name]) for name in self.deciding]
        ks, noise = [c.k for c in self.candidates], self.contest.noise
        keys: list[Any] = [
            ks,
            noise,
            ranks[0],
            np.mean(ranks, axis=0),
            np.isnan(noise),
            ~self.can_win,
        ]
        return np.lexsort(keys)

    @property
    def can_win(self) -> NDArray[np.bool_]:
        return np.asarray(np.any([~np.isnan(self._merits[name]) for name in self.deciding], axis=0))

    def problem(self, place: int) -> str:
        return "; ".join(filter(None, self._problems[place]))

    def bar(self, place: int, problem: str) -> None:
        """Keeps a candidate from winning."""
        self._problems[place].append(problem)
        self.contest.is_sound[place] = False
        for merits in self._merits.values():
            merits[place] = np.nan

    @cached_property
    def alternatives(self) -> list[Any]:
        """The best of those nearly as good as the winner, and unlike it and each other."""
        order, name = self.order, self.deciding[0]
        scores = self._shown[name]
        allowed = _NEAR_EVIDENCE if name == EVIDENCE.name else _NEAR_INDEX * abs(scores[order[0]])
        with np.errstate(invalid="ignore"):
            is_near = self.can_win & (np.abs(scores - scores[order[0]]) <= allowed)
        near = order[is_near[order]].tolist()
        if len(near) < 2:
            return []
        agreement = adjusted_rand_matrix([self.contest.scored_labels[at] for at in near])
        # At most one is coarser, one finer, and one another view with the same k.
        sides = np.sign([self.candidates[at].k - self.candidates[near[0]].k for at in near])
        chosen = [0]
        for at in range(1, len(near)):
            is_new = sides[at] not in sides[chosen[1:]] and agreement[at, chosen].max() < _SAME
            if is_new and len(chosen) <= _ALTERNATIVES:
                chosen.append(at)
        return [self.candidates[near[at]].name for at in chosen[1:]]

    @property
    def winners(self) -> dict[str, Any]:
        self._add_all(list(self.criteria))
        return {name: self._winners[name] for name in self.criteria if name in self._winners}

    def table(self) -> pd.DataFrame:
        self._add_all(list(self.criteria))
        columns = {
            "method": [c.method for c in self.candidates],
            "k": [c.k for c in self.candidates],
            "noise": self.contest.noise,
            **{name: self._shown[name] for name in self.criteria},
            "rank": np.argsort(self.order) + 1,
            "problem": [self.problem(at) for at in range(len(self.candidates))],
        }
        names = pd.Index([c.name for c in self.candidates], name="candidate", tupleize_cols=False)
        return pd.DataFrame(columns, names)

    def _add_all(self, names: list[str]) -> None:
        criteria = [self.criteria[name] for name in names if name not in self._shown]
        indices = [each for each in criteria if isinstance(each, Index)]
        scored = self._by_indices(indices, self.contest.scored_labels) if indices else {}
        guarded = [index for index in indices if index.name in self.deciding]
        cleaned = self._by_indices(guarded, self._cleaned()) if guarded else {}
        for criterion in criteria:
            name = criterion.name
            if isinstance(criterion, Index):
                picks = self._picks(criterion, scored[name]) if criterion.by_ratio else None
                self._add(criterion, scored[name], cleaned.get(name), picks)
            elif isinstance(criterion, Resampling):
                own = {method: curve for (of, method), curve in self._curves.items() if of == name}
                self._add_curves(criterion, own)
            else:
                self._add(criterion, self.contest.evidence)

    def _add_curves(self, resampling: Resampling, curves: Mapping[str, pd.DataFrame]) -> None:
        scores = {
            at: curves[c.method]["score"][c.asked_k]
            for at, c in enumerate(self.candidates)
            if c.labels is not None
        }
        # If the rule stops at k = 1, the best split is what it picks among the rest.
        picks = {
            method: resampling.pick(curve.drop(1, errors="ignore"))
            for method, curve in curves.items()
        }
        self._add(resampling, scores, picks=picks)

    def _by_indices(
        self, indices: list[Index], labelings: Mapping[int, Codes]
    ) -> dict[str, dict[int, Score]]:
        scores = self.contest.scorer.scores(indices, list(labelings.values()))
        return {name: dict(zip(labelings, each, strict=True)) for name, each in scores.items()}

    def _cleaned(self) -> dict[int, Codes]:
        """Labels with noise and tiny clusters given to the nearest cluster, where there are any."""
        contest = self.contest
        kept = {at: without_outliers(each) for at, each in contest.scored_labels.items()}
        noisy = {at: each for at, each in kept.items() if contest.is_sound[at] and each.min() < 0}
        points = contest.encoding.points_of(contest.scorer.rows) if noisy else None
        return {at: filled(each, points, contest.options.n_jobs) for at, each in noisy.items()}

    def _picks(self, index: Index, scores: Mapping[int, Score]) -> dict[str, int]:
        """The k that the index's own rule picks for each method; the rule starts from k = 1."""
        if not scores:
            return {}
        one_cluster = np.zeros_like(next(iter(self.contest.scored_labels.values())))
        [first] = self.contest.scorer.scores([index], [one_cluster])[index.name]
        start = np.nan if isinstance(first, ValueError) else first
        better = max if index.higher_is_better else min
        curves: dict[str, dict[int, float]] = {}
        for at, score in scores.items():
            if self.contest.is_sound[at] and not isinstance(score, ValueError):
                candidate = self.candidates[at]
                curve = curves.setdefault(candidate.method, {1: start})
                curve[candidate.k] = better(score, curve.get(candidate.k, score))
        return {method: index.pick(curve, curve.values()) or 0 for method, curve in curves.items()}

    def _add(
        self,
        criterion: Criterion,
        scores: Mapping[int, Score],
        cleaned: Mapping[int, Score] | None = None,
        picks: Mapping[str, int] | None = None,
    ) -> None:
        shown = np.full(len(self.candidates), np.nan)
        for at, score in scores.items():
            if not isinstance(score, ValueError):
                shown[at] = score
            elif self.contest.is_sound[at]:
                self._problems[at].append(f"{criterion.name}: {score}")
        sign = 1 if criterion.higher_is_better else -1
        merits = np.where(self.contest.is_sound, sign * shown, np.nan)
        for at, score in (cleaned or {}).items():
            if not isinstance(score, ValueError):
                merits[at] = np.minimum(merits[at], sign * score)
        merits = np.array([float(f"{merit:.{_DIGITS}g}") for merit in merits])

        contenders = np.flatnonzero(~np.isnan(merits)).tolist()
        picked = [at for at in contenders if self._is_picked(self.candidates[at], picks or {})]
        # Where every value is infinite, the index has told none apart.
        if np.isfinite(merits).any():
            winner = max(picked or contenders, key=lambda at: (merits[at], -self.candidates[at].k))
            self._winners[criterion.name] = self.candidates[winner].name
            if picked:
                merits[winner] = np.inf
        self._shown[criterion.name], self._merits[criterion.name] = shown, merits

    @staticmethod
    def _is_picked(candidate: Candidate, picks: Mapping[str, int]) -> bool:
        return picks.get(candidate.method) == (candidate.asked_k or candidate.k)


def _ranks(merits: NDArray[np.float64]) -> NDArray[np.float64]:
    """From the highest down, with NaN last and ties sharing their mean rank."""
    costs = np.where(np.isnan(merits), np.inf, -merits.clip(-1e308))
    ordered = np.sort(costs)
    return (ordered.searchsorted(costs) + ordered.searchsorted(costs, side="right")) / 2
