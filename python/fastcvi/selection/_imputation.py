"""Missing cells filled by their expectation under the principal axes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._principal_axes import principal_axes

Floats = NDArray[np.floating[Any]]

_FACTORS = 16
_RIDGE = 0.05
"""Of the mean variance. It keeps a nearly derived column from giving wild values."""
_ROWS_AT_ONCE = 4096


class Imputer(NamedTuple):
    """Probabilistic PCA. A row is filled from its own cells alone."""

    means: Floats
    loadings: Floats
    """Columns by factors, in units of the residual standard deviation."""

    @classmethod
    def fit(cls, points: Floats, weights: Floats) -> "Imputer":
        known = ~np.isnan(points)
        means = weights @ np.where(known, points, 0) / (weights @ known).clip(1e-300)
        centred = np.where(known, points - means, 0)
        axes, variances = principal_axes(centred, weights, _FACTORS)
        n_columns, total = len(means), weights @ (centred * centred).sum(axis=1) / weights.sum()
        residual = (total - variances.sum()) / max(n_columns - len(variances), 1)
        residual += _RIDGE * total / n_columns or 1
        return cls(means, axes * np.sqrt(variances / residual))

    def fill(self, points: Floats) -> None:
        """In place."""
        incomplete = np.flatnonzero(np.isnan(points.sum(axis=1)))
        if not len(incomplete):
            return
        factors = self.loadings.shape[1]
        products = (self.loadings[:, :, None] * self.loadings[:, None]).reshape(-1, factors**2)
        for rows in np.split(incomplete, range(_ROWS_AT_ONCE, len(incomplete), _ROWS_AT_ONCE)):
            cells = points[rows]
            known = ~np.isnan(cells)
            precisions = (known @ products).reshape(-1, factors, factors) + np.eye(factors)
            seen = np.where(known, cells - self.means, 0) @ self.loadings
            scores = np.linalg.solve(precisions, seen[:, :, None])[:, :, 0]
            points[rows] = np.where(known, cells, self.means + scores @ self.loadings.T)
