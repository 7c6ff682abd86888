"""Density cores, and the index that is measured on them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table.labelings import read_clustered
from .._table.metrics import Measured, read_measured
from .._table.schema.overrides import Categorical

_SAMPLED_ROWS = 16


@dataclass(frozen=True, eq=False, repr=False)
class DensityCores:
    """The density cores of a data set. Copies of a row share its outcome.

    Attributes
    ----------
    n_neighbors : int
        The number of natural neighbours, lambda.
    is_core, is_noise : ndarray of bool, shape (n_rows,)
    representative : ndarray of int, shape (n_rows,)
        The first row of the core that each row belongs to; -1 for noise.
    shape : tuple of int
    metric : str
        The shape of the data and the metric that the cores were made from.
    """

    n_neighbors: int
    is_core: NDArray[np.bool_]
    representative: NDArray[np.int64]
    shape: tuple[int, ...]
    metric: str
    _sample: NDArray[np.float64] = field(compare=False)

    @property
    def is_noise(self) -> NDArray[np.bool_]:
        return self.representative < 0

    def __repr__(self) -> str:
        return (
            f"DensityCores({len(self.is_core):,} rows, {self.is_core.sum():,} core, "
            f"{self.is_noise.sum():,} noise, n_neighbors={self.n_neighbors})"
        )


def wrap_cores(
    found: tuple[int, NDArray[np.bool_], NDArray[np.int64]], x: Measured
) -> DensityCores:
    n_neighbors, is_core, representative = found
    is_core.flags.writeable = representative.flags.writeable = False
    return DensityCores(n_neighbors, is_core, representative, x.shape, x.metric, _sample(x.cells))


def _sample(points: NDArray[Any]) -> NDArray[np.float64]:
    """A few rows, by which other data of the same shape is told apart at no cost."""
    return points[:: len(points) // _SAMPLED_ROWS + 1].astype(np.float64)


def density_cores(
    X: Any,
    *,
    metric: str = "euclidean",
    categorical: Categorical = False,
    n_jobs: int | None = None,
) -> DensityCores:
    """Find the density cores of X, which do not depend on any labels.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    metric : str, default "euclidean"
        Or "cosine", "manhattan", "chebyshev", "haversine", "gower" or "precomputed".
    categorical : bool or list of column names
        With metric="gower", the numeric columns that hold codes.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    DensityCores
        Pass it to `dcvi_score` as `cores` to score several labelings of the same X.
    """
    x = read_measured(X, metric, categorical, None, n_jobs)
    return wrap_cores(_core.density_cores(x, n_jobs), x)


def dcvi_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    categorical: Categorical = False,
    cores: DensityCores | None = None,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """DCVI, for noisy clusters of any shape (Xie et al. 2020). Lower is better.

    The mean over clusters of the widest gap between a cluster's density cores, divided by its
    distance to the cores of other clusters.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    metric : str, default "euclidean"
        Or "cosine", "manhattan", "chebyshev", "haversine", "gower" or "precomputed".
    categorical : bool or list of column names
        With metric="gower", the numeric columns that hold codes.
    cores : DensityCores, optional
        The result of `density_cores` for this X and metric, which saves most of the work.
    noise_label : default -1
        Rows with this label are in no cluster, but still take part in finding the cores.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    float
        Below 1, gaps between clusters on average exceed gaps within them. Infinite if fewer than
        two clusters hold a core, if none holds two, or if copies of a core are in two clusters.
    """
    x, partition = read_clustered(X, labels, metric, categorical, noise_label, n_jobs)
    if cores is None:
        _, is_core, representative = _core.density_cores(x, n_jobs)
    else:
        _check_origin(cores, x)
        is_core, representative = cores.is_core, cores.representative
    return _core.dcvi(x, is_core, representative, partition, n_jobs)


def _check_origin(cores: DensityCores, x: Measured) -> None:
    points, metric = x
    if not isinstance(cores, DensityCores):
        origin = f"is a {type(cores).__name__}"
    elif cores.shape != x.shape:
        origin = f"was made from data of shape {cores.shape}, but X has shape {x.shape}"
    elif cores.metric != metric:
        origin = f"was made with metric={cores.metric!r}, not {metric!r}"
    elif not np.array_equal(cores._sample, _sample(points), equal_nan=True):
        origin = "was made from other values than those in X"
    else:
        return
    raise ValueError(f"cores {origin}; pass density_cores(X, metric={metric!r})")
