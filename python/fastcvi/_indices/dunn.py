"""The Dunn index."""

from typing import Any

from .. import _core
from .._table import is_cosine
from .._table.labelings import read_clustered_points


def dunn_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """The least gap between clusters over the widest diameter (Dunn 1974). Higher is better.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    metric : {"euclidean", "cosine"}
        With "cosine", distances are Euclidean between rows scaled to length 1.
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    float
        0 if two clusters hold the same row; else infinite if no cluster holds two different rows.
    """
    points, partition = read_clustered_points(X, labels, noise_label)
    return _core.dunn(points, is_cosine(metric), partition, n_jobs)
