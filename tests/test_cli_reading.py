"""Files as people save them give the table of a clean file, or an error that names the cause."""

import gzip
import unicodedata

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fastcvi._cli.table import read_table

CLEAN = """age,income,city,member
25,1412.5,Zürich,no
39,-3266.25,São Paulo,no
56,,Oslo,yes
25,950.75,Zürich,
38,2100.125,Oslo,yes
61,15000.5,Oslo,yes
"""
EXPECTED = pd.DataFrame(
    {
        "age": np.array([25, 39, 56, 25, 38, 61], np.int64),
        "income": [1412.5, -3266.25, np.nan, 950.75, 2100.125, 15000.5],
        "city": pd.Categorical(["Zürich", "São Paulo", "Oslo", "Zürich", "Oslo", "Oslo"]),
        "member": pd.Categorical(["no", "no", "yes", None, "yes", "yes"]),
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, *labels, name="data [1].csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(str(path), labels, **options)

    return read


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1412", "1.412").replace("15000", "15.000"),
    "thousands spaces": EUROPEAN.replace("1412", "1\u00a0412"),
    "thousands commas": CLEAN.replace("1412.5", '"1,412.5"'),
    "currency": CLEAN.replace("1412.5", "$1412.5").replace("-3266.25", "($3266.25)"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("no\n", "no\r\n"),
    "no last line end": CLEAN.rstrip(),
    "split accents": CLEAN.replace("Zürich", unicodedata.normalize("NFD", "Zürich"), 1),
    "empty rows": "\n" + CLEAN.replace("56", "\n  \n,,,\n56") + "\n,,,\n",
    "title": "Members, 2024\n\n" + CLEAN,
    "padded title": "Members;;;\n;;;\n" + EUROPEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "case": CLEAN.replace("yes", "Yes", 1),
    "NA": CLEAN.replace("56,", "56,NA").replace("Zürich,\n", "Zürich,n/a\n"),
    "dash for no number": CLEAN.replace("56,", "56,-"),
    "whole numbers with a point": CLEAN.replace("25,1", "25.0,1"),
    "totals": CLEAN + "244,16197.625,Total,\n",
    "totals, named in a number column": CLEAN + "Total,16197.625,,\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_same_table_as_a_clean_file(read, content):
    assert_frame_equal(read(content).features, EXPECTED)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(read, encoding):
    with pytest.raises(ValueError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert_frame_equal(read(CLEAN.encode(encoding), encoding=encoding).features, EXPECTED)


def test_gzip_parquet_and_workbooks(read, tmp_path):
    assert_frame_equal(read(gzip.compress(CLEAN.encode()), name="t.csv.gz").features, EXPECTED)
    assert_frame_equal(read(EXPECTED.to_parquet()).features, EXPECTED)
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"Read me": ["first"]}).to_excel(book, sheet_name="Notes", index=False)
        EXPECTED.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1, na_rep="NA")
        book.sheets["Data"].write(0, 1, "Members")
        book.sheets["Data"].merge_range(7, 3, 8, 3, "Oslo")
    content = (tmp_path / "t.xlsx").read_bytes()
    assert_frame_equal(read(content).features, EXPECTED)
    assert list(read(content, sheet="Notes").features) == ["Read me"]


@pytest.mark.parametrize(
    ("variant", "note"),
    [
        ("empty rows", "Skipped 5 empty rows"),
        ("title", "names are in row 3"),
        ("case", "Read 'Yes' as 'yes' in column 'member'"),
        ("totals", "row 8: it holds the column totals"),
    ],
)
def test_nothing_is_changed_silently(read, variant, note):
    assert note in " ".join(read(SAME[variant]).notes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b", "no rows"),
        (CLEAN.replace("950.75", "about 950"), "row 5 has 'about 950' in .* 'income'"),
        ("Title\n\n" + CLEAN.replace("25,950.75", " \n25,inf"), "row 8 has 'inf'"),
        (CLEAN.replace("950.75", '"950,75"'), "row 5 has '950,75'"),
        (CLEAN.replace("1412.5", "$1412.5").replace("950.75", "€950.75"), "number column"),
        (CLEAN.replace("\n", "\nyears,CHF,,\n", 1), "row 2 has 'years'"),
        (CLEAN.replace("Oslo", "Oslo, Norway", 1), "row 4 has 5 fields where the header has 4"),
        (CLEAN[:-8], "row 7 has 3 fields"),
        (CLEAN.replace("Oslo,yes", 'Oslo,"yes', 1), "row 4 has a quotation mark"),
        (CLEAN.replace("Oslo", '"Oslo', 1), "row 4 has a quotation mark"),
        (CLEAN.split("\n", 1)[1], "row 1 looks like data"),
        ("x,y\nx,z\nw,y\n", "row 1 looks like data"),
        ("a;b\n1.200;x\n950;y\n", "'1.200' in column 'a' may have decimals or thousands"),
        ('a,b\n"1,200",x\n950,y\n', "--decimal"),
        (b"PAR1\0\0", "Parquet"),
        (b"PK\x03\x04\0", "workbook"),
    ],
)
def test_the_error_names_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_options_settle_what_a_file_leaves_open(read):
    assert read("a;b\n1.200;x\n950;y\n", decimal=",").features["a"].tolist() == [1200, 950]
    assert read("1,x\n2,y\n", header_row=0).features.to_dict("list") == {
        "column 1": [1, 2],
        "column 2": ["x", "y"],
    }
    assert read(CLEAN, missing=["25"]).features["age"].isna().sum() == 2
    assert read(EXPECTED.to_parquet(), missing=["25"]).features["age"].isna().sum() == 2
    assert read(CLEAN, categorical=["age"]).features["age"].dtype == "category"


def test_columns_are_picked_by_name_in_any_case(read):
    assert list(read(CLEAN, columns=["City, age"]).features) == ["city", "age"]
    table = read(CLEAN, "city", ignore=["age"])
    assert (list(table.features), list(table.labels)) == (["income", "member"], ["city"])
    with pytest.raises(ValueError, match="did you mean 'income'"):
        read(CLEAN, ignore=["incme"])
    with pytest.raises(ValueError, match="row 5 has no label in column 'member'"):
        read(CLEAN, "member")


def test_names_that_repeat_are_missing_or_are_years(read):
    assert list(read(",a,a\n0,1,2\n1,3,4\n").features) == ["column 1", "a", "a (2)"]
    assert list(read("town,2019,2020\nx,1,2\ny,3,4\n").features) == ["town", "2019", "2020"]


def test_codes_and_scales_with_words_are_categories(read):
    features = read("zip,children\n01234,1\n54321,2\n01234,more\n99999,more\n11111,1\n").features
    assert features["zip"].tolist()[:2] == ["01234", "54321"]
    assert list(features["children"].cat.categories) == ["1", "2", "more"]


def test_a_line_break_in_quotes_stays_in_its_row(read):
    table = read('a,b\n1,"x\ny"\n2,"say ""z"", then"\n')
    assert table.features["b"].tolist() == ["x y", 'say "z", then']
