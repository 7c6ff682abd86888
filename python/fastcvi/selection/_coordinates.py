"""The one way from a table's rows to points: plain data, which also applies to new rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._table.metrics import on_sphere
from .._table.schema import Rows, Schema, Table
from ._imputation import Floats, Imputer
from ._quantiles import standardised

FAR = 6.0
"""Beyond this many spreads a coordinate grows only as a logarithm, so no odd cell can dominate."""

_CELLS_AT_ONCE, _CELLS_IN_CACHE = 1 << 21, 1 << 15
_GRID = 2.0**16
"""Rounding to this grid hides the last bits, which vary with a table's unit and offset."""


def cell_places(schema: Schema) -> NDArray[np.intp]:
    """The table's column for each column of `read_cells`."""
    places = [variable.place for variable in schema.variables]
    return np.append(schema.number_places, np.array(places, np.intp))


def read_cells(table: Table, rows: Rows) -> NDArray[Any]:
    """The numbers, then each variable's scores or codes. NaN is missing. Treat it as read-only."""
    variables = table.schema.variables
    if not variables:
        return table.numbers(rows)
    # The extra last place is the one that -1 reads.
    scores = np.full((len(variables), max(len(each.levels) for each in variables) + 1), np.nan)
    for row, variable in zip(scores, variables, strict=True):
        row[: len(variable.levels)] = variable.scores
    values = scores[np.arange(len(variables)), table.codes(rows)]
    return np.hstack([table.numbers(rows), values]) if len(table.schema.number_places) else values


def read_sparse_cells(table: Table) -> Any:
    """`read_cells` as a sparse array, with 0 for missing, if the table is sparse. Else None."""
    if table.block is None or isinstance(table.block, np.ndarray):
        return None
    from scipy.sparse import csr_array

    cells = csr_array(table.block, dtype=np.float64, copy=True)
    cells.data[np.isnan(cells.data)] = 0
    return cells


def row_chunks(n_rows: int, n_columns: int) -> Iterator[slice]:
    step = max(_CELLS_AT_ONCE // n_columns, 1)
    return (slice(start, start + step) for start in range(0, n_rows, step))


class Columns(NamedTuple):
    """Coordinates made from cells, with an entry for each in every array."""

    sources: NDArray[np.intp]
    """The column of `read_cells`."""
    levels: Floats
    """The code that an indicator marks. With NaN the cell itself is taken."""
    origins: Floats
    knees: Floats
    """Unless it is 0, a skewed value x is replaced by asinh((x - origin) / knee)."""
    centres: Floats
    scales: Floats

    @classmethod
    def linear(cls, sources: Any, centres: Any, scales: Any, levels: Any = np.nan) -> "Columns":
        zeros = np.zeros(len(sources))
        return cls(
            np.asarray(sources, np.intp),
            zeros + levels,
            zeros,
            zeros,
            zeros + centres,
            zeros + scales,
        )

    @classmethod
    def joined(cls, parts: list["Columns"]) -> "Columns":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, places: Any) -> "Columns":
        return Columns(*(values[places] for values in self))

    def of(self, cells: NDArray[Any]) -> NDArray[np.float64]:
        """NaN stays NaN, and what would overflow stops at the largest float."""
        values = cells.take(self.sources, axis=1).astype(np.float64, copy=False)
        if (marks := self.levels == self.levels).any():
            codes = values[:, marks]
            values[:, marks] = np.where(codes == codes, codes == self.levels[marks], np.nan)
        if (is_asinh := self.knees != 0).any():
            offsets = standardised(
                values[:, is_asinh], self.origins[is_asinh], self.knees[is_asinh]
            )
            values[:, is_asinh] = np.arcsinh(offsets)
        return standardised(values, self.centres, self.scales)


class Coordinates(NamedTuple):
    columns: Columns
    imputer: Imputer | None
    """Without one, a missing cell is 0."""
    far: float = np.inf
    roots: bool = False
    """Whether to take square roots, which evens out the variance of counts."""
    cosine: bool = False
    """Whether rows are scaled to length 1."""
    axes: Floats | None = None
    """The principal axes to project on."""
    sphere: bool = False
    """Whether the two columns are a latitude and a longitude, whose centres are a place."""

    @property
    def width(self) -> int:
        return len(self.columns.sources) + self.sphere if self.axes is None else self.axes.shape[1]

    def unprojected(self, cells: Any) -> Any:
        """Sparse cells stay sparse, so they need columns that leave 0 as it is."""
        if self.sphere:
            return self._around_centre(cells[:, self.columns.sources])
        if not isinstance(cells, np.ndarray):
            points = cells[:, self.columns.sources]
            points.data /= self.columns.scales[points.indices]
            points.data = self.compressed(points.data)
            return _unit_rows(points) if self.cosine else points
        points = self.compressed(self.columns.of(cells))
        if self.imputer is None:
            np.nan_to_num(points, copy=False)
        else:
            self.imputer.fill(points)
        return _unit_rows(points) if self.cosine else points

    def of(self, table: Table, rows: NDArray[np.intp] | None = None) -> NDArray[np.float32]:
        """The points of some rows, or of all, rounded."""
        keeps_zeros = self.imputer is None and not self.columns.centres.any()
        sparse = read_sparse_cells(table) if keeps_zeros and self.axes is not None else None
        found = np.empty((table.n_rows if rows is None else len(rows), self.width), np.float32)
        width = max(len(self.columns.sources), len(cell_places(table.schema)))
        for chunk in row_chunks(len(found), width if sparse is None else self.width):
            wanted = chunk if rows is None else rows[chunk]
            cells = read_cells(table, wanted) if sparse is None else sparse[wanted]
            # Reading costs for each column, but the arithmetic is quickest within the cache.
            step = max(_CELLS_IN_CACHE // width, 256) if sparse is None else cells.shape[0]
            for start in range(0, cells.shape[0], step):
                found[chunk][start : start + step] = self._rounded(cells[start : start + step])
        return found

    def _rounded(self, cells: Any) -> Floats:
        points = self.unprojected(cells)
        if self.axes is not None:
            points = _unit_rows(points @ self.axes) if self.cosine else points @ self.axes
        points *= _GRID
        np.rint(points, out=points)
        points *= 1 / _GRID
        # Adding 0 turns -0 into 0, so that equal rows have equal bytes.
        return np.asarray(np.add(points, 0.0, out=points))

    def _around_centre(self, places: NDArray[Any]) -> Floats:
        """Points of the sphere, turned and shifted so that a small region lies flat around 0."""
        (latitude, longitude), scale = self.columns.centres, self.columns.scales[0]
        known = np.where(np.isnan(places), self.columns.centres, places)
        x, east, z = on_sphere(known - [0, longitude]).cells.T
        cos, sin = np.cos(latitude), np.sin(latitude)
        return np.asarray(np.column_stack([z * cos - x * sin, east, x * cos + z * sin - 1]) / scale)

    def compressed(self, values: Floats) -> Floats:
        if self.roots:
            return np.asarray(np.copysign(np.sqrt(np.abs(values)), values))
        if self.far < np.inf and (is_far := np.abs(values) > self.far).any():
            excess = np.abs(values[is_far]).clip(max=1e9 * self.far) - self.far
            values[is_far] = np.copysign(self.far + np.log1p(excess), values[is_far])
        return values


def _unit_rows(points: Any) -> Any:
    lengths = np.sqrt((points * points).sum(axis=1))
    lengths[lengths == 0] = 1
    if isinstance(points, np.ndarray):
        points /= lengths[:, None]
    else:
        points.data /= lengths.repeat(np.diff(points.indptr))
    return points
