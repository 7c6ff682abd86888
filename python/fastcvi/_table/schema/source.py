"""The cells of any container, before anything is decided about them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import is_instance
from ..columns import Column, NestedError, arrow_to_pandas, read_column
from ..sparse import as_scipy_sparse, canonical_rows, densify
from ..tables import (
    as_table,
    column_names,
    column_types,
    copied_numbers,
    plain_numbers,
    raw_columns,
    table_shape,
    take_columns,
)
from .fields import Level, plain_level

_MANY_COLUMNS = 100
_MOST_STACKED_CELLS = 1 << 25
"""So many columns are quicker to copy into one array, up to this size, than to visit each."""

LIST_MARK = "\x1f"
"""A cell that holds a list is read as text with this before each item."""


class Stack(NamedTuple):
    """Many columns of numbers from among a table's others, as one array."""

    positions: NDArray[np.intp]
    cells: NDArray[Any]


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
    stacks: Sequence[Stack] = ()
    """Some of the `columns` once more, in the same memory."""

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
    is_wide = n_columns >= _MANY_COLUMNS
    if block is not None:
        block = canonical_rows(block)
    elif is_wide:
        block = plain_numbers(table, _MOST_STACKED_CELLS)
        block = copied_numbers(table) if block is None else block
    else:
        block = plain_numbers(table)
    if block is not None:
        return Source(names, n_rows, block, [], {}, table)
    stacks = _find_stacks(table) if is_wide else []
    columns = {
        place: Column(names[place], values)
        for positions, cells in stacks
        for place, values in zip(positions.tolist(), cells.T, strict=True)
    }
    others, orders = [place for place in range(n_columns) if place not in columns], {}
    rest = take_columns(table, others) if stacks else table
    for place, data in zip(others, raw_columns(rest) if others else (), strict=True):
        columns[place] = _read(names[place], data)
        if order := _declared_order(data):
            orders[place] = order
    return Source(
        names, n_rows, None, [columns[p] for p in range(n_columns)], orders, table, stacks
    )


def _find_stacks(table: Any) -> list[Stack]:
    alike = defaultdict(list)
    for place, key in enumerate(column_types(table)):
        alike[key].append(place)
    found = (
        (places, plain_numbers(take_columns(table, places), _MOST_STACKED_CELLS))
        for key, places in alike.items()
        if key is not None and len(places) >= _MANY_COLUMNS
    )
    return [Stack(np.array(places), cells) for places, cells in found if cells is not None]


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
        data = arrow_to_pandas(data)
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
