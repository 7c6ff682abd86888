"""From a file to the table that is analysed, with a note of everything done on the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .formats import Cells, as_text, read_cells
from .numerals import decimal_mark
from .values import Numbers, as_categories, as_numbers, filled_text, is_number_type, sample, tidy


@dataclass
class Table:
    cells: Cells
    """Every column as it was saved, for the rows that are analysed."""
    features: pd.DataFrame
    labels: dict[str, Any]
    decimal_mark: str

    @property
    def notes(self) -> list[str]:
        return self.cells.notes

    def typed_columns(self) -> list[Any]:
        """The saved columns, with those that spell out numbers as numbers."""
        typed = list(self.cells.columns)
        for place, column in enumerate(typed):
            numbers = None if is_number_type(column) else as_numbers(column, self.decimal_mark, ())
            if numbers and not numbers.unreadable.any():
                typed[place] = pa.array(_narrowed(numbers.values), from_pandas=True)
        return typed


def read_table(
    file: str,
    labels: Sequence[str] = (),
    *,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    missing: Sequence[str] = (),
    decimal: str | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header_row: int | None = None,
) -> Table:
    cells = read_cells(file, encoding, delimiter, sheet, header_row)
    _drop_blanks(cells)
    names = cells.names = unique_names(cells.names)
    labels, columns, ignore, categorical = (
        _find(names, asked) for asked in (labels, columns, ignore, categorical)
    )
    features = [name for name in columns or names if name not in {*labels, *ignore}]
    if not features:
        raise ValueError("no column is left to analyse")

    saved = dict(zip(names, cells.columns, strict=True))
    maybe_numbers = [name for name in [*features, *labels] if name not in categorical]
    written = [name for name in maybe_numbers if not is_number_type(saved[name])]
    mark = decimal or decimal_mark(
        {name: filled_text(sample(saved[name]), missing) for name in written}, cells.delimiter
    )
    readings = {name: as_numbers(saved[name], mark, missing) for name in maybe_numbers}
    numbers = {name: reading for name, reading in readings.items() if reading is not None}
    rows = len(cells.row_numbers)
    if _ends_in_totals(list(numbers.values())):
        cells.notes.append(f"Left out row {cells.row_numbers[-1]}: it holds the column totals.")
        rows -= 1
        cells.keep_rows(np.arange(rows + 1) < rows)

    values = {}
    for name in [*features, *labels]:
        reading = numbers.get(name)
        if reading is not None and not reading.unreadable[:rows].any():
            values[name] = _narrowed(reading.values[:rows])
        elif reading is not None and name not in labels:
            place = reading.unreadable.argmax()
            cell = as_text(saved[name])[place].as_py()
            raise ValueError(
                f"row {cells.row_numbers[place]} has {cell!r} in the number column {name!r}; mend "
                f"it, or pass --missing {cell!r}, --categorical {name!r} or --ignore {name!r}"
            )
        else:
            values[name], merged = as_categories(saved[name][:rows], missing)
            if merged:
                cells.notes.append(f"Read {merged[0]!r} as {merged[1]!r} in column {name!r}.")
    for name in labels:
        if (unlabelled := np.flatnonzero(pd.isna(values[name]))).size:
            raise ValueError(
                f"row {cells.row_numbers[unlabelled[0]]} has no label in column {name!r} "
                f"({unlabelled.size:,} in all); give such rows a label, or -1 to leave them out"
            )
    frame = pd.DataFrame({name: values[name] for name in features})
    return Table(cells, frame, {name: values[name] for name in labels}, mark)


def unique_names(names: Sequence[str]) -> list[str]:
    unique: dict[str, None] = {}
    for place, saved in enumerate(names, 1):
        name = stem = tidy(saved) or f"column {place}"
        copy = 1
        while name in unique:
            copy += 1
            name = f"{stem} ({copy})"
        unique[name] = None
    return list(unique)


def _drop_blanks(cells: Cells) -> None:
    """Drops rows with nothing or only dashes, and columns with neither a name nor a cell."""
    blank = np.arange(len(cells.row_numbers))
    for column in cells.columns:
        blank = blank[np.asarray(pc.match_substring_regex(as_text(column.take(blank)), "^-*$"))]
    if len(blank) == len(cells.row_numbers):
        raise ValueError("the file has column names but no rows")
    cells.empty_rows += len(blank)
    if cells.empty_rows:
        cells.notes.append(f"Skipped {cells.empty_rows:,} empty row{'s' * (cells.empty_rows > 1)}.")
        cells.keep_rows(~np.isin(np.arange(len(cells.row_numbers)), blank))
    kept = [
        (name, column)
        for name, column in zip(cells.names, cells.columns, strict=True)
        if name or pc.any(pc.not_equal(as_text(column), "")).as_py()
    ]
    cells.names, cells.columns = map(list, zip(*kept, strict=True))


def _find(names: list[str], asked: Sequence[str]) -> list[str]:
    """The columns meant: each entry is one name, in any case, or several with commas between."""
    folded = {name.casefold(): name for name in reversed(names)}
    found = []
    for entry in map(tidy, asked):
        for part in [entry] if entry.casefold() in folded else map(tidy, entry.split(",")):
            name = part if part in names else folded.get(part.casefold())
            if name is None:
                close = get_close_matches(part, names, 3)
                offered = ", ".join(map(repr, close or names[:12]))
                hint = f"did you mean {offered}?" if close else f"the columns start {offered}"
                raise ValueError(f"there is no column {part!r}; {hint}")
            found.append(name)
    return list(dict.fromkeys(found))


def _ends_in_totals(columns: list[Numbers]) -> bool:
    """Whether the last row's numbers, or half of them, are each the sum of several above."""
    ending = [column.values for column in columns if np.isfinite(column.values[-1])]
    sums = sum(
        np.count_nonzero(np.nan_to_num(values[:-1])) > 4
        and abs(values[-1] - np.nansum(values[:-1])) < 1e-4 * abs(values[-1])
        and abs(values[-1]) > np.nanmax(abs(values[:-1]))
        for values in ending
    )
    return bool(sums and 2 * sums >= len(ending))


def _narrowed(values: Any) -> Any:
    is_whole = ((values == np.rint(values)) & (abs(values) <= 2**53)).all()
    return values.astype(np.int64) if is_whole else values
