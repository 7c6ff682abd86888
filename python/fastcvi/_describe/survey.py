"""A first look at the columns: which hold flags, measurements, dates, categories or identifiers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import Column, as_scipy_sparse, read_columns
from .._table.features import (
    Categorical,
    Features,
    column_block,
    from_blocks,
    read_features,
)
from .._table.schema.overrides import coded_columns
from .._table.schema.summary import Numbers
from .._table.tables import as_table, column_names, plain_numbers, table_shape

SAMPLE_SIZE = 512
MAX_CATEGORIES = 50_000


class RawTable(NamedTuple):
    """X, or a chunk of it, before its measurements are cut into ranges."""

    features: Features
    times: dict[int, str]
    """The columns of dates ("M") and durations ("m"), which are held as days."""
    marks_nonzeros: bool = False
    """The table is sparse, and its flags stand for numbers other than 1 too."""


class Survey(NamedTuple):
    names: Sequence[Any]
    samples: NDArray[np.float64]
    """For each column, up to `SAMPLE_SIZE` distinct numbers in ascending order, then NaN."""
    categories: dict[int, set[Any] | None]
    """The values of the columns that have categories, or None if there are too many."""
    times: dict[int, str]
    marks_nonzeros: bool

    def measurements(self) -> NDArray[np.bool_]:
        """Which columns are cut into ranges."""
        samples = self.samples
        found: NDArray[np.bool_] = ((samples != 0) & (samples != 1) & ~np.isnan(samples)).any(
            axis=1
        )
        found[list(self.times)] = True
        found[list(self.categories)] = False
        return found


def read_raw(X: Any, categorical: Categorical, n_jobs: int | None) -> RawTable:
    table = as_table(X)
    if plain_numbers(table) is None and as_scipy_sparse(table) is None:
        names = column_names(table)
        columns = list(zip(read_columns(table), coded_columns(categorical, names), strict=True))
        times = {
            place: str(column.values.dtype.kind)
            for place, (column, is_coded) in enumerate(columns)
            if column.kind == "time" and not is_coded
        }
        blocks = [
            column_block(_in_days(column) if place in times else column, is_coded)
            for place, (column, is_coded) in enumerate(columns)
        ]
        return RawTable(from_blocks(table_shape(table)[0], names, blocks), times)
    features = read_features(table, categorical, n_jobs, stored_zeros=True)
    if isinstance(features.cells, list):
        return RawTable(features, {})
    rows, transposed = features.cells
    flags = np.where(rows.values == rows.values, rows.values != 0, np.float32("nan"))
    marks_nonzeros = bool(np.any((flags == 1) & (rows.values != 1)))
    cells = (rows._replace(values=flags), transposed)
    return RawTable(features._replace(cells=cells), {}, marks_nonzeros)


def _in_days(column: Column) -> Column:
    values = column.values
    since = values - np.datetime64(0, "D") if values.dtype.kind == "M" else values
    if np.datetime_data(since.dtype)[0] in ("Y", "M"):
        # These have no fixed length, so only a cast will take their average one.
        since = since.astype("m8[s]")
    return Column(column.name, since / np.timedelta64(1, "D"))


def survey(raw: RawTable, n_jobs: int | None) -> Survey:
    layout = raw.features.layout
    categories: dict[int, set[Any] | None] = {}
    if not isinstance(raw.features.cells, list):
        return Survey(layout.names, np.ones((len(layout.names), 1)), {}, {}, raw.marks_nonzeros)
    parts, first = [], 0
    for (cells, _), (n_columns, values) in zip(raw.features.cells, layout.spans, strict=True):
        if values is None:
            parts.append(_sample(cells, n_jobs))
        else:
            found = set(values.tolist()) if len(values) <= MAX_CATEGORIES else None
            categories.update(dict.fromkeys(range(first, first + n_columns), found))
            parts.append(np.full((n_columns, 1), np.nan))
        first += n_columns
    width = max(part.shape[1] for part in parts)
    padded = [np.hstack([p, np.full((len(p), width - p.shape[1]), np.nan)]) for p in parts]
    return Survey(layout.names, np.vstack(padded), categories, raw.times, False)


def _sample(cells: NDArray[Any], n_jobs: int | None) -> NDArray[np.float64]:
    if _core.whole_range(cells, True, n_jobs) in ((0, 0), (0, 1), (1, 1)):
        cells = np.stack([np.fmin.reduce(cells), np.fmax.reduce(cells)])
    return Numbers.of(cells, n_jobs).values


def merge_surveys(left: Survey, right: Survey) -> Survey:
    categories = left.categories | right.categories
    for column in left.categories.keys() & right.categories.keys():
        ours, theirs = left.categories[column], right.categories[column]
        both = None if ours is None or theirs is None else ours | theirs
        categories[column] = both if both is None or len(both) <= MAX_CATEGORIES else None
    samples = _sample(np.hstack([left.samples, right.samples]).T, 1)
    marks_nonzeros = left.marks_nonzeros or right.marks_nonzeros
    return Survey(left.names, samples, categories, left.times | right.times, marks_nonzeros)
