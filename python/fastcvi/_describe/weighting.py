"""Counting with row weights.

A weighted count is a sum of plain ones: for each binary digit of the weights, the count of the rows
that have that digit, times its value. So the count and pattern kernels serve unchanged.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._counting import Census, Counts, take_census
from .._counting.counts import count
from .._table import Labels, read_labels
from .._table.features import Features

_FRACTION_BITS = 32
"""Weights that are not whole are rounded to this many binary digits of their mean."""


class Weighted(NamedTuple):
    census: Census
    labels: Labels
    """Without the rows and clusters that weigh nothing."""
    scale: float
    """The count that stands for a weight of 1."""
    unit: float
    """The count that is as much evidence as one row."""


def weighted_census(
    features: Features, labels: Labels, weights: NDArray[np.float64] | None, n_jobs: int | None
) -> Weighted:
    codes = labels.partition.codes
    if weights is None:
        plain = take_census(features, codes, lambda *_: features, -1, n_jobs)
        counts = plain.counts._replace(clusters=labels.names)
        return Weighted(plain._replace(counts=counts), labels, 1, 1)
    is_whole = not (weights % 1).any() and weights.sum() < 2**53
    unit = 1 if is_whole else 2**_FRACTION_BITS
    scale = 1 if is_whole else unit / weights[weights > 0].mean()
    whole = np.ceil(weights * scale).astype(np.int64)
    kept = read_labels(np.where(whole > 0, codes, -1), None, -1, 0)
    if len(kept.names) < 2:
        raise ValueError("sample_weight must be above 0 in at least 2 clusters")
    labels, codes = Labels(kept.partition, labels.names[kept.names]), kept.partition.codes
    digits = {
        bit: read_labels(np.where(whole >> bit & 1, codes, -1), None, -1, 0)
        for bit in range(int(whole.max()).bit_length())
    }
    digits = {bit: rows for bit, rows in digits.items() if len(rows.names)}

    def zeros(*shape: int) -> NDArray[np.int64]:
        return np.zeros((len(labels.names), *shape), np.int64)

    layout = features.layout
    sizes, present, missing = zeros(), zeros(layout.widths().sum()), None
    for bit, rows in digits.items():
        part = count(features, rows, n_jobs)
        sizes[rows.names] += part.sizes << bit
        present[rows.names] += part.present.astype(np.int64) << bit
        if part.missing is not None:
            missing = zeros(len(layout.names)) if missing is None else missing
            missing[rows.names] += part.missing.astype(np.int64) << bit

    def counter_for(items: NDArray[np.uint32]) -> Any:
        bitsets = [
            _core.Bitsets(features.cells, rows.partition, items, n_jobs) for rows in digits.values()
        ]

        def count_patterns(itemsets: Any, masks: Any) -> NDArray[np.int64]:
            table = zeros(len(masks))
            for (bit, rows), each in zip(digits.items(), bitsets, strict=True):
                found = each.count(itemsets, masks, rows.names.tolist(), n_jobs)
                table[rows.names] += found.astype(np.int64) << bit
            return table

        return count_patterns

    counts = Counts(labels.names, sizes, int(whole.sum()), layout, present, missing)
    return Weighted(Census(counts, counter_for), labels, scale, unit)
