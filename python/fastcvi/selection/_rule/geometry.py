"""Whether a few numbers share a unit, as the coordinates of a picture or a map do."""

import numpy as np

from ..._clustering import nearest_neighbours
from .._imputation import Floats

_ROWS = 1000
_NEIGHBOURS = 15
_MOST_STRETCH = 30
"""Spreads that differ by more are taken to be in different units."""


def stretch_cost(points: Floats, resolutions: Floats, spreads: Floats) -> float:
    """How much farther rows lie from their neighbours once standardised `points` get `spreads`.

    The cost is the mean log ratio at equal volume, less its standard error. It is least in the
    units that make the data's fine structure round, so at most about 0 in a picture's own.
    """
    points = points[~np.isnan(points).any(axis=1)][:_ROWS]
    if len(points) < 4 or spreads.max() / _MOST_STRETCH > spreads.min():
        return np.inf
    # Rounding would otherwise favour whatever puts neighbours on one line.
    points = points + resolutions * np.random.default_rng(0).uniform(-1, 1, points.shape)
    count = min(_NEIGHBOURS, len(points) // 4)

    def log_spacings(scales: Floats) -> Floats:
        spacings = nearest_neighbours(points * scales, count, n_jobs=1).distances.mean(axis=1)
        return np.asarray(np.log(spacings + 1e-3 * spacings.mean() + 1e-300))

    logs = np.log(spreads)
    costs = log_spacings(np.exp(logs - logs.mean())) - log_spacings(np.ones(len(logs)))
    return float(costs.mean() - costs.std() / np.sqrt(len(costs)))
