"""How select_k and compare read a raw table."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from fastcvi import select_k
from fastcvi.selection import Encoding
from tests.containers import NUMBER_TABLES

X, Y = make_blobs(300, 2, centers=[[0, 0], [8, 0], [0, 8]], random_state=0)


def survey():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "row": np.arange(300),
            "customer_id": random.choice(10**6, 300, replace=False),
            "age": np.where(random.random(300) < 0.1, np.nan, X[:, 0] * 3 + 40),
            "paid": random.choice(50, 300) + (X[:, 1] * 1e4).astype(int),
            "town": np.where(random.random(300) < 0.1, None, np.array(["a", "b", "c"])[Y]),
            "stars": random.integers(1, 6, 300),
            "member": random.random(300) < 0.5,
            "remark": [f"note {row % 290}" for row in range(300)],
            "year": 2024,
            "blank": np.nan,
            "sent": pd.date_range("2024-01-01", periods=300),
        }
    )


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas])
def test_a_raw_table_is_clustered_and_reported(container):
    table = container(survey())
    result = select_k(table)
    assert adjusted_rand_score(Y, result.labels) > 0.95
    assert table.equals(container(survey()))
    columns = result.encoding.columns.set_index("column")
    assert columns["kind"][columns["used"]].to_dict() == {
        "age": "number",
        "paid": "number",
        "town": "category",
        "stars": "rating",
        "member": "flag",
    }
    assert columns["missing"]["age"] == survey()["age"].isna().sum()
    assert columns["treatment"]["paid"] == "standardised"
    reasons = dict(result.encoding.left_out)
    assert "identifier" in reasons["row"]
    assert "free text" in reasons["remark"]
    assert (reasons["year"], reasons["blank"]) == ("constant", "empty")
    assert all(name in str(result) for name in reasons)
    assert result.encoding.points.shape == (300, 7)


@pytest.mark.parametrize("name", NUMBER_TABLES)
def test_every_container_gives_the_same_points(name):
    table = (X * 4 + 40).round()
    np.testing.assert_array_equal(Encoding(NUMBER_TABLES[name](table)).points, table)


def test_columns_are_standardised_only_if_their_units_differ():
    np.testing.assert_array_equal(Encoding(X * [1, 5]).points, X * [1, 5])
    np.testing.assert_array_equal(Encoding(X * [1, 50], scale=False).points, X * [1, 50])
    for encoding in Encoding(X * [1, 50]), Encoding(X, scale=True):
        np.testing.assert_allclose(encoding.points.std(axis=0), 1, rtol=0.01)


def test_a_gap_is_filled_from_its_row_whatever_the_order():
    table = np.c_[X, Y * 100 + X[:, 0]]
    holed = table.copy()
    holed[::5, 2] = np.nan
    filled = Encoding(holed, scale=False).points
    assert np.abs(filled - table)[::5, 2].mean() < table[:, 2].std() / 2
    np.testing.assert_allclose(Encoding(holed[::-1], scale=False).points[::-1], filled)


def test_rare_values_are_pooled():
    encoding = Encoding(pd.DataFrame({"town": np.arange(900) % 80}), categorical=True)
    assert encoding.points.shape == (900, 51)
    assert "30 rarest" in encoding.columns["treatment"][0]


def test_narrow_integers_do_not_overflow():
    ratings = np.tile(np.array([[-128, 125], [-127, 126], [-126, 127]], np.int8), (20, 1))
    np.testing.assert_array_equal(Encoding(ratings).table.codes(slice(3)).T, [[0, 1, 2]] * 2)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.ones((9, 2)), "no column of X .* constant"),
        (pd.DataFrame({"a": [1, 2, np.inf]}), "infinity at row 2, column 'a'"),
        (np.arange(9), "2-D"),
        (np.empty((0, 2)), "no rows"),
    ],
)
def test_bad_tables(table, message):
    with pytest.raises(ValueError, match=message):
        select_k(table)
