"""A race: one piece of work done by fastcvi and by its peers.

Each `races_*.py` module lists its races in `RACES`. `ratios.py` and `test_races.py` time them.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np


def same_numbers(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)


@dataclass
class Runners:
    ours: Callable
    peers: dict[str, Callable]
    check: Callable = same_numbers
    """Raises unless our result and a peer's agree."""
    peer_factor: float = 1
    """Multiplies the times of peers that do only a known share of their work."""


@dataclass
class Race:
    name: str
    target: float
    """How many times faster than the fastest peer we mean to be."""
    prepare: Callable[[], Runners]
    """Makes the data, untimed. Raises `Unavailable` or `ImportError` to be skipped."""


class Unavailable(Exception):
    """This race cannot run here, for the reason given."""


def all_races():
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    names = [module.name for module in modules if module.name.startswith("races_")]
    return [race for name in names for race in importlib.import_module(f"benches.{name}").RACES]


def blobs(n_rows, n_columns, centers=10, seed=0):
    from sklearn.datasets import make_blobs

    return make_blobs(n_rows, n_columns, centers=centers, random_state=seed)
