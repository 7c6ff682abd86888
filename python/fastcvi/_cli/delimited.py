"""Reading delimited text.

Arrow parses delimited text, but has to be told the delimiter. DuckDB 2.0 would find it, yet it
silently reads a whole CSV file as one column if a line holds only spaces, and it refuses mixed line
ends. So the delimiter is the one that splits the first rows most evenly.
"""

import csv
import io
import re
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from .cells import Cells, Saved
from .header import find_header, take_head

DELIMITERS = "\t;|,"
"""The comma is last, so that it loses a tie: it may be the decimal mark."""


def _as_utf8(content: bytes, encoding: str) -> bytes:
    if encoding == "utf-8" and content.isascii():
        return content
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {encoding} text; name the file's encoding, for example "
            "--encoding cp1252 for Excel's CSV or --encoding utf-16 for its Unicode text"
        ) from None
    except LookupError:
        raise ValueError(f"there is no text encoding called {encoding!r}") from None


def read_delimited(
    content: bytes, encoding: str, delimiter: str | None, header_row: int | None
) -> Cells:
    content = _as_utf8(content, encoding)
    if re.match(r"(.\0){2}|(\0.){2}", _first_characters(content, 4)):
        order = "be" if content[0] == 0 else "le"
        raise ValueError(f"the file looks like UTF-16; pass --encoding utf-16-{order}")
    # Arrow overlooks a line end that closely follows a NUL, and would skip a row with the header.
    content = content.replace(b"\0", b"")
    is_ended = content.endswith((b"\n", b"\r"))
    csv.field_size_limit(2**31 - 1)

    def records(mark: str, strict: bool = False) -> Any:
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
        return csv.reader(lines, delimiter=mark, strict=strict)

    heads = {mark: take_head(records(mark), header_row) for mark in delimiter or DELIMITERS}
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
            pa.BufferReader(content + b"\n" * (not is_ended)),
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
    except pa.ArrowInvalid as error:
        _check_quotes(records(delimiter, strict=True))
        if not misfits:
            raise ValueError(
                f"the file cannot be split into rows of at most 16 MB: {error}"
            ) from None
        row = misfits[-1]
        raise ValueError(
            f"row {row.number} has {row.actual_columns} fields where the header has "
            f"{len(places)}: {row.text[:60]!r}; mend or delete it, or see --delimiter and "
            "--header-row"
        ) from None
    last = header.rows + len(table) + len(misfits)
    if b'"' in content and last < max(content.count(b"\n"), content.count(b"\r")) + (not is_ended):
        _check_quotes(records(delimiter, strict=True))
    numbers = np.arange(header.rows, last) + 1
    numbers = numbers[~np.isin(numbers, [row.number for row in misfits])]
    columns = list(map(Saved, header.names, (column.combine_chunks() for column in table.columns)))
    return Cells(
        columns, numbers, header.notes, delimiter, len(misfits), _quotes_na(content, delimiter)
    )


def _first_characters(utf8: bytes, count: int) -> str:
    return utf8[: 4 * count].decode(errors="ignore")[:count]


def _quotes_na(content: bytes, delimiter: str) -> bool | None:
    """R quotes all text, and writes a bare NA for a gap. Some programs quote every cell."""
    head, mark = _first_characters(content, 100_000).partition("\n")[2], re.escape(delimiter)

    def has_field(pattern: str) -> bool:
        return re.search(rf"(?:^|{mark}){pattern}(?:{mark}|\r?$)", head, re.MULTILINE) is not None

    if '"' not in head or not has_field(r'"[A-Za-z]+"') or not has_field(r"(?:[-\d.]+|NA)"):
        return None
    return b'"NA"' in content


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
