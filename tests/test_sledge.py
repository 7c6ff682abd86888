"""SLEDge and the count kernel under it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fastcvi import compat, sledge_score, sledge_score_clusters
from tests.containers import NUMBER_TABLES, TEXT_COLUMNS
from tests.forcing import on_every_path
from tests.reference import sledge as reference
from tests.tables import labelled_tables, without_noise

GOLDEN = json.loads((Path(__file__).parent / "golden" / "sledge.json").read_text())
LAYOUTS = st.sampled_from([np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array])
FRACTIONS = st.sampled_from([0.0, 0.1, 0.5, 1.0])
THRESHOLDS = st.none() | FRACTIONS


def check_every_path(table, labels, expected, threshold=None, **options):
    results = on_every_path(
        lambda n_jobs: sledge_score_clusters(
            table, labels, threshold, None, n_jobs=n_jobs, **options
        )
    )
    assert_allclose(results[0], expected, atol=1e-12)
    for result in results:
        assert_array_equal(result, results[0])


@pytest.mark.parametrize("case", GOLDEN)
def test_published_values(case):
    X, labels = np.array([list(map(int, row)) for row in case["rows"]]), case["labels"]
    for known in case["results"]:
        t = known["particular_threshold"]
        assert_allclose(sledge_score_clusters(X, labels, t, None), known["indicators"])
        assert_allclose(reference.indicators(X, np.array(labels), t), known["indicators"])
        assert_allclose(sledge_score(X, labels, t), known["median"])
        assert_allclose(compat.sledge.sledge_score(X, labels, t), known["harmonic"])
        hammered = compat.sledgehammer.sledgehammer_score(X, labels, particular_threshold=t)
        assert_allclose(hammered, known["sledgehammer"])
        fractions, thresholds = compat.sledge.sledge_curve(X, labels, t)
        assert_allclose(fractions, known["curve_fractions"])
        assert_allclose(thresholds, known["curve_thresholds"])


@given(labelled_tables(), LAYOUTS, st.sampled_from(["u1", "i2", "f4", "i8"]), THRESHOLDS, FRACTIONS)
def test_single_features(data, layout, dtype, threshold, min_support):
    X, labels = data
    expected = reference.indicators(*without_noise(X, labels), threshold, min_support=min_support)
    table = layout(X if np.isnan(X).any() else X.astype(dtype))
    check_every_path(table, labels, expected, threshold, min_support=min_support)


@given(labelled_tables(st.integers(1, 7)), LAYOUTS, THRESHOLDS, FRACTIONS, st.integers(2, 4))
def test_patterns(data, layout, threshold, min_support, max_len):
    X, labels = data
    mining = {"min_support": min_support, "max_len": max_len}
    expected = reference.indicators(*without_noise(X, labels), threshold, **mining)
    check_every_path(layout(X), labels, expected, threshold, **mining)


@given(
    labelled_tables(st.integers(1, 4), n_values=3),
    LAYOUTS,
    st.sampled_from([1, -1, 0.5, 1e6]),
    st.integers(1, 2),
)
def test_codes_are_one_hot_features(data, layout, step, max_len):
    X, labels = data
    rows, kept = without_noise(X, labels)
    expected = reference.indicators(reference.one_hot(rows), kept, max_len=max_len)
    check_every_path(layout(X * step), labels, expected, categorical=True, max_len=max_len)


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize(("shape", "max_len"), [((300_000, 4), 2), ((40, 9000), 1)])
def test_tables_of_many_tasks(layout, shape, max_len):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, shape[0])
    X = rng.random(shape) < rng.choice([0.2, 1, 1], (2, shape[1]))[labels]
    expected = reference.indicators(X, labels, max_len=max_len)
    check_every_path(layout(X), labels, expected, max_len=max_len)


@given(labelled_tables(), st.sampled_from(["median", "harmonic", "geometric"]), st.booleans())
def test_aggregations_and_weights(data, aggregation, weighted):
    weights = (0.3, 0.1, 2, 0.1) if weighted else (1, 1, 1, 1)
    expected = reference.aggregate(
        reference.indicators(*without_noise(*data)) * weights, aggregation
    )
    score = sledge_score(*data, None, aggregation, weights=weights if weighted else None)
    assert type(score) is float
    assert_allclose(score, expected.mean())


@pytest.mark.parametrize("wrap", NUMBER_TABLES.values(), ids=NUMBER_TABLES)
def test_any_container(wrap):
    rng = np.random.default_rng(0)
    X, labels = rng.integers(0, 2, (30, 70)), rng.integers(0, 3, 30)
    for options in ({}, {"max_len": 2, "min_support": 0.4}, {"categorical": True}):
        assert sledge_score(wrap(X), labels, 0.5, **options) == pytest.approx(
            sledge_score(X, labels, 0.5, **options), abs=1e-14
        )
    X[17, 66] = 2
    with pytest.raises(ValueError, match=r"column (66|'c66'|'a') holds 2,.*categorical=True"):
        sledge_score(wrap(X), labels)
    labels[17] = -1
    assert sledge_score(wrap(X), labels) == sledge_score(*without_noise(X, labels))


@pytest.mark.parametrize("kind", ["objects", "pandas", "pandas string", "categorical"])
@pytest.mark.parametrize("max_len", [1, 3])
def test_text_beside_flags(kind, max_len):
    labels = np.array([0, 0, 0, 1, 1, 1])
    flags = np.array([[1, 1, 0, 0, np.nan, 1], [0, 0, 1, 1, 1, 1]]).T
    text = TEXT_COLUMNS[kind](["a", None, "b", "b", "c", "b"])
    frame = pd.DataFrame(
        {"p": flags[:, 0], "text": text, "q": flags[:, 1], "n": [7, 7, 7, 8, 8, 7]}
    )
    codes = np.array([[0, np.nan, 1, 1, 2, 1], frame["n"]]).T
    expected = reference.indicators(
        np.hstack([flags, reference.one_hot(codes)]), labels, max_len=max_len
    )
    check_every_path(frame, labels, expected, max_len=max_len, categorical=["n"])


def test_a_support_on_the_bound_stays():
    X = np.repeat([1, 0, 1, 0], [3, 7, 9, 1])[:, None]
    parts = sledge_score_clusters(X, np.repeat([0, 1], 10), 1.0, None)
    assert_allclose(parts[:, 0], [0, 0.9])


def test_a_huge_sparse_table_stays_sparse():
    n = 1_000_000
    parts = sledge_score_clusters(sparse.identity(n, format="coo"), np.arange(n) % 2, None, None)
    assert_allclose(parts, [[2 / n, 1, 1, (2 / n) ** 0.5]] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"particular_threshold": 1.5}, "particular_threshold"),
        ({"min_support": np.nan}, "min_support"),
        ({"aggregation": None}, "aggregation"),
        ({"weights": [1, 1, 1]}, "weights"),
        ({"weights": [1, 1, 1, -1]}, "weights"),
        ({"max_len": 0}, "max_len"),
        ({"categorical": ["x"]}, "'x'"),
        ({"X": [[0.5], [1]]}, "holds 0.5"),
        ({"X": [[np.inf], [1]]}, "holds inf"),
        ({"X": [[-1], [1]]}, "holds -1"),
        ({"X": [0, 1]}, "2-D"),
        ({"X": pd.DataFrame({"day": pd.date_range("2020", periods=2)})}, "'day' holds dates"),
        ({"X": np.ones((2, 500)), "max_len": 3}, "limit of 10,000,000 candidate"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        sledge_score(**{"X": np.eye(2), "labels": [0, 1], **options})
