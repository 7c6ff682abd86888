"""Apriori: itemsets grow one item at a time, from those that are frequent in some cluster."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .counted import CountedTable

MAX_ITEMSETS = 2_000_000
MAX_CANDIDATES = 10_000_000
"""Of one length."""
MAX_COUNTS = 1 << 28
"""Clusters times itemsets."""

_BATCH_COUNTS = 1 << 24
_BATCH_CANDIDATES = 1 << 19


class Level(NamedTuple):
    """The frequent itemsets of one length."""

    itemsets: NDArray[np.uint32]
    """Each row holds places among the items."""
    counts: NDArray[Any]
    """Clusters by itemsets."""
    masks: NDArray[np.uint64]
    """The clusters in which each is frequent."""


def mine_features(
    counted: CountedTable, min_support: float, max_len: int | None
) -> tuple[NDArray[np.intp], list[Level]]:
    """The features that are frequent in some cluster, and the longer itemsets of those."""
    masks = _core.frequent_in(counted.counts.present, counted.counts.sizes, min_support)
    features = np.flatnonzero(masks)
    items = np.column_stack([features, features]).astype(np.uint32)
    return features, mine_patterns(counted, items, masks[features], min_support, max_len)


def mine_patterns(
    counted: CountedTable,
    items: NDArray[np.uint32],
    masks: NDArray[np.uint64],
    min_support: float,
    max_len: int | None,
    *,
    everywhere: bool = False,
) -> list[Level]:
    """The frequent itemsets of 2 to `max_len` items.

    Bit `c % 64` of an item's mask lets cluster `c` use it. A count may be 0 in a cluster where the
    itemset is not frequent, unless it is wanted `everywhere`.
    """
    sizes = counted.counts.sizes
    room = limit = min(MAX_ITEMSETS, MAX_COUNTS // len(sizes))
    batch = max(1, min(_BATCH_CANDIDATES, _BATCH_COUNTS // len(sizes)))
    itemsets = np.arange(len(items), dtype=np.uint32)[:, None]
    levels: list[Level] = []
    counter = None
    while (length := itemsets.shape[1] + 1) <= (max_len or len(items)):
        candidates = _core.next_candidates(itemsets, masks, MAX_CANDIDATES)
        if candidates is None:
            raise _too_many(f"{MAX_CANDIDATES:,} candidate", length, min_support)
        itemsets, masks = candidates
        if len(masks) == 0:
            break
        counter = counter or counted.counter_for(items)
        tables = []
        for start in range(0, len(masks), batch):
            some, their_masks = itemsets[start : start + batch], masks[start : start + batch]
            counts = counter(some, their_masks | ~np.uint64(0) if everywhere else their_masks)
            their_masks &= _core.frequent_in(counts, sizes, min_support)
            tables.append(counts.compress(their_masks != 0, axis=1))
            room -= tables[-1].shape[1]
            if room < 0:
                raise _too_many(f"{limit:,} frequent", length, min_support)
        itemsets, masks = itemsets.compress(masks != 0, axis=0), masks[masks != 0]
        levels.append(Level(itemsets, np.hstack(tables), masks))
    return levels


def _too_many(what: str, length: int, min_support: float) -> ValueError:
    return ValueError(
        f"there are more than the limit of {what} itemsets by length {length}; raise min_support "
        f"(now {min_support:g}) or pass max_len={length - 1}"
    )
