"""X as coordinates, for the indices that measure distances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import borrowable, check_shape, is_sparse
from .columns import Column
from .sparse import densify
from .tables import as_table, plain_numbers, read_columns


def read_points(X: Any) -> NDArray[Any]:
    """A 2-D array of numbers. The kernels check that they are finite as they read them."""
    if type(X) is np.ndarray and X.dtype.kind in "biuf":
        check_shape(X.shape)
        return borrowable(X)
    table = as_table(X)
    if is_sparse(table):
        table = densify(table)
    array = plain_numbers(table)
    if array is None:
        array = np.stack([_coordinates(column) for column in read_columns(table)]).T
    return borrowable(array)


def _coordinates(column: Column) -> NDArray[Any]:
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
                    "index needs numbers; encode or drop the column, or use an index for "
                    'categories, such as silhouette_score with metric="hamming"'
                )
        values = np.append(categories.astype(np.float64), np.nan)[values]
    # The kernels would find it too, but know the column only by its position.
    if isinstance(name, str) and values.dtype.kind == "f" and np.isnan(values.min()):
        raise ValueError(
            f"X has NaN (a missing value) at row {np.argmax(np.isnan(values))}, column {name!r}; "
            "fill or drop such values first"
        )
    return values
