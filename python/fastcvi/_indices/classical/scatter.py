"""The indices of sums of squares and of scatter matrices."""

import math
import sys

import numpy as np

from ... import _core
from .summary import Centres, Floats, Summary, quotient

NO_SPREAD = "every cluster holds only copies of one row"
_DEPENDENT = "a column is constant there or a combination of others, or the rows are too few"


def trace_w(summary: Summary) -> float:
    return summary.centres.in_unit_of_x(summary.centres.within, 2)


def ball_hall(summary: Summary) -> float:
    centres = summary.centres
    return centres.in_unit_of_x(float(np.mean(centres.squares / centres.sizes)), 2)


def banfeld_raftery(summary: Summary) -> float:
    centres = summary.centres
    if not centres.squares.all():
        raise ValueError("it is undefined, since a cluster holds only one row or copies of it")
    logs = np.log(centres.squares) - np.log(centres.sizes) + 2 * centres.log_unit
    return float(np.sum(centres.sizes * logs))


def log_ss_ratio(summary: Summary) -> float:
    if not summary.centres.between:
        raise ValueError("it is undefined, since all clusters have the same centre")
    return math.log(quotient(summary.centres.between, summary.centres.within, NO_SPREAD))


def ratkowsky_lance(summary: Summary) -> float:
    centres = summary.centres
    totals = centres.between_by_column + centres.column_squares.sum(axis=0)
    if not totals.all():
        raise ValueError(f"it is undefined, since column {totals.argmin()} is constant; drop it")
    return math.sqrt(np.mean(centres.between_by_column / totals) / centres.k)


def det_ratio(summary: Summary) -> float:
    return _exp(_log_det_ratio(summary.centres))


def log_det_ratio(summary: Summary) -> float:
    return summary.centres.n * _log_det_ratio(summary.centres)


def ksq_detw(summary: Summary) -> float:
    centres = summary.centres
    return _exp(2 * math.log(centres.k) + _log_det_w(centres) + 2 * centres.p * centres.log_unit)


def trace_wib(summary: Summary) -> float:
    return float(_canonical_roots(summary.centres).sum())


def scott_symons(summary: Summary) -> float:
    centres = summary.centres
    logs = centres.cluster_log_determinants()
    if np.isinf(logs).any():
        raise ValueError(f"a cluster's scatter matrix is singular: {_DEPENDENT}")
    logs += centres.p * (2 * centres.log_unit - np.log(centres.sizes))
    return float(np.sum(centres.sizes * logs))


def ccc(summary: Summary) -> float:
    """R squared against its expectation for uniform rows in a box with the data's own axes."""
    centres = summary.centres
    n, k, total = centres.n, centres.k, centres.within + centres.between
    explained = quotient(total, centres.within, NO_SPREAD)
    sides = np.sqrt(np.linalg.eigvalsh(centres.total_matrix / total)[::-1].clip(0))
    # Axes of no length, up to rounding, are no part of the box.
    sides = sides[sides > 1e-7 * sides[0]]

    def in_cube_edges(axes: int) -> Floats:
        """The sides in edges of k cubes that fill the first axes."""
        return np.asarray(sides / math.exp((np.log(sides[:axes]).sum() - math.log(k)) / axes))

    axes = min(max(int(np.sum(in_cube_edges(len(sides)) >= 1)), 1), k - 1)
    u = in_cube_edges(axes)
    inside = np.sum(1 / (n + u[:axes])) + np.sum(u[axes:] ** 2 / (n + u[axes:]))
    unexplained = inside / np.sum(u**2) * (n - k) ** 2 / n * (1 + 4 / n)
    if n <= k or not 0 < unexplained < 1:
        raise ValueError("it is undefined, since the rows are too few for so many clusters")
    return float(
        math.log(unexplained * explained) * math.sqrt(n * axes / 2) / (1.001 - unexplained) ** 1.2
    )


def _log_det_w(centres: Centres) -> float:
    if (log := _core.log_determinant(centres.within_matrix)) == -math.inf:
        raise ValueError(f"the scatter matrix within the clusters is singular: {_DEPENDENT}")
    return log


def _canonical_roots(centres: Centres) -> Floats:
    """The eigenvalues of B over W. The total matrix would lose W's digits if B were far larger."""
    _log_det_w(centres)
    spreads = np.sqrt(centres.within_matrix.diagonal())
    factor = np.linalg.cholesky(centres.within_matrix / spreads / spreads[:, None])
    with np.errstate(over="ignore"):
        between = centres.deviations / spreads * np.sqrt(centres.sizes)[:, None]
    if not np.abs(between).max() < 1e140:
        raise ValueError("its value is beyond the range of a float")
    whitened = np.linalg.solve(factor, between.T)
    return np.asarray(np.linalg.svd(whitened, compute_uv=False)[: centres.k - 1] ** 2)


def _log_det_ratio(centres: Centres) -> float:
    return float(np.log1p(_canonical_roots(centres)).sum())


def _exp(log: float) -> float:
    if not math.log(sys.float_info.min) < log < math.log(sys.float_info.max):
        raise ValueError("its value is beyond the range of a float; log_det_ratio's is not")
    return math.exp(log)
