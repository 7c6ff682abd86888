"""The Davies-Bouldin index."""

from typing import Any

from .. import _core
from .._chunks import Source, read_source
from .._table.weights import with_weights
from .moments import around_centres, find_moments


def davies_bouldin_score(
    X: Any,
    labels: Any,
    *,
    sample_weight: Any = None,
    noise_label: object = None,
    n_jobs: int | None = None,
) -> float:
    """Mean overlap with the most similar cluster (Davies and Bouldin 1979). Lower is better.

    A drop-in for scikit-learn's function, in two passes over X.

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
        At least 0. As in scikit-learn, two clusters with the same centre are not compared.
    """
    return davies_bouldin(read_source(X, with_weights(labels, sample_weight), noise_label, n_jobs))


def davies_bouldin(source: Source) -> float:
    moments, units = find_moments(source)
    radii = around_centres("radius_sums", source, moments, units) / moments.sizes
    return _core.davies_bouldin((moments.anchors, moments.offsets), radii, source.n_jobs)
