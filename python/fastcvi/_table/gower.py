"""Any table in the form that Gower's distance takes, with its columns as R's `daisy` reads them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .columns import Column
from .schema.decoding import find_levels
from .schema.fields import plain_level
from .schema.overrides import Categorical, coded_columns
from .schema.source import read_source


class GowerCells(NamedTuple):
    cells: NDArray[np.float64]
    """Numbers and ranks from 0 to 1, and then codes for categories. NaN is missing."""
    n_numbers: int


def read_gower(X: Any, categorical: Categorical, weights: NDArray[Any] | None) -> GowerCells:
    """Rows of weight 0 stretch no range."""
    source = read_source(X).dense()
    counted = slice(None) if weights is None else weights > 0
    numbers, codes = [], []
    for place, is_coded in enumerate(coded_columns(categorical, source.names)):
        column = source.column(place)
        column = column._replace(values=np.ascontiguousarray(column.values))
        if place in source.orders and column.categories is not None and not is_coded:
            ranks = find_levels([*map(plain_level, column.categories)], source.orders[place])
            column = Column(column.name, np.append(ranks, np.nan)[column.values])
        if column.missing.all():
            continue
        if is_coded or column.kind == "category":
            found = column.as_categories().values
            codes.append(np.where(found < 0, np.nan, found))
        else:
            parts = column.values.reshape(source.n_rows, -1).T
            numbers += [_in_unit_range(Column(column.name, part), counted) for part in parts]
    if not numbers + codes:
        raise ValueError("X has only missing cells")
    return GowerCells(np.array(numbers + codes, np.float64).T, len(numbers))


def _in_unit_range(column: Column, counted: Any) -> NDArray[np.float64]:
    values, missing = column.values, column.missing
    if values.dtype.kind == "f":
        if np.isinf(values).any():
            raise ValueError(
                f"X has infinity at row {np.isinf(values).argmax()}, column {column.name!r}; "
                "replace it with a number, or with NaN if the value is missing"
            )
        # Halved, so that no difference overflows.
        steps = values.astype(np.float64) / 2
    else:
        # From the least value, since large integers and times lose their digits as floats.
        least = values[~missing].min()
        whole = [np.asarray(each).astype(np.int64).view(np.uint64) for each in (values, least)]
        steps = np.where(missing, np.nan, whole[0] - whole[1])
    low = np.fmin.reduce(steps[counted], initial=np.inf)
    width = np.fmax.reduce(steps[counted], initial=-np.inf) - low
    return np.asarray((steps - low) / width if width > 0 else steps * 0 + 0.0)
