"""The boolean columns of Arrow and polars, which hold eight rows in a byte, kept that way."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import is_arrow_table, is_instance
from .tables import take_columns

_LEAST_ROWS = 64


def packable(table: Any) -> list[bool]:
    """Which columns are such bits, with no missing cell. Empty for any other container."""
    if is_arrow_table(table):
        import pyarrow as pa

        boolean = pa.bool_()
        found = [kind == boolean for kind in table.schema.types]
        nulls = (column.null_count for column in table.columns) if any(found) else ()
    elif is_instance(table, "polars", "DataFrame"):
        import polars as pl

        found = [type(dtype) is pl.Boolean for dtype in table.dtypes]
        # Only through Arrow does polars show its bits.
        nulls = table.null_count().row(0) if any(found) and find_spec("pyarrow") else ()
    else:
        return []
    pairs = zip(found, nulls, strict=False) if len(table) >= _LEAST_ROWS else ()
    return [is_boolean and not n_nulls for is_boolean, n_nulls in pairs]


def runs(are_packed: list[bool]) -> Iterator[tuple[range, bool]]:
    """Neighbouring columns that are alike in this."""
    start = 0
    for is_packed, run in groupby(are_packed):
        yield (places := range(start, start + len(list(run)))), is_packed
        start = places.stop


def read_bits(table: Any, places: range) -> NDArray[np.uint8]:
    """Column-major bytes of the `packable` columns at `places`, read from the lowest bit."""
    import pyarrow as pa

    if len(places) < table.shape[1]:
        table = take_columns(table, places)
    table = table if isinstance(table, pa.Table) else pa.table(table)
    padding = pa.repeat(False, -len(table) % 8)
    batches = [batch.columns for batch in table.to_batches()]
    pieces = [piece for column in zip(*batches, strict=True) for piece in (*column, padding)]
    size = -(-len(table) // 8)
    joined = np.frombuffer(pa.concat_arrays(pieces).buffers()[1], np.uint8, size * len(places))
    return joined.reshape(len(places), size).T
