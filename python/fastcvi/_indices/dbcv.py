"""DBCV, density-based clustering validation."""

from typing import Any

from .. import _core
from .._table import check_choice, check_count
from .._table.labelings import read_clustered
from .._table.metrics import METRICS
from .._table.schema.overrides import Categorical


def dbcv_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "sqeuclidean",
    categorical: Categorical = False,
    n_columns: int | None = None,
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
    metric : str, default "sqeuclidean"
        As in the authors' code. Or "euclidean", "cosine", "manhattan", "chebyshev", "haversine",
        "gower" or "precomputed".
    categorical : bool or list of column names
        With metric="gower", the numeric columns that hold codes.
    n_columns : int, optional
        With metric="precomputed", the number of columns that the distances come from; by default 2.
        It is the exponent of the density estimate.
    noise_label : default -1
        Rows with this label, and clusters of one row, count with a score of 0.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    """
    check_choice("metric", metric, ("sqeuclidean", *METRICS))
    # Cosine distance is half the squared Euclidean distance between rows of unit length.
    squared = metric in ("sqeuclidean", "cosine")
    x, partition = read_clustered(
        X, labels, metric.removeprefix("sq"), categorical, noise_label, n_jobs
    )
    dims = 2 if metric == "precomputed" else x.shape[1]
    if n_columns is not None:
        if metric != "precomputed":
            raise ValueError(f'n_columns needs metric="precomputed"; got metric={metric!r}')
        dims = min(check_count("n_columns", n_columns), 2**31 - 1)
    return _core.dbcv(x, partition, squared, dims, n_jobs)
