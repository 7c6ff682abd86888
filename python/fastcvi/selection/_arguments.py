"""Checks of the arguments that `select_k` and `compare` share."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._table import check_count
from .._table.weights import read_weights
from ._imputation import Floats


def read_ks(k_range: Any, n_rows: int) -> Sequence[int] | None:
    """In order. A range is cut short at the number of rows, so that a huge one costs nothing."""
    if k_range is None:
        return None
    if not isinstance(k_range, Iterable):
        raise ValueError(f"k_range must list the k to try, as range(2, 11) does; got {k_range!r}")
    given = k_range
    if isinstance(given, range):
        given = given if given.step > 0 else given[::-1]
        given = given[: max(bisect_right(given[: n_rows + 2], n_rows), 1)]
    ks = sorted({check_count("each k of k_range", k) for k in given} - {1})
    if not ks:
        raise ValueError(f"k_range must hold a k of at least 2; got {k_range!r}")
    return ks


def read_seed(random_state: Any) -> int:
    if random_state is None:
        return int(np.random.randint(2**31))  # noqa: NPY002 (scikit-learn's meaning of None)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if not (isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32):
        raise ValueError(
            "random_state must be a whole number from 0 to 2**32 - 1, a RandomState, a Generator "
            f"or None; got {random_state!r}"
        )
    return int(random_state)


def read_sample_weight(sample_weight: Any, n_rows: int) -> Floats | None:
    """Whole weights are counts of rows. Others are rescaled to a mean of 1."""
    weights = read_weights(sample_weight, n_rows)
    return weights if weights is None or not (weights % 1).any() else weights / weights.mean()


def read_least_size(min_size: Any, total: float) -> float:
    """In rows, or in weight."""
    if min_size is None:
        return 0
    if isinstance(min_size, bool) or not isinstance(min_size, Real) or not float(min_size) >= 0:
        raise ValueError(f"min_size must be a number of rows, or a share below 1; got {min_size!r}")
    least = float(min_size) * (total if float(min_size) < 1 else 1)
    if 2 * least > total:
        raise ValueError(
            f"no two clusters of {total:,.0f} rows can each have {least:,.0f}; allow smaller ones"
        )
    return least
