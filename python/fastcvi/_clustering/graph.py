"""Weighted graphs of the rows, and their communities."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import as_scipy_sparse, check_count, read_sparse
from .arguments import core_seed, read_resolution

Graph = _core.Graph


def neighbour_graph(indices: NDArray[Any], weights: Any = None) -> Graph:
    """A + Aᵀ, where A links each row to its row of `indices`.

    `weights` has the shape of `indices`, and is 1 by default. A weight of 0 is no link.
    """
    if weights is not None:
        weights = np.ascontiguousarray(weights, dtype=np.float64)
        if not (np.isfinite(weights).all() and weights.min() >= 0):
            raise ValueError("weights must be finite and not negative")
    return Graph.from_lists(np.ascontiguousarray(indices, dtype=np.int32).view(np.uint32), weights)


def read_graph(graph: Any, n_rows: int) -> Graph:
    """A + Aᵀ for the sparse matrix A that the caller passed as `graph=`."""
    if isinstance(graph, Graph):
        return graph
    matrix = as_scipy_sparse(graph)
    if matrix is None:
        raise TypeError(
            "graph must be a SciPy sparse matrix of similarities, such as scanpy's "
            f'adata.obsp["connectivities"]; got {type(graph).__name__}'
        )
    if matrix.shape != (n_rows, n_rows):
        raise ValueError(
            f"graph must have a row and a column for each of the {n_rows} rows; "
            f"got shape {matrix.shape}"
        )
    return Graph.from_similarities(read_sparse(matrix))


def leiden(
    graph: Graph,
    resolutions: Iterable[float],
    *,
    iterations: int = 0,
    seed: int = 0,
    n_jobs: int | None = None,
) -> list[NDArray[np.int32]]:
    """The Leiden communities at each resolution, numbered in the order of their first rows.

    Every community is connected. The resolutions share their first contractions. `iterations` more
    on the whole graph each double the time, and gain up to about 0.001.
    """
    values = [read_resolution(resolution) for resolution in resolutions]
    iterations = check_count("iterations", iterations, least=0)
    found = graph.leiden(values, iterations, core_seed(seed), n_jobs)
    return [labels.view(np.int32) for labels in found]


def modularities(
    graph: Graph, labelings: Iterable[Any], *, resolution: float = 1, n_jobs: int | None = None
) -> list[float]:
    """The modularity of each labeling, whose clusters count from 0. Rows at -1 leave the graph."""
    codes = [np.ascontiguousarray(labels, dtype=np.int32).view(np.uint32) for labels in labelings]
    return graph.modularity(codes, read_resolution(resolution), n_jobs)
