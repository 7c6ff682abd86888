"""The indices of distances to the centres and between them."""

import math

import numpy as np

from .scatter import NO_SPREAD
from .summary import Centres, Floats, Summary, quotient

_SAME_CENTRE = "two clusters have the same centre"


def pbm(summary: Summary) -> float:
    centres = summary.centres
    mean_radius = float(np.sum(centres.radii * centres.sizes)) / centres.n
    root = quotient(centres.total_radius, mean_radius, NO_SPREAD) * centres.gaps[1] / centres.k
    return centres.in_unit_of_x(quotient(root * root, 1, NO_SPREAD), 2)


def ray_turi(summary: Summary) -> float:
    centres = summary.centres
    return quotient(centres.within / centres.n, centres.gaps[0] ** 2, _SAME_CENTRE)


def xie_beni(summary: Summary) -> float:
    centres, gap = summary.centres, summary.in_unit_of_centres(summary.pairs.extremes[0])
    return quotient(centres.within / centres.n, gap**2, "two clusters hold the same row")


def wemmert_gancarski(summary: Summary) -> float:
    centres = summary.centres
    return float(np.sum(centres.sizes * np.maximum(1 - centres.radius_ratios(), 0))) / centres.n


def s_dbw(summary: Summary) -> float:
    centres = summary.centres
    radius = math.sqrt(_variance_norms(centres).sum()) / centres.k
    reason = "two clusters have no row near either's centre, as is usual in many columns"
    return scattering(centres) + quotient(centres.density_between(radius), 1, reason)


def scattering(centres: Centres) -> float:
    """The mean length of the clusters' vectors of variances, over that of all rows."""
    variances = (centres.column_squares.sum(axis=0) + centres.between_by_column) / centres.n
    return quotient(
        _variance_norms(centres).mean(), np.hypot.reduce(variances), "all rows are alike"
    )


def separation(centres: Centres) -> float:
    """The second term of SD, in 1 over the unit of X."""
    least, most, closeness = centres.gaps
    return centres.in_unit_of_x(quotient(most * closeness, least, _SAME_CENTRE), -1)


def _variance_norms(centres: Centres) -> Floats:
    return np.asarray(np.hypot.reduce(centres.column_squares, axis=1) / centres.sizes)
