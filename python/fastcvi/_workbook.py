"""Writing xlsx so that every cell keeps its value: what a spreadsheet cannot hold becomes text."""

import io
import math
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

_EPOCH = datetime(1899, 12, 30)
_FIRST_DAY = datetime(1900, 3, 1)
"""Spreadsheets count a 29 February 1900, and know no earlier year."""
_DAY = timedelta(1)
_DIGITS = 15


class Sheet(NamedTuple):
    title: str
    rows: Iterable[Sequence[Any]]
    """The first is the header."""
    number_format: Callable[[int, int], str] = lambda row, column: ""
    widths: Mapping[int, int] = {}


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).upper()


def write_workbook(file: BinaryIO, sheets: Iterable[Sheet]) -> None:
    try:
        from xlsxwriter import Workbook
        from xlsxwriter.exceptions import FileCreateError
    except ImportError:
        raise ImportError('writing xlsx needs XlsxWriter: pip install "fastcvi[cli]"') from None

    # The archive is made in memory and the drafts in a folder of ours, so no file is left.
    archive = io.BytesIO()
    with TemporaryDirectory(prefix="fastcvi-") as drafts:
        book = Workbook(archive, {"constant_memory": True, "tmpdir": drafts, "use_zip64": True})
        for sheet in sheets:
            _write_sheet(book, sheet)
        try:
            book.close()
        except FileCreateError as error:
            cause = error.args[0]
            # Its frames hold the open archive, which would complain when collected later.
            traceback.clear_frames(cause.__traceback__)
            raise cause from None
    file.write(archive.getbuffer())


def _write_sheet(book: Any, sheet: Sheet) -> None:
    page = book.add_worksheet(sheet.title)
    page.freeze_panes(1, 0)
    for column, width in sheet.widths.items():
        page.set_column(column, column, width)
    styles: dict[str, Any] = {"": None}
    for row, cells in enumerate(sheet.rows):
        if row >= page.xls_rowmax or len(cells) > page.xls_colmax:
            raise ValueError("the table is too large for a worksheet; write .csv or .parquet")
        for column, cell in enumerate(cells):
            value, form = _as_cell(cell)
            if isinstance(value, str):
                if value and page.write_string(row, column, value):
                    raise ValueError(f"row {row + 1} is too long for a worksheet; write .csv")
            elif isinstance(value, bool):
                page.write_boolean(row, column, value)
            else:
                form = form or sheet.number_format(row, column)
                if form not in styles:
                    styles[form] = book.add_format({"num_format": form})
                page.write_number(row, column, value, styles[form])


def _as_cell(cell: Any) -> tuple[Any, str]:
    """Text, bool, or a number and the format that makes it a date or time. "" is an empty cell."""
    if isinstance(cell, (str, bool)):
        return cell, ""
    if cell is None or cell != cell:
        return "", ""
    if isinstance(cell, float) and math.isfinite(cell):
        return _Exact(cell), ""
    if isinstance(cell, int) and abs(cell) < 10**_DIGITS:
        return cell, ""
    if isinstance(cell, Decimal):
        digits = format(cell, "f")
        is_short = len(digits.replace(".", "").strip("-0")) <= _DIGITS and abs(cell) < 10**_DIGITS
        return _Exact(cell) if is_short else digits, ""
    if getattr(cell, "tzinfo", None) is None and not _is_finer_than_milliseconds(cell):
        seconds = ":ss.000" if _microseconds(cell) else ":ss"
        if isinstance(cell, datetime):
            if cell >= _FIRST_DAY:
                moment = datetime.combine(cell.date(), cell.time())
                return _Exact((moment - _EPOCH) / _DAY), f"yyyy-mm-dd hh:mm{seconds}"
        elif isinstance(cell, date) and cell >= _FIRST_DAY.date():
            return (cell - _EPOCH.date()).days, "yyyy-mm-dd"
        elif isinstance(cell, time):
            return _Exact((datetime.combine(_EPOCH, cell) - _EPOCH) / _DAY), f"hh:mm{seconds}"
        elif isinstance(cell, timedelta) and cell >= timedelta(0):
            return _Exact(cell / _DAY), f"[h]:mm{seconds}"
    return str(cell), ""


def _microseconds(cell: Any) -> int:
    return int(getattr(cell, "microsecond", 0) or getattr(cell, "microseconds", 0))


def _is_finer_than_milliseconds(cell: Any) -> bool:
    nanoseconds = getattr(cell, "nanosecond", 0) or getattr(cell, "nanoseconds", 0)
    return bool(_microseconds(cell) % 1000 or nanoseconds)
