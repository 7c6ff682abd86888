"""Modularity of the neighbour graph."""

from typing import Any

from .. import _core
from .._clustering import modularities, read_graph
from .._clustering.arguments import read_resolution
from .._table import check_count, is_cosine, read_labels, read_rows
from .._table.labels import read_labelled

N_NEIGHBORS = 15


def modularity_score(
    X: Any,
    labels: Any,
    *,
    n_neighbors: int = N_NEIGHBORS,
    graph: Any = None,
    resolution: float = 1.0,
    metric: str = "euclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """Modularity (Newman and Girvan 2004), from -1/2 to 1. Higher is better.

    The share of the neighbour graph's weight that lies within clusters, less the share expected
    by chance. The graph is A + Aᵀ, where A links each row to its nearest others with weight 1.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        May be None if `graph` is given.
    labels : array-like of shape (n_rows,)
    n_neighbors : int, default 15
        If there are fewer other rows, all of them.
    graph : sparse matrix of shape (n_rows, n_rows), optional
        Similarities to use as A, such as scanpy's `obsp["connectivities"]`. Not distances.
    resolution : float, default 1
        The weight of the share expected by chance. Above 1 it favours smaller clusters, and the
        value can fall below -1/2.
    metric : {"euclidean", "cosine"}
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    """
    k, cosine = check_count("n_neighbors", n_neighbors), is_cosine(metric)
    resolution = read_resolution(resolution)
    if X is None and graph is not None:
        found = read_labels(labels, None, noise_label, 2)
    else:
        X, found = read_labelled(X, labels, noise_label, 2)
    if graph is not None:
        edges = read_graph(graph, len(found.partition))
        return modularities(edges, [found.partition.codes], resolution=resolution, n_jobs=n_jobs)[0]
    rows = read_rows(X)
    return _core.neighbour_modularity(rows, cosine, [found.partition], k, resolution, n_jobs)[0]
