"""Choosing the conditions and patterns to list."""

from collections.abc import Iterator
from itertools import islice, product
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._counting import CountedTable, mine_patterns
from .conditions import (
    MIN_CONTRAST,
    OPEN_END_COST,
    Conditions,
    Events,
    best_conditions,
    contrast,
    rank_in_cluster,
)

MAX_CLUSTERS_WITH_PATTERNS = 64
"""Each has its own bit in the masks of the miner."""
CONDITIONS_IN_PATTERNS = 24
MIN_GAIN = 0.03
"""How much more contrast a pattern must have than every shorter descriptor."""
ALPHA = 0.05
UNTESTED_CONTRAST, UNTESTED_PATTERN_CONTRAST = 0.75, 0.95
"""From here on a descriptor is listed even if its rows are too few to rule out chance."""
_MAX_VARIANTS = 3**5

Runs = tuple[tuple[int, int], ...]


class Descriptor(NamedTuple):
    cluster: int
    contrast: float
    runs: Runs
    """The first and last event of each condition."""
    inside: float
    total: float
    counts: NDArray[Any] | None = None
    """Of a pattern, in each cluster."""


class Limits(NamedTuple):
    top: int
    max_len: int
    min_support: float


def choose(
    counted: CountedTable, events: Events, limits: Limits, keywords: bool
) -> list[Descriptor]:
    """Up to `top` descriptors for each cluster in turn, best first, with no condition twice."""
    top, max_len, min_support = limits
    sizes = events.sizes
    has_patterns = max_len > 1 and len(sizes) <= MAX_CLUSTERS_WITH_PATTERNS
    spare = has_patterns or keywords
    most = max(top * max_len, CONDITIONS_IN_PATTERNS) + 100 * keywords if spare else top
    conditions = best_conditions(events, min_support, most)
    cluster, _, _, inside, total = conditions
    contrasts = contrast(inside, total, sizes[cluster], sizes.sum())
    n_events = int(events.table.any(axis=0).sum())
    # A word is a keyword if it is twice as common inside as outside, however rare it is.
    least = inside / sizes[cluster] / 2 if keywords else MIN_CONTRAST
    distinctive = _is_distinctive(inside, total, sizes[cluster], events, n_events, 1, least)
    chosen: list[list[Descriptor]] = [[] for _ in sizes]
    fields = (field.tolist() for field in (contrasts[distinctive], *conditions.take(distinctive)))
    for value, place, first, last, *rows in zip(*fields, strict=True):
        chosen[place].append(Descriptor(place, value, ((first, last),), *rows))
    if has_patterns:
        best = np.zeros(len(sizes))
        np.maximum.at(best, cluster, contrasts)
        found = list(_patterns(counted, events, conditions, best, n_events, max_len, min_support))
        for place, singles in enumerate(chosen):
            patterns = sorted((p for p in found if p.cluster == place), key=lambda p: -p.contrast)
            patterns = _without_repeats(patterns)[: max(1, top // 2, top - len(singles))]
            chosen[place] = _without_repeats(patterns + singles)
    return _without_redundant_bounds(
        [d for listed in chosen for d in listed[:top]], counted, events
    )


def _without_repeats(descriptors: list[Descriptor]) -> list[Descriptor]:
    kept: list[Descriptor] = []
    used: set[tuple[int, int]] = set()
    for descriptor in descriptors:
        if used.isdisjoint(descriptor.runs):
            kept.append(descriptor)
            used.update(descriptor.runs)
    return kept


def _without_redundant_bounds(
    descriptors: list[Descriptor], counted: CountedTable, events: Events
) -> list[Descriptor]:
    """Opens the ends of ranges that exclude next to nothing beside a pattern's other conditions."""
    variants = {
        place: found
        for place, descriptor in enumerate(descriptors)
        if len(descriptor.runs) > 1 and len(found := _opened(descriptor.runs, events)) > 1
    }
    if not variants:
        return descriptors
    patterns = [runs for found in variants.values() for runs in found]
    length = max(map(len, patterns))
    # A repeated condition changes nothing, and lets one pass count patterns of any length.
    padded = np.array([runs + runs[-1:] * (length - len(runs)) for runs in patterns], np.uint32)
    items, itemsets = np.unique(padded.reshape(-1, 2), axis=0, return_inverse=True)
    everywhere = np.full(len(patterns), ~np.uint64(0))
    table = counted.counter_for(items)(itemsets.reshape(-1, length).astype(np.uint32), everywhere)
    counts = dict(zip(patterns, table.astype(float).T, strict=True))
    for place, found in variants.items():
        cluster, given = descriptors[place].cluster, descriptors[place].runs
        offers = []
        for runs in found:
            inside, total = float(counts[runs][cluster]), float(counts[runs].sum())
            value = float(contrast(inside, total, events.sizes[cluster], events.sizes.sum()))
            worth = value + OPEN_END_COST * sum(a != b for a, b in zip(runs, given, strict=True))
            offers.append((worth, Descriptor(cluster, value, runs, inside, total, counts[runs])))
        descriptors[place] = max(offers, key=lambda offer: offer[0])[1]
    return sorted(descriptors, key=lambda descriptor: (descriptor.cluster, -descriptor.contrast))


def _opened(runs: Runs, events: Events) -> list[Runs]:
    """The pattern, and each way to drop one bound of some of its ranges."""
    choices = []
    for first, last in runs:
        starts = events.first_bins[events.first_bins <= first]
        start = int(starts[-1]) if len(starts) else first
        end = start + events.n_bins - 1
        is_closed = start < first <= last < end and events.table[:, last + 1 : end + 1].any()
        choices.append([(first, last), *([(start, last), (first, end)] if is_closed else [])])
    return list(islice(product(*choices), _MAX_VARIANTS))


def _patterns(
    counted: CountedTable,
    events: Events,
    conditions: Conditions,
    best: NDArray[np.float64],
    n_events: int,
    max_len: int,
    min_support: float,
) -> Iterator[Descriptor]:
    """Of each length, the patterns that beat the `best` shorter one and share no condition."""
    sizes = events.sizes
    usable = (conditions.first < events.n_features) & (best[conditions.cluster] <= 1 - MIN_GAIN)
    pool = conditions.take(
        usable & (rank_in_cluster(conditions.cluster, usable) < CONDITIONS_IN_PATTERNS)
    )
    runs, item = np.unique(np.column_stack([pool.first, pool.last]), axis=0, return_inverse=True)
    masks = np.zeros(len(runs), np.uint64)
    np.bitwise_or.at(masks, item.ravel(), np.uint64(1) << pool.cluster.astype(np.uint64))
    items = np.ascontiguousarray(runs, np.uint32)
    for level in mine_patterns(counted, items, masks, min_support, max_len, everywhere=True):
        totals = level.counts.sum(axis=0, dtype=float)
        for cluster, size in enumerate(sizes):
            places = np.flatnonzero(level.masks >> np.uint64(cluster) & np.uint64(1))
            inside, total = level.counts[cluster, places].astype(float), totals[places]
            contrasts = contrast(inside, total, size, sizes.sum())
            good = np.flatnonzero(contrasts >= best[cluster] + MIN_GAIN)
            best[cluster] = contrasts.max(initial=best[cluster])
            length = level.itemsets.shape[1]
            good = good[_is_distinctive(inside[good], total[good], size, events, n_events, length)]
            while len(good):
                pick = good[contrasts[good].argmax()]
                itemset = level.itemsets[places[pick]]
                yield Descriptor(
                    cluster,
                    float(contrasts[pick]),
                    tuple(map(tuple, runs[itemset].tolist())),
                    float(inside[pick]),
                    float(total[pick]),
                    level.counts[:, places[pick]].copy(),
                )
                good = good[~np.isin(level.itemsets[places[good]], itemset).any(axis=1)]


def _is_distinctive(
    inside: NDArray[Any],
    total: NDArray[Any],
    size: Any,
    events: Events,
    n_events: int,
    length: int,
    least: Any = MIN_CONTRAST,
) -> NDArray[np.bool_]:
    """Whether the contrast is large, and passes a likelihood-ratio test with Bonferroni's bound."""
    sizes = events.sizes
    n_rows = sizes.sum()
    contrasts = contrast(inside, total, size, n_rows)
    log_likelihood_ratio = (
        _log_likelihood(inside, size)
        + _log_likelihood(total - inside, n_rows - size)
        - _log_likelihood(total, n_rows)
    )
    log_tests = log(len(sizes)) + length * log(max(n_events, 1))
    needs_no_test = contrasts >= (UNTESTED_CONTRAST if length == 1 else UNTESTED_PATTERN_CONTRAST)
    is_significant = log_likelihood_ratio / events.unit >= log_tests - log(ALPHA)
    return np.asarray(needs_no_test | (is_significant & (contrasts >= least)))


def _log_likelihood(successes: Any, trials: Any) -> Any:
    return sum(n * np.log(np.where(n > 0, n / trials, 1)) for n in (successes, trials - successes))
