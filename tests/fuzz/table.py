"""The command line's reader, and the schema that is inferred from what it reads.

The first byte picks the file's format and the second the options. The rest is delimited text, or
the cells of a sound workbook or Parquet file, since other projects decode those.
"""

from contextlib import suppress
from itertools import zip_longest

import pyarrow as pa
import pyarrow.parquet
import xlsxwriter

from fastcvi._cli.table import read_table
from fastcvi._table import schema

from . import refusal_allowed

OPTIONS = [
    {},
    {"labels": ["a"]},
    {"weight": "b"},
    {"header_row": 0},
    {"header_row": 2},
    {"delimiter": " "},
    {"decimal": ","},
    {"encoding": "cp1252"},
    {"encoding": "utf-16"},
    {"missing": ["-", "99"]},
    {"categorical": ["a"], "verbatim": ["b"]},
    {"kind": [("a", "number"), ("b", "date")]},
    {"is_square": True},
]

TEXTS = [
    "a,b,c\n1,2.5,x\n2,NA,y\n1,-3e2,x\n2,4,\n",
    '\ufeff"","a","b"\r\n"1","yes",0.5\r\n"2","no",NA\r\n"3","say ""no""\n",1\r\n',
    "Sales\n\na;b;c\n1.234,5;12 %;€ 3\n(7,25);5%;€4,50\n1 000;7%;n/a\n\n",
    "a\tb\n2024-01-31\t31/01/2024 10:00\n2024-02-01\t01/02/2024 11:30\n2023-12-01\t1:30:00\n",
    "a,b\nagree,x;y\ndisagree,y\nstrongly agree,x;z\nneutral,z;y\nagree,\n",
    'id,a,b\n1,"[1, 2]",TRUE\n2,"[0.5, 3]",false\n3,"[4, 1]",\n',
    "a,b\n1,2\n2,3\n3,1\n4,2\n5,2\n15,10\n",
]


def seeds():
    texts = [text.encode() for text in TEXTS]
    return [bytes([form, 0]) + text for form in (0, 6, 7) for text in texts]


def _cells(content):
    def typed(cell):
        with suppress(ValueError):
            return float(cell)
        return {"": None, "TRUE": True}.get(cell, cell)

    lines = content.decode(errors="replace").split("\n")
    return [[typed(cell) for cell in line.split(",")] for line in lines]


def _write_workbook(path, rows):
    options = {"in_memory": True, "nan_inf_to_errors": True, "strings_to_urls": False}
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        for place, row in enumerate(rows):
            sheet.write_row(place, 0, row)


def _write_parquet(path, rows):
    def array(cells):
        if len({type(cell) for cell in cells if cell is not None}) > 1:
            cells = [None if cell is None else str(cell) for cell in cells]
        return pa.array(cells)

    names, *rows = zip(*zip_longest(*rows), strict=True)
    columns = [array([row[place] for row in rows]) for place in range(len(names))]
    pyarrow.parquet.write_table(pa.table(columns, names=list(map(str, names))), path)


def check(data, path):
    """Returns whether the file was accepted."""
    form, options = data.ljust(2, b"\0")[:2]
    if write := {6: _write_workbook, 7: _write_parquet}.get(form % 8):
        write(path, _cells(data[2:]))
    else:
        path.write_bytes(data[2:])
    with refusal_allowed():
        table = read_table(str(path), **OPTIONS[options % len(OPTIONS)])
        n_rows = len(table.cells.row_numbers)
        assert len(table.features) == n_rows > 0
        assert all(len(labels) == n_rows for labels in table.labels.values())
        read = schema.read_table(table.features, table.kinds, table.categorical)
        assert len(read.numbers(slice(None))) == len(read.codes()) == n_rows
        return True
    return False
