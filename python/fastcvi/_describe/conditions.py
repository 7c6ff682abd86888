"""The single conditions that hold more often in a cluster than outside it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._counting import Counts
from .plan import Kind, Plan

MIN_CONTRAST = 0.15
_BATCH_CELLS = 1 << 20
_NEARLY = 1 - 1e-12
"""Keeps rounding from deciding whether a count reaches a bound."""
OPEN_END_COST = 0.01
"""A range drops a bound that adds less than this to its contrast."""


class Events(NamedTuple):
    """The states that a cell can be in, in this order: it has a feature (a 1, a category or a bin);
    it is 0, for the 0/1 columns in which 1 is common; or it is missing."""

    table: NDArray[Any]
    """Clusters by events: counts of rows, or sums of their weights."""
    sizes: NDArray[Any]
    n_features: int
    flag_columns: NDArray[np.intp]
    first_bins: NDArray[np.intp]
    n_bins: int
    unit: float
    """What one row adds to a count, on average."""


class Conditions(NamedTuple):
    """Runs of events, `first` to `last`, with how many rows have one of them."""

    cluster: NDArray[np.intp]
    first: NDArray[np.intp]
    last: NDArray[np.intp]
    inside: NDArray[np.float64]
    total: NDArray[np.float64]

    def take(self, places: NDArray[Any]) -> "Conditions":
        return Conditions(*(field[places] for field in self))


def list_events(counts: Counts, plan: Plan, unit: float) -> Events:
    kinds, widths = plan.kinds, counts.layout.widths()
    firsts = widths.cumsum() - widths
    if plan.has_keywords:
        none = np.empty(0, np.intp)
        return Events(counts.present, counts.sizes, len(kinds), none, none, 1, unit)
    flags = np.flatnonzero(kinds == Kind.FLAG)
    # Lacking a rare feature sets nothing apart, and a wide sparse table has a great many.
    others = counts.present.sum(axis=0, dtype=float)[firsts[flags]]
    if counts.missing is not None:
        others += counts.missing.sum(axis=0, dtype=float)[flags]
    flags = flags[others >= MIN_CONTRAST * (counts.sizes.sum() - counts.sizes.max()) * _NEARLY]
    zeros = counts.sizes[:, None].astype(counts.present.dtype) - counts.present[:, firsts[flags]]
    tables = [counts.present, zeros]
    if counts.missing is not None:
        zeros -= counts.missing[:, flags]
        tables.append(counts.missing)
    first_bins = firsts[kinds >= Kind.BINS]
    table = np.hstack(tables)
    return Events(table, counts.sizes, widths.sum(), flags, first_bins, plan.n_bins, unit)


def contrast(inside: Any, total: Any, size: Any, n_rows: float) -> NDArray[np.float64]:
    """The support inside a cluster minus that outside, rounded so that ties are exact."""
    return np.asarray(np.round(inside / size - (total - inside) / (n_rows - size), 12))


def best_conditions(events: Events, min_support: float, most: int) -> Conditions:
    """For each cluster in turn, by falling contrast: its `most` best conditions on features, and
    as many on the other events. A column of bins offers only its best range."""
    totals = events.table.sum(axis=0, dtype=float)
    n_rows = float(events.sizes.sum())
    bins = events.first_bins[:, None] + np.arange(events.n_bins)
    is_single = (totals > 0) & (totals < n_rows * _NEARLY)
    is_single[bins] = False
    batch = max(1, _BATCH_CELLS // max(1, len(totals)))
    found = []
    for start in range(0, len(events.sizes), batch):
        table = events.table[start : start + batch].astype(float)
        sizes = events.sizes[start : start + batch]
        is_offered = is_single & (table > min_support * _NEARLY * sizes[:, None])
        # These join no pattern, and a wide sparse table has a great many.
        later = np.s_[..., events.n_features :]
        is_offered[later] &= (
            contrast(table[later], totals[later], sizes[:, None], n_rows) >= MIN_CONTRAST
        )
        rows, places = np.nonzero(is_offered)
        offers = [Conditions(rows, places, places, table[rows, places], totals[places])]
        if len(bins):
            ranges = _best_ranges(table[:, bins], totals[bins], sizes, n_rows, events.first_bins)
            is_frequent = ranges.inside > min_support * _NEARLY * sizes[ranges.cluster]
            offers.append(ranges.take(is_frequent & (ranges.total < n_rows * _NEARLY)))
        offered = _joined(offers)
        contrasts = contrast(offered.inside, offered.total, sizes[offered.cluster], n_rows)
        # Among equals, having a feature says more than lacking one, and comes first.
        offered = offered.take(np.lexsort((offered.first, -contrasts, offered.cluster)))
        on_features = offered.first < events.n_features
        keep = on_features & (rank_in_cluster(offered.cluster, on_features) < most)
        keep |= ~on_features & (rank_in_cluster(offered.cluster, ~on_features) < most)
        found.append(offered._replace(cluster=offered.cluster + start).take(keep))
    return _joined(found)


def rank_in_cluster(clusters: NDArray[Any], counted: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each place, how many earlier ones of its cluster are `counted`. `clusters` ascend."""
    before = counted.cumsum() - counted
    return np.asarray(before - before[clusters.searchsorted(clusters)])


def _joined(parts: list[Conditions]) -> Conditions:
    return Conditions(*map(np.concatenate, zip(*parts, strict=True)))


def _best_ranges(
    inside: NDArray[Any],
    totals: NDArray[Any],
    sizes: NDArray[Any],
    n_rows: float,
    firsts: NDArray[Any],
) -> Conditions:
    """The run of bins with the most contrast. `inside` is clusters by columns by bins."""
    inside, totals = _running_sums(inside), _running_sums(totals)
    # Contrast times size times (n_rows - size), which is whole for counts, so that ties are exact.
    gains = inside * n_rows - totals * sizes[:, None, None]
    lows = np.minimum.accumulate(gains, axis=2)
    stop = (gains - lows).argmax(axis=2)[:, :, None]
    low, high = np.take_along_axis(lows, stop, 2), np.take_along_axis(gains, stop, 2)
    places = np.arange(gains.shape[2])
    start = (places * ((gains == low) & (places <= stop))).max(axis=2, keepdims=True)
    slack = (OPEN_END_COST * sizes * (n_rows - sizes))[:, None, None]
    start[-low < slack] = 0
    stop[high - gains[:, :, -1:] < slack] = places[-1]
    cluster, column = (axis.ravel() for axis in np.indices(inside.shape[:2]))
    start, stop = start.ravel(), stop.ravel()
    return Conditions(
        cluster,
        firsts[column] + start,
        firsts[column] + stop - 1,
        inside[cluster, column, stop] - inside[cluster, column, start],
        totals[column, stop] - totals[column, start],
    )


def _running_sums(counts: NDArray[Any]) -> NDArray[np.float64]:
    sums = np.zeros((*counts.shape[:-1], counts.shape[-1] + 1))
    np.cumsum(counts, axis=-1, out=sums[..., 1:])
    return sums
