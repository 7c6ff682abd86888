"""The Dunn index."""

from math import inf
from typing import Any

from .. import _core
from .._table.labelings import read_clustered
from .._table.schema.overrides import Categorical
from .._table.weights import with_weights


def dunn_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    categorical: Categorical = False,
    sample_weight: Any = None,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """Least distance between clusters / greatest diameter (Dunn 1974). Higher is better.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    metric : str, default "euclidean"
        Or "cosine", "manhattan", "chebyshev", "haversine", "gower" or "precomputed".
    categorical : bool or list of column names
        With metric="gower", the numeric columns that hold codes.
    sample_weight : array-like of shape (n_rows,), optional
        A row counts as this many copies of itself.
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    float
        0 if two clusters hold the same row; else infinite if no cluster holds two different rows.
    """
    x, partition = read_clustered(
        X, with_weights(labels, sample_weight), metric, categorical, noise_label, n_jobs
    )
    gap, diameter = _core.dunn_terms(x, partition, n_jobs)
    return gap / diameter if diameter else inf if gap else 0.0
