"""The cells of any container, before anything is decided about them."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import is_instance
from ..columns import Column, NestedError, arrow_to_pandas, read_column
from ..sparse import as_scipy_sparse, canonical_rows, densify
from ..tables import as_table, column_names, numeric_dtypes, plain_numbers, raw_columns, table_shape
from .fields import Level, plain_level

_MANY_COLUMNS = 100

LIST_MARK = "\x1f"
"""A cell that holds a list is read as text with this before each item."""


class Source(NamedTuple):
    names: Sequence[Any]
    n_rows: int
    block: Any
    """All cells as one array of numbers or a sparse matrix, if the container has them so."""
    columns: list[Column]
    """Otherwise, each column. One of vectors has 2-D values."""
    orders: dict[int, tuple[Level, ...]]
    """The levels of the columns that the container declares to be ordered."""
    container: Any
    """The table as the user gave it."""

    def column(self, place: int) -> Column:
        if self.block is None:
            return self.columns[place]
        return Column(self.names[place], self.block[:, place])

    @property
    def is_sparse(self) -> bool:
        return not (self.block is None or isinstance(self.block, np.ndarray))

    def dense(self) -> "Source":
        return self._replace(block=densify(self.block)) if self.is_sparse else self


def read_source(X: Any, feature_names: Any = None) -> Source:
    table = as_table(X)
    names, (n_rows, n_columns) = column_names(table), table_shape(table)
    if feature_names is not None:
        names = feature_names
        if isinstance(names, str) or not isinstance(names, Sized) or len(names) != n_columns:
            raise ValueError(
                f"feature_names must list a name for each of the {n_columns:,} columns of X"
            )
        if isinstance(names, Mapping):
            raise ValueError("feature_names must be in the order of the columns, not a mapping")
    if is_instance(names, "pandas", "RangeIndex") and names[0] == 0 == names[-1] + 1 - len(names):
        names = range(len(names))
    elif not isinstance(names, range):
        # Iterating over a pandas index takes microseconds for each name.
        names = list(getattr(names, "tolist", lambda: names)())
    block = as_scipy_sparse(table)
    if block is not None and block.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, but holds {block.dtype}")
    block = plain_numbers(table) if block is None else canonical_rows(block)
    if block is None and n_columns >= _MANY_COLUMNS and is_instance(table, "pandas", "DataFrame"):
        block = _copied_numbers(table)
    if block is not None:
        return Source(names, n_rows, block, [], {}, table)
    raw = list(raw_columns(table))
    orders = {place: order for place, data in enumerate(raw) if (order := _declared_order(data))}
    return Source(names, n_rows, None, list(map(_read, names, raw)), orders, table)


def _copied_numbers(frame: Any) -> NDArray[Any] | None:
    """A wide frame of numbers as one array, which is quicker than a visit to each column."""
    if not (dtypes := numeric_dtypes(frame)):
        return None
    copy = np.asarray(frame.to_numpy(np.result_type(*dtypes)))
    return copy if len(dtypes) == 1 or not (abs(copy[:1000]) > 2**53).any() else None


def in_days(values: NDArray[Any]) -> NDArray[np.float64]:
    """Durations, or dates since 1970."""
    since = values - np.datetime64(0, "D") if values.dtype.kind == "M" else values
    if np.datetime_data(since.dtype)[0] in ("Y", "M"):
        # These have no fixed length, so only a cast will take their average one.
        since = since.astype("m8[s]")
    return np.asarray(since / np.timedelta64(1, "D"))


def _declared_order(data: Any) -> tuple[Level, ...]:
    if is_instance(data, "pyarrow", "Array", "ChunkedArray"):
        if not getattr(data.type, "ordered", False):
            return ()
        data = data.to_pandas()
    if not getattr(data.dtype, "ordered", False):
        return ()
    return tuple(map(plain_level, data.dtype.categories.to_numpy()))


def _read(name: Any, data: Any) -> Column:
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return _from_lists(name, list(data))
    try:
        return read_column(name, data)
    except NestedError:
        is_arrow = is_instance(data, "pyarrow", "Array", "ChunkedArray")
        return _from_lists(name, list(arrow_to_pandas(data) if is_arrow else _objects(data)))


def _objects(data: Any) -> Any:
    if is_instance(data, "polars", "Series") and not hasattr(data.dtype, "inner"):
        return data.to_list()
    if is_instance(data.dtype, "pandas", "ArrowDtype"):
        import pyarrow as pa

        return arrow_to_pandas(pa.array(data))
    return data if isinstance(data, np.ndarray) else data.to_numpy()


def _from_lists(name: Any, cells: list[Any]) -> Column:
    """Lists of numbers that are all as long are vectors. Anything else becomes text."""
    import pandas as pd

    is_list = np.array([isinstance(cell, (list, tuple, np.ndarray)) for cell in cells])
    lists = [cell for cell, found in zip(cells, is_list, strict=True) if found and len(cell)]
    if lists and len({len(cell) for cell in lists}) == 1:
        try:
            vectors = np.array(lists)
        except ValueError:
            vectors = np.array([])
        if vectors.ndim == 2 and vectors.dtype.kind in "biuf":
            if len(vectors) == len(cells):
                return Column(name, vectors)
            dtype = np.result_type(vectors, np.float32)
            filled = np.full((len(cells), vectors.shape[1]), np.nan, dtype)
            filled[[bool(is_list[row] and len(cell)) for row, cell in enumerate(cells)]] = vectors
            return Column(name, filled)

    def as_text(cell: Any) -> str | None:
        if isinstance(cell, (list, tuple, set, frozenset, np.ndarray)):
            items = sorted(str(plain_level(item)) for item in cell if item is not None)
            return LIST_MARK + LIST_MARK.join(items)
        return None if pd.isna(cell) else str(cell)

    return read_column(name, np.fromiter(map(as_text, cells), object, len(cells)))
