"""Calinski-Harabasz, Davies-Bouldin and Dunn."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import load_iris, make_blobs

import fastcvi
from fastcvi import calinski_harabasz_score, davies_bouldin_score, dunn_score
from tests.forcing import on_every_path
from tests.point_sets import SEARCH_PATHS, labelled_points, three_gaussians
from tests.reference import pairwise as reference

DROP_INS = ["calinski_harabasz", "davies_bouldin"]


@pytest.mark.parametrize("name", DROP_INS)
@given(case=labelled_points(), container=st.sampled_from([np.asarray, sparse.csr_array]))
def test_matches_reference(name, case, container):
    X, labels = case
    assume(np.bincount(labels[labels >= 0]).max() > 1)
    score = getattr(fastcvi, f"{name}_score")
    found = on_every_path(lambda n_jobs: score(container(X), labels, noise_label=-1, n_jobs=n_jobs))
    assert len(set(found)) == 1
    assert found[0] == pytest.approx(getattr(reference, name)(X, labels), rel=1e-9)


@pytest.mark.parametrize("name", DROP_INS)
@pytest.mark.parametrize("shape", [(40_000, 11, 7), (60, 5000, 3), (3000, 2, 300)])
def test_equals_scikit_learn_across_stripes(name, shape):
    X, y = make_blobs(shape[0], shape[1], centers=shape[2], random_state=0)
    found = on_every_path(lambda n_jobs: getattr(fastcvi, f"{name}_score")(X, y - 1, n_jobs=n_jobs))
    assert len(set(found)) == 1
    assert found[0] == pytest.approx(getattr(metrics, f"{name}_score")(X, y - 1), rel=1e-9)


@pytest.mark.parametrize("name", DROP_INS)
@pytest.mark.parametrize(
    "X",
    [
        np.ones((8, 2)),
        np.repeat([[0.1, 0.7], [3.0, 1.0]], 4, axis=0),
        np.array([[-1], [1], [-2], [2], [3], [-3], [5], [-5]]),
    ],
)
def test_degenerate_values_are_those_of_scikit_learn(name, X):
    labels = np.repeat([0, 1], 4)
    expected = getattr(metrics, f"{name}_score")(X, labels)
    assert getattr(fastcvi, f"{name}_score")(X, labels) == pytest.approx(expected)


@pytest.mark.parametrize(
    "score", [calinski_harabasz_score, davies_bouldin_score, fastcvi.silhouette_score]
)
def test_only_singletons_are_refused_as_in_scikit_learn(score):
    with pytest.raises(ValueError, match="Number of labels is 3"):
        score(np.eye(3), [0, 1, 2])


@given(labelled_points())
def test_dunn_matches_reference(case):
    found = on_every_path(lambda n_jobs: dunn_score(*case, n_jobs=n_jobs), SEARCH_PATHS)
    np.testing.assert_allclose(found, reference.dunn(*case), rtol=1e-12)


@pytest.mark.parametrize("columns", [2, 12, 130])
def test_dunn_skips_no_tile_that_matters(columns):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((700, columns))
    X *= rng.uniform(0.9, 1, (700, 1)) / np.linalg.norm(X, axis=1, keepdims=True)
    labels = (X[:, 0] > 0.8 / columns**0.5).astype(int)
    found = on_every_path(lambda n_jobs: dunn_score(X, labels, n_jobs=n_jobs), (None, "narrow"))
    np.testing.assert_allclose(found, reference.dunn(X, labels), rtol=1e-12)


def test_dunn_of_few_wide_rows_with_copies():
    X = np.random.default_rng(0).random((3, 130))[[0, 0, 1, 1, 2]]
    assert dunn_score(X, [0, 1, 1, 2, 2]) == 0
    assert dunn_score(X, [0, 0, 1, 1, 2]) == np.inf


def test_dunn_golden_values():
    T, Y = three_gaussians()
    found = [dunn_score(*load_iris(return_X_y=True))]
    found += [dunn_score(T, Y[name]) for name in ("y2", "y3", "y4")]
    expected = [0.0584805321472, 0.17259970911, 0.388773179107, 0.00622656212808]
    assert found == pytest.approx(expected, abs=1e-9)
