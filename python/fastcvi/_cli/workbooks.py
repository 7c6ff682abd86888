"""Reading a spreadsheet."""

import io
import zipfile
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from .cells import Cells, Saved
from .header import find_header, take_head

_OTHER_ARCHIVES = {"word/": "a Word document", "ppt/": "a presentation", ".npy": "NumPy arrays"}


def read_workbook(content: bytes, name: str | None, header_row: int | None) -> Cells:
    try:
        sheet, notes = _pick_sheet(CalamineWorkbook.from_filelike(io.BytesIO(content)), name)
    except PasswordError:
        raise ValueError("the workbook has a password; save a copy without one") from None
    except CalamineError as error:
        raise ValueError(
            _name_archive(content) or f"the file is not a workbook that can be opened: {error}"
        ) from None
    rows = [
        [cell.value if type(cell) is CellError else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    header = find_header(
        take_head((list(map(_spelled, row)) for row in rows), header_row), header_row
    )
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        # A cell merged down a column stands for each of its rows.
        if top >= header.rows and left == right < len(header.names):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    body = rows[header.rows :]
    columns = [_typed(title, [row[i] for row in body]) for i, title in enumerate(header.names)]
    return Cells(columns, np.arange(header.rows, len(rows)) + 1, notes + header.notes)


def _pick_sheet(book: Any, name: str | None) -> tuple[Any, list[str]]:
    titles = book.sheet_names
    if name is not None and name not in titles:
        raise ValueError(f"there is no sheet {name!r}; there are {', '.join(map(repr, titles))}")
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    sheets = {
        title: book.get_sheet_by_name(title, load_merged_cells=True)
        for title in (shown if name is None else [name])
    }
    if name is not None:
        return sheets[name], []
    sizes = {title: sheet.height * sheet.width for title, sheet in sheets.items()}
    if not any(sizes.values()) and len(titles) > len(shown):
        hidden = ", ".join(repr(title) for title in titles if title not in shown)
        raise ValueError(f"no visible sheet has any cells; name one of {hidden} with --sheet")
    name = max(sizes, key=sizes.__getitem__)
    note = f"Read {name!r}, the largest visible one of {len(titles)} sheets; see --sheet."
    return sheets[name], [note] * (len(titles) > 1)


def _name_archive(content: bytes) -> str | None:
    """What a zip file is, if it is not a workbook."""
    with suppress(zipfile.BadZipFile):
        members = zipfile.ZipFile(io.BytesIO(content)).namelist()
        for sign, name in _OTHER_ARCHIVES.items():
            if any(sign in member for member in members):
                return f"the file holds {name}, which cannot be read; save the table as CSV"
        if not any(member.startswith("xl/") for member in members):
            return "the file is a zip archive; unpack the table first"
    return None


def _spelled(cell: object) -> str:
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return str(int(cell) if is_whole else cell)  # type: ignore[call-overload]


def _typed(name: str, cells: list[Any]) -> Saved:
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        numbers = pa.array(values, pa.float64())
        # A spreadsheet has one type of number, and shows a whole one as such.
        with suppress(pa.ArrowInvalid):
            numbers = numbers.cast(pa.int64())
        return Saved(name, numbers)
    if len(kinds) == 1:
        return Saved(name, pa.array(values))
    texts = pa.array([None if cell is None else _spelled(cell) for cell in values], pa.string())
    return Saved(name, texts, mixed=np.fromiter(values, object, len(values)))
