"""The Davies-Bouldin index."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._chunks import Source, places_among, read_source
from .._table import Labels, read_rows
from .moments import find_moments


def davies_bouldin_score(
    X: Any, labels: Any, *, noise_label: object = None, n_jobs: int | None = None
) -> float:
    """How much each cluster overlaps its worst rival (Davies and Bouldin 1979). Lower is better.

    A drop-in for scikit-learn's function, in two passes over X.

    Parameters
    ----------
    X : array-like, sparse matrix or Dask collection of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    noise_label : optional
        Rows with this label are left out. By default -1 is a cluster, as in scikit-learn.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    float
        At least 0. As in scikit-learn, two clusters with the same centre are not compared.
    """
    return davies_bouldin(read_source(X, labels, noise_label, n_jobs))


def davies_bouldin(source: Source) -> float:
    (names, sizes, anchors, offsets, _, _), units = find_moments(source)
    n_jobs = source.n_jobs

    def radius_sums(x: Any, labels: Labels) -> NDArray[np.float64]:
        held = slice(None) if len(labels.names) == len(names) else places_among(names, labels)
        sums = np.zeros(len(names))
        centres = anchors[held], offsets[held]
        sums[held] = _core.radius_sums(x, units, labels.partition, centres, n_jobs)
        return sums

    radii = source.reduce(read_rows, radius_sums, operator.add) / sizes
    return _core.davies_bouldin((anchors, offsets), radii, n_jobs)
