"""What `describe` must know of the row weights, beyond the weighted counts."""

from typing import Any, NamedTuple

import numpy as np

from .._chunks import read_source
from .._table import Labels

_MAX_WHOLE_TOTAL = 2**50
"""Beyond this the core rounds weights to steps of more than 1."""


class WeightTotals(NamedTuple):
    total: float
    noise: float
    n_rows: int
    """Those with a weight above 0."""
    n_fractions: int

    @property
    def are_frequencies(self) -> bool:
        """Whether each weight stands for that many copies of its row."""
        return not self.n_fractions and self.total < _MAX_WHOLE_TOTAL

    @property
    def unit(self) -> float:
        """The weight that counts as one observation in a test."""
        return 1 if self.are_frequencies else self.total / self.n_rows


def total_weights(labels: Labels) -> WeightTotals:
    weights = labels.partition.weights
    assert weights is not None
    total = float(weights.sum())
    noise = total - float(labels.partition.masses.sum())
    return WeightTotals(total, noise, int((weights > 0).sum()), int((weights % 1 > 0).sum()))


def total_chunk_weights(X: Any, labels: Any, noise_label: object) -> WeightTotals:
    source = read_source(X, labels, noise_label, None, takes_gaps=True)
    return source.reduce(
        lambda rows: rows,
        lambda _, found: total_weights(found),
        lambda a, b: WeightTotals(*np.add(a, b)),
    )
