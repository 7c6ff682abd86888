"""The indices of the sums, extremes and ranks of the distances between rows."""

import math

import numpy as np

from .scatter import NO_SPREAD
from .summary import Summary, quotient

_ALL_EQUAL = "all distances are equal"


def mcclain_rao(summary: Summary) -> float:
    within, between = _mean_distances(summary)
    return quotient(within, between, "all rows are alike")


def point_biserial(summary: Summary) -> float:
    pairs, (within, between) = summary.pairs, _mean_distances(summary)
    mean = (within * pairs.n_within + between * pairs.n_between) / pairs.n
    variance = pairs.sums.squares / pairs.n - mean**2
    # Below this the difference above is rounding.
    deviation = math.sqrt(variance) if variance > 1e-13 * mean**2 else 0
    spread = math.sqrt(pairs.n_within / pairs.n * (pairs.n_between / pairs.n))
    return max(-1.0, min(quotient((between - within) * spread, deviation, _ALL_EQUAL), 1.0))


def generalised_dunn(summary: Summary, gap: int, diameter: int) -> float:
    """Bezdek and Pal's `gap`-th distance between clusters over their `diameter`-th diameter."""
    # Only lengths from the pairs alone can stay in their own unit.
    unit = summary.in_unit_of_centres if gap > 3 or diameter == 3 else float
    if diameter == 3:
        widest = 2 * float(summary.centres.radii.max())
    elif diameter == 2:
        pairs = summary.pairs
        widest = unit(np.max(pairs.sums.within / np.maximum(pairs.in_clusters, 1e-9)))
    else:
        widest = unit(summary.pairs.extremes[1])
    if gap == 5:
        least = _least_pooled_radius(summary)
    elif gap == 4:
        least = summary.centres.gaps[0]
    elif gap == 1:
        least = unit(summary.pairs.extremes[0])
    else:
        least = unit(summary.pairs.sums.complete if gap == 2 else summary.pairs.sums.average)
    return quotient(least, widest, NO_SPREAD)


def c_index(summary: Summary) -> float:
    within, least, most = summary.pairs.within_sum_and_bounds()
    # The bounds are exact to the 36 bits by which distances are ranked.
    width = most - least if most - least > 1e-10 * most else 0
    return max(0.0, min(quotient(within - least, width, _ALL_EQUAL), 1.0))


def gamma(summary: Summary) -> float:
    shorter, longer = summary.pairs.concordance
    return quotient(shorter - longer, shorter + longer, _ALL_EQUAL)


def g_plus(summary: Summary) -> float:
    pairs = summary.pairs
    return 2 * pairs.concordance[1] / (pairs.n * (pairs.n - 1))


def tau(summary: Summary) -> float:
    pairs, (shorter, longer) = summary.pairs, summary.pairs.concordance
    comparisons = pairs.n_within * pairs.n_between * pairs.n * (pairs.n - 1) / 2
    return (shorter - longer) / math.sqrt(comparisons)


def _mean_distances(summary: Summary) -> tuple[float, float]:
    """Within clusters and between them."""
    pairs = summary.pairs
    return float(pairs.sums.within.sum()) / pairs.n_within, pairs.sums.between / pairs.n_between


def _least_pooled_radius(summary: Summary) -> float:
    """The two clusters of least mean radius together always include the tightest one."""
    radii, sizes = summary.centres.radii, summary.centres.sizes
    tightest = radii.argmin()
    pooled = (radii * sizes + radii[tightest] * sizes[tightest]) / (sizes + sizes[tightest])
    return float(np.delete(pooled, tightest).min())
