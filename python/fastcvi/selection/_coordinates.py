"""The numeric columns as the default rule sees them: unskewed, unrounded and not too many."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from ._encoding import Encoding
from ._model import Floats

MAX_COMPONENTS = 16
"""More numeric columns than this are reduced to their principal components."""

_ROWS_A_COMPONENT = 5
_HEAP_SHARE = 0.1
_HEAP_WIDTH = 2.5
"""Standard deviations that all rows would fill at the density of a Gaussian's peak."""
_SKEWED = 1.0
_POWERS = (1, 1 / 2, 1 / 3, 1 / 10)
"""The last is nearly a logarithm, and takes a zero."""
_FARTHEST = 1e4
"""Numbers are drawn in to this many spreads, so that one wild value costs no precision."""


class Coordinates:
    """Fitted to `rows`, whose own coordinates are `fitted`."""

    def __init__(
        self, encoding: Encoding, rows: NDArray[np.intp], random: np.random.Generator
    ) -> None:
        self._encoding = encoding
        each_its_own = encoding.units_differ if encoding.scale == "auto" else encoding.scale
        self._unit = encoding.spreads if each_its_own else encoding.spreads.max()
        given = encoding.numbers_of(rows)
        is_amount = (given >= 0).all(axis=0)
        # A heap of zeros, as in money spent, is the low end of its column and not a cluster.
        zeros = (given == 0).mean(axis=0)
        self._heap_widths = np.where(is_amount & (zeros > _HEAP_SHARE), _HEAP_WIDTH * zeros, 0)
        numbers = _unrounded(self._standardised(given, random.random(given.shape)), random)
        self._origins = -encoding.centres / encoding.spreads
        amounts = numbers - self._origins
        self._powers = np.where(is_amount, _straightening_powers(np.abs(amounts)), 1)
        self._bent = self._powers < 1
        roots = np.abs(amounts[:, self._bent]) ** self._powers[self._bent]
        self._root_centres, self._root_spreads = roots.mean(axis=0), roots.std(axis=0)

        self._axes = None
        self.fitted = self._placed(numbers)
        count = max(1, min(MAX_COMPONENTS, len(rows) // _ROWS_A_COMPONENT))
        if numbers.shape[1] > max(count, 3):
            centred = self.fitted - self.fitted.mean(axis=0)
            self._axes = randomized_svd(centred, count, random_state=0)[2].T
            self.fitted = self.fitted @ self._axes

    def of(self, rows: NDArray[np.intp]) -> Floats:
        return self._placed(self._standardised(self._encoding.numbers_of(rows), 0.5))

    def _standardised(self, given: NDArray[Any], places_in_heap: Floats | float) -> Floats:
        encoding = self._encoding
        numbers = (given - encoding.centres) / encoding.spreads
        if self._heap_widths.any():
            numbers += (given == 0) * self._heap_widths * places_in_heap
        return np.asarray(numbers.clip(-_FARTHEST, _FARTHEST))

    def _placed(self, numbers: NDArray[Any]) -> Floats:
        bent = self._bent
        roots = np.abs(numbers[:, bent] - self._origins[bent]) ** self._powers[bent]
        numbers[:, bent] = (roots - self._root_centres) / self._root_spreads
        numbers *= self._encoding.spreads / self._unit
        return numbers if self._axes is None else numbers @ self._axes


def _unrounded(numbers: Floats, random: np.random.Generator) -> Floats:
    """Spreads each value over its rounding step, so that ties do not pass for tight clusters."""
    gaps = np.diff(np.sort(numbers, axis=0), axis=0)
    steps = np.where(gaps > 1e-9, gaps, np.inf).min(axis=0, initial=1)
    return np.asarray(numbers + steps * random.uniform(-0.5, 0.5, numbers.shape))


def _straightening_powers(amounts: Floats) -> Floats:
    """For each column with a long right tail, the root that leaves it most symmetric.

    Gaussians would otherwise cut the tail of incomes, say, into a row of clusters.
    """
    # The outer rows are drawn in, since a few outliers are no tail.
    amounts = amounts.clip(*np.quantile(amounts, [0.01, 0.99], axis=0, method="nearest"))
    powers = np.ones(amounts.shape[1])
    skewed = _skewness(amounts) > _SKEWED
    left = np.abs([_skewness(amounts[:, skewed] ** power) for power in _POWERS])
    powers[skewed] = np.take(_POWERS, left.argmin(axis=0))
    return powers


def _skewness(values: Floats) -> Floats:
    offsets = values - values.mean(axis=0)
    squares = offsets * offsets
    return np.asarray((squares * offsets).mean(axis=0) / squares.mean(axis=0).clip(1e-30) ** 1.5)
