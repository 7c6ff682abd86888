"""Output files: whole or not at all, never over the input, and with text that stays text."""

import csv
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .formats import to_strings
from .values import is_number_type

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")

_FORMULA = r"^\s*[-+=@]"
_SIGNED_NUMBER = r"^\s*[-+][\d.,' ]*([eE][-+]?\d+)?%?\s*$"


def check_destinations(source: str | None, table: Path | None, page: Path | None = None) -> None:
    """Fails before the work starts if its results could not be saved."""
    if table and table.suffix.lower() not in TABLE_SUFFIXES:
        raise ValueError(f"--output must end in one of {', '.join(TABLE_SUFFIXES)}; got {table}")
    if table and page and table.resolve() == page.resolve():
        raise ValueError("--output and --report name the same file")
    for path in filter(None, (table, page)):
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is not a plain file")
        if path.exists() and source and os.path.samestat(path.stat(), _status(source)):
            raise ValueError(f"{path} is the input; write to another file")
        folder = path.resolve().parent
        if not folder.is_dir():
            raise ValueError(f"there is no folder {path.parent}")
        if not all(os.access(place, os.W_OK) for place in (folder, path) if place.exists()):
            raise ValueError(f"there is no permission to write {path}")


def _status(source: str) -> os.stat_result:
    return os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    path = path.resolve()
    with TemporaryDirectory(prefix=".fastcvi-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            yield file
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def write_table(table: Any, file: BinaryIO, suffix: str, delimiter: str = ",") -> None:
    suffix = suffix.lower()
    if suffix == ".parquet":
        from pyarrow.parquet import write_table as write_parquet

        write_parquet(table, file)
    elif suffix == ".xlsx":
        _write_workbook(table, file)
    else:
        _write_delimited(table, file, "\t" if suffix == ".tsv" else delimiter.replace("\t", ","))


def _defused(text: Any) -> Any:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    risky = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _SIGNED_NUMBER)
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def _write_delimited(table: Any, file: BinaryIO, delimiter: str) -> None:
    names = _defused(pa.array(table.column_names))
    columns = [
        column if is_number_type(column) else _defused(to_strings(column))
        for column in table.columns
    ]
    texts = [column for column in columns if not is_number_type(column)]
    # Without this mark Excel reads UTF-8 as a local code page.
    if any(pc.any(pc.invert(pc.string_is_ascii(text))).as_py() for text in [names, *texts]):
        file.write("\ufeff".encode())
    header = io.StringIO()
    csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(names.to_pylist())
    file.write(header.getvalue().encode())
    special = f'["\r\n\\x{ord(delimiter):02x}]'
    quoted = any(pc.any(pc.match_substring_regex(text, special)).as_py() for text in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style="needed" if quoted else "none"
    )
    pyarrow.csv.write_csv(pa.table(columns, table.column_names), file, options)


def _write_workbook(table: Any, file: BinaryIO) -> None:
    from xlsxwriter import Workbook

    options = {
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "nan_inf_to_errors": True,
        "remove_timezone": True,
    }
    columns = [
        (column if _is_cell_type(column) else to_strings(column)).to_pylist()
        for column in table.columns
    ]
    with Workbook(file, options) as book:
        sheet = book.add_worksheet()
        if len(table) >= sheet.xls_rowmax or len(columns) > sheet.xls_colmax:
            raise ValueError("the table is too large for a worksheet; write .csv or .parquet")
        # Left to itself, the writer turns some strings into formulas and links.
        sheet.add_write_handler(str, type(sheet).write_string)
        for place, row in enumerate([table.column_names, *zip(*columns, strict=True)]):
            if sheet.write_row(place, 0, [None if cell == "" else cell for cell in row]):
                raise ValueError(f"row {place + 1} is too long for a worksheet; write .csv")


def _is_cell_type(column: Any) -> bool:
    if pa.types.is_integer(column.type):
        # A spreadsheet keeps 15 digits, so longer identifiers must be text.
        return all(abs(end or 0) < 10**15 for end in pc.min_max(column).as_py().values())
    is_plain = is_number_type(column) or pa.types.is_boolean(column.type)
    return bool(is_plain or pa.types.is_temporal(column.type))
