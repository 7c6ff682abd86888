"""A table together with its schema: numbers and codes for any rows, made only when asked for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import check_resolution
from ..columns import Column
from ..sparse import densify
from .decoding import code_numbers, decode_codes, decode_numbers, has_numeric_levels, without_codes
from .fields import NUMBER, Schema, plain_level
from .inference import infer_schema
from .overrides import Categorical, Kinds, read_overrides
from .source import Source, read_source
from .summary import Summary, summarise

Rows = NDArray[np.intp] | slice

ALL = slice(None)
_CELLS_AT_ONCE = 1 << 22


def read_table(
    X: Any,
    kinds: Kinds = None,
    categorical: Categorical = False,
    *,
    columns: Iterable[Any] | None = None,
    keep_constant: bool = False,
    feature_names: Any = None,
    n_jobs: int | None = None,
) -> "Table":
    """Reads any container and infers its schema. A `Table` is passed through.

    `columns` names those that may be used for clustering. With `keep_constant`, a constant column
    is used as a flag or category.
    """
    if isinstance(X, Table):
        return X
    source = read_source(X, feature_names)
    overrides = read_overrides(kinds, categorical, source.names)
    source = source.dense() if overrides else source
    summary = summarise(source, overrides, n_jobs)
    schema = infer_schema(summary, overrides, keep_constant)
    return Table(schema if columns is None else schema.only(columns), source, summary=summary)


class Table:
    """Columns are numbered as in `schema`, wherever the source has them."""

    def __init__(
        self,
        schema: Schema,
        source: Source,
        positions: NDArray[np.intp] | None = None,
        summary: Summary | None = None,
    ) -> None:
        self.schema, self.source, self.n_rows = schema, source, source.n_rows
        self.summary = summary
        """What the schema was inferred from, unless it came from another table."""
        self._positions = np.arange(len(schema.fields)) if positions is None else positions

    @classmethod
    def like(cls, schema: Schema, X: Any) -> "Table":
        """Another table, read by a schema that is already fitted. Only used columns are needed."""
        source = X.source if isinstance(X, Table) else read_source(X)
        positions = _match_columns(schema, source)
        stays_sparse = all(
            not field.no_answer and (field.kind == "number" or field.levels == (0, 1))
            for field in schema.groups
        )
        return cls(schema, source if stays_sparse else source.dense(), positions)

    @cached_property
    def block(self) -> Any:
        """The caller's own 2-D array or CSR matrix, if it holds just the used columns' values.

        Those are numbers, or flags and ratings that are held as numbers; NaN is a gap. Else None.
        """
        block = self.source.block
        is_as_given = block is not None and all(
            field.kind in ("number", "flag", "rating")
            and not (field.left_out or field.no_answer or field.is_tick or field.time)
            and has_numeric_levels(field)
            for field in self.schema.groups
        )
        in_place = is_as_given and np.array_equal(self._positions, np.arange(block.shape[1]))
        return block if in_place else None

    def numbers(self, rows: Rows = ALL) -> NDArray[Any]:
        """Rows by `schema.number_places`, as floats with NaN for gaps. Treat it as read-only.

        It is float32 if that holds the cells exactly, and the caller's own memory if it can be.
        """
        places = self.schema.number_places
        groups = [(f, p) for f, p in self.schema.groups.items() if not f.left_out]
        is_plain = not any(field.time or field.kind == "vector" for field, _ in groups)
        if self.source.block is not None and is_plain:
            numbers = _as_floats(self._cells(rows, places))
            coded = [(f, p) for f, p in groups if f.kind == "number" and f.no_answer]
            numbers = numbers.copy() if coded else numbers
            for field, some in coded:
                at = places.searchsorted(some)
                numbers[:, at] = without_codes(numbers[:, at], field)
            return numbers
        if self.source.stacks and is_plain:
            return self.numbers_at(places, rows)
        parts = [self.numbers_of(place, rows) for place in np.unique(places).tolist()]
        if len(parts) <= 1:
            return _as_floats(parts[0]) if parts else np.empty((self._count(rows), 0))
        dtype = np.result_type(np.float32, *{part.dtype for part in parts})
        return np.concatenate([part.T for part in parts], dtype=dtype).T

    def numbers_at(self, places: NDArray[np.intp], rows: Rows = ALL) -> NDArray[Any]:
        """Rows by `places`, which are numbers or dates in a table that is not one block."""
        is_plain = np.zeros(len(self.schema.fields), bool)
        is_plain[self.schema.groups.get(NUMBER, [])] = True
        parts = list(self._stacked(places, is_plain[places], rows))
        is_alone = np.ones(len(places), bool)
        for at, _ in parts:
            is_alone[at] = False
        alone = np.flatnonzero(is_alone)[:, None]
        parts += [(at, self.numbers_of(int(places[at[0]]), rows)) for at in alone]
        if len(parts) == 1:
            return _as_floats(parts[0][1])
        dtype = np.result_type(np.float32, *{cells.dtype for _, cells in parts})
        numbers = np.empty((self._count(rows), len(places)), dtype, order="F")
        for at, cells in parts:
            numbers[:, at] = cells
        return numbers

    def _stacked(
        self, places: NDArray[np.intp], is_wanted: Any, rows: Rows
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[Any]]]:
        """For each stack: which of the wanted `places` it holds, and their cells."""
        wanted = self._positions[places]
        for positions, cells in self.source.stacks:
            found = positions.searchsorted(wanted).clip(max=len(positions) - 1)
            if len(at := np.flatnonzero((positions[found] == wanted) & is_wanted)):
                yield at, _part(cells, rows, found[at])

    def codes(self, rows: Rows = ALL) -> NDArray[np.int8]:
        """Rows by `schema.variables`: places among each one's levels, with -1 for gaps."""
        owners = np.array([variable.place for variable in self.schema.variables], np.intp)
        codes = np.empty((self._count(rows), len(owners)), np.int8, order="F")
        for field, places in self.schema.groups.items():
            if field.left_out or not field.levels:
                continue
            firsts = owners.searchsorted(places)
            if self.source.block is not None and has_numeric_levels(field):
                codes[:, firsts] = code_numbers(self._cells(rows, places), field)
                continue
            is_alone = np.ones(len(places), bool)
            if self.source.stacks and has_numeric_levels(field) and field.kind != "answers":
                for at, cells in self._stacked(places, True, rows):
                    codes[:, firsts[at]], is_alone[at] = code_numbers(cells, field), False
            for place, first in zip(places[is_alone].tolist(), firsts[is_alone], strict=True):
                found = self.codes_of(place, rows)
                codes[:, first : first + found.shape[1]] = found
        return codes

    def numbers_of(self, place: int, rows: Rows = ALL) -> NDArray[Any]:
        """One column of numbers, dates or vectors, used or not: rows by its width."""
        return decode_numbers(self.column(place, rows), self.schema.fields[place])

    def codes_of(self, place: int, rows: Rows = ALL) -> NDArray[np.int8]:
        """One column that has levels, used or not: rows by 1, or by its answers."""
        return decode_codes(self.column(place, rows), self.schema.fields[place])

    def column(self, place: int, rows: Rows = ALL) -> Column:
        """One column as the container has it."""
        if self.source.block is not None:
            return Column(self.schema.names[place], self._cells(rows, np.array([place]))[:, 0])
        column = self.source.columns[int(self._positions[place])]
        return Column(column.name, column.values[rows], column.categories)

    @cached_property
    def missing(self) -> NDArray[np.int64]:
        """For each column, how many cells are empty or no answer."""
        counts = np.zeros(len(self.schema.fields), np.int64)
        present = np.flatnonzero(self._positions >= 0)
        block = self.source.block
        if self.source.is_sparse:
            empty = np.bincount(block.indices[block.data != block.data], minlength=block.shape[1])
            counts[present] = empty[self._positions[present]]
            return counts
        is_known = np.zeros(len(counts), bool)
        if self.summary is not None:
            counts[:], is_known[:] = self.summary.numbers.missing, True
            is_known[[*self.summary.texts, *self.summary.vectors]] = False
            for field, places in self.schema.groups.items():
                is_known[places] &= not (field.no_answer or field.is_tick)
        for place in present[~is_known[present]].tolist():
            field = self.schema.fields[place]
            if field.levels:
                gaps = self.codes_of(place) < 0
            elif field.kind in ("number", "vector"):
                gaps = np.isnan(self.numbers_of(place))
            else:
                gaps = self.column(place).missing
            counts[place] = gaps.reshape(self.n_rows, -1).any(axis=1).sum()
        return counts

    def check_usable(self) -> None:
        """Raises unless some column can be clustered, and every number has a finite float."""
        if self.summary is not None and not self.summary.is_sparse:
            ends = self.summary.numbers
            for place in np.flatnonzero(np.maximum(ends.high, -ends.low) > 2**53).tolist():
                if self.schema.fields[place].kind in ("number", "flag", "constant"):
                    check_resolution(self.column(place).values, self.schema.names[place])
        if not len(self.schema.places()):
            reasons = "; ".join(f"{name!r}: {why}" for name, why in self.schema.left_out[:5])
            raise ValueError(f"no column of X can tell groups of rows apart ({reasons})")
        places, summary = self.schema.number_places, self.summary
        if summary is not None and not (summary.vectors or summary.texts.keys() & set(places)):
            known = summary.numbers
            is_infinite = (known.low == -np.inf) | (known.high == np.inf)
            if not (is_infinite if summary.is_sparse else is_infinite[places]).any():
                return
        if self.source.is_sparse and not np.isinf(self.source.block.data).any():
            return
        step = max(1, _CELLS_AT_ONCE // max(1, len(places)))
        for start in range(0, self.n_rows, step):
            if (is_infinite := np.isinf(self.numbers(slice(start, start + step)))).any():
                row, at = np.argwhere(is_infinite)[0]
                raise ValueError(
                    f"X has infinity at row {start + row}, column {self.schema.names[places[at]]!r}"
                    "; replace it with a number, or with NaN if the value is missing"
                )

    def _count(self, rows: Rows) -> int:
        return len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)

    def _cells(self, rows: Rows, places: NDArray[np.intp]) -> NDArray[Any]:
        """Part of the block, dense."""
        if not len(places):
            return np.empty((self._count(rows), 0))
        cells = _part(self.source.block, rows, self._positions[places])
        return densify(cells) if self.source.is_sparse else cells


def _part(block: Any, rows: Rows, columns: NDArray[np.intp]) -> NDArray[Any]:
    """Neighbouring rows and columns of an array are a view."""
    first, count = columns[0], len(columns)
    is_run = np.array_equal(columns, np.arange(first, first + count))
    if isinstance(rows, np.ndarray) and isinstance(block, np.ndarray) and block.flags.f_contiguous:
        # Taking whole rows from column-major memory would miss the cache at each cell.
        part = (
            block.T[first : first + count].take(rows, 1)
            if is_run
            else block.T[np.ix_(columns, rows)]
        )
        return np.asarray(part.T)
    found: NDArray[Any] = block[rows, first : first + count] if is_run else block[rows][:, columns]
    return found


def _as_floats(cells: NDArray[Any]) -> NDArray[Any]:
    is_short = np.can_cast(cells.dtype, np.float32)
    return cells.astype(np.float32 if is_short else np.float64, copy=False)


def _match_columns(schema: Schema, source: Source) -> NDArray[np.intp]:
    """Where the source has each column of the schema, or -1. Arrays are matched by position."""
    width = len(schema.fields)
    # A frame whose names are numbers is matched by those, since they may be in any order.
    if isinstance(source.names, range) or (
        isinstance(schema.names, range) and not all(str(n).isdecimal() for n in source.names)
    ):
        if len(source.names) != width:
            raise ValueError(
                f"X has {len(source.names):,} columns, but the fit had {width:,}; without names "
                "on both sides, columns are matched by position"
            )
        return np.arange(width)
    waiting: dict[str | None, list[int]] = defaultdict(list)
    for position, name in enumerate(source.names):
        waiting[str(plain_level(name))].append(position)
    keys = [None if name is None else str(plain_level(name)) for name in schema.names]
    positions = np.array([waiting[key].pop(0) if waiting[key] else -1 for key in keys])
    absent = [schema.names[place] for place in schema.places() if positions[place] < 0]
    if absent:
        more = f" and {len(absent) - 5:,} more" * (len(absent) > 5)
        raise ValueError(
            f"X lacks the column{'s' * (len(absent) > 1)} {', '.join(map(repr, absent[:5]))}"
            f"{more}, which the fit used"
        )
    return positions
