"""CDR, the contiguous density region index."""

from typing import Any

from .. import _core
from .._table import is_cosine
from .._table.labelings import read_clustered_points


def cdr_score(
    X: Any,
    labels: Any,
    *,
    averaged: bool = False,
    metric: str = "euclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """CDR (Rojas-Thomas and Santos 2021): how unevenly each cluster's rows are spaced.

    Lower is more even, and one cluster is allowed. The value falls as k grows, so choose k by the
    ratio between successive values, as `select_k` does, and never by the minimum.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    averaged : bool, default False
        Divide each cluster's unevenness by its size. The paper's formula does not.
    metric : {"euclidean", "cosine"}
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    """
    cosine = is_cosine(metric)
    points, partition = read_clustered_points(X, labels, noise_label, min_clusters=1)
    return _core.cdr(points, cosine, partition, bool(averaged), n_jobs)
