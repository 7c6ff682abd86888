"""Files as people save them give the table of a clean file, or an error that names the cause."""

import gzip
import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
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
    "units": CLEAN.replace("\n", "\nyears,CHF,,\n", 1),
    "index": "".join(f"{row or ''},{line}" for row, line in enumerate(CLEAN.splitlines(True))),
    "refusal": CLEAN.replace("56,", "56,Refused"),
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
        ("units", "Skipped row 2"),
        ("index", "index of a data frame"),
        ("refusal", "'Refused' as missing"),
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
        (CLEAN.replace("Oslo", "Oslo, Norway", 1), "row 4 has 5 fields where the header has 4"),
        (CLEAN[:-8], "row 7 has 3 fields"),
        (CLEAN.replace("Oslo,yes", 'Oslo,"yes', 1), "row 4 has a quotation mark"),
        (CLEAN.replace("Oslo", '"Oslo', 1), "row 4 has a quotation mark"),
        (CLEAN.split("\n", 1)[1], "row 1 looks like data"),
        ("x,y\nx,z\nw,y\n", "row 1 looks like data"),
        ("a;b\n1.200;x\n950;y\n", "'1.200' in column 'a' may have decimals or thousands"),
        ('a,b\n"1,200",x\n950,y\n', "--decimal"),
        (pickle.dumps([1]), "a Python pickle"),
        (gzip.compress(b"X\n\0\0\0\3\0"), "R data"),
        ('[\n {"a": 1, "b": 2}]', "is JSON"),
        ('{"a": 1}\n{"a": 2}\n', "is JSON"),
        (b"\x89HDF\r\n", "HDF5"),
        (bytes(range(256)), "binary format"),
        (b"$FL2 and no more", "SPSS file cannot be read"),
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
    assert list(read("a,,a,b\n0,1,2,3\n1,3,4,5\n").features) == ["a", "column 2", "a (2)", "b"]
    assert list(read("town,2020\nx,1\ny,3\n").features) == ["town", "2020"]
    assert list(read("0.5,size\n1,1\n2,3\n").features) == ["0.5", "size"]
    assert list(read("town,2019,2020\nx,1,2\ny,3,4\n").features) == ["town", "2019", "2020"]


def test_codes_and_scales_with_words_are_categories(read):
    features = read("zip,children\n01234,1\n54321,2\n01234,more\n99999,more\n11111,1\n").features
    assert features["zip"].tolist()[:2] == ["01234", "54321"]
    assert list(features["children"].cat.categories) == ["1", "2", "more"]


def test_a_line_break_in_quotes_stays_in_its_row(read):
    table = read('a,b\n1,"x\ny"\n2,"say ""z"", then"\n')
    assert table.features["b"].tolist() == ["x y", 'say "z", then']


@pytest.mark.parametrize(
    "names",
    [
        ["1.1", "1.10", "1.2"],
        ["A", "a", "b"],
        ["01", "1", "1.0"],
        ["EU", "NA", "null"],
        ["a", "a "],
    ],
)
def test_labels_are_never_merged_or_retyped(read, names):
    content = "x,g\n" + "".join(f"{row},{name}\n" for row, name in enumerate(names))
    assert read(content, "g").labels["g"].tolist() == names
    saved = pd.DataFrame({"x": range(len(names)), "g": names}).to_parquet()
    assert read(saved, "g").labels["g"].tolist() == names


def test_labels_that_look_alike_are_pointed_out(read):
    assert "'North' and 'north'" in read("x,g\n1,north\n2,North\n", "g").notes[0]


def test_a_row_that_ticks_nothing_is_a_row(read):
    assert read("a,b\n1,\n,\n,1\n,\n").features.notna().sum(axis=1).tolist() == [1, 0, 1]


def test_long_integer_labels_stay_apart(read):
    names = [2**60, 2**60 + 1]
    assert (
        read(f"x,g\n1,{names[0]}\n2,{names[1]}\n", "g", header_row=1).labels["g"].tolist() == names
    )
    with pytest.raises(ValueError, match="row 3 has no label"):
        read("x,g\n1,1\n2,NA\n", "g")


@pytest.mark.parametrize(
    ("content", "is_value"),
    [
        ("x,r\n1,EU\n2,NA\n3,APAC\n", True),
        ("x,r\n1,Cl\n2,Na\n3,K\n", True),
        ("x,r\n1,EU\n2,NA\n,APAC\n", True),
        ('"x","r"\n1,"EU"\n2,"NA"\nNA,"APAC"\n', True),
        ('"x","r"\n1,"EU"\n2,NA\n3,"APAC"\n', False),
        ("x,r\n1,EU\n2,NA\nNA,APAC\n", False),
        ("x,r\n1,Oslo\n2,NA\n3,Rome\n", False),
        ("x,r\n1,YES\n2,NA\n3,NO\n", False),
        ("x,r\n1,M\n2,NA\n3,F\n", False),
    ],
)
def test_na_is_a_code_among_codes_unless_the_file_shows_otherwise(read, content, is_value):
    assert read(content).features["r"].notna()[1] == is_value
    assert read(content, missing=["NA"]).features["r"].isna()[1]


@pytest.mark.parametrize("code", ["00501", "042.1", "+491500000000", "21E36", "1" * 20])
def test_one_code_anywhere_keeps_a_column_from_being_numbers(read, code):
    lines = ["x,code", "1,5", f"2,{code}", *(f"3,{row}" for row in range(5000))]
    assert read("\n".join(lines)).features["code"][1] == code


@pytest.mark.parametrize(
    "extra",
    [
        ['Response ID,How do you like it?,Your age\n"{""ImportId"":""_id""}",{QID1},{QID2}'],
        [",Response,Open-Ended Response"],
    ],
)
def test_further_header_rows_of_surveys(read, extra):
    body = [f"R_{row},{['Agree', 'Disagree'][row % 2]},{20 + row}" for row in range(40)]
    features = read("\n".join(["id,Q1,Q2", *extra, *body])).features
    assert_frame_equal(features, read("\n".join(["id,Q1,Q2", *body])).features)


def test_an_index_or_a_hidden_sheet_is_not_the_data(read, tmp_path):
    for index in ([3, 5, 8, 9, 11, 20], pd.Index(list("abcdef"), name="who")):
        assert_frame_equal(read(EXPECTED.set_axis(index).to_parquet()).features, EXPECTED)
    assert read(EXPECTED.set_index("city").to_parquet(), "city").labels["city"][0] == "Zürich"
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Data").write_column(0, 0, ["shown", 1, 2])
        book.add_worksheet("Lookup").write_column(0, 0, ["hidden", *range(9)])
        book.get_worksheet_by_name("Lookup").very_hidden()
    content = (tmp_path / "t.xlsx").read_bytes()
    assert list(read(content).features) == ["shown"]
    assert list(read(content, sheet="Lookup").features) == ["hidden"]


def test_spss_stata_and_sas(read, tmp_path):
    frame = pd.DataFrame({"tier": [2.0, 1, 3, 9], "stars": [1.0, 2, 5, 8], "age": [30.5, -1, 2, 3]})
    labels = {
        "tier": {1: "tin", 2: "silver", 3: "gold", 9: "Lost"},
        "stars": {1: "Awful", 5: "Great", 8: "Don't know"},
    }
    path = tmp_path / "survey"
    pyreadstat.write_sav(
        frame,
        path,
        variable_value_labels=labels,
        missing_ranges={"tier": [9], "age": [{"lo": -9, "hi": -1}]},
        variable_measure={"tier": "ordinal"},
    )
    table = read(path.read_bytes())
    tiers = pd.Categorical(["silver", "tin", "gold", None], ["tin", "silver", "gold"], ordered=True)
    expected = {"tier": tiers, "stars": [1, 2, 5, np.nan], "age": [30.5, np.nan, 2, 3]}
    assert_frame_equal(table.features, pd.DataFrame(expected))
    assert table.cells.columns[0].cells.to_pylist() == [2, 1, 3, 9]
    pyreadstat.write_dta(frame, path, variable_value_labels=labels)
    assert read(path.read_bytes()).features["tier"].tolist() == ["silver", "tin", "gold", "Lost"]
    for write in pyreadstat.write_xport, pyreadstat.write_por, pyreadstat.write_sas7bdat:
        write(frame, path)
        np.testing.assert_array_equal(read(path.read_bytes()).features, frame)


@pytest.mark.parametrize(
    ("options", "saving"),
    [
        ({}, {"na_rep": "NA"}),
        ({}, {"sep": ";", "decimal": ","}),
        ({"missing": ["-9"]}, {"na_rep": "-9"}),
    ],
)
def test_wide_file_of_gaps_and_shared_answers(read, options, saving):
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random((30, 120)) < 0.1, np.nan, rng.normal(size=(30, 120)).round(4))
    frame = pd.DataFrame(numbers).add_prefix("m")
    spellings = {"a": ["Yes", "Yes", "yes"], "b": ["Yes", "yes", "yes"], "c": ["-", "none", "-"]}
    for name, cells in (
        spellings | {"d": ["up", "down", " up"], "e": ["down", " up", "up"]}
    ).items():
        frame[name] = cells * 10
    found = read(frame.to_csv(index=False, **saving), **options).features
    np.testing.assert_array_equal(found.iloc[:, :120], numbers)
    assert [found[name][:3].tolist() for name in "abcde"] == [
        ["Yes"] * 3,
        ["yes"] * 3,
        ["-", "none", "-"],
        ["up", "down", "up"],
        ["down", "up", "up"],
    ]


@pytest.mark.parametrize("form", ["TIER", "tier8."])
@pytest.mark.parametrize("catalog", ["formats.sas7bcat", "shops.sas7bcat"])
def test_sas_value_labels(tmp_path, form, catalog):
    # ReadStat wrote this catalog, in which TIER is 1 for tin, 2 for silver and 3 for gold.
    packed = Path(__file__).with_name("golden") / "formats.sas7bcat.gz"
    (tmp_path / catalog).write_bytes(gzip.decompress(packed.read_bytes()))
    frame = pd.DataFrame({"tier": [2.0, 1, np.nan, 3], "age": [1.0, 2, 3, 1]})
    pyreadstat.write_sas7bdat(frame, tmp_path / "shops.sas7bdat", variable_format={"tier": form})
    table = read_table(str(tmp_path / "shops.sas7bdat"))
    tiers = pd.Categorical(["silver", "tin", None, "gold"], ["tin", "silver", "gold"])
    assert_frame_equal(table.features, pd.DataFrame({"tier": tiers, "age": [1, 2, 3, 1]}))
    assert table.notes == [f"Read the value labels in {catalog}."]


@pytest.mark.parametrize("cells", [["A1", " A1", "B2"], ["A1", "a1", "B2"], ["a1", "a1 ", "b2"]])
def test_identifiers_that_differ_in_spacing_or_case_are_merged(read, cells):
    lines = [f"{row},{cell}" for row, cell in enumerate([*cells, cells[0]])]
    found = read("\n".join(["x,code", *lines]), categorical=["code"]).features["code"]
    assert found.tolist() == [cells[0], cells[0], cells[2], cells[0]]


def test_stray_nul_loses_no_row(read):
    assert_frame_equal(read(CLEAN.replace("member", "membe\0r") + "\0" * 9).features, EXPECTED)
    with pytest.raises(ValueError, match="column names but no rows"):
        read(b"a,2N\0A")
    with pytest.raises(ValueError, match="--encoding utf-16-le"):
        read("ab,cd\n1,2\n".encode("utf-16-le"))
