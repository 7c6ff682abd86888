"""Telling a file's format from its first bytes, and reading those that Arrow has types for."""

import re
import sys
from typing import Any

import numpy as np
import pyarrow as pa

from .cells import Cells, Saved
from .delimited import read_delimited

_READABLE = "CSV, Parquet, Feather, xlsx, SPSS, Stata or SAS"

_UNREADABLE = {
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "HDF5 (such as .h5ad)",
    rb"RD[XAB][23]\n|[XB]\n\0\0\0[\x02\x03]": "R data",
    rb"SQLite format 3\0": "an SQLite database",
    rb".{8}DUCK\x40": "a DuckDB database",
    rb"\0\x01\0\0Standard (Jet|ACE) DB": "an Access database",
    rb"MATLAB \d\.\d MAT": "MATLAB data",
    rb"ORC[\0-\x1f]": "ORC",
    rb"Obj\x01": "Avro",
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar": "a compressed archive",
    rb'(\xef\xbb\xbf)?\s*(\[\s*[\[{]|\[\s*\]\s*$|\{\s*"[^"\n]*"\s*:)': "JSON",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype html|html|table)": "HTML or XML",
}

_STATISTICAL = {
    rb"\$FL[23]": "sav",
    rb".{40}ASCII SPSS PORT FILE|.{0,480}SPSSPORT": "por",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": "dta",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "xport",
}


def read_cells(
    path: str, encoding: str, delimiter: str | None, sheet: str | None, header_row: int | None
) -> Cells:
    if path == "-":
        content = sys.stdin.buffer.read()
    else:
        with open(path, "rb") as file:
            content = file.read()
    if content.startswith(b"\x1f\x8b"):
        content = pa.input_stream(pa.BufferReader(content), "gzip").read()
    if content.startswith((b"PAR1", b"ARROW1")) and b"\0" in content:
        return _read_arrow(content)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from .workbooks import read_workbook

        return read_workbook(content, sheet, header_row)
    if form := _recognised(content, _STATISTICAL):
        from .statistical import read_statistical

        return read_statistical(content, form, path, None if encoding == "utf-8" else encoding)
    if name := _recognised(content, _UNREADABLE):
        raise ValueError(f"the file is {name}, which cannot be read; save the table as {_READABLE}")
    # Text in any encoding has none of these control characters, except as half of a wide one.
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff")) or encoding != "utf-8"
    if not is_wide and len(re.findall(rb"[\x01-\x08\x0e-\x19]", content[:1024])) > 8:
        raise ValueError(f"the file is in a binary format that is none of {_READABLE}")
    return read_delimited(content, encoding, delimiter, header_row)


def _recognised(content: bytes, signatures: dict[bytes, str]) -> str | None:
    head = content[:1024]
    return next((name for s, name in signatures.items() if re.match(s, head, re.DOTALL)), None)


def _read_arrow(content: bytes) -> Cells:
    is_parquet = content.startswith(b"PAR1")
    try:
        if is_parquet:
            from pyarrow.parquet import ParquetFile

            table = ParquetFile(pa.BufferReader(content)).read()
        else:
            table = pa.ipc.open_file(content).read_all()
    except (pa.ArrowException, OSError) as error:
        name = "Parquet" if is_parquet else "Feather"
        raise ValueError(f"the {name} file is damaged or cut short: {error}") from None
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    columns = [
        Saved(name, _computable(column), is_index=name in index or name.startswith("__index_level"))
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return Cells(columns, np.arange(1, len(table) + 1), arrow_schema=table.schema)


def _computable(column: Any) -> Any:
    """Arrow has few functions for its view types and for half floats."""
    plainer = {
        pa.string_view(): pa.large_string(),
        pa.binary_view(): pa.large_binary(),
        pa.float16(): pa.float32(),
    }
    is_simple = not isinstance(column.type, pa.BaseExtensionType)
    if is_simple and column.type in plainer:
        column = column.cast(plainer[column.type])
    return column.combine_chunks()
