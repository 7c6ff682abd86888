"""Gaps in numeric columns, filled from similar rows.

A mean in every gap would line those rows up, and the line would pass for a cluster.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._table.schema import Rows
from ._columns import Treated

_SEARCHED_ROWS = 20_000
_MOST_DONORS = 500
_LEAST_DONORS = 50
_ROWS_AT_ONCE = 512

_REACH = 0.15
"""A donor's chance falls off as a Gaussian of its distance, with this many standard deviations.

If the nearest donor always won, rows would pair up.
"""

_AGREEMENT = 0.1
"""What a category in common takes off a squared distance."""


def numbers_with_gaps(columns: list[Treated], rows: Rows) -> NDArray[Any]:
    numbers = np.array([column.values[rows] for column in columns]).T
    return numbers if numbers.dtype == np.float32 else numbers.astype(np.float64, copy=False)


class Donors:
    """The most complete rows of a table."""

    def __init__(
        self,
        numeric: list[Treated],
        discrete: list[Treated],
        centres: NDArray[Any],
        spreads: NDArray[Any],
    ) -> None:
        self._discrete, self._centres, self._spreads = discrete, centres, spreads
        random = np.random.default_rng(0)
        rows = random.permutation(len(numeric[0].values))[:_SEARCHED_ROWS]
        gap_counts = np.isnan(numbers_with_gaps(numeric, rows)).sum(axis=1)
        allowed = np.sort(gap_counts)[min(_LEAST_DONORS, len(rows) // 4)]
        rows = rows[gap_counts <= allowed][:_MOST_DONORS]
        self._numbers = numbers_with_gaps(numeric, rows)
        for values, column in zip(self._numbers.T, numeric, strict=True):
            if (gaps := np.isnan(values)).any():
                values[gaps] = random.choice(column.values[~np.isnan(column.values)], gaps.sum())
        scaled = (self._numbers - centres) / spreads
        self._weights = np.hstack([scaled**2, -2 * scaled]).T
        self._answers = _AGREEMENT * self._indicators(rows)
        self._luck = random.gumbel(0, 2 * _REACH**2, (_ROWS_AT_ONCE, len(rows)))

    def fill(self, numbers: NDArray[Any], rows: NDArray[np.intp]) -> None:
        """Fills `numbers`, which are those of `rows`, in place."""
        incomplete = np.flatnonzero(np.isnan(numbers).any(axis=1))
        for chunk in np.split(incomplete, range(_ROWS_AT_ONCE, len(incomplete), _ROWS_AT_ONCE)):
            known = ~np.isnan(numbers[chunk])
            scaled = np.where(known, (numbers[chunk] - self._centres) / self._spreads, 0)
            distances = np.hstack([known, scaled]) @ self._weights
            distances -= self._luck[: len(chunk)]
            if self._discrete:
                distances -= self._indicators(rows[chunk]).T @ self._answers
            numbers[chunk] = np.where(
                known, numbers[chunk], self._numbers[distances.argmin(axis=1)]
            )

    def _indicators(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        parts = [column.indicators(rows) for column in self._discrete]
        return np.concatenate([np.empty((0, len(rows)), bool), *parts], dtype=np.float32)
