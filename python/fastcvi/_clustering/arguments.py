"""Checks of the arguments that the algorithms share."""

from numbers import Real
from typing import Any

import numpy as np

from .._table import check_count


def read_resolution(value: Any) -> float:
    if not isinstance(value, (float, Real)) or not 0 <= float(value) < np.inf:
        raise ValueError(f"resolution must be a finite number of at least 0; got {value!r}")
    return float(value)


def core_seed(seed: int) -> int:
    return check_count("seed", seed, least=0) % 2**64
