"""CVNN, clustering validation by nearest neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import check_count, is_cosine, read_points
from .._table.labelings import read_labelings


def cvnn_scores(
    X: Any,
    labelings: Any,
    *,
    n_neighbors: int = 10,
    pooled: bool = False,
    metric: str = "euclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """CVNN (Liu et al. 2013) of each labeling, from 0 to 2. Lower is better.

    The sum of the two `cvnn_terms`, each divided by its largest value among the labelings. A score
    therefore depends on the other labelings that it is given with.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labelings : list or dict of array-like of shape (n_rows,)
        An array holds one in each row, and a data frame one in each column.
    n_neighbors : int, default 10
    pooled : bool, default False
        Take the mean of all distances within clusters, as R's `fpc` does, which does not grow with
        k. The paper adds up the clusters' means.
    metric : {"euclidean", "cosine"}
    noise_label : default -1
        Rows with this label are left out of that labeling.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    ndarray of shape (n_labelings,)
    """
    terms = _scaled_terms(X, labelings, n_neighbors, pooled, metric, noise_label, n_jobs)[:, :2]
    largest = terms.max(axis=0)
    return np.asarray(np.sum(terms / np.where(largest > 0, largest, 1), axis=1))


def cvnn_terms(
    X: Any,
    labelings: Any,
    *,
    n_neighbors: int = 10,
    pooled: bool = False,
    metric: str = "euclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """The raw terms of `cvnn_scores`, which takes the same arguments.

    Returns
    -------
    ndarray of shape (n_labelings, 2)
        Separation: the largest share, over the clusters, of nearest neighbours with another label.
        Compactness: the mean distance within clusters, in the unit of X.
    """
    return _scaled_terms(X, labelings, n_neighbors, pooled, metric, noise_label, n_jobs)[:, ::2]


def _scaled_terms(
    X: Any,
    labelings: Any,
    n_neighbors: int,
    pooled: bool,
    metric: str,
    noise_label: object,
    n_jobs: int | None,
) -> NDArray[np.float64]:
    """Separation, compactness in a unit that cannot overflow, and compactness in the unit of X."""
    cosine = is_cosine(metric)
    table, found = read_labelings(labelings, noise_label, X=X)
    partitions = [labels.partition for labels in found]
    points = read_points(table)
    if not partitions:
        raise ValueError("labelings is empty; pass at least one labeling")
    n_neighbors = check_count("n_neighbors", n_neighbors)
    fewest = min(int(partition.sizes.sum()) for partition in partitions)
    if n_neighbors >= fewest:
        raise ValueError(
            f"n_neighbors must be below the number of rows that are not noise, {fewest}; "
            f"got {n_neighbors}"
        )
    return np.array(_core.cvnn(points, cosine, partitions, n_neighbors, bool(pooled), n_jobs))
