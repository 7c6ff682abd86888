"""The Consensus Index: how well several partitions of the same rows agree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table.labelings import read_labelings


def consensus_score(
    labelings: Any, *, noise_label: object = None, n_jobs: int | None = None
) -> float:
    """The Consensus Index (Vinh and Epps 2009), at most 1. Higher is better.

    The mean adjusted Rand index over all pairs of the partitions.

    Parameters
    ----------
    labelings : list or dict of array-like of shape (n_rows,)
        Two or more. An array holds one in each row, and a data frame one in each column.
    noise_label : optional
        Each pair is compared on the rows to which neither gives this label. By default -1 is a
        label like any other.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    """
    table = adjusted_rand_matrix(labelings, noise_label, n_jobs)
    if len(table) < 2:
        raise ValueError(f"labelings must hold at least 2 partitions, but hold {len(table)}")
    return float(table.sum() - len(table)) / (table.size - len(table))


def adjusted_rand_matrix(
    labelings: Any, noise_label: object = None, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """The adjusted Rand index of each two labelings, on the rows that neither calls noise."""
    partitions = [each.partition for each in read_labelings(labelings, noise_label, 1)[1]]
    return _core.adjusted_rand_table(partitions, n_jobs)
