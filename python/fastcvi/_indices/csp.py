"""CSP, the compact-separate proportion."""

from typing import Any

from .. import _core
from .._table.labelings import read_clustered
from .._table.schema.overrides import Categorical


def csp_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    categorical: Categorical = False,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """CSP (Zhou, Xu and Liu 2017), from -1 to 1. Higher is better.

    Compares each cluster's distance to the nearest other with the mean edge of its own minimum
    spanning tree. The formula is not confirmed against the paper or another implementation.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    metric : str, default "euclidean"
        Or "cosine", "manhattan", "chebyshev", "haversine", "gower" or "precomputed".
    categorical : bool or list of column names
        With metric="gower", the numeric columns that hold codes.
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    """
    x, partition = read_clustered(X, labels, metric, categorical, noise_label, n_jobs)
    return _core.csp(x, partition, n_jobs)
