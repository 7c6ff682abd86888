"""CSP, the compact-separate proportion."""

from typing import Any

from .. import _core
from .._table import is_cosine
from .._table.labelings import read_clustered_points


def csp_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """CSP (Zhou, Xu and Liu 2017), from -1 to 1. Higher is better.

    Sets each cluster's distance to the nearest other against the mean edge of its own minimum
    spanning tree. The formula is not confirmed against the paper or another implementation.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    metric : {"euclidean", "cosine"}
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    """
    points, partition = read_clustered_points(X, labels, noise_label)
    return _core.csp(points, is_cosine(metric), partition, n_jobs)
