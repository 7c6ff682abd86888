"""The schema: what each column is taken to be, and reading other tables by it."""

import json
from functools import reduce

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from fastcvi._table.schema import Schema, Table, read_table
from fastcvi._table.schema.inference import infer_schema
from fastcvi._table.schema.source import read_source
from fastcvi._table.schema.summary import merge_summaries, summarise

N = 600
AGREEMENT = ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree")


def survey():
    rng = np.random.default_rng(0)
    ids = rng.integers(60_000, 1_400_000, N)
    ids[1:100:2] = ids[0:100:2]
    return pd.DataFrame(
        {
            "row": np.arange(N),
            "account": ids,
            "store_id": rng.choice([3, 17, 250], N),
            "height": np.where(rng.random(N) < 0.1, np.nan, rng.normal(170, 9, N)),
            "age": np.where(rng.random(N) < 0.05, 999, rng.integers(18, 80, N)),
            "stars": rng.choice([1, 2, 3, 4, 5, 99], N),
            "member": rng.random(N) < 0.5,
            "ticked": np.where(rng.random(N) < 0.3, 1, np.nan),
            "crossed": rng.choice(["x", ""], N),
            "opinion": rng.choice([*AGREEMENT, "Don't know"], N),
            "town": rng.choice(["Oslo", "Bergen", "Bodø", None], N),
            "uses": [";".join(np.array(list("abcd"))[row]) for row in rng.random((N, 4)) < 0.5],
            "embedding": list(rng.normal(size=(N, 3))),
            "sent": pd.date_range("2024-01-01", periods=N),
            "born": pd.date_range("1980-01-01", periods=N).strftime("%d/%m/%Y"),
            "remark": [f"secret {row}" for row in range(N)],
            "year": 2024,
            "blank": np.nan,
        }
    )


KINDS = {
    **dict.fromkeys(["row", "account"], "identifier"),
    **dict.fromkeys(["store_id", "town"], "category"),
    **dict.fromkeys(["height", "age"], "number"),
    **dict.fromkeys(["stars", "opinion"], "rating"),
    **dict.fromkeys(["member", "ticked", "crossed"], "flag"),
    **dict.fromkeys(["sent", "born"], "date"),
    **{"uses": "answers", "embedding": "vector", "remark": "text"},
    **{"year": "constant", "blank": "empty"},
}


def fields_of(X, *options):
    schema = read_table(X, *options).schema
    return dict(zip(schema.names, schema.fields, strict=True))


def field_of(values, name="x", kind=None):
    column = values if isinstance(values, pd.Categorical) else list(values) * 10
    return fields_of(pd.DataFrame({name: column}), kind and {name: kind})[name]


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X,
        pl.from_pandas,
        pa.table,
        lambda X: X.sample(frac=1, random_state=0).iloc[:, ::-1],
        lambda X: pd.concat([X] * 5),
        lambda X: X.assign(**-X.select_dtypes("number")),
    ],
)
def test_kinds_survive_containers_order_copies_and_sign(change):
    fields = fields_of(change(survey()))
    assert {name: field.kind for name, field in fields.items()} == KINDS
    assert [abs(fields[name].no_answer[0]) for name in ("age", "stars")] == [999, 99]
    assert fields["opinion"].levels == AGREEMENT


def test_numbers_and_codes():
    X = survey()
    table = read_table(X)
    expected = np.c_[X["height"], X["age"].mask(X["age"] == 999), np.stack(X["embedding"])]
    assert_array_equal(table.numbers(), expected)
    codes = dict(zip((v.name for v in table.schema.variables), table.codes().T, strict=True))
    assert_array_equal(codes["stars"], np.where(X["stars"] == 99, -1, X["stars"] - 1))
    assert_array_equal(codes["ticked"], X["ticked"] == 1)
    assert_array_equal(codes["crossed"], X["crossed"] == "x")
    assert_array_equal(codes["uses: c"], X["uses"].str.contains("c"))
    assert_array_equal(codes["opinion"], pd.Index(AGREEMENT).get_indexer(X["opinion"]))
    rows = np.array([7, 3])
    assert_array_equal(table.codes(rows), table.codes()[rows])
    missing = dict(zip(X, table.missing, strict=True))
    assert (missing["stars"], missing["ticked"]) == ((X["stars"] == 99).sum(), 0)


def test_chunks_give_the_schema_of_the_whole():
    X = survey()
    parts = [summarise(read_source(X[start : start + 70]), {}, 1) for start in range(0, N, 70)]
    merged, whole = reduce(merge_summaries, parts), read_table(X)
    assert infer_schema(merged, {}) == whole.schema
    for ours, theirs in zip(merged.numbers, whole.summary.numbers, strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    "levels",
    [
        ("Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Satisfied", "Very satisfied"),
        ("Not at all likely", "Not very likely", "Somewhat likely", "Extremely likely"),
        ("strongly oppose", "oppose", "support"),
        ("Never", "Rarely", "Sometimes", "Often", "Always"),
        ("Poor", "Fair", "Good", "Very good", "Excellent"),
        ("Under 18", "18-24", "25 to 64", "65+"),
        ("1", "2", "3 or more"),
        ("1 - Useless", "2", "3", "10 - Superb"),
    ],
)
def test_worded_scales(levels):
    field = field_of(sorted(levels))
    assert (field.kind, field.levels) == ("rating", levels)


@pytest.mark.parametrize(
    "values",
    [
        ["1. White", "2. Black", "3. Asian"],
        ["Yes", "No", "Don't know"],
        ["Yes, often", "Yes", "No", "No, never", "No, often"],
        ["Paris, TX", "Paris, FR", "Lyon, FR", "Lyon, TX", "Waco, TX", "Waco, FR"],
        ["1.1", "1.10", "1.2"],
        ["NA", "EU"],
    ],
)
def test_plain_categories(values):
    assert field_of(values)[:2] == ("category", tuple(sorted(values)))


@pytest.mark.parametrize(
    ("values", "n_columns", "codes"),
    [
        ([1, 2, 3, 4, 5, -9], 1, (-9,)),
        ([0, 1, 2, 3, 98, 99], 1, (98, 99)),
        ([1, 2, 3, 4, 5, 8, 9], 3, (8, 9)),
        ([1, 2, 3, 4, 5, 9], 1, ()),
        ([0, 1, 2, 3, 9], 3, ()),
        ([-2, -1, 1, 2], 3, ()),
        ([-1, 0, 1, 2, 3], 3, ()),
        ([10, 50, 99], 3, ()),
        ([*range(100)], 1, ()),
    ],
)
def test_no_answer_codes(values, n_columns, codes):
    X = np.tile(np.array(values * 9)[:, None], n_columns)
    assert fields_of(X)[0].no_answer == codes


@pytest.mark.parametrize("name", ["CUSTOMERID", "PassengerId", "order_no", "Respondent", "ID"])
def test_a_name_marks_an_identifier_that_often_repeats(name):
    assert field_of(range(0, 900, 7), name).kind == "identifier"
    assert field_of(range(0, 900, 7), "paid").kind == "number"


def test_declared_orders_lists_and_numbers_beside_words():
    tiers = pd.Categorical(["gold", "tin"] * 9, ["tin", "silver", "gold"], ordered=True)
    for X in pd.DataFrame({"x": tiers}), pa.table({"x": pa.array(tiers)}):
        assert fields_of(X)["x"][:2] == ("rating", ("tin", "silver", "gold"))
    assert field_of([["a", "b"], [], ["b"], None])[:2] == ("answers", ("a", "b"))
    assert "differ in length" in field_of([[0.5], [0.5, 1.5]]).left_out
    views = pa.table({"x": pa.array([["a"], ["b", "a"], []], pa.list_(pa.string_view()))})
    assert fields_of(views)["x"].levels == ("a", "b")
    waits = pd.DataFrame({"x": ["1 days 12:00:00", "3 days", "-1 days +18:00:00"]})
    assert read_table(waits).numbers().ravel().tolist() == [1.5, 3, -0.25]
    assert field_of(["[0.5, 1]", "[2, 3e-1]"]).width == 2
    assert field_of(["?", *map(str, range(30))]).kind == "number"
    assert "day or month" in field_of(["01/02/2024", "03/04/2024"]).left_out


def test_overrides():
    kinds = {"row": "number", "stars": "category", "sent": "number", "height": "ignored"}
    fields = fields_of(survey(), kinds | {"town": ["Oslo", "Bodø", "Bergen"]})
    assert {name: fields[name].kind for name in kinds} == kinds
    assert fields["town"][:2] == ("rating", ("Oslo", "Bodø", "Bergen"))
    for wrong, message in [
        ({"town": "number"}, "holds 'Bergen'"),
        ({"town": "rating"}, "order of its values"),
        ({"town": "flag"}, "3 different"),
        ({"town": "colour"}, "must be one of"),
        ({"nope": "number"}, "does not have"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_table(survey(), wrong)


def test_a_saved_schema_reads_new_rows():
    X = survey()
    table = read_table(X)
    text = json.dumps(table.schema.to_dict(), allow_nan=False)
    assert not any(word in text for word in ("secret", "remark", "account"))
    schema = Schema.from_dict(json.loads(text))
    new = Table.like(schema, X.drop(columns=["row", "remark"]).iloc[:5, ::-1].assign(extra=1))
    assert_array_equal(new.numbers(), table.numbers()[:5])
    assert_array_equal(new.codes(), table.codes()[:5])
    odd = Table.like(schema, X[:1].assign(town="Paris", stars=None, height=None, store_id="17"))
    codes = dict(zip((v.name for v in schema.variables), odd.codes()[0], strict=True))
    assert (codes["town"], codes["stars"], codes["store_id"]) == (-1, -1, 1)
    assert np.isnan(odd.numbers()[0, 0])
    with pytest.raises(ValueError, match="lacks the column 'age'"):
        Table.like(schema, X.drop(columns="age"))
    with pytest.raises(ValueError, match="'age' must hold numbers, but has 'old'"):
        Table.like(schema, X.assign(age="old")).numbers()
    for damaged in ({}, {"columns": [3]}, {"columns": [{"count": 1, "kind": "flag"}]}):
        with pytest.raises(ValueError, match="damaged"):
            Schema.from_dict(damaged)


def test_wide_and_sparse_tables_stay_one_block():
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (200, 64)).astype(np.float32)
    pixels[:, :2], pixels[0, 1] = 0, 3
    for X in pixels, pd.DataFrame(pixels, copy=False).rename(columns="p{}".format):
        table = read_table(X)
        assert {field.kind for field in table.schema.fields} == {"number"}
        assert np.shares_memory(table.numbers(), table.block)
    assert read_table(pixels).block is pixels
    words = sparse.random(50, 10**6, 1e-5, "csr", random_state=rng)
    table = read_table(words)
    assert table.block is words
    assert Table.like(Schema.from_dict(table.schema.to_dict()), words).block is words


@pytest.mark.parametrize("blank", ["", "   "])
def test_blank_text_is_a_missing_cell(blank):
    towns = np.array(["Oslo", "Bergen", "Bodø", None] * 30)
    times = np.array([f"{row} past" if row < 30 else None for row in range(120)])
    with_gaps = pd.DataFrame({"town": towns, "time": times})
    expected, found = read_table(with_gaps), read_table(with_gaps.fillna(blank))
    assert found.schema.left_out == expected.schema.left_out != []
    assert_array_equal(found.codes(), expected.codes())


@pytest.mark.parametrize(
    ("values", "kind"),
    [(["1.2", "6.9", "8.03", "."], "number"), (["1.1", "1.2", "2.1"], "category")],
)
def test_a_few_fractions_beside_a_missing_mark_are_numbers(values, kind):
    assert field_of(values).kind == kind
