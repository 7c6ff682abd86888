"""The input layer: every container gives the same labels, points and columns, or a clear error."""

import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import fastcvi
from fastcvi._table import read_columns, read_labels, read_points, read_sparse
from tests.containers import DTYPES, NUMBER_TABLES, TEXT_COLUMNS

CODES = np.array([2, 0, 1, 1, 0, 2])


def encoded(labels, noise_label=-1):
    partition, names = read_labels(labels, None, noise_label)
    return partition.codes.tolist(), names.tolist()


@pytest.mark.parametrize(
    "names",
    [
        *(np.array([1, 2, 100], dtype) for dtype in DTYPES),
        np.array([-(2**63), 0, 2**63 - 1]),
        np.array([0, 2**64 - 2, 2**64 - 1], np.uint64),
        np.array([-2, 2**63, 2**63 + 1], object),
        np.array([1, 2**70, 2**70 + 1], object),
        np.array([0.5, 1e18, 1e300]),
        np.array(["", "a", "é"]),
        np.array([b"a", b"ab", b"b"]),
        np.array([1, "1", "a"], object),
    ],
    ids=repr,
)
@pytest.mark.parametrize("wrap", [np.asarray, np.ndarray.tolist, lambda a: a[:, None]])
def test_labels_of_any_type_are_numbered_in_sorted_order(names, wrap):
    assert encoded(wrap(names[CODES])) == (CODES.tolist(), names.tolist())


@given(st.lists(st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1), min_size=1))
def test_integer_labels_match_numpy(labels):
    names, codes = np.unique(labels, return_inverse=True)
    found = read_labels(np.array(labels), len(labels), None, min_clusters=1)
    assert_array_equal(found.names, names)
    assert_array_equal(found.partition.codes, codes)
    assert_array_equal(found.partition.sizes, np.bincount(codes))


def test_very_many_text_labels_are_sorted():
    labels = np.random.default_rng(0).permutation(70_000).astype(str)
    found = read_labels(labels, None, None)
    assert_array_equal(found.names, np.sort(labels))
    assert_array_equal(found.names[found.partition.codes], labels)


@pytest.mark.parametrize("wrap", TEXT_COLUMNS.values(), ids=TEXT_COLUMNS)
def test_text_labels_in_any_container(wrap):
    assert encoded(wrap(["b", "a", "c", "a"]), "c") == ([1, 0, -1, 0], ["a", "b"])
    gappy = wrap(["b", "a", None, "a"])
    with pytest.raises(ValueError, match="missing value at row 2"):
        encoded(gappy)
    assert encoded(gappy, np.nan) == ([1, 0, -1, 0], ["a", "b"])


@pytest.mark.parametrize(
    "wrap",
    [list, pd.Series, pd.Index, pd.Categorical, pd.DataFrame, pd.array, pl.Series, pa.array],
)
def test_number_labels_in_any_container(wrap):
    assert encoded(wrap([5, -1, 3])) == ([1, -1, 0], [3, 5])
    assert encoded(wrap([5.0, -1.0, 3.0])) == ([1, -1, 0], [3, 5])
    assert encoded(wrap([True, False, True])) == ([1, 0, 1], [False, True])
    with pytest.raises(ValueError, match="missing value at row 1"):
        encoded(wrap([5, None, 3]))


def test_noise_label_matches_by_value():
    assert encoded([0, 1, 2], np.int8(2)) == encoded([0, 1, 2], 2.0) == ([0, 1, -1], [0, 1])
    for absent in (None, "2", 2.5, 2**80, np.nan, np.inf):
        assert encoded([0, 1, 2], absent)[0] == [0, 1, 2]
    assert encoded(np.array([0, 255], np.uint8))[0] == [0, 1]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1], "3 rows but there are 2 labels"),
        (np.eye(3), "must be 1D"),
        (None, "got NoneType"),
        ([0, 0, 0], "at least 2 clusters"),
        ([0, 0, -1], "noise_label=None"),
        ([0, 1, np.inf], "infinity at row 2"),
        (["a", np.nan, "b"], "missing value at row 1"),
        (pd.Series([[0], [1], [2]]), "single value"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        read_labels(labels, 3, -1)


@pytest.mark.parametrize("wrap", NUMBER_TABLES.values(), ids=NUMBER_TABLES)
def test_points_in_any_container(wrap):
    X = np.random.default_rng(0).integers(0, 4, (6, 8))
    assert_array_equal(read_points(wrap(X)), X)


def test_points_are_not_copied():
    X = np.zeros((1 << 18, 5))
    for table in (X, X[::2, 1:], pd.DataFrame(X, copy=False)):
        assert np.may_share_memory(read_points(table), X)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "no rows"),
        (pd.DataFrame({"a": []}), "no rows"),
        (np.zeros((3, 0)), "no columns"),
        ([1.0, 2.0], "reshape"),
        (np.zeros((2, 2, 2)), "2-D"),
        ([[1, 2], [3]], "row 1 has 1"),
        (np.ones((2, 2), complex), "complex"),
        (sparse.csr_array(np.ones((2, 2), complex)), "complex"),
        ([[1, "x"], [2, "y"]], "column 1 holds 'x' at row 0"),
        (pd.DataFrame({"a": [1, 2], "city": [3, "Rio"]}), "column 'city' holds 'Rio' at row 1"),
        (pd.DataFrame({"day": pd.date_range("2020", periods=2, tz="UTC")}), "'day' holds dates"),
        ([[date(2020, 1, 1)], [None]], "0 holds dates"),
        (pd.DataFrame({"a": pd.Categorical(np.zeros(2, "M8[ns]"))}), "'a' holds dates"),
        (pd.DataFrame({"a": pd.array([1, None])}), "row 1, column 'a'"),
        (pl.DataFrame({"a": [1, 2], "b": [True, None]}), "row 1, column 'b'"),
        (pl.DataFrame({"a": [[1], [2]]}), "single value"),
        (pl.LazyFrame({"a": [1]}), "collect"),
        (sparse.csr_array((1 << 14, 1 << 14)), "needs dense data"),
    ],
)
def test_bad_points(X, message):
    with pytest.raises(ValueError, match=message):
        read_points(X)


def test_masked_cells_are_missing():
    X = np.ma.masked_equal([[1, 2], [3, 9]], 9)
    assert_array_equal(read_points(X), [[1, 2], [3, np.nan]])


@pytest.mark.parametrize(
    "wrap", [pd.DataFrame, lambda data: pd.DataFrame(data, dtype=object), pl.DataFrame, pa.table]
)
def test_columns_of_a_mixed_table(wrap):
    data = {
        "text": ["b", None, "a"],
        "flag": [True, None, False],
        "count": [3, None, 1],
        "price": [Decimal("0.1"), None, Decimal("2.0")],
        "empty": [None, None, None],
    }
    text, flag, count, price, empty = columns = read_columns(wrap(data))
    assert [column.name for column in columns] == list(data)
    assert (text.values.tolist(), text.categories.tolist()) == ([1, -1, 0], ["a", "b"])
    assert_array_equal(flag.values, [1, np.nan, 0])
    assert_array_equal(price.values, [0.1, np.nan, 2])
    assert count.as_categories().values.tolist() == [1, -1, 0]
    assert all(column.missing.tolist() == [False, True, False] for column in columns[:-1])
    assert empty.missing.all()


def test_repeated_sparse_cells_are_summed_in_a_copy():
    X = sparse.csr_array(([1, 1, 1], [1, 0, 1], [0, 3]), shape=(1, 2))
    assert read_sparse(X).values.ravel().tolist() == [1, 2]
    assert X.indices.tolist() == [1, 0, 1]


def test_import_and_plain_arrays_load_only_numpy():
    script = (
        "import sys, numpy as np, fastcvi;"
        "fastcvi.csp_score(np.eye(4), np.array(['a', 'a', 'b', 'b']));"
        "print({'pandas', 'scipy', 'sklearn', 'joblib', 'dask'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "container",
    [
        lambda cells: pd.array(cells, "Int64"),
        lambda cells: pd.Series(cells, dtype="uint64[pyarrow]"),
        lambda cells: np.ma.masked_equal([cell or 0 for cell in cells], 0),
        lambda cells: pl.Series(cells, dtype=pl.Int128),
        lambda cells: pl.Series(cells, dtype=pl.Decimal(30, 0)),
        lambda cells: pl.DataFrame({"g": cells}),
        pa.array,
        list,
    ],
)
def test_long_integer_labels_stay_apart_beside_a_gap(container):
    labels = container([None, 2**60, 2**60, 2**60 + 1, 2**60 + 1])
    X = np.array([[9], [0], [1], [5], [6]])
    expected = fastcvi.silhouette_score(X[1:], [0, 0, 1, 1])
    assert fastcvi.silhouette_score(X, labels, noise_label=np.nan) == expected


def test_huge_integers_are_coordinates_only_if_floats_tell_them_apart():
    labels = np.arange(60) % 3
    X = (labels * 100 + np.arange(60) % 7)[:, None]
    expected = fastcvi.silhouette_score(X, labels)
    assert fastcvi.silhouette_score(pl.DataFrame(X).cast(pl.Int128), labels) == expected
    assert fastcvi.silhouette_score(X * 10**9 + 17 * 10**17 + 1, labels) == pytest.approx(expected)
    near = X + 17 * 10**17
    for table in near, near.tolist(), pd.DataFrame(near).assign(b=0.5), pl.DataFrame(near):
        for call in fastcvi.silhouette_score, lambda X, _: fastcvi.select_k(X):
            with pytest.raises(ValueError, match="subtract the column's least value"):
                call(table, labels)
