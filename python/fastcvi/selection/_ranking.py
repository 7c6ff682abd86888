"""From candidates and criteria to a ranked table."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._indices.consensus import adjusted_rand_matrix
from ..registry import INDICES, Index
from ._criteria import EVIDENCE, VOTES, Criterion, Resampling
from ._index_curves import Swept, read_curves, score_sweeps
from ._labels import Candidate, Codes, filled, without_outliers
from ._pool import CandidatePool
from ._scoring import Score

Curves = dict[tuple[str, str], pd.DataFrame]
"""The scores by k, for each (criterion, method), where the criterion reads a curve."""

_DIGITS = 10
"""Scores that agree to this many digits tie, so that rounding picks no winner."""

_NEAR_EVIDENCE, _NEAR_VOTES, _NEAR_INDEX = 0.5, 0.4, 0.05
"""An alternative trails the best by at most this much evidence, or this share of its score."""
_SAME = 0.85
"""Clusterings with a higher adjusted Rand index than this are no alternatives to each other."""
_ALTERNATIVES = 2


class Ranking:
    """The `deciding` criteria are scored at once, and the others when the table is asked for."""

    def __init__(
        self,
        pool: CandidatePool,
        criteria: dict[str, Criterion],
        deciding: list[str],
        curves: Curves,
    ) -> None:
        self.pool, self.criteria, self.deciding = pool, criteria, deciding
        self.candidates, self._curves = pool.candidates, curves
        self._problems = [[exclusion] for exclusion in pool.exclusions]
        self._shown: dict[str, NDArray[np.float64]] = {}
        self._oriented: dict[str, NDArray[np.float64]] = {}
        """Higher is better, and NaN cannot win."""
        self._winners: dict[str, Any] = {}
        self.reasons: dict[str, str] = {}
        """For each criterion, why it first failed to score or to pick."""
        self.voters = [name for name in criteria if name != VOTES.name] * (VOTES.name in criteria)
        self.votes: dict[Any, int] = {}
        """By k in a sweep, and otherwise by candidate; from most to fewest."""
        self._add_all(self.voters or deciding)
        if self.voters:
            self._add_votes()

    @property
    def order(self) -> NDArray[np.intp]:
        """By the mean rank under the deciding criteria, then by the first of them."""
        ranks = [_ranks(self._oriented[name]) for name in self.deciding]
        ks, noise = [c.k for c in self.candidates], self.pool.noise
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
        return np.asarray(
            np.any([~np.isnan(self._oriented[name]) for name in self.deciding], axis=0)
        )

    def problem(self, place: int) -> str:
        return "; ".join(filter(None, self._problems[place]))

    def exclude(self, place: int, problem: str) -> None:
        """Keeps a candidate from winning."""
        self._problems[place].append(problem)
        self.pool.is_eligible[place] = False
        for oriented in self._oriented.values():
            oriented[place] = np.nan

    @cached_property
    def alternatives(self) -> list[Any]:
        """The best of those nearly as good as the winner, and unlike it and each other."""
        order, name = self.order, self.deciding[0]
        scores = self._shown[name]
        share = _NEAR_VOTES if name == VOTES.name else _NEAR_INDEX
        allowed = _NEAR_EVIDENCE if name == EVIDENCE.name else share * abs(scores[order[0]])
        with np.errstate(invalid="ignore"):
            is_near = self.can_win & (np.abs(scores - scores[order[0]]) <= allowed)
        near = order[is_near[order]].tolist()
        if len(near) < 2:
            return []
        agreement = adjusted_rand_matrix([self.pool.scored_labels[at] for at in near])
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
            "noise": self.pool.noise,
            **{name: self._shown[name] for name in self.criteria},
            "rank": np.argsort(self.order) + 1,
            "problem": [self.problem(at) for at in range(len(self.candidates))],
        }
        names = pd.Index([c.name for c in self.candidates], name="candidate", tupleize_cols=False)
        return pd.DataFrame(columns, names)

    def _add_all(self, names: list[str]) -> None:
        criteria = [self.criteria[name] for name in names if name not in self._shown]
        indices = [each for each in criteria if isinstance(each, Index)]
        plain = [index for index in indices if not index.reads_curve]
        curved = [index for index in indices if index.reads_curve]
        scored = {}
        if INDICES["silhouette"] in plain and self.pool.estimates_silhouette:
            plain.remove(INDICES["silhouette"])
            scored["silhouette"] = self.pool.silhouette_estimates()
        scored |= self._by_indices(plain, self.pool.scored_labels) if plain else {}
        swept = score_sweeps(self.pool, curved) if curved else {}
        cleaned = self._without_noise(indices)
        for criterion in criteria:
            name = criterion.name
            if isinstance(criterion, Index) and criterion.reads_curve:
                self._add_swept(criterion, swept[name], cleaned.get(name, {}))
            elif isinstance(criterion, Index):
                self._add(criterion, scored[name], cleaned.get(name))
            elif isinstance(criterion, Resampling):
                own = {method: curve for (of, method), curve in self._curves.items() if of == name}
                self._add_curves(criterion, own)
            else:
                self._add(criterion, self.pool.evidence)

    def _add_swept(self, index: Index, swept: Swept, cleaned: Mapping[int, Score]) -> None:
        """Candidates rank by the index's rule, and only then by their values."""
        self._add(index, swept.scores, cleaned)
        name, oriented = index.name, self._oriented[index.name]
        # Leaving rows out as noise would put a false bend in the curve.
        guarded = oriented if index.higher_is_better else -oriented
        values = np.where(self.pool.noise > 0, guarded, self._shown[name])
        costs, curves = read_curves(index, self.pool, values, swept)
        self._curves |= {(name, method): curve for method, curve in curves.items()}
        costs[np.isnan(oriented)] = np.nan
        if np.isnan(costs).all():
            ks = {self.candidates[at].k for at in np.flatnonzero(~np.isnan(oriented))}
            if len(ks) > 1 and self.voters:
                self._winners.pop(name, None)
                self.reasons.setdefault(name, "too few different k to read its curve")
            return
        order = np.lexsort((np.array([c.k for c in self.candidates]), -oriented, costs))
        # Each method's curve gives one pick, and the best value among those wins.
        picks = {self.candidates[at].method: at for at in order[::-1] if not np.isnan(costs[at])}
        winner = max(picks.values(), key=lambda at: (oriented[at], -self.candidates[at].k))
        self._winners[name] = self.candidates[winner].name
        self._oriented[name] = np.where(np.isnan(oriented), np.nan, -np.argsort(order))
        self._oriented[name][winner] = np.inf

    def _add_votes(self) -> None:
        """A sweep's votes count for a k. Among its methods, the one with most of them wins."""
        own = Counter(self._winners[name] for name in self.voters if name in self._winners)
        choices = [c.k if c.method else c.name for c in self.candidates]
        counts = Counter[Any]()
        for choice, candidate in zip(choices, self.candidates, strict=True):
            counts[choice] += own[candidate.name]
        self._add(VOTES, {at: counts[choices[at]] for at in self.pool.scored_labels if own})
        self._oriented[VOTES.name] += [own[c.name] / (own.total() + 1) for c in self.candidates]
        self.votes = {choices[at]: counts[choices[at]] for at in self.order if counts[choices[at]]}
        if own:
            self._winners[VOTES.name] = self.candidates[self.order[0]].name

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
        scores = self.pool.scorer.scores(indices, list(labelings.values()))
        return {name: dict(zip(labelings, each, strict=True)) for name, each in scores.items()}

    def _without_noise(self, indices: list[Index]) -> dict[str, dict[int, Score]]:
        """Second scores by the deciding indices that noise would flatter. The worse one counts."""
        guarded = [
            index
            for index in indices
            if index.name in (self.voters or self.deciding)
            and not (index.counts_noise or index.needs_neighbours)
        ]
        if not (guarded and (cleaned := self._cleaned())):
            return {}
        scores = self._by_indices([index for index in guarded if not index.relative], cleaned)
        relative = [index for index in guarded if index.relative]
        for name, each in self._by_indices(relative, self.pool.scored_labels | cleaned).items():
            scores[name] = {at: each[at] for at in cleaned}
        return scores

    def _cleaned(self) -> dict[int, Codes]:
        """Labels with noise and tiny clusters given to the nearest cluster, where there are any."""
        pool = self.pool
        kept = {at: without_outliers(each) for at, each in pool.scored_labels.items()}
        noisy = {at: each for at, each in kept.items() if pool.is_eligible[at] and each.min() < 0}
        points = pool.encoding.points_of(pool.scorer.rows) if noisy else None
        return {at: filled(each, points, pool.options.n_jobs) for at, each in noisy.items()}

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
            elif self.pool.is_eligible[at]:
                self._problems[at].append(f"{criterion.name}: {score}")
                self.reasons.setdefault(criterion.name, str(score))
        sign = 1 if criterion.higher_is_better else -1
        oriented = np.where(self.pool.is_eligible, sign * shown, np.nan)
        for at, score in (cleaned or {}).items():
            if not isinstance(score, ValueError):
                oriented[at] = np.minimum(oriented[at], sign * score)
        oriented = np.array([float(f"{value:.{_DIGITS}g}") for value in oriented])

        contenders = np.flatnonzero(~np.isnan(oriented)).tolist()
        picked = [at for at in contenders if self._is_picked(self.candidates[at], picks or {})]
        # Where every value is infinite, the index has told none apart.
        if np.isfinite(oriented).any():
            winner = max(
                picked or contenders, key=lambda at: (oriented[at], -self.candidates[at].k)
            )
            self._winners[criterion.name] = self.candidates[winner].name
            if picked:
                oriented[winner] = np.inf
        self._shown[criterion.name], self._oriented[criterion.name] = shown, oriented

    @staticmethod
    def _is_picked(candidate: Candidate, picks: Mapping[str, int]) -> bool:
        return picks.get(candidate.method) == (candidate.asked_k or candidate.k)


def _ranks(oriented: NDArray[np.float64]) -> NDArray[np.float64]:
    """From the highest down, with NaN last and ties sharing their mean rank."""
    costs = np.where(np.isnan(oriented), np.inf, -oriented.clip(-1e308))
    ordered = np.sort(costs)
    return (ordered.searchsorted(costs) + ordered.searchsorted(costs, side="right")) / 2
