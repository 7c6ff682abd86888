"""Each column's centre, spread, skew and resolution, all read from its quantiles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._imputation import Floats

_COUNT = 200
_KNEES = 2.0 ** np.arange(4, -3.1, -0.5)
"""In units of the distance from a column's short end to its mean."""

_LARGEST = np.finfo(float).max

FEW_VALUES = 12


class Quantiles:
    """Weighted, and with NaN left out. No single extreme row can set them."""

    def __init__(self, cells: NDArray[Any], weights: Floats) -> None:
        columns = np.ascontiguousarray(cells.T)
        self.order = columns.argsort(axis=1)
        self.sorted = np.take_along_axis(columns, self.order, axis=1)
        is_known = self.sorted == self.sorted
        self.cumulative = np.cumsum(weights[self.order] * is_known, axis=1)
        self.counts = is_known.sum(axis=1)
        inset = 1.5 / max(weights.sum(), 4)
        shares = ((np.arange(_COUNT) + 0.5) / _COUNT).clip(inset, 1 - inset) * (1 - 1e-9)
        places = np.array([row.searchsorted(shares * row[-1]) for row in self.cumulative], np.intp)
        picked = np.take_along_axis(self.sorted, places.reshape(-1, _COUNT), axis=1)
        self.values = np.nan_to_num(picked.astype(np.float64))
        """Columns by quantiles."""

    def moments(self, tail: float = 0) -> tuple[Floats, Floats]:
        """The mean and standard deviation, winsorised at the share `tail` on either side.

        A column with few values off its mode keeps a spread.
        """
        inset = round(tail * _COUNT)
        values = self.values.clip(self.values[:, [inset]], self.values[:, [-1 - inset]])
        centres, spreads = moments(values)
        last = self.sorted[np.arange(len(centres)), self.counts - 1]
        ranges = np.nan_to_num(last / 2 - self.sorted[:, 0] / 2)
        return centres, np.where(values[:, 0] == values[:, -1], ranges, spreads)

    def ranks(self) -> tuple[Floats, Floats, NDArray[np.intp]]:
        """Each cell's mid-rank from 0 to 1, or NaN, as columns by rows. Then each column's largest
        share of tied rows, and its number of values."""
        ranks = np.full(self.sorted.shape, np.nan)
        ties, values = np.zeros(len(ranks)), np.zeros(len(ranks), np.intp)
        for at in np.flatnonzero(self.counts):
            column = self.sorted[at, : self.counts[at]]
            ends = np.append(np.flatnonzero(column[1:] != column[:-1]), len(column) - 1)
            total = self.cumulative[at, -1]
            above = self.cumulative[at, ends] / total
            shares = np.diff(above, prepend=0)
            runs = np.diff(ends, prepend=-1)
            ranks[at, self.order[at, : len(column)]] = (above - shares / 2).repeat(runs)
            # Two rows may well tie by chance.
            ties[at], values[at] = max(shares.max() - 2 / total, 0), len(ends)
        return ranks, ties, values


def standardised(values: Floats, centres: Any, scales: Any) -> NDArray[np.float64]:
    """What would overflow stops at the largest float."""
    with np.errstate(over="ignore"):
        scores = np.subtract(values, centres, dtype=np.float64)
        scores /= scales
    return np.asarray(scores.clip(-_LARGEST, _LARGEST, out=scores))


def moments(values: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation along the last axis, for numbers of any size."""
    size = np.abs(values).max(axis=-1, keepdims=True, initial=1e-300)
    scaled = values / size
    return scaled.mean(axis=-1) * size[..., 0], scaled.std(axis=-1) * size[..., 0]


def asinh_parameters(quantiles: Floats, most_skew: float) -> tuple[Floats, Floats]:
    """For each column, the origin and knee of the mildest asinh that leaves at most `most_skew`.

    The knee is 0 where none is needed, and negative where the long tail is the lower one.
    """
    skews = _skewness(quantiles)
    origins = np.where(skews < 0, quantiles[:, -1], quantiles[:, 0])
    knees = np.zeros(len(skews))
    if (skewed := np.abs(skews) > most_skew).any():
        # A power of two keeps the largest floats from overflowing, and rounds nothing.
        offsets = quantiles[skewed] / 64 - origins[skewed, None] / 64
        tried = moments(offsets)[0][:, None] * _KNEES
        is_enough = _skewness(np.arcsinh(offsets[:, None] / tried[:, :, None])) <= most_skew
        is_enough[:, -1] = True
        knees[skewed] = standardised(
            tried[np.arange(len(tried)), is_enough.argmax(axis=1)], 0, 1 / 64
        )
    return np.where(skewed, origins, 0), knees


def _skewness(values: Floats) -> Floats:
    centres, spreads = moments(values)
    scores = standardised(
        values / 2,
        centres[..., None] / 2,
        np.where(spreads > 1e-300, spreads / 2, np.inf)[..., None],
    )
    return np.asarray((scores * scores * scores).mean(axis=-1))
