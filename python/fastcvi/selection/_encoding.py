"""A raw table as coordinates, and the report of how each column got there."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._table.options import check_switch
from .._table.schema import Categorical, Kinds, Rows, read_table
from .._table.tables import plain_numbers
from ._columns import Treated, used_columns
from ._donors import Donors, numbers_with_gaps

SHARED_UNIT_RATIO = 10
"""Columns whose spreads lie within this factor are taken to share a unit."""

_SUMMARY_ROWS = 20_000


class Encoding:
    """How a table became the numbers that were clustered and scored.

    Attributes
    ----------
    columns : DataFrame
        A row for each column of the table: `column`, `kind`, `treatment`, `missing` and `used`.
    left_out : list of (name, reason)
    points : ndarray of shape (n_rows, n_coordinates)
        The used columns in order, with an indicator for each value of a category.
    metric : str or callable
        The distance between two rows of `points`.
    """

    def __init__(
        self,
        X: Any,
        categorical: Categorical = False,
        scale: bool | str = "auto",
        metric: Any = None,
        as_given: bool = False,
        names_indices: bool = False,
        kinds: Kinds = None,
    ) -> None:
        """With `as_given`, a table of numbers alone keeps its values unless `scale` is True.

        A user who `names_indices` for 0/1 numbers expects their usual, Euclidean, values.
        """
        check_switch("scale", scale)
        if metric == "precomputed":
            raise ValueError(
                "metric='precomputed' is not available here, since the rows themselves are "
                "needed; pass the table, or call silhouette_score on the distances"
            )
        self.table = read_table(X, kinds, categorical, keep_constant=as_given)
        self.table.check_usable()
        self.schema, self.n_rows = self.table.schema, self.table.n_rows
        self._treated = used_columns(self.table)
        self.numeric = [column for column in self._treated if column.kind == "number"]
        self.discrete = [column for column in self._treated if column.n_values]
        self.has_text = any(column.kind == "category" for column in self.discrete)
        self.is_categorical = not any(c.kind in ("number", "rating") for c in self._treated)
        counts_mismatches = self.is_categorical and (self.has_text or not names_indices)
        self.metric = metric or ("hamming" if counts_mismatches else "euclidean")

        summaries = [_centre_and_spread(column) for column in self.numeric]
        self.centres, self.spreads = np.reshape(summaries, (-1, 2)).T
        # A block of measurements may have constant columns.
        self.spreads[self.spreads == 0] = self.spreads.max(initial=0) or 1
        self.units_differ = bool(self.numeric) and (
            bool(self.discrete) or self.spreads.max() > SHARED_UNIT_RATIO * self.spreads.min()
        )
        self.scale = scale
        self._scales = scale is True or (
            scale == "auto" and (self.has_text or (self.units_differ and not as_given))
        )
        changed = self._scales or self.has_text or bool(self.left_out)
        changed = changed or any(field.note for field in self.schema.groups)
        is_unchanged = not (changed or any(column.missing for column in self._treated))
        self.unchanged = self.table.source.container if is_unchanged else None
        """The table itself, if `points` holds just its values."""

    @property
    def left_out(self) -> list[tuple[Any, str]]:
        return self.schema.left_out

    @property
    def columns(self) -> pd.DataFrame:
        words = {column.place: self._words(column) for column in self._treated}
        facts = zip(self.schema.names, self.schema.fields, self.table.missing, strict=True)
        rows = [
            (name, f.kind, words.get(place, f"left out: {f.left_out}"), missing, not f.left_out)
            for place, (name, f, missing) in enumerate(facts)
        ]
        return pd.DataFrame(rows, columns=["column", "kind", "treatment", "missing", "used"])

    @cached_property
    def points(self) -> NDArray[Any]:
        return self.points_of(slice(None))

    def points_of(self, rows: Rows) -> NDArray[Any]:
        if self.unchanged is not None and (plain := plain_numbers(self.unchanged)) is not None:
            return plain[rows]
        numbers = self.numbers_of(rows) if self.numeric else np.empty((0, 0))
        numeric = iter(((numbers - self.centres) / self.spreads if self._scales else numbers).T)
        parts = [
            next(numeric)[None] if column.kind == "number" else self._coordinates(column, rows)
            for column in self._treated
        ]
        dtype = np.result_type(np.float32, *{part.dtype for part in parts})
        return np.ascontiguousarray(np.concatenate(parts, dtype=dtype).T)

    def codes_of(self, rows: Rows) -> NDArray[np.int8]:
        """The columns that are not numeric, a row of the result for each; -1 is missing."""
        return np.array([column.values[rows] for column in self.discrete], np.int8)

    def categories_of(self, rows: Rows) -> Any:
        """The columns that are not numeric, as the indices for categories read them."""
        codes = self.codes_of(rows)
        if all(column.kind == "flag" and not column.missing for column in self.discrete):
            return np.ascontiguousarray(codes.T)
        columns = [
            np.where(values < 0, np.nan, values)
            if column.kind == "flag"
            else pd.Categorical.from_codes(values, range(column.n_values))
            for column, values in zip(self.discrete, codes, strict=True)
        ]
        return pd.DataFrame(dict(enumerate(columns)))

    def numbers_of(self, rows: Rows) -> NDArray[Any]:
        """The numeric columns in their own units. A gap takes the value of a similar row."""
        numbers = numbers_with_gaps(self.numeric, rows)
        if any(column.missing for column in self.numeric):
            self._donors.fill(
                numbers, np.arange(self.n_rows)[rows] if isinstance(rows, slice) else rows
            )
        return numbers

    @cached_property
    def _donors(self) -> Donors:
        return Donors(self.numeric, self.discrete, self.centres, self.spreads)

    def _coordinates(self, column: Treated, rows: Rows) -> NDArray[Any]:
        """The coordinates of a column that is not numeric, one in each row of the result."""
        if column.given is None or (self.has_text and self.is_categorical):
            return column.indicators(rows)
        levels = np.linspace(0, 1, column.n_values) if self._scales else column.given.astype(float)
        gap = levels[column.values[column.values >= 0]].mean() if column.missing else 0
        return np.asarray(np.append(levels, gap)[column.values[rows]])[None]

    def _words(self, column: Treated) -> str:
        if column.kind == "number":
            words, gap = "standardised", "gaps filled from similar rows"
        else:
            words, gap = "scaled to 0..1", "a gap is no answer"
        if column.kind == "category" or (self.has_text and self.is_categorical):
            words = "one-hot"
        elif not self._scales:
            words = "as given"
        note = self.schema.fields[column.place].note
        return "; ".join(filter(None, [words, note, gap if column.missing else ""]))

    def __repr__(self) -> str:
        used = len(self.numeric) + len(self.discrete)
        return f"Encoding({self.n_rows:,} rows, {used} columns used, {len(self.left_out)} left out)"


def _centre_and_spread(column: Treated) -> tuple[float, float]:
    """The mean and standard deviation, with the outer 1% drawn in so that no outlier sets them."""
    values = column.values[~np.isnan(column.values)] if column.missing else column.values
    present = np.sort(values[:: len(values) // _SUMMARY_ROWS + 1]).astype(np.float64)
    tail = -(-len(present) // 100)
    inner = present.clip(present[tail], present[-1 - tail])
    if inner[0] == inner[-1]:
        inner = np.append(present, [values.min(), values.max()])
    # Squares of very large or small numbers would leave the range of a float.
    size = np.abs(inner).max() or 1
    return float((inner / size).mean() * size), float((inner / size).std() * size)
