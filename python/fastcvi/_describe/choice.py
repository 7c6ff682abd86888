"""Choosing the conditions and patterns that are worth saying."""

from collections.abc import Iterator
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._counting import Census, mine_patterns
from .conditions import MIN_CONTRAST, Conditions, Events, best_conditions, contrast, rank_in_cluster

MAX_CLUSTERS_WITH_PATTERNS = 64
"""Each has its own bit in the masks of the miner."""
CONDITIONS_IN_PATTERNS = 24
MIN_GAIN = 0.03
"""How much more contrast a pattern must have than every shorter descriptor."""
CHANCE = 0.05
PLAIN_CONTRAST, PLAIN_PATTERN_CONTRAST = 0.75, 0.95
"""From here on a descriptor is listed even if its rows are too few to rule out chance."""


class Descriptor(NamedTuple):
    cluster: int
    contrast: float
    runs: tuple[tuple[int, int], ...]
    """The first and last event of each condition."""
    inside: int
    total: int
    counts: NDArray[Any] | None = None
    """Of a pattern, in each cluster."""


def choose(
    census: Census, events: Events, top: int, max_len: int, min_support: float
) -> list[Descriptor]:
    """Up to `top` descriptors for each cluster in turn, best first."""
    sizes = events.sizes
    has_patterns = max_len > 1 and len(sizes) <= MAX_CLUSTERS_WITH_PATTERNS
    most = max(top, CONDITIONS_IN_PATTERNS) if has_patterns else top
    conditions = best_conditions(events, min_support, most)
    cluster, _, _, inside, total = conditions
    contrasts = contrast(inside, total, sizes[cluster], sizes.sum())
    n_events = int(events.table.any(axis=0).sum())
    telling = _is_telling(inside, total, sizes[cluster], sizes, n_events, 1)
    telling &= rank_in_cluster(cluster, telling) < top
    chosen: list[list[Descriptor]] = [[] for _ in sizes]
    fields = (field.tolist() for field in (contrasts[telling], *conditions.take(telling)))
    for value, place, first, last, *rows in zip(*fields, strict=True):
        chosen[place].append(Descriptor(place, value, ((first, last),), *rows))
    if has_patterns:
        best = np.zeros(len(sizes))
        np.maximum.at(best, cluster, contrasts)
        found = list(_patterns(census, events, conditions, best, n_events, max_len, min_support))
        for place, singles in enumerate(chosen):
            patterns = sorted((p for p in found if p.cluster == place), key=lambda p: -p.contrast)
            chosen[place] = patterns[: max(1, top // 2, top - len(singles))] + singles
    return [descriptor for listed in chosen for descriptor in listed[:top]]


def _patterns(
    census: Census,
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
    for level in mine_patterns(census, items, masks, min_support, max_len, everywhere=True):
        totals = level.counts.sum(axis=0, dtype=np.int64)
        for cluster, size in enumerate(sizes):
            places = np.flatnonzero(level.masks >> np.uint64(cluster) & np.uint64(1))
            inside, total = level.counts[cluster, places].astype(np.int64), totals[places]
            contrasts = contrast(inside, total, size, sizes.sum())
            good = np.flatnonzero(contrasts >= best[cluster] + MIN_GAIN)
            best[cluster] = contrasts.max(initial=best[cluster])
            length = level.itemsets.shape[1]
            good = good[_is_telling(inside[good], total[good], size, sizes, n_events, length)]
            while len(good):
                pick = good[contrasts[good].argmax()]
                itemset = level.itemsets[places[pick]]
                yield Descriptor(
                    cluster,
                    float(contrasts[pick]),
                    tuple(map(tuple, runs[itemset].tolist())),
                    int(inside[pick]),
                    int(total[pick]),
                    level.counts[:, places[pick]].copy(),
                )
                good = good[~np.isin(level.itemsets[places[good]], itemset).any(axis=1)]


def _is_telling(
    inside: NDArray[Any],
    total: NDArray[Any],
    size: Any,
    sizes: NDArray[Any],
    n_events: int,
    length: int,
) -> NDArray[np.bool_]:
    """Whether the contrast is large, and more than the best of so many tries gets by chance."""
    n_rows = sizes.sum()
    contrasts = contrast(inside, total, size, n_rows)
    log_likelihood_ratio = (
        _log_likelihood(inside, size)
        + _log_likelihood(total - inside, n_rows - size)
        - _log_likelihood(total, n_rows)
    )
    log_tries = log(len(sizes)) + length * log(max(n_events, 1))
    is_plain = contrasts >= (PLAIN_CONTRAST if length == 1 else PLAIN_PATTERN_CONTRAST)
    is_sure = log_likelihood_ratio >= log_tries - log(CHANCE)
    return np.asarray(is_plain | (is_sure & (contrasts >= MIN_CONTRAST)))


def _log_likelihood(hits: Any, tries: Any) -> Any:
    return sum(n * np.log(np.maximum(n, 1) / tries) for n in (hits, tries - hits))
