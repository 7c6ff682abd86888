"""X for the passes that read each row once, and so can take a data frame's columns as they lie."""

from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import borrowable, check_resolution, is_arrow_table, is_instance
from .columns import read_column
from .points import coordinates, read_rows
from .sparse import Csr, as_scipy_sparse
from .tables import as_table, column_names, is_one_array, raw_columns, read_columns

_LEAST_ROWS = {"pandas": 16_000, "polars": 4000, "arrow": 4000}
"""With fewer rows, copying a column is quicker than asking its library for it."""
_SAMPLED_ROWS = 64


class Columns(NamedTuple):
    """A data frame in its own memory."""

    batches: list[list[NDArray[Any]]]
    """For each run of rows, its columns, each of shape (n_rows, 1)."""
    table: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.table.shape)


Stream = NDArray[Any] | Csr | Columns


def read_stream(X: Any) -> Stream:
    """As `read_rows`, but a long data frame is not copied into one array."""
    library = None if type(X) is np.ndarray else _library(X)
    if library is None or len(X) < _LEAST_ROWS[library]:
        return read_rows(X)
    table = as_table(X)
    if library == "pandas" and (is_one_array(table) or as_scipy_sparse(table) is not None):
        return read_rows(table)
    if library == "pandas":
        batches = [list(raw_columns(table))]
        are_plain = [isinstance(d, np.dtype) and d.kind in "biuf" for d in table.dtypes]
    else:
        batches, are_plain = _polars(table) if library == "polars" else _arrow(table)
    names = column_names(table)
    found: list[list[Any]] = [
        [
            column.to_numpy() if is_plain else None
            for column, is_plain in zip(batch, are_plain, strict=True)
        ]
        for batch in batches
    ]
    if not all(are_plain):
        cuts = np.cumsum([len(batch[0]) for batch in batches[:-1]], dtype=np.intp)
        for place, column in enumerate(raw_columns(table)):
            if not are_plain[place]:
                pieces = np.split(coordinates(read_column(names[place], column)), cuts)
                for batch, piece in zip(found, pieces, strict=True):
                    batch[place] = piece
    _check_long_integers(found, names)
    return Columns([[borrowable(c)[:, None] for c in batch] for batch in found], table)


def name_missing_cell(x: Stream) -> None:
    """Raises if a data frame has a missing cell. The kernels know its column only by position."""
    if isinstance(x, Columns):
        for column in read_columns(x.table):
            coordinates(column)


def _library(X: Any) -> str | None:
    if is_arrow_table(X):
        return "arrow"
    return next((name for name in ("pandas", "polars") if is_instance(X, name, "DataFrame")), None)


def _polars(frame: Any) -> tuple[list[list[Any]], list[bool]]:
    """The columns of each batch, and which of them NumPy views as they are."""
    import polars as pl

    plain = {pl.Float32, pl.Float64, pl.Int8, pl.Int16, pl.Int32, pl.Int64}
    plain |= {pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}
    columns = frame.get_columns()
    types = zip(frame.dtypes, frame.null_count().row(0), strict=True)
    are_plain = [type(dtype) in plain and not n_nulls for dtype, n_nulls in types]
    lengths = [length for length in columns[0].chunk_lengths() if length]
    if not 1 < len(lengths) <= len(frame) // _LEAST_ROWS["polars"]:
        return [columns], are_plain
    bounds = pairwise(accumulate(lengths, initial=0))
    return [frame[start:stop].get_columns() for start, stop in bounds], are_plain


def _arrow(table: Any) -> tuple[list[list[Any]], list[bool]]:
    """As `_polars`."""
    import pyarrow as pa

    columns = table.columns
    plain = {pa.from_numpy_dtype(np.dtype(code)).id for code in "bBhHiIqQfd"}
    are_plain = [column.type.id in plain and not column.null_count for column in columns]
    batches = [b for b in table.to_batches() if len(b)] if isinstance(table, pa.Table) else [table]
    if len(batches) > len(table) // _LEAST_ROWS["arrow"]:
        return [columns], are_plain
    return [batch.columns for batch in batches], are_plain


def _check_long_integers(batches: list[list[Any]], names: Any) -> None:
    long = [p for p, c in enumerate(batches[0]) if c.dtype.kind in "iu" and c.dtype.itemsize == 8]
    if not long:
        return
    samples = [batch[p][:: len(batch[p]) // _SAMPLED_ROWS + 1] for batch in batches for p in long]
    if np.abs(np.concatenate(samples, dtype=np.float64)).max() >= 2**53:
        for place in long:
            check_resolution(np.concatenate([batch[place] for batch in batches]), names[place])
