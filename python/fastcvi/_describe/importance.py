"""How much each column tells about the clusters."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._counting import Counts
from .plan import Kind, Plan

_MERGED_BINS = (1, 2, 4, 8, 16)
_PRIOR_ROWS = (0.1, 2, 40)


def rank_columns(plan: Plan, counts: Counts, unit: float) -> pd.Series:
    """Theil's U by leave-one-out: the share of the entropy of the clusters that a column removes.

    Each row's cluster is predicted from the other rows with its value, so that many bins or
    categories gain nothing by chance. A column gets the bin width and smoothing that predict best,
    and several answers count as the most telling of them.
    """
    if not len(plan.places):
        return pd.Series([], dtype=float, name="importance")
    widths, sizes = counts.layout.widths(), counts.sizes / unit
    firsts, shares = widths.cumsum() - widths, sizes / sizes.sum()
    # The rows that have none of a column's features: a flag's 0, and missing cells.
    rest = counts.sizes[:, None] - np.add.reduceat(counts.present, firsts, axis=1, dtype=float)
    rest_losses = _losses(rest.clip(0) / unit, shares)
    steps = np.arange(widths.sum()) - firsts.repeat(widths)
    is_bin = (plan.kinds >= Kind.BINS).repeat(widths)
    least = np.full(len(widths), np.inf)
    for merged in _MERGED_BINS if is_bin.any() else (1,):
        starts = np.flatnonzero(~is_bin | (steps % merged == 0))
        losses = _losses(np.add.reduceat(counts.present, starts, axis=1) / unit, shares)
        by_column = np.add.reduceat(losses, starts.searchsorted(firsts), axis=1) + rest_losses
        least = np.minimum(least, by_column.min(axis=0))
    removed = (1 + least / (sizes @ np.log(shares))).clip(0, 1)
    places, starts = np.unique(plan.places, return_index=True)
    names = pd.Index([plan.schema.names[p] for p in places], name="column", tupleize_cols=False)
    ranked = pd.Series(np.maximum.reduceat(removed, starts), names, name="importance")
    return ranked.sort_values(ascending=False, kind="stable")


def _losses(table: NDArray[Any], shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Priors by features: the log loss of the rows that have each. `table` is by cluster."""
    clusters, features = np.nonzero(table)
    counts, others = table[clusters, features], (table.sum(axis=0)[features] - 1).clip(0)
    chances = (((counts - 1).clip(0) + n * shares[clusters]) / (others + n) for n in _PRIOR_ROWS)
    return np.array([np.bincount(features, -counts * np.log(p), table.shape[1]) for p in chances])
