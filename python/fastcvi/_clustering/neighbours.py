"""Nearest neighbours."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import Csr, check_count, is_cosine, read_rows
from .arguments import read_seed

MAX_EXACT_ROWS = 20_000
"""Beyond this an approximate search is several times faster, unless there are few columns."""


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
    if exact is None:
        exact = n_rows <= MAX_EXACT_ROWS
    k = min(check_count("n_neighbors", n_neighbors), n_rows - 1)
    approximate = None if exact else read_seed(seed)
    found = _core.neighbour_lists(rows, cosine, k, approximate, n_jobs)
    return _in_metric(*found, cosine)


def _in_metric(rows: NDArray[np.uint32], lengths: NDArray[np.float64], cosine: bool) -> Neighbours:
    if cosine:
        np.square(lengths, out=lengths)
        lengths /= 2
    return Neighbours(rows.view(np.int32), lengths)
