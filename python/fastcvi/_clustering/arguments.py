"""Checks of the arguments that the algorithms share."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from .._table import check_count


def read_ks(ks: Iterable[int]) -> list[int]:
    return [check_count("k", k) for k in ks]


def read_resolution(value: Any) -> float:
    if not isinstance(value, (float, Real)) or not 0 <= float(value) < np.inf:
        raise ValueError(f"resolution must be a finite number of at least 0; got {value!r}")
    return float(value)


def read_seed(seed: int) -> int:
    return check_count("seed", seed, least=0) % 2**64
