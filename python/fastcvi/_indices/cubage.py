"""CUBAGE, the entropy index for categorical data."""

from typing import Any

import numpy as np

from .. import _core
from .._counting import count_table, reader
from .._table.features import Categorical
from .._table.weights import with_weights


def cubage_score(
    X: Any,
    labels: Any,
    *,
    categorical: Categorical = False,
    sample_weight: Any = None,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """CUBAGE (Gao and Yang 2018), from 0 up. Higher is better.

    The information gained by isolating each cluster, over the entropy left inside the clusters.
    It is infinite if every cluster holds only copies of one row. One-hot encoding changes it.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Columns of text, categories or whole numbers; dense, sparse or Dask. A column's entropy is
        taken over the rows in which it is not missing.
    labels : array-like of shape (n_rows,)
    categorical : bool or list of column names
        Take fractions as categories too, in all columns or in these.
    sample_weight : array-like of shape (n_rows,), optional
        A row counts as this many copies of itself.
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    """
    # 0/1 columns have the faster kernel, and it stops at the first other number.
    flags, codes = reader(categorical), reader(categorical, whole_codes=True)
    counts = count_table(
        X,
        with_weights(labels, sample_weight),
        flags,
        noise_label,
        n_jobs,
        if_not_binary=codes,
        may_be_sparse=True,
    ).counts
    widths = counts.layout.widths().view(np.uintp)
    return _core.cubage(counts.present, counts.missing, counts.sizes, widths, n_jobs)
