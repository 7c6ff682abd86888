"""A table as the indices and the user's estimators see it, and the report of how it got there."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._table.metrics import read_measured
from .._table.options import check_switch
from .._table.schema import Categorical, Kinds, Rows, Table, read_table
from ._coordinates import Columns, Coordinates, cell_places, read_cells, row_chunks
from ._distances import between, principal_coordinates, raw_columns
from ._imputation import Floats, Imputer
from ._quantiles import Quantiles
from ._rule.columns import MAX_SCREENED, WIDE, have_like_spreads

SHARED_UNIT_RATIO = 10
"""A few columns whose spreads lie within this factor are taken to share a unit."""

_SUMMARY_CELLS = 1 << 22


class Encoding:
    """How a table became the numbers that were clustered and scored.

    Attributes
    ----------
    columns : DataFrame
        A row for each column of the table: `column`, `kind`, `treatment`, `missing` and `used`.
    left_out : list of (name, reason)
    points : ndarray of shape (n_rows, n_coordinates)
        The used columns in order, with an indicator for each value of a category. A sparse table
        of many columns stays sparse.
    metric : str or callable
        The distance between two rows of `points`. "gower" and "haversine" measure the used columns
        as they are, and under "precomputed" the points only approximate the given distances.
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
        columns: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        """With `as_given`, a table of numbers alone keeps its values unless `scale` is True.

        A user who `names_indices` for 0/1 numbers expects their usual, Euclidean, values.
        """
        check_switch("scale", scale)
        self.distances: NDArray[Any] | None = None
        """X, if it is a matrix of distances. The table then holds coordinates fitted to it."""
        if metric == "precomputed":
            if columns is not None or scale is True:
                raise ValueError("a matrix of distances has no columns to choose or to scale")
            self.distances, scale = read_measured(X, metric, n_jobs=n_jobs).cells, False
            X = principal_coordinates(self.distances, n_jobs)
        table = read_table(
            X, kinds, categorical, columns=columns, keep_constant=as_given, n_jobs=n_jobs
        )
        table.check_usable()
        if metric == "haversine":
            read_measured(read_cells(table, slice(None)), metric)  # Refuses degrees.
        self.table, self.schema, self.n_rows = table, table.schema, table.n_rows
        self.notes: dict[int, str] = {}
        """What the default rule or an estimator did beyond this, by the column's place."""
        self.is_untouched = False
        """Whether the user's estimator got the table itself."""
        self._scale, self._as_given = scale, as_given or metric in ("cosine", "haversine")

        variables, self._n_numbers = self.schema.variables, len(self.schema.number_places)
        self._is_text = np.array([v.kind != "rating" and not v.is_numeric for v in variables], bool)
        self.is_categorical = not self._n_numbers and all(v.kind != "rating" for v in variables)
        self.is_wide = self._n_numbers >= WIDE
        self._is_sparse = table.source.is_sparse and len(self.schema.fields) > MAX_SCREENED
        self._is_sparse &= table.block is not None
        counts_mismatches = self.is_categorical and (self._is_text.any() or not names_indices)
        is_terms = self._is_sparse and not names_indices
        self.metric = metric or (
            "hamming" if counts_mismatches else "cosine" if is_terms else "euclidean"
        )

    @property
    def left_out(self) -> list[tuple[Any, str]]:
        return self.schema.left_out

    @property
    def columns(self) -> pd.DataFrame:
        facts = zip(self.schema.names, self.schema.fields, self.table.missing.tolist(), strict=True)
        rows = [
            (name, field.kind, self._words(place), missing, not field.left_out)
            for place, (name, field, missing) in enumerate(facts)
        ]
        return pd.DataFrame(rows, columns=["column", "kind", "treatment", "missing", "used"])

    @cached_property
    def is_unchanged(self) -> bool:
        """Whether `points` holds just the table's values."""
        changed = self._is_scaled or self._is_text.any() or self.table.missing.any()
        is_plain = all(not (field.note or field.left_out) for field in self.schema.groups)
        return bool(is_plain and not changed and all(v.is_numeric for v in self.schema.variables))

    @cached_property
    def points(self) -> Any:
        return self.points_of(slice(None))

    def points_of(self, rows: Rows, table: Table | None = None) -> Any:
        """Of the fitted table, or of another with its schema."""
        is_complete = table is None or not table.missing.any()
        table = table or self.table
        is_dense = isinstance(table.block, np.ndarray)
        if (
            self.is_unchanged
            and is_complete
            and (is_dense or (self._is_sparse and table.block is not None))
        ):
            return (
                table.block
                if isinstance(rows, slice) and rows == slice(None)
                else table.block[rows]
            )
        cells = read_cells(table, rows)
        points = self._plain.of(cells)
        if (gaps := np.isnan(points)).any():
            guesses = self.standardised.unprojected(cells) * self.spreads + self.centres
            points[gaps] = guesses[gaps]
        return points if self._n_numbers else points.astype(np.float32)

    def measured_of(self, rows: Rows) -> Any:
        """The rows as `metric` takes them."""
        if self.distances is not None:
            return between(self.distances, rows)
        if self.metric == "gower":
            return raw_columns(self.table, rows)
        return read_cells(self.table, rows) if self.metric == "haversine" else self.points_of(rows)

    def categories_of(self, rows: Rows) -> Any:
        """The columns that are not numeric, as the indices for categories read them."""
        if self._is_sparse and self.is_categorical:
            return self.table.block[rows]
        codes, variables = self.table.codes(rows), self.schema.variables
        is_flag = [v.kind == "flag" and v.is_numeric for v in variables]
        if all(is_flag) and codes.min(initial=0) >= 0:
            return np.ascontiguousarray(codes)
        columns = [
            np.where(values < 0, np.nan, values)
            if flag
            else pd.Categorical.from_codes(values, range(len(variable.levels)))
            for variable, flag, values in zip(variables, is_flag, codes.T, strict=True)
        ]
        return pd.DataFrame(dict(enumerate(columns)))

    @property
    def centres(self) -> Floats:
        return (self._summary[0] - self._plain.centres) / self._plain.scales

    @property
    def spreads(self) -> Floats:
        return self._summary[1] / self._plain.scales

    @cached_property
    def standardised(self) -> Coordinates:
        """`(points - centres) / spreads`, with the model that fills their gaps."""
        columns = self._unscaled._replace(centres=self._summary[0], scales=self._summary[1])
        points = columns.of(read_cells(self.table, self._summarised_rows))
        return Coordinates(columns, Imputer.fit(points.clip(-10, 10), np.ones(len(points))))

    @cached_property
    def _unscaled(self) -> Columns:
        """In the table's order."""
        is_indicated = self._is_text | (self._is_text.any() and self.is_categorical)
        counts = [
            len(v.levels) if flag else 1
            for v, flag in zip(self.schema.variables, is_indicated, strict=True)
        ]
        widths = np.append(np.ones(self._n_numbers, np.intp), np.array(counts, np.intp))
        sources = np.arange(len(widths)).repeat(widths)
        levels = np.arange(len(sources)) - (widths.cumsum() - widths)[sources] + 0.0
        levels[~np.append(np.zeros(self._n_numbers, bool), is_indicated)[sources]] = np.nan
        for at in np.flatnonzero(is_indicated & ~self._is_text):
            levels[sources == self._n_numbers + at] = self.schema.variables[at].scores
        order = np.argsort(cell_places(self.schema)[sources], kind="stable")
        return Columns.linear(sources, 0, 1, levels).take(order)

    @cached_property
    def _plain(self) -> Columns:
        columns = self._unscaled
        if not self._is_scaled:
            return columns
        ends = np.array(
            [[0, 1]] * self._n_numbers + [v.scores[[0, -1]] for v in self.schema.variables]
        )
        low, high = np.where(columns.levels == columns.levels, [[0], [1]], ends[columns.sources].T)
        is_number = columns.sources < self._n_numbers
        centres, spreads = self._summary
        # The numbers of one vector share a unit.
        places = cell_places(self.schema)[columns.sources]
        largest = np.zeros(len(self.schema.fields))
        np.maximum.at(largest, places, spreads)
        scales = np.where(is_number, largest[places], np.where(high == low, 1, high - low))
        return columns._replace(centres=np.where(is_number, centres, low), scales=scales)

    @cached_property
    def _summarised_rows(self) -> NDArray[np.intp]:
        """All rows, or as many as fit, picked by value so that their order decides nothing."""
        width = len(self._unscaled.sources)
        step = self.n_rows * width // _SUMMARY_CELLS + 1
        if step == 1:
            return np.arange(self.n_rows)
        chunks = (read_cells(self.table, at) for at in row_chunks(self.n_rows, width))
        keys = np.concatenate([np.nansum(np.sin(cells), axis=1) for cells in chunks])
        return np.sort(np.argsort(keys)[::step])

    @cached_property
    def _summary(self) -> tuple[Floats, Floats]:
        """Means and standard deviations, winsorised at 1% against outliers."""
        values = self._unscaled.of(read_cells(self.table, self._summarised_rows))
        centres, spreads = Quantiles(values, np.ones(len(values))).moments(tail=0.01)
        return centres, np.where(spreads > 0, spreads, spreads.max() or 1)

    @cached_property
    def _is_scaled(self) -> bool:
        if self._scale != "auto" or self._is_text.any():
            return self._scale is not False
        if self._as_given or self._is_sparse or not self._n_numbers:
            return False
        spreads = self._summary[1][self._unscaled.sources < self._n_numbers]
        if self.is_wide:
            return not have_like_spreads(spreads)
        return bool(self.schema.variables or spreads.max() / SHARED_UNIT_RATIO > spreads.min())

    def _words(self, place: int) -> str:
        field = self.schema.fields[place]
        if self.distances is not None:
            return "fitted to the distances, for the methods that need coordinates"
        if self.is_untouched:
            scored = f"left out of the scores: {field.left_out}" if field.left_out else ""
            return "; ".join(filter(None, ["given to the estimator untouched", scored]))
        if field.left_out:
            return f"left out: {field.left_out}"
        is_number = field.kind in ("number", "vector")
        is_text = field.kind != "rating" and any(isinstance(level, str) for level in field.levels)
        if field.kind == "category" or (is_text and field.kind == "flag"):
            words = "one-hot"
        elif self._is_scaled:
            words = "standardised" if is_number else "scaled to 0..1"
        else:
            words = "as given"
        gap = "gaps filled from the rest of the row" if is_number else "a gap is no answer"
        parts = [self.notes.get(place, words), field.note, gap if self.table.missing[place] else ""]
        parts += ["raw in Gower's distance"] * (self.metric == "gower")
        return "; ".join(filter(None, parts))

    def __repr__(self) -> str:
        used = len(self.schema.places())
        return f"Encoding({self.n_rows:,} rows, {used} columns used, {len(self.left_out)} left out)"
