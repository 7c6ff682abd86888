"""Nearest neighbours."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import (
    Csr,
    as_scipy_sparse,
    check_count,
    is_cosine,
    read_points,
    read_rows,
    read_sparse,
)
from .arguments import core_seed

# An approximate search is faster beyond these: for dense rows, their number squared
# times the columns, unless the columns are so few that a k-d tree prunes nearly everything.
MAX_EXACT_WORK = 5e9
MAX_TREE_COLUMNS = 6
MAX_EXACT_SPARSE_ROWS = 40_000


class Neighbours(NamedTuple):
    """One row for each row searched for, nearest first."""

    indices: NDArray[np.int32]
    distances: NDArray[np.float64]
    """Euclidean, or 1 less the cosine."""


def nearest_neighbours(
    X: Any,
    n_neighbors: int = 15,
    *,
    metric: str = "euclidean",
    exact: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Neighbours:
    """Each row's nearest other rows, or all of them if there are fewer. Sparse X stays sparse.

    With `exact=None` the search is approximate where that is much faster. Of equally near rows the
    earlier comes first. Under the cosine, a sparse row of zeros is at distance 1 from all rows, and
    a dense one is refused.
    """
    rows, cosine = X if isinstance(X, Csr) else read_rows(X), is_cosine(metric)
    n_rows = len(rows.starts) - 1 if isinstance(rows, Csr) else len(rows)
    if n_rows < 2:
        raise ValueError("X has one row, which has no neighbours")
    if exact is None and isinstance(rows, Csr):
        exact = n_rows <= MAX_EXACT_SPARSE_ROWS
    elif exact is None and not isinstance(rows, Csr):
        exact = rows.shape[1] <= MAX_TREE_COLUMNS or n_rows * rows.size <= MAX_EXACT_WORK
    k = min(check_count("n_neighbors", n_neighbors), n_rows - 1)
    approximate = None if exact else core_seed(seed)
    found = _core.neighbour_lists(rows, cosine, k, approximate, n_jobs)
    return _in_metric(*found, cosine)


def nearest_known(
    known: Any,
    X: Any,
    n_neighbors: int = 1,
    *,
    metric: str = "euclidean",
    n_jobs: int | None = None,
) -> Neighbours:
    """For each row of X, the nearest rows of `known`: exactly, and as `nearest_neighbours` does.

    A dense X is read a block at a time. If either is sparse, both are searched as sparse.
    """
    cosine, k = is_cosine(metric), check_count("n_neighbors", n_neighbors)
    known, X = (_as_matrix(rows) for rows in (known, X))
    if known.shape[1] != X.shape[1]:
        raise ValueError(f"X has {X.shape[1]} columns, but the known rows have {known.shape[1]}")
    k = min(k, known.shape[0])
    if isinstance(known, np.ndarray) and isinstance(X, np.ndarray):
        return _in_metric(*_core.nearest_known(known, X, cosine, k, n_jobs), cosine)
    from scipy import sparse

    both = read_sparse(sparse.vstack([sparse.csr_array(known), sparse.csr_array(X)]))
    return _in_metric(*_core.nearest_known_sparse(both, known.shape[0], cosine, k, n_jobs), cosine)


def _as_matrix(X: Any) -> Any:
    matrix = as_scipy_sparse(X)
    return read_points(X) if matrix is None else matrix


def _in_metric(rows: NDArray[np.uint32], lengths: NDArray[np.float64], cosine: bool) -> Neighbours:
    if cosine:
        np.square(lengths, out=lengths)
        lengths /= 2
    return Neighbours(rows.view(np.int32), lengths)
