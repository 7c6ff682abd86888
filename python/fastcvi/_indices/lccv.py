"""LCCV, the local-cores-based cluster validity index."""

from typing import Any

from .. import _core
from .._table import is_cosine
from .._table.labelings import read_clustered_points


def lccv_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """LCCV (Cheng et al. 2019), from -1 to 1. Higher is better.

    The silhouette of local density cores, with distances measured along the neighbour graph. Its
    arcs are used in both directions, so that the order of the rows does not matter.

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
    cosine = is_cosine(metric)
    points, partition = read_clustered_points(X, labels, noise_label)
    return _core.lccv(points, cosine, [partition], n_jobs)[0]
