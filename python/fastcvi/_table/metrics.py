"""X under any metric, for the indices that need only the distances between its rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .distances import read_distances
from .gower import read_gower
from .options import check_choice
from .points import read_points
from .schema.overrides import Categorical

METRICS = ("euclidean", "cosine", "manhattan", "chebyshev", "haversine", "gower", "precomputed")


class Measured(NamedTuple):
    """What `Geometry` in the core takes."""

    cells: NDArray[Any]
    metric: str

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the rows and columns that count in X."""
        return (len(self.cells), 2) if self.metric == "haversine" else self.cells.shape


def read_measured(
    X: Any,
    metric: str,
    categorical: Categorical = False,
    weights: NDArray[Any] | None = None,
    n_jobs: int | None = None,
) -> Measured:
    """A table that has been read is passed through."""
    if isinstance(X, Measured):
        return X
    check_choice("metric", metric, METRICS)
    if metric == "gower":
        return Measured(read_gower(X, categorical, weights).cells, metric)
    if categorical is not False:
        raise ValueError(f'categorical needs metric="gower"; got metric={metric!r}')
    if metric == "precomputed":
        distances = read_distances(X)
        _core.check_distances(distances, n_jobs)
        return Measured(distances, metric)
    points = read_points(X)
    if metric != "haversine":
        return Measured(points, metric)
    directions = on_sphere(points)
    if (is_beyond := np.abs(points[:, 0]) > np.pi / 2 + 1e-6).any():
        raise ValueError(
            f"row {is_beyond.argmax()} has the latitude {points[is_beyond.argmax(), 0]}, but "
            '"haversine" takes latitude and then longitude, in radians; pass np.radians(X)'
        )
    return directions


def on_sphere(points: NDArray[Any]) -> Measured:
    """Latitudes and longitudes as points of the unit sphere."""
    if points.shape[1] != 2:
        raise ValueError(
            f'"haversine" takes 2 columns, latitude and longitude; X has {points.shape[1]}'
        )
    _core.largest_magnitude(points, 1)
    latitude, longitude = points.T.astype(np.float64)
    across = np.cos(latitude)
    axes = across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)
    return Measured(np.column_stack(axes), "haversine")
