"""DBCV, density-based clustering validation."""

from typing import Any

from .. import _core
from .._table import check_choice
from .._table.labelings import read_clustered_points


def dbcv_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "sqeuclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """DBCV (Moulavi et al. 2014), from -1 to 1, in linear memory. Higher is better.

    It follows the authors' code, so values differ from those of the `hdbscan` package, which uses
    plain distances and another of the equally short spanning trees.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    metric : {"sqeuclidean", "euclidean", "cosine"}
        The authors' code uses squared Euclidean distance.
    noise_label : default -1
        Rows with this label, and clusters of one row, count with a score of 0.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    """
    check_choice("metric", metric, ("sqeuclidean", "euclidean", "cosine"))
    points, partition = read_clustered_points(X, labels, noise_label)
    # Cosine distance is half the squared Euclidean distance between rows of unit length.
    return _core.dbcv(points, metric == "cosine", partition, metric != "euclidean", n_jobs)
