"""Scores of many labelings of one table, with the work shared among them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._table.schema import Rows
from ..registry import Index, score_labelings
from ._encoding import Encoding
from ._evidence import Evidence
from ._sample import Sample
from ._strays import Codes, filled, renumbered, without_strays

Score = float | ValueError

_NOISE_PRICE = 0.25
_TINY_CLUSTER_PRICE = 0.02
"""In nats a row. A clustering thus loses to the same one without noise or a tiny cluster."""

_CHANCE = 0.7
"""Bits a row, times the root of the rows: about the most that small uniform samples reach."""


class Scorer:
    def __init__(self, encoding: Encoding, names_metric: bool, seed: int, n_jobs: Any) -> None:
        self.encoding, self._names_metric = encoding, names_metric
        self._seed, self._n_jobs = seed, n_jobs

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(Sample(self.encoding, self._seed), self._n_jobs)

    def weigh(self, labels: Codes) -> Score:
        """The evidence, in bits a row, for labels of the sample's rows.

        Noise and tiny clusters first join the nearest cluster, at a small price.
        """
        kept = without_strays(labels)
        if kept.max() < 1:
            return ValueError("it has one cluster apart from outliers")
        tiny = renumbered(labels).max() - kept.max()
        price = _NOISE_PRICE * np.mean(kept < 0) + _TINY_CLUSTER_PRICE * tiny
        saving = self.evidence.of(filled(kept, self.evidence.sample.points))
        return float((saving - price) / np.log(2))

    def beats_chance(self, score: Score) -> bool:
        """Whether this much evidence is more than a lucky draw from one group gives."""
        return isinstance(score, float) and score > _CHANCE / len(self.evidence.sample.rows) ** 0.5

    def by_indices(
        self, indices: Iterable[Index], labelings: list[Codes], rows: Rows
    ) -> dict[str, list[Score]]:
        """`labelings` cover `rows`. Indices that read the same form of the table go together."""
        groups: dict[tuple[bool, Any], list[str]] = {}
        for index in indices:
            groups.setdefault(self._form(index), []).append(index.name)
        scores: dict[str, list[Score]] = {}
        for (as_categories, metric), names in groups.items():
            if as_categories and self.encoding.numeric:
                column = self.encoding.numeric[0].name
                reason = f"column {column!r} holds numbers; pass categorical=True if they are codes"
                scores |= {name: [ValueError(reason)] * len(labelings) for name in names}
            elif labelings:
                table = self._table(as_categories, rows)
                scores |= score_labelings(
                    table, labelings, names, metric=metric, n_jobs=self._n_jobs
                )
            else:
                scores |= {name: [] for name in names}
        return scores

    def _form(self, index: Index) -> tuple[bool, Any]:
        """Whether the index reads categories, and its metric."""
        metric = self.encoding.metric
        if index.data == "categorical":
            return True, "hamming"
        if not (self._names_metric or index.metrics is None or metric in index.metrics):
            metric = "euclidean"
        return metric == "hamming" and not self.encoding.numeric, metric

    def _table(self, as_categories: bool, rows: Rows) -> NDArray[Any] | Any:
        return (self.encoding.categories_of if as_categories else self.encoding.points_of)(rows)
