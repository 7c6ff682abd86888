import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from sklearn.datasets import load_iris, make_blobs, make_moons

from fastcvi import MSTDCVI, dcvi_score, density_cores
from tests.forcing import on_every_path
from tests.point_sets import SEARCH_PATHS, TIE_FREE, TIED, labelled_points, make_points
from tests.reference import dcvi as reference
from tests.reference.geometry import unit_rows

GOLDEN = json.loads((Path(__file__).parent / "golden" / "dcvi.json").read_text())


def assert_matches_reference(X, labels):
    rounds, is_core, representative = reference.density_cores(X)
    for cores in on_every_path(
        lambda n_jobs: density_cores(X, n_jobs=n_jobs), ("narrow", "wide", "products")
    ):
        assert cores.n_neighbors == rounds
        np.testing.assert_array_equal(cores.is_core, is_core)
        np.testing.assert_array_equal(cores.representative, representative)
    scores = on_every_path(lambda n: dcvi_score(X, labels, cores=cores, n_jobs=n), SEARCH_PATHS)
    assert set(scores) == {dcvi_score(X, labels)}
    assert scores[0] == pytest.approx(reference.dcvi(X, labels), rel=1e-12)


@given(labelled_points())
def test_matches_reference(case):
    assert_matches_reference(*case)


@pytest.mark.parametrize("kind", TIE_FREE + TIED)
@pytest.mark.parametrize("columns", [2, 11])
def test_matches_reference_in_a_deep_tree(kind, columns):
    X = make_points(kind, np.random.default_rng(columns), (1100, columns))
    assert_matches_reference(X, (X[:, 0] > np.median(X[:, 0])) + 2 * (X[:, 1] > X[:, 1].min()))


@given(labelled_points())
def test_published_clustering_matches_reference(case):
    X, _ = case
    labels, scores = reference.published_clustering(X)
    for model in on_every_path(
        lambda n: MSTDCVI(1, n_jobs=n).fit(X), ("narrow", "wide", "products")
    ):
        assert model.dcvi_scores_ == pytest.approx(scores, rel=1e-12)
        np.testing.assert_array_equal(model.labels_, labels)


@given(labelled_points(["gaussian", "blobs", "copies"]))
def test_cosine_is_euclidean_on_unit_rows(case):
    X, labels = case
    lengths = 2.0 ** np.arange(len(X))[:, None]
    assert dcvi_score(X * lengths, labels, metric="cosine") == dcvi_score(unit_rows(X), labels)


def assert_golden_cores_and_cut(X, golden):
    model = MSTDCVI(min_cluster_size=1).fit(X)
    assert model.cores_.n_neighbors == golden["n_neighbors"]
    assert len(np.unique(X[model.cores_.is_core], axis=0)) == golden["distinct_cores"]
    assert len(np.unique(X[model.cores_.is_noise], axis=0)) == golden["distinct_noise"]
    assert model.n_clusters_ == golden["n_clusters"]
    assert model.dcvi_scores_[model.n_clusters_] == pytest.approx(golden["dcvi"], rel=1e-9)
    assert dcvi_score(X, model.labels_) == pytest.approx(golden["dcvi"], rel=1e-9)


@pytest.mark.parametrize("golden", GOLDEN["paper"], ids=lambda golden: golden["file"])
def test_golden_on_the_authors_sets(data_dir, golden):
    X = np.loadtxt(data_dir / "dcvi_paper" / golden["file"], delimiter=",", skiprows=1)
    assert_golden_cores_and_cut(X, golden)
    assert golden["n_clusters"] == golden["true_k"]


@pytest.mark.parametrize("golden", GOLDEN["recipes"], ids=lambda golden: golden["sklearn"])
def test_golden_on_scikit_learn_sets(golden):
    X, y = eval(golden["sklearn"], {"make_moons": make_moons, "make_blobs": make_blobs})
    assert_golden_cores_and_cut(X, golden)
    rows = np.arange(len(X))
    for key, labels, metric in [
        ("dcvi_true_labels", y, "euclidean"),
        ("dcvi_every_9th_row_noise", np.where(rows % 9, y, -1), "euclidean"),
        ("dcvi_labels_row_mod_3", rows % 3, "euclidean"),
        ("dcvi_cosine", y, "cosine"),
    ]:
        if golden[key] is not None:
            assert dcvi_score(X, labels, metric=metric) == pytest.approx(golden[key], rel=1e-9)


@pytest.mark.parametrize("unit", [10, 1e200, 1e-200, 1e-305, 1e307])
def test_unit_does_not_matter(unit):
    X, y = load_iris(return_X_y=True)
    assert dcvi_score(X * unit, y) == pytest.approx(dcvi_score(X, y), rel=1e-12)


def test_differences_too_small_to_square_are_refused():
    X = np.array([[1e200], [2e200], [1e-200], [2e-200], [4e-200]])
    with pytest.raises(ValueError, match="too little to measure"):
        density_cores(X)
    with pytest.raises(ValueError, match="no one scale can measure"):
        density_cores(X**1.5)


def test_zero_row_has_no_cosine():
    with pytest.raises(ValueError, match="row 1 of X is all zeros"):
        density_cores([[1, 2], [0, 0], [3, 1]], metric="cosine")


def test_cores_survive_pickling_and_refuse_other_data():
    X, y = load_iris(return_X_y=True)
    cores = pickle.loads(pickle.dumps(density_cores(X)))
    assert dcvi_score(X, y, cores=cores) == dcvi_score(X, y)
    with pytest.raises(ValueError, match=r"shape \(150, 4\)"):
        dcvi_score(X[:, :3], y, cores=cores)
    with pytest.raises(ValueError, match="metric='euclidean'"):
        dcvi_score(X, y, cores=cores, metric="cosine")
    with pytest.raises(ValueError, match="other values"):
        dcvi_score(X[::-1], y, cores=cores)
