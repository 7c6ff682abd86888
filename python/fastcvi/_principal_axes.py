"""Principal axes by subspace iteration, which thousands of columns do not slow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SPARE_AXES = 16
_POWER_ITERATIONS = 3


def principal_axes(
    points: Any, weights: NDArray[Any], count: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The leading eigenvectors and eigenvalues of the weighted second moments about 0.

    `points` may be sparse. The result is exact unless there are many more columns than `count`.
    """
    n_columns, shares = points.shape[1], (weights / weights.sum())[:, None]
    basis: NDArray[Any] = np.eye(min(n_columns, count + _SPARE_AXES))
    if n_columns > len(basis):
        basis = np.random.default_rng(0).normal(size=(n_columns, len(basis)))
        for _ in range(_POWER_ITERATIONS):
            basis = _orthonormal(points.T @ (shares * (points @ basis)))
        basis = _orthonormal(basis)
    scores = points @ basis
    variances, turn = np.linalg.eigh(scores.T @ (shares * scores))
    axes = basis @ turn[:, ::-1][:, :count]
    # An eigenvector's sign is left to rounding.
    axes *= np.where(axes.sum(axis=0) < 0, -1, 1)
    return axes, variances[::-1][:count].clip(0)


def _orthonormal(basis: NDArray[Any]) -> NDArray[Any]:
    """Far quicker than a QR decomposition of so tall a matrix. Twice over, it is as exact."""
    squares, turn = np.linalg.eigh(basis.T @ basis)
    kept = squares >= 1e-13 * squares[-1]
    return np.asarray(basis @ (turn[:, kept] / np.sqrt(squares[kept].clip(1e-300))))
