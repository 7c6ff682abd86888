"""A file's cells as they were saved: delimited text, Parquet, or a spreadsheet.

Arrow parses delimited text, but has to be told the delimiter. DuckDB 2.0 would find it, yet it
silently reads a whole CSV file as one column if a line holds only spaces, and it refuses mixed line
ends. So the delimiter is the one that splits the first rows most evenly.
"""

import csv
import io
import sys
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from .header import HEAD_ROWS, find_header

DELIMITERS = "\t;|,"
"""The comma is last, so that it loses a tie: it may be the decimal mark."""


@dataclass
class Cells:
    names: list[str]
    columns: list[Any]
    """Arrow arrays: text, or the types that the file itself declares."""
    row_numbers: NDArray[np.int64]
    """Where a spreadsheet would show each row, for messages."""
    notes: list[str] = field(default_factory=list)
    delimiter: str = ","
    empty_rows: int = 0
    """How many have been skipped."""

    def keep_rows(self, kept: NDArray[np.bool_]) -> None:
        self.columns = [column.filter(kept) for column in self.columns]
        self.row_numbers = self.row_numbers[kept]


def read_cells(
    path: str, encoding: str, delimiter: str | None, sheet: str | None, header_row: int | None
) -> Cells:
    if path == "-":
        content = sys.stdin.buffer.read()
    else:
        with open(path, "rb") as file:
            content = pa.input_stream(file, "gzip" if path.endswith(".gz") else None).read()
    if content.startswith(b"PAR1") and b"\0" in content:
        return _read_parquet(content)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _read_workbook(content, sheet, header_row)
    return _read_delimited(_decode(content, encoding), delimiter, header_row)


def to_strings(column: Any) -> Any:
    is_opaque = isinstance(column.type, pa.BaseExtensionType) or "binary" in str(column.type)
    if is_opaque or pa.types.is_nested(column.type) or pa.types.is_duration(column.type):
        column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()])
    return column.cast(pa.string())


def as_text(column: Any) -> Any:
    """Any column as trimmed text, with "" for no value."""
    return pc.utf8_trim_whitespace(to_strings(column).fill_null(""))


def _read_parquet(content: bytes) -> Cells:
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(pa.BufferReader(content)).read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged or cut short: {error}") from None
    columns = [column.combine_chunks() for column in table.columns]
    return Cells(table.column_names, columns, np.arange(1, len(table) + 1))


def _read_workbook(content: bytes, name: str | None, header_row: int | None) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=True)
            for title in book.sheet_names
        }
    except CalamineError as error:
        raise ValueError(f"the file is not a workbook that can be opened: {error}") from None
    notes = []
    if name is None:
        name = max(sheets, key=lambda title: sheets[title].height * sheets[title].width)
        if len(sheets) > 1:
            notes.append(f"Read {name!r}, the largest of {len(sheets)} sheets; see --sheet.")
    elif name not in sheets:
        raise ValueError(f"there is no sheet {name!r}; there are {', '.join(map(repr, sheets))}")
    rows = sheets[name].to_python(skip_empty_area=False)
    header = find_header([list(map(_spelled, row)) for row in rows[:HEAD_ROWS]], header_row)
    for (top, left), (bottom, right) in sheets[name].merged_cell_ranges:
        # A cell merged down a column stands for each of its rows.
        if top >= header.rows and left == right < len(header.names):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    body = rows[header.rows :]
    columns = [_typed([row[place] for row in body]) for place in range(len(header.names))]
    numbers = np.arange(header.rows, len(rows)) + 1
    return Cells(header.names, columns, numbers, notes + header.notes)


def _spelled(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _typed(cells: list[Any]) -> Any:
    kinds = {type(cell) for cell in cells if cell != ""}
    if kinds <= {int, float} or len(kinds) == 1:
        return pa.array([None if cell == "" else cell for cell in cells])
    return pa.array(map(_spelled, cells), pa.string())


def _decode(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {encoding} text; name the file's encoding, for example "
            "--encoding cp1252 for Excel's CSV or --encoding utf-16 for its Unicode text"
        ) from None
    except LookupError:
        raise ValueError(f"there is no text encoding called {encoding!r}") from None


def _read_delimited(text: str, delimiter: str | None, header_row: int | None) -> Cells:
    content = text.encode()
    csv.field_size_limit(2**31 - 1)

    def records(mark: str, strict: bool = False) -> Any:
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
        return csv.reader(lines, delimiter=mark, strict=strict)

    heads = {mark: list(islice(records(mark), HEAD_ROWS)) for mark in delimiter or DELIMITERS}
    delimiter = max(heads, key=lambda mark: _regularity(heads[mark]))
    header = find_header(heads[delimiter], header_row)
    if len(header.names) == 1:
        header.notes.append("The file has one column; if it should have more, see --delimiter.")
    misfits = []

    def set_aside(row: Any) -> str:
        misfits.append(row)
        return "error" if row.text.replace(delimiter, "").strip() else "skip"

    places = [str(place) for place in range(len(header.names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content + b"\n" * (not content.endswith((b"\n", b"\r")))),
            # Only the serial reader knows the number of a row that does not fit.
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=1 << 24,
                column_names=places,
                skip_rows_after_names=header.rows,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
        )
    except pa.ArrowInvalid:
        _check_quotes(records(delimiter, strict=True))
        if not misfits:
            raise
        row = misfits[-1]
        raise ValueError(
            f"row {row.number} has {row.actual_columns} fields where the header has "
            f"{len(places)}: {row.text[:60]!r}; mend or delete it, or see --delimiter and "
            "--header-row"
        ) from None
    last = header.rows + len(table) + len(misfits)
    if '"' in text and last < max(text.count("\n"), text.count("\r")) + (text[-1] not in "\r\n"):
        _check_quotes(records(delimiter, strict=True))
    numbers = np.arange(header.rows, last) + 1
    numbers = numbers[~np.isin(numbers, [row.number for row in misfits])]
    columns = [column.combine_chunks() for column in table.columns]
    return Cells(header.names, columns, numbers, header.notes, delimiter, len(misfits))


def _regularity(rows: list[list[str]]) -> int:
    """How many rows share the commonest number of fields, if that is more than one field."""
    widths = Counter(len(row) for row in reversed(rows) if "".join(row).strip())
    return sum(count for width, count in widths.most_common(1) if width > 1)


def _check_quotes(records: Any) -> None:
    """Arrow lets a stray quote swallow the rows after it, where the strict reader objects."""
    rows = 0
    try:
        for _ in records:
            rows += 1
    except csv.Error:
        raise ValueError(
            f"row {rows + 1} has a quotation mark that is not closed at the end of its field"
        ) from None
