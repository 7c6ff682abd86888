"""The `fastcvi` command, from its arguments to what it prints and saves."""

import datetime as dt
import io
import json
import os
import re
import subprocess
import sys
from base64 import b64decode
from decimal import Decimal
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal
from python_calamine import CalamineWorkbook
from sklearn.metrics import adjusted_rand_score

import fastcvi
from fastcvi._cli import main, row_map, writing
from fastcvi._cli.table import read_table

GROUP = np.arange(120) % 3
MARKUP, FORMULA, ESCAPE = "<script>alert(1)</script>", "=1+1", "\x1b[2J$a \\b$ 東京"


def survey():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"{row:04}" for row in range(120)],
            "age": 25 + 15 * GROUP + random.integers(-3, 4, 120),
            "balance": (GROUP - 1 + random.normal(0, 0.1, 120)).round(3),
            "@<b>town": np.array([MARKUP, FORMULA, ESCAPE])[GROUP],
            "truth": np.array(["north", "south", "west"])[GROUP],
            "guess": random.integers(-1, 3, 120),
        }
    )


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds survey.csv, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    survey().to_csv("survey.csv", index=False)

    def run(line):
        main(line.split())
        return capsys.readouterr().out

    return run


SELECT = "select survey.csv --ignore truth,guess --max-k 4"


def test_select_finds_the_groups_and_leaves_out_the_id(run):
    result = json.loads(run(f"{SELECT} --json"))
    assert (result["best_k"], result["has_structure"], result["rows"]) == (3, True, 120)
    assert list(result["left_out"]) == ["id"]
    assert [cluster["size"] for cluster in result["clusters"]] == [40, 40, 40]


def test_text_starts_with_the_verdict_and_cannot_drive_the_terminal(run):
    text = run(f"{SELECT} --top 9")
    assert "3 distinct clusters" in text.splitlines()[0]
    assert "\x1b" not in text
    assert "\\x1b[2J" in text


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx"])
def test_output_holds_every_row_and_column_as_saved(run, suffix):
    run(f"{SELECT} --index silhouette --output out.{suffix}")
    expected = survey()
    if suffix == "parquet":
        saved = pd.read_parquet("out.parquet")
    elif suffix == "xlsx":
        saved = pd.read_excel("out.xlsx", engine="openpyxl", dtype={"id": str})
        # openpyxl leaves control characters as the format escapes them.
        saved["@<b>town"] = saved["@<b>town"].str.replace("_x001B_", "\x1b")
    else:
        saved = pd.read_csv(
            f"out.{suffix}", sep="," if suffix == "csv" else "\t", dtype={"id": str}
        )
        expected = expected.replace(FORMULA, f"'{FORMULA}").rename(
            columns={"@<b>town": "'@<b>town"}
        )
    assert adjusted_rand_score(saved.pop("cluster"), GROUP) == 1
    pd.testing.assert_frame_equal(saved, expected)


def test_output_keeps_semicolons_and_an_earlier_cluster_column(run, tmp_path):
    table = survey()[["age", "balance", "truth"]].rename(columns={"truth": "cluster"})
    table.to_csv("eu.csv", sep=";", decimal=",", index=False)
    run("select eu.csv --index silhouette --max-k 3 --output out.csv")
    before, after = ((tmp_path / name).read_text().splitlines() for name in ("eu.csv", "out.csv"))
    assert [line.rpartition(";")[0] for line in after] == before
    assert after[0].endswith(";cluster;cluster (2)")


def test_a_workbook_keeps_every_digit_of_a_long_identifier(run):
    survey().assign(id=2**62 + np.arange(120)).to_parquet("long.parquet")
    run("select long.parquet --index silhouette --max-k 2 --output out.xlsx")
    assert read_table("out.xlsx").features["id"][1] == str(2**62 + 1)


QUICK = "--columns age,balance --index silhouette --max-k 2"


def worksheet_rows(path):
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    return sheet.to_python()


def first_row(path):
    if path.endswith("parquet"):
        return pq.read_table(path).to_pylist()[0]
    names, row, *_ = worksheet_rows(path)
    return dict(zip(names, row, strict=True))


@pytest.mark.parametrize("path", ["out.parquet", "out.xlsx"])
def test_text_becomes_a_number_only_if_nothing_is_lost(run, path):
    texts = ["00501", "1.10", "+49", "21E36", "1" * 17, "0." + "1" * 20, "$5", "1,200", "NA"]
    texts += ["<r>a & b</r>", " 7", "_x0041_", "1e999"]
    numbers = [0.1 + 0.2, -7, 1e-05, 2.0]
    columns = {f"c{i}": [cell] + ["3.5"] * 119 for i, cell in enumerate(texts)}
    columns |= {f"n{i}": cell for i, cell in enumerate(numbers)}
    survey().assign(**columns).to_csv("in.csv", index=False)
    run(f"select in.csv {QUICK} -o {path}")
    assert [first_row(path)[name] for name in columns] == texts + numbers


def test_typed_cells_keep_their_values(run):
    held = [dt.date(2024, 2, 29), dt.datetime(2024, 1, 2, 3, 4, 5), dt.time(3, 4), "12", True]
    held += [dt.timedelta(days=70, seconds=1), 10**15 - 1]
    spelled = [dt.date(1850, 5, 17), dt.datetime(2024, 1, 2, 3, 4, 5, 6), 10**15, float("inf")]
    spelled += [dt.datetime(2024, 1, 2, tzinfo=dt.UTC), Decimal("0.12345678901234567891")]
    spelled += [dt.timedelta(seconds=-1), [1, 2]]
    columns = {f"c{i}": [cell] * 120 for i, cell in enumerate(held + spelled)}
    table = pa.table(survey().set_index("id"))
    for name, cells in columns.items():
        table = table.append_column(name, pa.array(cells))
    pq.write_table(table.append_column("v", pa.array(["v"] * 120, pa.string_view())), "in.parquet")
    run(f"select in.parquet {QUICK} -o out.parquet")
    assert pq.read_table("out.parquet").drop_columns("cluster") == pq.read_table("in.parquet")
    assert pd.read_parquet("out.parquet").index.name == "id"
    run(f"select in.parquet {QUICK} -o out.xlsx")
    assert [first_row("out.xlsx")[name] for name in columns] == held + list(map(str, spelled))


def test_a_worksheet_keeps_cells_of_mixed_types(run):
    survey().assign(mixed=[1.5, "1.5", True, "x"] * 30).to_excel("in.xlsx", index=False)
    run(f"select in.xlsx {QUICK} -o out.xlsx")
    rows = worksheet_rows("out.xlsx")
    assert [row[-2] for row in rows[1:4]] == [1.5, "1.5", True]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize(("rows", "limit"), [(3000, 4000), (2, 3000)])
def test_a_full_disk_leaves_one_line_and_no_file(tmp_path, rows, limit):
    code = (
        "import resource, sys; from fastcvi._cli import main; "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); main(sys.argv[1:])"
    )
    line = f"generate --rows {rows} -k 2 -o out.xlsx".split()
    done = python("-B", "-c", code, *line, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert (done.returncode, done.stderr) == (1, b"fastcvi: File too large\n")
    assert not list(tmp_path.iterdir())


def test_segments_on_purpose(run):
    survey().assign(w=1 + GROUP).to_csv("in.csv", index=False)
    line = "select in.csv --by age,balance --k 3 --min-size 10% --weight w --stability --json"
    result = json.loads(run(line))
    assert (result["structure"], result["alternatives"]) == ("distinct", [])
    assert sorted(cluster["size"] for cluster in result["clusters"]) == [40, 80, 120]
    assert all(cluster["jaccard"] > 0.9 for cluster in result["clusters"])
    assert set(result["drivers"]) == {"age", "balance"}
    assert "truth = north" in str(result["clusters"])


def test_saved_segments_assign_new_rows(run):
    table = survey().assign(truth=np.array(["EU", "NA", "APAC"])[GROUP])
    table.to_csv("in.csv", index=False)
    run("select in.csv --ignore guess --k 3 --save model.json -o fitted.csv")
    fitted = pd.read_csv("fitted.csv")["cluster"]
    table.drop(columns="id").iloc[:, ::-1].rename(columns=str.upper).to_parquet("new.parquet")
    run("assign model.json new.parquet -o out.parquet --probability")
    assert_array_equal(pd.read_parquet("out.parquet")["cluster"], fitted)
    assert pd.read_parquet("out.parquet")["probability"].min() > 0.9
    table[1:2].assign(age=None, balance=None).assign(**{"@<b>town": "new"}).to_csv("one.csv")
    assert pd.read_csv(io.StringIO(run("assign model.json one.csv")))["cluster"][0] == fitted[1]
    table.drop(columns="age").to_csv("less.csv", index=False)
    for line in "assign model.json less.csv", "assign in.csv in.csv":
        with pytest.raises(SystemExit, match="1"):
            run(line)


def test_kinds_weights_and_the_profile(run):
    survey().assign(w=1 + GROUP).to_csv("in.csv", index=False)
    line = "describe in.csv --labels truth --weight w --kind guess=category --json"
    result = json.loads(run(f"{line} --profile profile.csv"))
    assert [cluster["size"] for cluster in result["clusters"]] == [40, 80, 120]
    assert {"column": "guess", "kind": "category", "note": ""} in result["columns"]
    total = np.average(survey()["age"], weights=1 + GROUP)
    assert result["profile"][0]["total"] == pytest.approx(total)
    assert pd.read_csv("profile.csv", index_col=0)["total"]["age"] == pytest.approx(total)
    assert set(result["drivers"]) >= {"age", "balance"}


@pytest.mark.parametrize("line", ["describe --labels truth", "score --labels guess --labels truth"])
def test_the_other_commands_report_too(run, tmp_path, line):
    run(f"{line} survey.csv --report out.html")
    page = Page((tmp_path / "out.html").read_text(encoding="utf-8"))
    assert all(words in page.text for words in ("Profile", "A map", "north", MARKUP))
    assert not {"script", "b"} & set(page.tags)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_report_is_self_contained_and_shows_markup_as_text(run, tmp_path):
    run(f"{SELECT} --top 9 --report out.html")
    page = Page((tmp_path / "out.html").read_text(encoding="utf-8"))
    assert not {"script", "b", "link"} & set(page.tags)
    assert page.tags.index("h1") < page.tags.index("img")
    assert "3 distinct clusters" in page.text
    assert "stability 1.00" in page.text
    assert MARKUP in page.text
    pictures = [b64decode(link.removeprefix("data:image/svg+xml;base64,")) for link in page.links]
    words = ["".join(ElementTree.fromstring(picture).itertext()) for picture in pictures]
    assert len(words) == 4
    assert any(MARKUP in text and "東京" in text for text in words)


def test_score_ranks_the_columns_and_gives_the_library_value(run):
    line = "score survey.csv --labels guess --labels truth --columns age,balance --json"
    result = json.loads(run(f"{line} --index silhouette --no-scale"))
    best, other = result["candidates"]
    assert (result["best"], other["k"]) == ("truth", 3)
    points = survey()[["age", "balance"]]
    assert best["silhouette"] == pytest.approx(fastcvi.silhouette_score(points, GROUP))
    assert "truth" in run("score survey.csv --labels truth")


@pytest.mark.parametrize(
    ("options", "clusters"),
    [
        ("--labels truth", ["north", "south", "west"]),
        ("--labels truth --noise-label west", ["north", "south"]),
        ("--labels guess", [0, 1, 2]),
        ("--labels guess --noise-label=", [-1, 0, 1, 2]),
    ],
)
def test_describe_uses_the_files_own_labels(run, options, clusters):
    result = json.loads(run(f"describe survey.csv {options} --json"))
    assert [cluster["cluster"] for cluster in result["clusters"]] == clusters
    assert "id" in result["left_out"]


def test_generate_gives_the_library_tables(run):
    made = pd.read_csv(io.StringIO(run("generate --rows 11 --columns 6 --seed 4")))
    assert_array_equal(made, np.c_[fastcvi.catbird(6, [4] * 3, [4, 4, 3], random_state=4)])
    run("generate canard --size 5 --size 2 --categories 300 --no-labels -o made.parquet")
    expected = fastcvi.canard(30, 300, [5, 2], random_state=0)[0]
    assert_array_equal(pd.read_parquet("made.parquet"), expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select nowhere.csv", "nowhere.csv: No such file"),
        ("select survey.csv --output ./survey.csv", "is the input"),
        ("select survey.csv --report survey.csv", "is the input"),
        ("select survey.csv --output a.csv --report a.csv", "the same file"),
        ("select survey.csv --output no/a.csv", "no folder"),
        ("select survey.csv --output a.txt", "must end in"),
        ("select survey.csv --min-k 5 --max-k 3", "--min-k"),
        ("select survey.csv --k 3 --max-k 4", "either --k"),
        ("select survey.csv --min-size big", "a share"),
        ("select survey.csv --index best", "'best'"),
        ("select survey.csv --columns id", "id"),
        ("select survey.csv --delimiter ;;", "one ASCII character"),
        ("score survey.csv", "--labels"),
        ("score survey.csv --labels truth --index sledge", "'truth' cannot be scored"),
        ("describe survey.csv --labels trth", "did you mean 'truth'"),
        ("describe survey.csv --labels truth --kind age=big", "COLUMN=KIND"),
        ("describe survey.csv --labels truth --weight guess", "negative"),
        ("generate --rows 2", "cannot fill"),
        ("cluster", "No such command"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(run, capsys, tmp_path, line, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match=r"^[12]$"):
        run(line)
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_failure_while_writing_keeps_the_old_file(run, tmp_path, monkeypatch):
    def fill_the_disk(table, file, *_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(writing, "write_table", fill_the_disk)
    before = (tmp_path / "survey.csv").read_bytes()
    with pytest.raises(SystemExit):
        run("generate -o survey.csv")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, **options)


def test_standard_input_is_read_and_never_overwritten(run):
    with open("survey.csv", "rb") as file:
        done = python("-m", "fastcvi", "describe", "-", "--labels", "truth", stdin=file)
    assert b"north" in done.stdout
    with open("survey.csv", "rb") as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", file)
        with pytest.raises(SystemExit):
            run("select - -o survey.csv")


@pytest.mark.parametrize(("line", "word"), [("--help", "select"), ("select --help", "--report")])
def test_help_loads_nothing_heavy(line, word):
    done = python("-X", "importtime", "-m", "fastcvi", *line.split(), text=True)
    assert word in done.stdout
    heavy = "numpy", "pandas", "pyarrow", "sklearn", "matplotlib"
    assert not any(name in done.stderr for name in heavy)


def test_without_the_extra_one_line_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(SystemExit):
        main([])
    assert capsys.readouterr().err.endswith('pip install "fastcvi[cli]"\n')


def test_distances_are_described_by_medoids(run):
    places = 10 * GROUP[:45] + np.linspace(0, 1, 45)
    names = [f"site {row}" for row in range(45)]
    pd.DataFrame(abs(places[:, None] - places), names, names).to_csv("distances.csv")
    line = "select distances.csv --metric precomputed --k 3"
    printed = run(f"{line} --report report.html")
    assert "15 rows, of which 'site 22' is the most central" in printed
    assert not re.search(r"axis \d+ [<>(]", printed)
    assert "axis 1" not in Path("report.html").read_text("utf-8")
    clusters = json.loads(run(f"{line} --json"))["clusters"]
    assert sorted(cluster["medoid"] for cluster in clusters) == names[21:24]
    with pytest.raises(SystemExit):
        run(f"{line} --profile profile.csv")


def test_report_gives_the_mean_silhouette_of_all_rows(run, monkeypatch):
    monkeypatch.setattr("fastcvi._cli.report.SILHOUETTE_ROWS", 12)
    run("describe survey.csv --labels truth --columns balance --report report.html")
    drawings = re.findall(r"svg\+xml;base64,([^\"]+)", Path("report.html").read_text("utf-8"))
    mean = fastcvi.silhouette_score(survey()[["balance"]], GROUP)
    assert any(f"mean of all rows {mean:.2f}".encode() in b64decode(each) for each in drawings)


@pytest.mark.parametrize("clusters", [2, 4])
def test_map_separates_only_real_clusters(clusters):
    noise, codes = np.random.default_rng(0).normal(size=(200, 2000)), np.arange(200) % clusters
    random, real = (
        fastcvi.silhouette_score(row_map._project(points - points.mean(axis=0), codes), codes)
        for points in (noise, noise + 25 * np.eye(clusters, 2000)[codes])
    )
    assert random < 0.1 < 0.6 < real


def test_only_formulas_are_defused_among_signed_numbers():
    cells = {"a": ["-1.5", "", "+2e3"], "b": ["-1", "-inf", None], "c": ["-1", "-A1", "1"]}
    writing.write_table(pa.table(cells), file := io.BytesIO(), ".csv")
    assert file.getvalue() == b"a,b,c\n-1.5,-1,-1\n,'-inf,'-A1\n+2e3,,1\n"
