"""The silhouette."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._chunks import read_source
from ..._table import check_count
from ..._table.arrays import is_dask
from ..._table.distances import read_distances
from ..._table.labels import read_labelled
from ..._table.schema.overrides import Categorical
from ..._table.tables import take_rows
from ..._table.weights import with_weights
from .routes import mean_coefficient, silhouettes


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: str | Callable[..., float] = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    categorical: Categorical = False,
    sample_weight: Any = None,
    noise_label: object = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """The mean silhouette (Rousseeuw 1987), from -1 to 1. Higher is better.

    A drop-in for scikit-learn's function, exact and in memory of the order of X.

    Parameters
    ----------
    X : array-like, sparse matrix or Dask collection of shape (n_rows, n_columns)
        With metric="hamming" or "gower", any table, text included. With "precomputed", the
        distances.
    labels : array-like of shape (n_rows,)
    metric : str or callable, default "euclidean"
        "cosine", "correlation", "sqeuclidean", "hamming", "manhattan" and, without missing cells,
        "gower" take about linear time. "euclidean", "seuclidean", "mahalanobis", "chebyshev",
        "jaccard", "haversine" and "precomputed" visit all pairs. Any other metric that
        scikit-learn takes is computed by it.
    sample_size : int, optional
        Score only this many rows, the same that scikit-learn draws.
    random_state : int or RandomState, optional
        Seeds the sample.
    categorical : bool or list of column names
        With metric="hamming", read numbers as codes, among which NaN is one more value. A table
        with a text or category column is always read so. With "gower", the numeric columns that
        hold codes.
    sample_weight : array-like of shape (n_rows,), optional
        A row counts as this many copies of itself.
    noise_label : optional
        Rows with this label are left out. By default -1 is a cluster, as in scikit-learn.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    **kwds
        Passed on to the metric. scikit-learn's `working_memory`, in MB, bounds the distances that
        it computes at a time; our own routes need far less.
    """
    if sample_size is not None:
        if sample_weight is not None:
            raise ValueError("sample_size and sample_weight cannot be combined; pass only one")
        size = check_count("sample_size", sample_size)
        X, labels = _sample(X, labels, metric, size, random_state, noise_label)
    source = read_source(X, with_weights(labels, sample_weight), noise_label, n_jobs)
    return mean_coefficient(silhouettes([source], metric, categorical, kwds)[0], source)


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: str | Callable[..., float] = "euclidean",
    categorical: Categorical = False,
    sample_weight: Any = None,
    noise_label: object = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> NDArray[np.float64]:
    """The silhouette of each row, from -1 to 1. Higher is better.

    A drop-in for scikit-learn's function. The parameters are those of `silhouette_score`.

    Returns
    -------
    ndarray of shape (n_rows,)
        0 for a row alone in its cluster, and NaN for noise or a weight of 0. A lazy Dask array if
        X is on Dask.
    """
    source = read_source(X, with_weights(labels, sample_weight), noise_label, n_jobs)
    coefficients: NDArray[np.float64] = silhouettes([source], metric, categorical, kwds)[0]
    return coefficients


def _sample(
    X: Any, labels: Any, metric: object, size: int, random_state: Any, noise_label: object
) -> tuple[Any, Any]:
    from sklearn.utils import check_random_state

    def choose(n_rows: int) -> NDArray[np.intp]:
        return np.asarray(check_random_state(random_state).permutation(n_rows)[:size])

    if is_dask(X) and metric != "precomputed":
        from ..._chunks.chunks import Chunks

        return Chunks(X, labels).sample(choose)
    table, (partition, names) = read_labelled(X, labels, noise_label)
    rows = choose(len(partition))
    rows = rows[partition.codes[rows] >= 0]
    sampled_labels = names[partition.codes[rows]]
    if (clusters := len(np.unique(partition.codes[rows]))) < 2:
        raise ValueError(
            f"Number of labels is {clusters} in the sample, which must hold at least 2 clusters; "
            "raise sample_size"
        )
    if metric == "precomputed":
        return read_distances(table)[np.ix_(rows, rows)], sampled_labels
    return take_rows(table, rows), sampled_labels
