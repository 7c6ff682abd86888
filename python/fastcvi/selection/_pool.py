"""The candidates of one call: which may win, and their labels on the rows that each score needs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._table.schema import Rows
from ._criteria import VOTES
from ._encoding import Encoding
from ._labels import Candidate, Codes, without_outliers
from ._rule.default_rule import DefaultRule
from ._rule.sample import MAX_ROWS, Options
from ._rule.structure import Structure
from ._scoring import Score, Scorer

MAX_VOTED_ROWS = 5000
"""The indices that rank all pairs of rows take quadratic time."""


def rows_seen(deciding: list[str], is_named: bool) -> int | None:
    """An index that the user has named sees all rows."""
    return MAX_VOTED_ROWS if deciding == [VOTES.name] else None if is_named else MAX_ROWS


def options_for(encoding: Encoding, options: Options) -> Options:
    """Given distances fix the coordinates' units, so the rule may neither scale nor drop any."""
    if encoding.metric != "precomputed":
        return options
    return options._replace(scale=False, settings=options.settings._replace(screens=False))


class CandidatePool:
    """The labels cover all rows, or with `on_sample` the rule's sample.

    Indices see at most `most_rows`, or every row if that is None. The `neighbours` are
    clusterings for the k beside those asked for, which only complete an index's curve.
    """

    def __init__(
        self,
        candidates: list[Candidate],
        encoding: Encoding,
        rule: DefaultRule,
        options: Options,
        *,
        on_sample: bool = False,
        most_rows: int | None = MAX_ROWS,
        neighbours: Sequence[Candidate] = (),
    ) -> None:
        self.neighbours = neighbours
        self.predictors: dict[Any, Any] = {}
        """By the candidate's name, as far as they have been needed."""
        self.candidates, self.encoding, self.rule = candidates, encoding, rule
        self.options, self.on_sample, self._most_rows = options, on_sample, most_rows
        self._labelings = {at: c.labels for at, c in enumerate(candidates) if c.labels is not None}
        self.exclusions = [
            c.problem or ("" if on_sample else _exclusion(c.labels)) for c in candidates
        ]
        self.is_eligible: NDArray[np.bool_] = np.array(
            [not exclusion for exclusion in self.exclusions]
        )
        self.noise = np.array(
            [np.nan if c.labels is None else np.mean(c.labels < 0) for c in candidates]
        )

    @cached_property
    def scorer(self) -> Scorer:
        rows: Rows = slice(None)
        if self._most_rows and self.encoding.n_rows > self._most_rows:
            places = self.rule.sample.places
            rows = np.flatnonzero((places >= 0) & (places < MAX_ROWS))
            # Few distinct rows may have very many copies.
            rows = rows[np.argsort(places[rows], kind="stable")][
                :: -(-len(rows) // self._most_rows)
            ]
        elif self.on_sample and not self.rule.sample.is_whole:
            rows = np.flatnonzero(self.rule.sample.places >= 0)
        return Scorer(self.encoding, self.options, rows)

    @property
    def n_scored(self) -> int:
        rows = self.scorer.rows
        return self.encoding.n_rows if isinstance(rows, slice) else len(rows)

    @cached_property
    def scored_labels(self) -> dict[int, Codes]:
        """On the scorer's rows."""
        rows = self.rule.sample.places[self.scorer.rows] if self.on_sample else self.scorer.rows
        return {at: labels[rows] for at, labels in self._labelings.items()}

    @cached_property
    def estimates_silhouette(self) -> bool:
        """Whether the indices see a sample, but the silhouette can be estimated on all rows."""
        has_all_labels = not self.on_sample or self.rule.sample.is_whole
        is_sampled = self._most_rows == MAX_ROWS and self.n_scored < self.encoding.n_rows
        # The estimate takes no weights, and Gower's distance with gaps has no quick one.
        is_supported = self.options.weights is None and self.encoding.metric != "gower"
        return is_sampled and has_all_labels and is_supported

    def silhouette_estimates(self) -> dict[int, Score]:
        rows = self.rule.sample.places if self.on_sample else slice(None)
        found = self.scorer.silhouette_estimates(each[rows] for each in self._labelings.values())
        return dict(zip(self._labelings, found, strict=True))

    @cached_property
    def evidence(self) -> dict[int, Score]:
        scores: dict[int, Score] = dict.fromkeys(
            np.flatnonzero(self.is_eligible).tolist(),
            ValueError("it has one cluster apart from outliers"),
        )
        found = self.rule.evidence([labels for labels, _ in self._sampled.values()])
        for (at, (_, penalty)), score in zip(self._sampled.items(), found, strict=True):
            scores[at] = score - penalty
        return scores

    def structure(self, winner: int) -> Structure:
        if winner not in self._sampled:
            return "none"
        rivals = [labels for labels, _ in self._sampled.values()]
        return self.rule.structure(self._sampled[winner][0], rivals)

    @cached_property
    def _sampled(self) -> dict[int, tuple[Codes, float]]:
        sound = {at: labels for at, labels in self._labelings.items() if not self.exclusions[at]}
        if self.on_sample:
            return {at: (labels, 0.0) for at, labels in sound.items()}
        moved = {at: self.rule.on_sample(labels) for at, labels in sound.items()}
        return {at: each for at, each in moved.items() if each[0].max() > 0}


def _exclusion(labels: Codes | None) -> str:
    """Why these labels may not win, if they may not."""
    if labels is None:
        return ""
    noise = np.mean(labels < 0)
    if noise > 0.5:
        return f"it calls most rows noise ({noise:.0%})"
    if labels.max() < 1:
        return "it has only one cluster"
    if without_outliers(labels).max() < 1:
        return "it only splits off a few outliers"
    if labels.max() + 1 == len(labels):
        return "it gives every row a cluster of its own"
    return ""
