"""CUBAGE and the Consensus Index."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

from fastcvi import consensus_score, cubage_score
from tests.forcing import on_every_path
from tests.reference.consensus import adjusted_rand, consensus
from tests.reference.cubage import cubage
from tests.tables import labelled_tables, without_noise


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("0000001", 0.486930051412),
        ("0001112", 1.17215102774),
        ("0001123", 1.22629033668),
        ("0123345", np.inf),
    ],
)
def test_cubage_of_letters(labels, expected):
    X = [list(row) for row in ["adh", "aei", "afh", "bgh", "bgh", "bfh", "cdj"]]
    assert cubage_score(X, list(labels)) == pytest.approx(expected, abs=1e-9)


def test_cubage_of_iris_flags():
    X, labels = load_iris(return_X_y=True)
    assert cubage_score(np.median(X, axis=0) < X, labels) == pytest.approx(0.509425437503, abs=1e-9)


@given(
    st.sampled_from([2, 5]).flatmap(lambda n: labelled_tables(st.integers(1, 9), n_values=n)),
    st.sampled_from([np.asarray, pd.DataFrame, sparse.csr_array]),
    st.sampled_from([1, -1, 1000]),
)
def test_cubage_matches_the_reference(data, wrap, step):
    X, labels = data
    scores = on_every_path(lambda n_jobs: cubage_score(wrap(X * step), labels, n_jobs=n_jobs))
    assert set(scores) == {scores[0]}
    assert scores[0] == pytest.approx(cubage(*without_noise(X, labels)), abs=1e-10)


def test_cubage_of_identical_rows_is_zero():
    assert cubage_score(np.full((7, 3), 4), [0, 0, 1, 1, 1, 2, 2]) == 0


def test_cubage_takes_fractions_only_when_told():
    X, labels = np.array([[0, 0.5], [1, 0.5], [1, 2.5]]), np.array([0, 0, 1])
    with pytest.raises(ValueError, match=r"column 1 holds 0\.5.*categorical=True"):
        cubage_score(X, labels)
    assert cubage_score(X, labels, categorical=True) == pytest.approx(cubage(X, labels))


def test_consensus_of_nested_partitions():
    labelings = [np.repeat([0, 1], [40, 50]), np.repeat([0, 1, 2], [40, 30, 20])]
    labelings.append(np.repeat([0, 3, 1, 2], [20, 20, 30, 20]))
    named = dict(enumerate(labelings))
    for given_as in (labelings, np.array(labelings), named, pd.DataFrame(named)):
        assert consensus_score(given_as) == pytest.approx(0.655599512594, abs=1e-9)


@given(st.integers(1, 200), st.lists(st.sampled_from([1, 2, 4, 150]), min_size=2, max_size=4))
def test_consensus_matches_the_reference(n_rows, ks):
    rng = np.random.default_rng(n_rows)
    labelings = [np.append(0, rng.integers(-1, k, n_rows)) for k in ks]
    assert consensus_score(labelings) == pytest.approx(consensus(labelings), abs=1e-12)
    left, right = labelings[:2]
    assert consensus_score([left, right]) == pytest.approx(adjusted_rand_score(left, right))
    both = (left != -1) & (right != -1)
    expected = adjusted_rand(left[both], right[both])
    assert consensus_score([left, right], noise_label=-1) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("labelings", "message"),
    [
        ([[0, 1]], "at least 2 partitions"),
        ([[0, 1], [0, 1, 1]], "labeling 1 has 3 labels"),
        ([[0, 1], [0, None]], "labeling 1: .* row 1"),
        ([0, 1, 1], "list of label arrays"),
    ],
)
def test_bad_labelings(labelings, message):
    with pytest.raises(ValueError, match=message):
        consensus_score(labelings)


def test_cubage_of_labels_that_say_nothing_is_not_negative():
    X = np.array([list("001111111100101"), list("001100101000100")], int).T
    assert 0 <= cubage_score(X, np.array(list("000100010111100"), int)) < 1e-15
