"""k-means."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import check_count, is_cosine, read_points
from .._table.weights import read_weights
from .arguments import core_seed


class KMeansFit(NamedTuple):
    labels: NDArray[np.int32]
    """Each row's nearest centre, numbered in the order of their first rows."""
    centres: NDArray[np.float64]
    """Fewer than k if there are fewer distinct rows."""
    inertia: float
    """The weighted sum of squared distances to the nearest centre."""


def kmeans(
    X: Any,
    ks: Iterable[int],
    *,
    starts: int = 3,
    weights: Any = None,
    metric: str = "euclidean",
    max_iterations: int = 100,
    tolerance: float = 1e-4,
    seed: int = 0,
    n_jobs: int | None = None,
) -> list[KMeansFit]:
    """For each k, the best of `starts` runs of greedy k-means++ and Lloyd's iteration.

    A run ends once an iteration lowers the inertia by less than the share `tolerance`. The fit for
    one k does not depend on the other `ks`. With `metric="cosine"` the rows are scaled to length 1,
    and the centres are means of those.
    """
    points = read_points(X)
    weights = read_weights(weights, len(points))
    options = (check_count("starts", starts), max_iterations, tolerance, core_seed(seed))
    ks = [check_count("k", k) for k in ks]
    fits = _core.kmeans(points, is_cosine(metric), weights, ks, options, n_jobs)
    return [KMeansFit(labels.view(np.int32), centres, inertia) for labels, centres, inertia in fits]


def nearest_centres(X: Any, centres: Any, *, n_jobs: int | None = None) -> NDArray[np.int32]:
    """Each row's nearest centre by Euclidean distance, the first among equals. X is not copied."""
    return _core.nearest_centres(read_points(X), read_points(centres), n_jobs).view(np.int32)
