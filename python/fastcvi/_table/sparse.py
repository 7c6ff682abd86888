"""Sparse matrices: in the form that the kernels borrow, or dense for those that need it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import borrowable, check_shape, is_instance, is_sparse

MAX_DENSIFIED_CELLS = 1 << 27
"""A sparse matrix is made dense up to this size, which is 1 GiB of float64."""


class Csr(NamedTuple):
    """Compressed rows, each with ascending, distinct columns. Zeros may be stored."""

    starts: NDArray[Any]
    columns: NDArray[Any]
    values: NDArray[Any]
    """Of shape (n_stored, 1)."""
    n_columns: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.n_columns


def as_scipy_sparse(X: Any) -> Any:
    """X as a SciPy matrix if it is one, or a pandas frame that stores only non-zeros; else None."""
    if is_sparse(X):
        return X
    if not is_instance(X, "pandas", "DataFrame") or X.shape[1] == 0:
        return None
    for dtype in X.dtypes.to_numpy():
        if not is_instance(dtype, "pandas", "SparseDtype") or dtype.kind not in "biuf":
            return None
        if not isinstance(dtype.fill_value, (int, float, np.generic)) or dtype.fill_value != 0:
            return None
    return X.sparse.to_coo()


def canonical_rows(X: Any) -> Any:
    """As CSR with each cell stored once, copied only if it is not."""
    rows = X.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def read_sparse(X: Any) -> Csr:
    """Any SciPy sparse matrix. CSR in canonical form is not copied."""
    check_shape(X.shape)
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, but holds {X.dtype}")
    rows = canonical_rows(X)
    return Csr(
        borrowable(np.ascontiguousarray(rows.indptr, dtype=np.int64)),
        borrowable(np.ascontiguousarray(rows.indices)),
        borrowable(np.ascontiguousarray(rows.data))[:, None],
        rows.shape[1],
    )


def densify(X: Any) -> NDArray[Any]:
    rows, columns = X.shape
    if rows * columns > MAX_DENSIFIED_CELLS:
        raise ValueError(
            f"this index needs dense data, and the sparse X ({rows:,} x {columns:,}) has more than "
            f"{MAX_DENSIFIED_CELLS:,} cells; reduce its columns first, for example with "
            "TruncatedSVD, or pass X.toarray() if that fits in memory"
        )
    return np.asarray(X.toarray())
