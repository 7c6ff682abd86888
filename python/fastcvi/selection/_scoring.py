"""The indices' scores of many labelings of one table, with the work shared among them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._clustering import modularities, read_graph
from .._indices.silhouette.estimate import silhouette_estimate
from .._table.schema import Rows
from ..registry import INDICES, Index, score_labelings
from ._encoding import Encoding
from ._labels import Codes, by_size
from ._rule.sample import Options

Score = float | ValueError


class Scorer:
    """Scores labelings of some `rows` of a table."""

    def __init__(self, encoding: Encoding, options: Options, rows: Rows) -> None:
        self.encoding, self._options, self.rows = encoding, options, rows

    @property
    def weights(self) -> Any:
        return None if self._options.weights is None else self._options.weights[self.rows]

    def scores(self, indices: Iterable[Index], labelings: list[Codes]) -> dict[str, list[Score]]:
        """Indices that read the same form of the table go together."""
        groups: dict[tuple[bool, Any], list[str]] = {}
        scores: dict[str, list[Score]] = {}
        for index in indices:
            if not labelings:
                scores[index.name] = []
            elif index.name == "modularity" and self._options.graph is not None:
                scores[index.name] = self._on_graph(labelings)
            else:
                groups.setdefault(self._form(index), []).append(index.name)
        schema = self.encoding.schema
        for (as_categories, metric), names in groups.items():
            if as_categories and len(schema.number_places):
                column = schema.names[schema.number_places[0]]
                reason = (
                    f"column {column!r} holds numbers; declare it categorical if they are codes"
                )
                scores |= {name: [ValueError(reason)] * len(labelings) for name in names}
                continue
            read = self.encoding.categories_of if as_categories else self.encoding.measured_of
            options = {"sample_weight": self.weights, "n_jobs": self._options.n_jobs}
            scores |= score_labelings(read(self.rows), labelings, names, metric=metric, **options)
        return scores

    def silhouette_estimates(self, labelings: Iterable[Codes]) -> Iterator[Score]:
        """Of labelings of all rows, not only of `rows`."""
        as_categories, metric = self._form(INDICES["silhouette"])
        X = (self.encoding.categories_of if as_categories else self.encoding.measured_of)(
            slice(None)
        )
        options: dict[str, Any] = {
            "metric": metric,
            "noise_label": -1,
            "n_jobs": self._options.n_jobs,
        }
        for labels in labelings:
            try:
                yield silhouette_estimate(
                    X, labels, random_state=self._options.seed, **options
                ).value
            except ValueError as error:
                yield error

    def _form(self, index: Index) -> tuple[bool, Any]:
        """Whether the index reads categories, and its metric."""
        metric = self.encoding.metric
        if index.data == "categorical":
            return True, "hamming"
        if not (
            self._options.metric is not None or index.metrics is None or metric in index.metrics
        ):
            metric = "euclidean"
        return metric == "hamming" and not len(self.encoding.schema.number_places), metric

    def _on_graph(self, labelings: list[Codes]) -> list[Score]:
        n_rows = self.encoding.n_rows
        spread = np.full((len(labelings), n_rows), -1, np.int32)
        spread[:, self.rows] = [by_size(labels)[0] for labels in labelings]
        return list(
            modularities(
                read_graph(self._options.graph, n_rows), spread, n_jobs=self._options.n_jobs
            )
        )
