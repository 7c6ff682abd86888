"""Any table, column by column, or as one array of numbers where that costs nothing."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import (
    as_array,
    check_shape,
    is_arrow_table,
    is_frame,
    is_instance,
    is_masked,
    is_sparse,
)
from .columns import Column, read_column
from .sparse import densify

MAX_COPIED_CELLS = 1 << 20
"""Up to this size, copying a frame into one array is quicker than visiting its columns."""


def as_table(X: Any) -> Any:
    """X as a frame, a sparse matrix or a 2-D array, with at least one row and one column."""
    if type(X) is not np.ndarray and not (is_frame(X) or is_sparse(X)):
        X = as_array(X, "X")
    check_shape(table_shape(X))
    return X


def table_shape(table: Any) -> tuple[int, ...]:
    if isinstance(table, np.ndarray) and table.dtype.names is not None:
        return (*table.shape, len(table.dtype.names))
    return tuple(table.shape)


def take_rows(table: Any, rows: NDArray[np.intp] | slice) -> Any:
    """Some rows of any table or column, by position."""
    if is_instance(table, "pandas", "DataFrame", "Series"):
        return table.iloc[rows]
    if is_arrow_table(table) and not isinstance(rows, slice):
        return table.take(rows)
    return (table.tocsr() if is_sparse(table) else table)[rows]


def take_columns(frame: Any, places: Sequence[int]) -> Any:
    """Some columns of a pandas, polars or Arrow table, by position."""
    if is_instance(frame, "pandas", "DataFrame"):
        return frame.iloc[:, list(places)]
    return frame.select(places) if is_arrow_table(frame) else frame[:, list(places)]


def column_types(table: Any) -> list[Hashable]:
    """A key for each column of such a table, which is equal for numbers of the same type."""
    if is_instance(table, "pandas", "DataFrame"):
        return [dtype if isinstance(dtype, np.dtype) else None for dtype in table.dtypes.tolist()]
    if is_arrow_table(table):
        return [kind.id for kind in table.schema.types]
    return list(map(type, table.dtypes)) if is_instance(table, "polars", "DataFrame") else []


def column_names(table: Any) -> Sequence[Any]:
    """The names of the columns of an `as_table` result, or their positions if they have none."""
    if not is_frame(table):
        return range(table.shape[1])
    if isinstance(table, np.ndarray):
        return table.dtype.names or ()
    names: Sequence[Any] = table.column_names if is_arrow_table(table) else table.columns
    return names


def read_columns(X: Any) -> list[Column]:
    """The columns of any table, in order. Names may repeat; sparse matrices are made dense."""
    table = as_table(X)
    if is_sparse(table):
        table = densify(table)
    return list(map(read_column, column_names(table), raw_columns(table)))


def raw_columns(table: Any) -> Iterable[Any]:
    """The columns of a dense `as_table` result, each in its own library's type."""
    if is_instance(table, "pandas", "DataFrame"):
        return (column for _, column in table.items())
    if is_instance(table, "polars", "DataFrame"):
        return list(table.get_columns())
    if isinstance(table, np.ndarray):
        fields = table.dtype.names
        return (table[field] for field in fields) if fields else table.T
    return list(table.columns)


def numeric_dtypes(frame: Any) -> set[np.dtype[Any]]:
    """The types of a pandas frame if all are NumPy's bool or numbers, and else none."""
    dtypes = frame.dtypes.to_numpy()
    # Hashing a categorical type would go through all its categories.
    if not all(issubclass(kind, np.dtype) for kind in set(map(type, dtypes))):
        return set()
    found = set(dtypes)
    return found if all(dtype.kind in "biuf" for dtype in found) else set()


def _arrow_numbers(table: Any) -> NDArray[Any] | None:
    import pyarrow as pa

    kind, *others = types = table.schema.types
    is_number = pa.types.is_integer(kind) or pa.types.is_float32(kind) or pa.types.is_float64(kind)
    if not is_number or others != types[:-1]:
        return None
    batches = table.to_batches() if isinstance(table, pa.Table) else [table]
    try:
        parts = [batch.to_tensor(row_major=False).to_numpy() for batch in batches if len(batch)]
    except pa.ArrowTypeError:
        # There is a null.
        return None
    return np.asarray(parts[0] if len(parts) == 1 else np.concatenate(parts))


def plain_numbers(table: Any, most_copied: int = MAX_COPIED_CELLS) -> NDArray[Any] | None:
    """An `as_table` result as one array of bool or numbers, unless that takes a large copy."""
    if isinstance(table, np.ndarray):
        if table.dtype.kind not in "biuf":
            return None
        if is_masked(table):
            return np.where(np.ma.getmaskarray(table), np.nan, np.asarray(table))
        return np.asarray(table)
    is_small = table.shape[0] * table.shape[1] <= most_copied or table.shape[0] < table.shape[1]
    if is_instance(table, "polars", "DataFrame"):
        (dtype, *others) = set(table.dtypes)
        is_whole = dtype.is_integer() and not str(dtype).endswith("128")
        # A null would turn integers into floats, which may round them.
        is_plain = not others and (
            dtype.is_float()
            or ((is_whole or str(dtype) == "Boolean") and not any(table.null_count().row(0)))
        )
        return table.to_numpy() if is_small and is_plain else None
    if is_arrow_table(table):
        return _arrow_numbers(table) if is_small else None
    if not is_instance(table, "pandas", "DataFrame"):
        return None
    dtypes = numeric_dtypes(table)
    if len(dtypes) != 1:
        return None
    return np.asarray(table.to_numpy()) if is_small or _shares_memory(table) else None


def is_one_array(frame: Any) -> bool:
    """Whether a pandas frame holds its cells as one array of bool or numbers."""
    return len(numeric_dtypes(frame)) == 1 and _shares_memory(frame)


def _shares_memory(frame: Any) -> bool:
    """Two conversions share memory only if neither is a copy."""
    head = frame.iloc[:1]
    return bool(np.may_share_memory(head.to_numpy(), head.to_numpy()))


def copied_numbers(table: Any) -> NDArray[Any] | None:
    """A pandas frame of numbers of any types as one array, unless a float would round some."""
    if not is_instance(table, "pandas", "DataFrame") or not (dtypes := numeric_dtypes(table)):
        return None
    copy = np.asarray(table.to_numpy(np.result_type(*dtypes)))
    may_round = len(dtypes) > 1 and any(d.kind in "iu" and d.itemsize == 8 for d in dtypes)
    return None if may_round and (abs(copy[:: len(copy) // 64 + 1]) >= 2**53).any() else copy
