"""Gap, CNAK and the resampled Consensus Index."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score

from fastcvi import select_k
from fastcvi.selection import CNAK, Consensus, Gap
from fastcvi.selection._cnak import matching, runs_wanted
from fastcvi.selection._gap import RULES, dispersion
from tests.clusterers import ward
from tests.point_sets import three_gaussians
from tests.reference import selection as reference

T, LABELINGS = three_gaussians()
Y3 = LABELINGS["y3"]
KS = range(2, 6)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (load_iris(return_X_y=True), [5.83095917727, 3.79882519156, 4.55164170699, 3.56017183209]),
        ((T, Y3), [6.44885693191, 4.46524532649, 4.64371030018, 3.65873886814]),
    ],
)
def test_dispersion_is_twice_that_of_r(data, expected):
    X, y = data
    found = [dispersion(X, labels, power) for power in (2, 1) for labels in (0 * y, y)]
    np.testing.assert_allclose(np.log(found) - np.log(2), expected, atol=1e-9)


@given(st.integers(0, 2**32), st.integers(1, 20), st.integers(1, 4), st.sampled_from([1, 2]))
def test_dispersion_and_matching_equal_the_reference(seed, n_rows, width, power):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, width)).round(1)
    labels = np.unique(random.integers(4, size=n_rows), return_inverse=True)[1]
    assert dispersion(X, labels, power) == pytest.approx(reference.dispersion(X, labels, power))
    first, second = X[:4], X[-4:]
    assert matching(first, second)[0] == pytest.approx(reference.matching_distance(first, second))


def test_gap_curve_equals_that_of_r():
    result = select_k(T, KS, estimator=ward, indices=Gap(n_references=500))
    curve = result.curves["gap", "ward"]
    np.testing.assert_allclose(curve["score"], [0.226, 0.286, 1.197, 1.032, 0.912], atol=0.025)
    np.testing.assert_allclose(curve["error"], [0.069, 0.082, 0.083, 0.087, 0.085], atol=0.015)
    assert [Gap(rule).pick(curve) for rule in RULES] == [1, 3, 3, 3, 3]
    assert (result.has_structure, result.best_k) == (False, 3)


def test_gap_rules():
    curve = pd.DataFrame(
        {"score": [0.1, 0.3, 0.35, 0.6, 0.65, 0.5, 0.9, 0.95], "error": 0.1}, range(1, 9)
    )
    assert [Gap(rule).pick(curve) for rule in RULES] == [2, 5, 8, 4, 7]


def test_gap_runs_k_means_by_default():
    result = select_k(T, KS, indices=Gap("globalmax", 5, "box", 1))
    assert (result.best, result.has_structure) == ("k-means, k=3", True)


def test_gap_refuses_noise_and_too_few_rows():
    with pytest.raises(ValueError, match="noise"):
        select_k(T, KS, estimator=lambda X, k: ward(X, k) - 2, indices="gap")
    with pytest.raises(ValueError, match="more different rows"):
        select_k(np.tile(T[:5], (3, 1)), KS, estimator=ward, indices="gap")


def test_cnak_golden_distances():
    runs = [pd.DataFrame(T[at::3]).groupby(Y3[at::3]).mean().to_numpy() for at in range(3)]
    distances = [matching(first, second[::-1])[0] for first, second in combinations(runs, 2)]
    np.testing.assert_allclose(distances, [0.764777492166, 0.699918984404, 0.565567947226])
    assert runs_wanted(distances) == pytest.approx(3.46670473296)
    assert runs_wanted([0.0, 0.0]) == 0


def test_cnak_finds_clusters_and_their_absence():
    X, y = make_blobs(90, centers=[[0, 0], [20, 0], [10, 17.3]], random_state=0)
    result = select_k(X, KS, indices=CNAK(n_init=2, repeats=2))
    assert (result.best_k, result.has_structure) == (3, True)
    assert adjusted_rand_score(y, result.labels) == 1
    assert not select_k(T[:40], [2, 3], indices=CNAK(n_init=1)).has_structure


def test_consensus_is_the_mean_agreement_on_shared_rows():
    runs = []

    def recorded(X, k):
        runs.append(pd.Series(ward(X, k), X[:, 0]))
        return runs[-1]

    result = select_k(T, [5], estimator=recorded, indices=Consensus(4))
    assert [len(run) for run in runs] == [90, 72, 72, 72, 72]
    pairs = [first.align(second, "inner") for first, second in combinations(runs[1:], 2)]
    expected = np.mean([adjusted_rand_score(*pair) for pair in pairs])
    assert result.table["consensus"].item() == pytest.approx(expected)
    assert select_k(T, KS, estimator=ward, indices="consensus").best_k == 3


@pytest.mark.parametrize(
    ("kind", "option", "value"),
    [
        (Gap, "rule", "elbow"),
        (Gap, "n_references", 1),
        (Gap, "power", 3),
        (CNAK, "fraction", 2),
        (Consensus, "n_resamples", 1),
    ],
)
def test_bad_options(kind, option, value):
    with pytest.raises(ValueError, match=option):
        kind(**{option: value})
