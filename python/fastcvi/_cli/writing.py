"""Output files: never over the input, with every cell as it came, and text that stays text."""

import csv
import io
import os
import sys
from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .._workbook import Sheet, write_workbook
from .cells import is_number_type, to_strings
from .numerals import read_plain_numbers
from .retyping import exact_numbers
from .table import Table, unique_names

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")

_FORMULA = r"^\s*[-+=@]"
_SIGNED_NUMBER = r"^\s*[-+][\d.,' ]*([eE][-+]?\d+)?%?\s*$"


def check_destinations(sources: Collection[str], **paths: Path | None) -> None:
    """Fails before the work starts if its results could not be saved. Each key is an option."""
    given = {option: path for option, path in paths.items() if path}
    for option in given.keys() & {"output", "profile"}:
        if given[option].suffix.lower() not in TABLE_SUFFIXES:
            suffixes = ", ".join(TABLE_SUFFIXES)
            raise ValueError(f"--{option} must end in one of {suffixes}; got {given[option]}")
    taken: dict[Path, str] = {}
    for option, path in given.items():
        if (other := taken.setdefault(path.resolve(), option)) != option:
            raise ValueError(f"--{other} and --{option} name the same file")
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is not a plain file")
        if path.exists() and any(os.path.samestat(path.stat(), _status(s)) for s in sources):
            raise ValueError(f"{path} is the input; write to another file")
        folder = path.resolve().parent
        if not folder.is_dir():
            raise ValueError(f"there is no folder {path.parent}")
        if not all(os.access(place, os.W_OK) for place in (folder, path) if place.exists()):
            raise ValueError(f"there is no permission to write {path}")


def _status(source: str) -> os.stat_result:
    return os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)


def write_rows(
    source: Table, added: dict[str, Any], measured: Collection[str], file: BinaryIO, suffix: str
) -> None:
    """The cells as they were saved, and then the `added` columns.

    `measured` names the columns that were clustered as measurements.
    """
    cells, suffix = source.cells, suffix.lower()
    new_names = unique_names([*source.names, *added])[len(source.names) :]
    names = [column.name for column in cells.columns] + new_names
    columns = [column.cells for column in cells.columns] + list(map(pa.array, added.values()))
    if suffix in (".csv", ".tsv"):
        return write_table(pa.table(columns, names), file, suffix, cells.delimiter or ",")
    mixed = {p: c.mixed for p, c in enumerate(cells.columns) if c.mixed is not None}
    for place, name in enumerate(source.names if cells.delimiter else ()):
        text = columns[place]
        numbers = exact_numbers(text, source.decimal_mark, name in measured)
        if numbers is None:
            continue
        if not (is_word := pc.and_(numbers.is_null(), pc.not_equal(text, ""))).true_count:
            columns[place] = numbers
        elif suffix == ".xlsx":
            mixed[place] = np.where(
                is_word, np.asarray(text), np.array(numbers.to_pylist(), object)
            )
    if suffix == ".xlsx":
        lists = [
            mixed[p].tolist() if p in mixed else _cell_values(c) for p, c in enumerate(columns)
        ]
        return write_workbook(file, [Sheet("Sheet1", chain([names], zip(*lists, strict=True)))])
    if cells.arrow_schema is None or len(cells.arrow_schema) != len(cells.columns):
        return write_table(pa.table(columns, source.names + new_names), file, suffix)
    # The file's own types and metadata, by which pandas restores its index.
    schema = cells.arrow_schema
    for name, column in zip(new_names, columns[len(schema) :], strict=True):
        schema = schema.append(pa.field(name, column.type))
    return write_table(pa.Table.from_arrays(columns, schema=schema), file, suffix)


def write_table(table: Any, file: BinaryIO, suffix: str, delimiter: str = ",") -> None:
    suffix = suffix.lower()
    if suffix == ".parquet":
        from pyarrow.parquet import write_table as write_parquet

        write_parquet(table, file)
    elif suffix == ".xlsx":
        rows = zip(
            *(_cell_values(column.combine_chunks()) for column in table.columns), strict=True
        )
        write_workbook(file, [Sheet("Sheet1", chain([table.column_names], rows))])
    else:
        _write_delimited(table, file, "\t" if suffix == ".tsv" else delimiter.replace("\t", ","))


def _defused(text: Any) -> Any:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    if not _holds_any(text, "-+=@") or (not _holds_any(text, "nN") and _are_numbers(text)):
        return text
    risky = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _SIGNED_NUMBER)
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def _holds_any(text: Any, characters: str) -> bool:
    """Searches the bytes of all cells at once, many times as fast as a pattern does each."""
    _, offsets, cells = text.buffers()
    ends = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    content = cells[ends[0] : ends[1]].to_pybytes() if cells else b""
    return any(byte in content for byte in characters.encode())


def _are_numbers(text: Any) -> bool:
    return read_plain_numbers(pc.if_else(pc.equal(text, ""), None, text), ".") is not None


def _write_delimited(table: Any, file: BinaryIO, delimiter: str) -> None:
    names = _defused(pa.array(table.column_names, pa.string()))
    columns = [
        column if is_number_type(column) else _defused(to_strings(column.combine_chunks()))
        for column in table.columns
    ]
    texts = [column for column in columns if not is_number_type(column)]
    # Without this mark Excel reads UTF-8 as a local code page.
    if any(pc.any(pc.invert(pc.string_is_ascii(text))).as_py() for text in [names, *texts]):
        file.write("\ufeff".encode())
    header = io.StringIO()
    csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(names.to_pylist())
    file.write(header.getvalue().encode())
    quoted = any(_holds_any(text, f'"\r\n{delimiter}') for text in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style="needed" if quoted else "none"
    )
    pyarrow.csv.write_csv(pa.table(columns, table.column_names), file, options)


def _cell_values(column: Any) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_float32(column.type):
        # The number as it is written, 0.1, and not the float64 nearest to its bits.
        column = column.cast(pa.string()).cast(pa.float64())
    is_plain = is_number_type(column) or pa.types.is_boolean(column.type)
    if is_plain or (pa.types.is_temporal(column.type) and column.type != pa.time64("ns")):
        with suppress(OverflowError, ValueError):
            return list(column.to_pylist())
    return list(to_strings(column).to_pylist())
