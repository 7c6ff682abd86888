"""From candidates and criteria to a ranked table."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._table.schema import Rows
from ..registry import Index
from ._candidates import Candidate
from ._criteria import EVIDENCE, Criterion, Resampling
from ._scoring import Score, Scorer
from ._strays import Codes, filled, without_strays

Curves = dict[tuple[str, str], pd.DataFrame]
"""A resampling's scores by k, for each (resampling, method)."""

_DIGITS = 10
"""Scores that agree to this many digits tie, so that rounding picks no winner."""


class Ranking:
    """Scores candidates by one criterion after another, and ranks them.

    Indices that are `named` decide, and see every row. Otherwise the evidence decides, and a
    large table is scored on its sample. Labels cover all rows, or else just that sample.
    """

    def __init__(self, candidates: list[Candidate], scorer: Scorer, named: bool) -> None:
        self.candidates, self._scorer, self._named = candidates, scorer, named
        self._problems = [[c.problem or _flaw(c.labels)] for c in candidates]
        self.sound = np.array([not problems[0] for problems in self._problems])
        """Which candidates are allowed to win."""
        self._labelings = {at: c.labels for at, c in enumerate(candidates) if c.labels is not None}
        self._rows: Rows = slice(None)
        self.n_scored = scorer.encoding.n_rows
        if not (named or scorer.evidence.sample.is_whole):
            self._rows = scorer.evidence.sample.rows
            self._labelings = {at: self._sampled(each) for at, each in self._labelings.items()}
            self.n_scored = len(self._rows)
        self._shown: dict[str, Any] = {}
        self._merits: dict[str, Any] = {}
        """Higher is better, and NaN cannot win."""
        self.winners: dict[str, Any] = {}

    @cached_property
    def evidence(self) -> dict[int, Score]:
        sound = {at: labels for at, labels in self._labelings.items() if self.sound[at]}
        return {at: self._scorer.weigh(self._sampled(labels)) for at, labels in sound.items()}

    def has_structure(self) -> bool:
        return any(map(self._scorer.beats_chance, self.evidence.values()))

    def add_all(self, criteria: Mapping[str, Criterion], curves: Curves) -> list[str]:
        """Returns the names of the criteria that decide."""
        indices = [each for each in criteria.values() if isinstance(each, Index)]
        scored = self._by_indices(indices, self._labelings)
        cleaned = self._by_indices(indices, self._cleaned() if self._named and indices else {})
        for name, criterion in criteria.items():
            if isinstance(criterion, Index):
                picks = self._picks(criterion, scored[name]) if criterion.by_ratio else None
                self._add(criterion, scored[name], cleaned[name], picks)
            elif isinstance(criterion, Resampling):
                own = {method: curve for (of, method), curve in curves.items() if of == name}
                self._add_curves(criterion, own)
            else:
                self._add(criterion, self.evidence)
        return list(criteria) if self._named else [EVIDENCE.name]

    def table(self, criteria: list[str], deciding: list[str]) -> pd.DataFrame:
        """Ranked by the mean rank under the `deciding` criteria, then by the first of them."""
        ranks = [pd.Series(-self._merits[name]).rank(na_option="bottom") for name in deciding]
        scored = np.any([~np.isnan(self._merits[name]) for name in deciding], axis=0)
        ks = np.array([c.k for c in self.candidates])
        noise = np.array([c.noise for c in self.candidates])
        order = np.lexsort([ks, noise, ranks[0], np.mean(ranks, axis=0), np.isnan(noise), ~scored])
        self.can_win = bool(scored.any())
        columns = {
            "method": [c.method for c in self.candidates],
            "k": ks,
            "noise": noise,
            **{name: self._shown[name] for name in criteria},
            "rank": np.argsort(order) + 1,
            "problem": ["; ".join(filter(None, problems)) for problems in self._problems],
        }
        names = pd.Index([c.name for c in self.candidates], name="candidate", tupleize_cols=False)
        return pd.DataFrame(columns, names)

    def _sampled(self, labels: Codes) -> Codes:
        is_full = len(labels) == self._scorer.encoding.n_rows
        return labels[self._scorer.evidence.sample.rows] if is_full else labels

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
        scores = self._scorer.by_indices(indices, list(labelings.values()), self._rows)
        return {name: dict(zip(labelings, each, strict=True)) for name, each in scores.items()}

    def _cleaned(self) -> dict[int, Codes]:
        """Labels with noise and tiny clusters given to the nearest cluster, where there are any."""
        kept = {at: without_strays(each) for at, each in self._labelings.items() if self.sound[at]}
        strayed = {at: labels for at, labels in kept.items() if labels.min() < 0}
        points = self._scorer.encoding.points_of(self._rows) if strayed else np.empty(0)
        return {at: filled(labels, points) for at, labels in strayed.items()}

    def _picks(self, index: Index, scores: Mapping[int, Score]) -> dict[str, int]:
        """The k that the index's own rule picks for each method; the rule starts from k = 1."""
        if not scores:
            return {}
        one_cluster = np.zeros_like(next(iter(self._labelings.values())))
        [first] = self._scorer.by_indices([index], [one_cluster], self._rows)[index.name]
        start = np.nan if isinstance(first, ValueError) else first
        better = max if index.higher_is_better else min
        curves: dict[str, dict[int, float]] = {}
        for at, score in scores.items():
            if self.sound[at] and not isinstance(score, ValueError):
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
            elif self.sound[at]:
                self._problems[at].append(f"{criterion.name}: {score}")
        sign = 1 if criterion.higher_is_better else -1
        merits = np.where(self.sound, sign * shown, np.nan)
        for at, score in (cleaned or {}).items():
            if not isinstance(score, ValueError):
                merits[at] = np.minimum(merits[at], sign * score)
        merits = np.array([float(f"{merit:.{_DIGITS}g}") for merit in merits])

        contenders = np.flatnonzero(~np.isnan(merits)).tolist()
        picked = [at for at in contenders if self._is_picked(self.candidates[at], picks or {})]
        if contenders:
            winner = max(picked or contenders, key=lambda at: (merits[at], -self.candidates[at].k))
            self.winners[criterion.name] = self.candidates[winner].name
            if picked:
                merits[winner] = np.inf
        self._shown[criterion.name], self._merits[criterion.name] = shown, merits

    @staticmethod
    def _is_picked(candidate: Candidate, picks: Mapping[str, int]) -> bool:
        return picks.get(candidate.method) == (candidate.asked_k or candidate.k)


def _flaw(labels: Codes | None) -> str:
    """Why these labels may not win, if they may not."""
    if labels is None:
        return ""
    noise = np.mean(labels < 0)
    if noise > 0.5:
        return f"it calls most rows noise ({noise:.0%})"
    if labels.max() < 1:
        return "it has only one cluster"
    if without_strays(labels).max() < 1:
        return "it only splits off a few outliers"
    if labels.max() + 1 == len(labels):
        return "it gives every row a cluster of its own"
    return ""
