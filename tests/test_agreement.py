"""The functions that compare two labelings."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import cluster

import fastcvi
from tests.forcing import on_every_path
from tests.reference import agreement as reference

NAMES = [
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "completeness_score",
    "contingency_matrix",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "rand_score",
    "v_measure_score",
]


def related(n_rows, clusters, seed=0):
    rng = np.random.default_rng(seed)
    a = (clusters * rng.random(n_rows) ** 2).astype(int)
    return a, np.where(rng.random(n_rows) < 0.6, a // 2, rng.integers(-1, clusters, size=n_rows))


labelings = st.builds(related, st.integers(1, 150), st.integers(1, 40), st.integers(0, 99))


@given(labelings)
def test_against_the_reference(pair):
    table = fastcvi.contingency_matrix(*pair)
    assert_array_equal(table, reference.contingency(*pair))
    assert_array_equal(fastcvi.pair_confusion_matrix(*pair), reference.pair_confusion(*pair))
    found = (
        fastcvi.mutual_info_score(*pair),
        fastcvi.expected_mutual_information(table, table.sum()),
    )
    expected = reference.mutual_information(*pair), reference.expected_information(*pair)
    assert_allclose(found, expected, atol=1e-13)


def test_the_expectation_keeps_its_digits_where_the_tails_are_cut():
    pair = related(1500, 2)
    found = fastcvi.expected_mutual_information(fastcvi.contingency_matrix(*pair), 1500)
    assert found == pytest.approx(reference.expected_information(*pair), rel=1e-11)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("size", [(7, 3), (3000, 200), (70_000, 4)])
def test_values_are_scikit_learns_on_every_path(name, size):
    a, b = related(*size)
    found = on_every_path(lambda n_jobs: getattr(fastcvi, name)(a, b, n_jobs=n_jobs))
    assert_array_equal(found, [found[0]] * len(found))
    assert_allclose(found[0], getattr(cluster, name)(a, b), atol=1e-9)


@pytest.mark.parametrize(
    "rename",
    [
        lambda a: a.astype(np.uint64) + 2**63 - 3,
        lambda a: (a * 40 - 128).astype(np.int8),
        lambda a: a * 10**17,
        lambda a: a.astype(">i4"),
        lambda a: np.repeat(a, 2)[::2],
        lambda a: a.astype(str).tolist(),
        lambda a: pd.Series(a, a[::-1]),
        pd.Categorical,
    ],
)
def test_kinds_of_labels_change_nothing(rename):
    a, b = related(5000, 6)
    expected = cluster.adjusted_rand_score(a, b)
    assert fastcvi.adjusted_rand_score(rename(a), b) == pytest.approx(expected)
    assert fastcvi.consensus_score([b, rename(a)]) == pytest.approx(expected)


def test_noise_is_left_out_on_request():
    a, b = related(300, 5)
    found = fastcvi.adjusted_mutual_info_score(a, b, noise_label=-1)
    assert found == pytest.approx(cluster.adjusted_mutual_info_score(a[b >= 0], b[b >= 0]))


@pytest.mark.parametrize("name", ["contingency_matrix", "homogeneity_score", "adjusted_rand_score"])
def test_chunks_merge(name):
    a, b = related(400, 30)
    a, score = np.sort(a), getattr(fastcvi, name)
    table = dd.from_pandas(pd.DataFrame({"a": a, "b": b}), npartitions=3).shuffle("b")
    chunked = da.from_array(a, ((90, 0, 310),)), da.from_array(b, 70)
    for pair in chunked, (a.tolist(), chunked[1]), (chunked[0], b), (table["a"], table["b"]):
        assert_allclose(score(*pair), score(a, b))


@pytest.mark.parametrize("table", [[[1, -1]], [[0.5, 1]], [[np.nan, 1]], [1, 2]])
def test_a_table_must_hold_counts(table):
    with pytest.raises(ValueError, match="contingency must"):
        fastcvi.mutual_info_score(None, None, contingency=table)
