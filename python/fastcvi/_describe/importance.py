"""How much each column tells about the clusters."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._counting import Counts
from .plan import Plan


def rank_columns(plan: Plan, counts: Counts, unit: float) -> pd.Series:
    """Theil's U: the mutual information of column and cluster, over the entropy of the cluster.

    Miller and Madow's correction takes off what many bins or categories would show by chance.
    Several answers in one column count as the most telling of them.
    """
    if not len(plan.places):
        return pd.Series([], dtype=float, name="importance")
    widths, sizes = counts.layout.widths(), counts.sizes[:, None] / unit
    firsts, present = widths.cumsum() - widths, counts.present / unit
    # The rows that have none of a column's features: a flag's 0, and gaps.
    rest = (sizes - np.add.reduceat(present, firsts, axis=1)).clip(0).round(6)
    n_rows = sizes.sum()
    entropy = _n_log_n(n_rows) - _n_log_n(sizes).sum()
    doubt = np.add.reduceat(_doubt(present), firsts) + _doubt(rest)
    shares = ((entropy + (len(sizes) - 1) / 2 - doubt) / entropy).clip(0, 1)
    places, starts = np.unique(plan.places, return_index=True)
    names = pd.Index([plan.schema.names[p] for p in places], name="column", tupleize_cols=False)
    ranked = pd.Series(np.maximum.reduceat(shares, starts), names, name="importance")
    return ranked.sort_values(ascending=False, kind="stable")


def _doubt(table: NDArray[Any]) -> NDArray[np.float64]:
    """For each feature, the entropy of the cluster among its rows, times their number."""
    bias = ((table > 0).sum(axis=0) - 1).clip(0) / 2
    return np.asarray(_n_log_n(table.sum(axis=0)) - _n_log_n(table).sum(axis=0) + bias)


def _n_log_n(counts: Any) -> Any:
    return counts * np.log(np.where(counts > 0, counts, 1))
