"""The Calinski-Harabasz index, or variance ratio criterion."""

from typing import Any

import numpy as np

from .._chunks import Source, read_source
from .._table.weights import with_weights
from .moments import find_moments


def calinski_harabasz_score(
    X: Any,
    labels: Any,
    *,
    sample_weight: Any = None,
    noise_label: object = None,
    n_jobs: int | None = None,
) -> float:
    """Variance between clusters over that within (Calinski and Harabasz 1974). Higher is better.

    A drop-in for scikit-learn's function, in one pass over X.

    Parameters
    ----------
    X : array-like, sparse matrix or Dask collection of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    sample_weight : array-like of shape (n_rows,), optional
        A row counts as this many copies of itself.
    noise_label : optional
        Rows with this label are left out. By default -1 is a cluster, as in scikit-learn.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    float
        As in scikit-learn, 1 if every cluster consists of copies of one row.
    """
    return calinski_harabasz(
        read_source(X, with_weights(labels, sample_weight), noise_label, n_jobs)
    )


def calinski_harabasz(source: Source) -> float:
    _, sizes, anchors, offsets, scatter, _ = find_moments(source)[0]
    within, n_rows = float(scatter.sum()), float(sizes.sum())
    if n_rows <= len(sizes):
        raise ValueError(
            f"the rows weigh {n_rows:g} in all, no more than the number of clusters; weights stand "
            "for numbers of rows, so divide sample_weight by its mean"
        )
    if within == 0:
        return 1.0
    centres = anchors - anchors[0]
    centres += offsets
    centres -= np.einsum("c,cd->d", sizes / n_rows, centres)
    between = float(np.einsum("c,c", sizes, np.einsum("cd,cd->c", centres, centres)))
    return between / within * (n_rows - len(sizes)) / (len(sizes) - 1)
