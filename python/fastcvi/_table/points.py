"""X as coordinates, for the indices that measure distances."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .arrays import borrowable, check_resolution, check_shape, fits_floats, is_sparse
from .columns import Column, read_column
from .sparse import Csr, as_scipy_sparse, densify, read_sparse
from .tables import as_table, column_names, copied_numbers, plain_numbers, raw_columns, read_columns


def read_points(X: Any) -> NDArray[Any]:
    """A 2-D array of numbers. The kernels check that they are finite as they read them."""
    if type(X) is np.ndarray and X.dtype.kind in "biuf":
        check_shape(X.shape)
        return _checked(X, range(X.shape[1]))
    table = as_table(X)
    if is_sparse(table):
        table = densify(table)
    array = plain_numbers(table)
    if array is None:
        array = copied_numbers(table)
        if array is None or np.isnan(array.min()):
            array = np.stack([coordinates(column) for column in read_columns(table)]).T
        return borrowable(array)
    return _checked(array, column_names(table))


def _checked(array: NDArray[Any], names: Sequence[Any]) -> NDArray[Any]:
    is_long = array.dtype.kind in "iu" and array.dtype.itemsize == 8
    if is_long and not fits_floats(array[:: len(array) // 1000 + 1]):
        for values, name in zip(array.T, names, strict=True):
            check_resolution(values, name)
    return borrowable(array)


def read_rows(X: Any) -> NDArray[Any] | Csr:
    """As `read_points`, but a sparse matrix stays sparse."""
    sparse = None if type(X) is np.ndarray else as_scipy_sparse(X)
    return read_points(X) if sparse is None else read_sparse(sparse)


def is_binary(rows: NDArray[Any] | Csr) -> bool:
    """Whether every cell is 0 or 1."""
    values = rows.values if isinstance(rows, Csr) else rows
    # Most other data shows itself in its first rows.
    parts = (values[:16], values) if len(values) else ()
    return all(_core.whole_range(part, False, 1) in ((0, 0), (0, 1), (1, 1)) for part in parts)


def is_plain_binary(X: Any) -> bool:
    """`is_binary` for any table. Text, categories and missing cells are not."""
    if as_scipy_sparse(X) is not None or plain_numbers(table := as_table(X)) is not None:
        return is_binary(read_rows(X))
    columns = map(read_column, column_names(table), raw_columns(table))
    return all(c.kind == "number" and is_binary(borrowable(c.values)[:, None]) for c in columns)


def coordinates(column: Column) -> NDArray[Any]:
    """One column's numbers. Anything else is an error that names it."""
    name, values, categories = column
    if (values if categories is None else categories).dtype.kind in "mM":
        raise ValueError(
            f"column {name!r} holds dates or durations, but this index needs numbers; "
            "convert it to a unit that suits the other columns, or leave it out"
        )
    if categories is not None:
        for code, value in enumerate(categories.tolist()):
            if not isinstance(value, (int, float)):
                raise ValueError(
                    f"column {name!r} holds {value!r} at row {np.argmax(values == code)}, but this "
                    "index needs numbers; encode or drop the column, or use "
                    'silhouette_score with metric="gower" for a mixed table, or "hamming" for '
                    "categories alone"
                )
        check_resolution(categories, name)
        values = np.append(categories.astype(np.float64), np.nan)[values]
    check_resolution(values, name)
    # The kernels would find it too, but know the column only by its position.
    if isinstance(name, str) and values.dtype.kind == "f" and np.isnan(values.min()):
        raise ValueError(
            f"X has NaN (a missing value) at row {np.argmax(np.isnan(values))}, column {name!r}; "
            "fill or drop such values first"
        )
    return values
