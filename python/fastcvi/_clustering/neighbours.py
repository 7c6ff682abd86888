"""Nearest neighbours."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import (
    Csr,
    check_count,
    is_cosine,
    read_rows,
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
    indices, lengths = _core.neighbour_lists(rows, cosine, k, approximate, n_jobs)
    if cosine:
        np.square(lengths, out=lengths)
        lengths /= 2
    return Neighbours(indices.view(np.int32), lengths)
