"""X as coordinates, for the indices that measure distances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import borrowable, check_shape, is_instance, is_sparse

MAX_DENSIFIED_CELLS = 1 << 27
"""A sparse matrix is made dense up to this size, which is 1 GiB of float64."""


def read_points(X: Any) -> NDArray[Any]:
    """A 2-D array of numbers. The kernels check that they are finite as they read them."""
    if is_sparse(X):
        X = _densify(X)
    elif is_instance(X, "pandas", "DataFrame") and not all(d.kind in "biuf" for d in X.dtypes):
        X = X.to_numpy(dtype=object, na_value=np.nan)
    array = np.asarray(X)
    check_shape(array.shape)
    if array.dtype.kind not in "biuf":
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"X must hold numbers: {error}") from None
    return borrowable(array)


def _densify(X: Any) -> Any:
    check_shape(X.shape)
    rows, columns = X.shape
    if rows * columns > MAX_DENSIFIED_CELLS:
        raise ValueError(
            f"this index needs dense data, and the sparse X ({rows:,} x {columns:,}) has more than "
            f"{MAX_DENSIFIED_CELLS:,} cells; reduce its columns first, for example with "
            "TruncatedSVD, or pass X.toarray() if that fits in memory"
        )
    return X.toarray()
