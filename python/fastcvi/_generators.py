"""Synthetic tables with known clusters, equal to those of the `rdga_4k` package for a seed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._table import check_count, check_fraction

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    Seed = int | np.integer[Any] | np.random.RandomState | np.random.Generator | None

_MAX_COUNT = 2**32 - 1
_MAX_SPREAD = 1e300


def catbird(
    n_feat: int,
    feat_sig: Iterable[int],
    rate: Iterable[int],
    lmbd: float = 0.8,
    eps: float = 0.2,
    random_state: Seed = None,
    *,
    dtype: DTypeLike = np.int64,
    n_jobs: int | None = None,
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Generate a 0/1 table in which each cluster has its own correlated columns.

    Parameters
    ----------
    n_feat : int
        Number of columns.
    feat_sig : sequence of int
        For each cluster, how many of the columns are its own. They are picked at random.
    rate : sequence of int
        For each cluster, its number of rows. See `get_rate`.
    lmbd : float, default 0.8
        About the share of ones in a cluster's own columns.
    eps : float, default 0.2
        The chance of a one in its other columns.
    random_state : int, RandomState, Generator or None
        An integer or a `RandomState` gives the table that `rdga_4k.catbird` gives, and a
        `RandomState` ends in the same state. None draws fresh entropy.
    dtype : dtype, default int64
        The type of `X`. `bool` or `uint8` takes one byte a cell.
    n_jobs : int, optional
        Number of threads, which does not change the result. The default is all available cores.

    Returns
    -------
    X : ndarray of shape (sum(rate), n_feat)
        The rows, grouped by cluster.
    y : ndarray of shape (sum(rate),)
        Each row's cluster, counted from 0.

    Examples
    --------
    >>> X, y = catbird(10, [3, 2], [50, 50], random_state=42)
    >>> X.shape
    (100, 10)
    """
    n_feat = _count("n_feat", n_feat)
    dependent, sizes = _counts("feat_sig", feat_sig), _counts("rate", rate)
    if len(dependent) != len(sizes):
        raise ValueError(
            "feat_sig and rate need one entry for each cluster, "
            f"but have {len(dependent)} and {len(sizes)}"
        )
    if max(dependent) > n_feat:
        raise ValueError(f"feat_sig cannot exceed n_feat, which is {n_feat}; got {max(dependent)}")
    threshold = _normal_threshold(check_fraction("lmbd", lmbd))
    parameters = n_feat, dependent, threshold, check_fraction("eps", eps)
    fill = partial(_core.catbird, parameters, n_jobs=n_jobs)
    return _generate(fill, sizes, n_feat, 1, dtype, random_state)


def canard(
    n_feat: int,
    n_cat: int,
    rate: Iterable[int],
    lmbd: float = 10,
    eps: float = 0.3,
    random_state: Seed = None,
    *,
    dtype: DTypeLike = np.int64,
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Generate a table of category codes in which each cluster favours its own values.

    Parameters
    ----------
    n_feat : int
        Number of columns.
    n_cat : int
        Number of values in each column. They are coded from 0.
    rate : sequence of int
        For each cluster, its number of rows. See `get_rate`.
    lmbd : float, default 10
        How strongly a cluster favours some values: at least 1, and more is stronger.
    eps : float, default 0.3
        The share of each cluster's columns in which all values are equally likely.
    random_state : int, RandomState, Generator or None
        An integer or a `RandomState` gives the table that `rdga_4k.canard` gives, and a
        `RandomState` ends in the same state. None draws fresh entropy.
    dtype : dtype, default int64
        The type of `X`. `uint8` takes one byte a cell.

    Returns
    -------
    X : ndarray of shape (sum(rate), n_feat)
        The rows, grouped by cluster.
    y : ndarray of shape (sum(rate),)
        Each row's cluster, counted from 0.

    Examples
    --------
    >>> X, y = canard(10, 3, [50, 50], random_state=42)
    >>> int(X.max())
    2
    """
    n_feat, n_cat = _count("n_feat", n_feat), _count("n_cat", n_cat)
    if not isinstance(lmbd, (float, Real)) or not 1 <= float(lmbd) <= _MAX_SPREAD:
        raise ValueError(f"lmbd must be a number from 1 to {_MAX_SPREAD}; got {lmbd!r}")
    informative = int(n_feat * (1 - check_fraction("eps", eps)))
    fill = partial(_core.canard, (n_feat, informative, n_cat, float(lmbd)))
    return _generate(fill, _counts("rate", rate), n_feat, n_cat - 1, dtype, random_state)


def get_rate(N: int, k: int, n_min: int) -> list[list[int]]:
    """Give two lists of cluster sizes, one balanced and one not, for `catbird` or `canard`.

    Parameters
    ----------
    N : int
        Sets the scale: each list adds up to about ``N * k / (k + 1)``.
    k : int
        Number of clusters.
    n_min : int
        The smallest size to accept. A smaller one raises `ValueError`.

    Returns
    -------
    list of two lists of int
        The equal sizes, then the falling ones: a half of `N`, a third of the rest, and so on.

    Examples
    --------
    >>> get_rate(5000, 3, 1)
    [[1249, 1249, 1249], [2500, 833, 416]]
    """
    left = N = check_count("N", N)
    k, n_min = _count("k", k), check_count("n_min", n_min, least=0)
    falling = []
    for divisor in range(2, k + 2):
        falling.append(left // divisor)
        left -= falling[-1]
        if falling[-1] < n_min:
            raise ValueError(
                f"with N={N}, cluster {len(falling)} of {k} gets {falling[-1]} rows, "
                f"fewer than n_min={n_min}; raise N or lower k"
            )
    return [[(N - left) // k] * k, falling]


def _count(name: str, value: object) -> int:
    count = check_count(name, value)
    if count > _MAX_COUNT:
        raise ValueError(f"{name} can be at most {_MAX_COUNT:,}; got {count:,}")
    return count


def _counts(name: str, values: Iterable[int]) -> list[int]:
    entries = list(values) if np.iterable(values) else []
    if not entries:
        raise ValueError(f"{name} must list one whole number for each cluster; got {values!r}")
    return [_count(f"{name}[{place}]", entry) for place, entry in enumerate(entries)]


def _normal_threshold(share: float) -> float:
    """The value from which the normal distribution function, rounded, is `share` or more."""
    from statistics import NormalDist

    if share > 0.5:
        # Half a rounding step matters near 1: the function rounds to 1 from about 8.29 on.
        return -NormalDist().inv_cdf(1 - share + 2**-54)
    return NormalDist().inv_cdf(share) if share else -math.inf


def _twister(seed: Seed) -> np.random.RandomState:
    if isinstance(seed, np.random.RandomState):
        return seed
    if isinstance(seed, np.random.Generator):
        return np.random.RandomState(seed.integers(2**32, size=8, dtype=np.uint32))
    if seed is None or (isinstance(seed, (int, np.integer)) and 0 <= int(seed) < 2**32):
        return np.random.RandomState(seed)
    raise ValueError(
        "random_state must be a whole number from 0 to 2**32 - 1, a RandomState, a Generator "
        f"or None; got {seed!r}"
    )


def _generate(
    fill: Callable[..., tuple[NDArray[np.uint32], int, float | None]],
    sizes: list[int],
    n_feat: int,
    largest: int,
    dtype: DTypeLike,
    seed: Seed,
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    dtype = np.dtype(dtype)
    if dtype.kind not in "biuf" or not _holds(dtype, largest):
        raise ValueError(f"dtype must hold every whole number from 0 to {largest}; got {dtype}")
    narrow = largest < 256 and dtype != np.int64
    X = np.empty((sum(sizes), n_feat), np.uint8 if narrow else np.int64)
    y = np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)

    random = _twister(seed)
    state = random.get_state(legacy=False)
    if state["bit_generator"] != "MT19937":
        raise ValueError(
            f"a RandomState must run on MT19937, not {state['bit_generator']}; "
            "pass a Generator to draw from another bit generator"
        )
    spare = state["gauss"] if state["has_gauss"] else None
    key, position, spare = fill(sizes, X, (state["state"]["key"], state["state"]["pos"], spare))
    if random is seed:
        random.set_state(("MT19937", key, position, spare is not None, spare or 0.0))
    return (X.view(dtype) if dtype.itemsize == 1 else X.astype(dtype, copy=False)), y


def _holds(dtype: np.dtype[Any], largest: int) -> bool:
    if dtype.kind == "f":
        return bool(largest <= 2 ** (np.finfo(dtype).nmant + 1))
    return largest <= (1 if dtype.kind == "b" else np.iinfo(dtype).max)
