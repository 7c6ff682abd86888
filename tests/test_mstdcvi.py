import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from benches import datasets, generated_shapes
from fastcvi import MSTDCVI, _core, density_cores
from tests.forcing import on_every_path
from tests.point_sets import TIE_FREE, labelled_points
from tests.reference.auto import auto_clustering
from tests.reference.dcvi import number_by_first_row
from tests.reference.geometry import unit_rows

SIZES = st.sampled_from(["auto", 2, 4, 9, 30])


def assert_matches_reference(X, size):
    expected = auto_clustering(X, 6 if size == "auto" else size)
    for labels in on_every_path(
        lambda n: MSTDCVI(size, n_jobs=n).fit_predict(X), ("narrow", "wide")
    ):
        np.testing.assert_array_equal(labels, expected)


@given(labelled_points([kind for kind in TIE_FREE if kind != "outlier"]), SIZES)
def test_matches_reference(case, size):
    assert_matches_reference(case[0], size)


@given(st.integers(0, 2**32 - 1), st.floats(0.5, 3), st.sampled_from([1, 2, 3, 9]), SIZES)
def test_matches_reference_where_borders_are_in_doubt(seed, spread, columns, size):
    X, _ = make_blobs(100, columns, centers=5, cluster_std=spread, random_state=seed)
    assert_matches_reference(np.vstack([X, X[: seed % 100]]), size)


@pytest.mark.parametrize(("rows", "columns", "side"), [(330, 2, 4), (300, 12, 4.5)])
def test_matches_reference_where_only_projection_separates_groups(rows, columns, side):
    X, _ = triangle(rows, columns, side)
    assert _core.mst_dcvi(X, "euclidean", None, None, {"split_penalty": np.inf})[1].max() < 2
    assert MSTDCVI().fit(X).n_clusters_ == 3
    assert_matches_reference(X, "auto")


@given(labelled_points(), SIZES)
def test_row_order_copies_and_code_path_do_not_matter(case, size):
    X, _ = case
    labels = MSTDCVI(size).fit_predict(X)
    for other in on_every_path(
        lambda n: MSTDCVI(size, n_jobs=n).fit_predict(X), ("narrow", "wide")
    ):
        np.testing.assert_array_equal(other, labels)
    reversed_labels = MSTDCVI(size).fit_predict(X[::-1])[::-1]
    renamed = number_by_first_row([None if label < 0 else label for label in reversed_labels])
    np.testing.assert_array_equal(renamed, labels)
    twice = MSTDCVI(12).fit_predict(np.vstack([X, X]))
    np.testing.assert_array_equal(twice, np.tile(MSTDCVI().fit_predict(X), 2))


@given(labelled_points(), st.integers(2, 200))
def test_no_cluster_is_below_the_least_size(case, size):
    X, _ = case
    model = MSTDCVI(size).fit(X)
    sizes = np.bincount(model.labels_[model.labels_ >= 0])
    assert len(sizes) == model.n_clusters_
    assert sizes.min() >= min(size, len(X))


@pytest.mark.parametrize("unit", [10, 1 / 2.54, 1e200, 1e-200])
def test_unit_does_not_matter(unit):
    for X in load_iris().data, np.round(make_blobs(2000, centers=6, random_state=1)[0], 1):
        np.testing.assert_array_equal(MSTDCVI().fit_predict(X * unit), MSTDCVI().fit_predict(X))


@pytest.mark.parametrize("draw", ["normal", "uniform"])
@pytest.mark.parametrize(
    "shape",
    [(3000, 1), (200, 2), (3000, 2), (100_000, 2), (500, 3), (5000, 5), (2000, 10), (1000, 50)],
    ids=str,
)
def test_one_group_is_one_cluster(draw, shape):
    X = getattr(np.random.default_rng(0), draw)(size=shape)
    assert MSTDCVI().fit(X).n_clusters_ == 1


@pytest.mark.parametrize("columns", [2, 3, 5, 10])
def test_a_long_box_is_one_cluster(columns):
    X = np.random.default_rng(0).random((4000, columns))
    X[:, 0] *= 6
    assert MSTDCVI().fit(X).n_clusters_ == 1


@pytest.mark.parametrize(
    "X",
    [
        np.zeros((1, 2)),
        np.ones((50, 3)),
        np.eye(40),
        np.arange(500).reshape(-1, 1),
        np.indices((40, 40)).reshape(2, -1).T,
        np.random.default_rng(0).random((1000, 12)) < 0.5,
        np.vstack([np.random.default_rng(0).normal(size=(1000, 2)), np.ones((500, 2))]),
    ],
    ids=["one row", "copies", "equidistant", "line", "lattice", "coin tosses", "a repeated row"],
)
def test_ties_make_no_clusters(X):
    assert MSTDCVI().fit(X).n_clusters_ == 1


@pytest.mark.parametrize("family", generated_shapes.ONE_GROUP, ids=lambda family: family.__name__)
def test_one_group_of_any_shape_is_seldom_split(family):
    draws = (generated_shapes.draw(family, seed).X for seed in range(2000, 2010))
    assert sum(MSTDCVI().fit(X).n_clusters_ > 1 for X in draws) <= 2


@pytest.mark.parametrize(
    ("points", "copies", "expected"),
    [
        ([[0, 0], [5, 5], [10, 10]], 100, [0, 1, 2]),
        ([[0, 0], [0, 9], [9, 0], [9, 9]], [6, 50, 900, 7], [0, 1, 2, 3]),
        ([[0], [7], [8], [30]], [40, 1, 40, 40], [0, -1, 1, 2]),
        ([[0], [7], [30]], 5, [0, 0, 0]),
        ([[0.1], [0.2], [0.3], [0.4], [0.5]], [30, 200, 400, 200, 30], [0] * 5),
    ],
    ids=["three", "unequal", "an outlier", "too few copies", "a rounded measurement"],
)
def test_a_few_much_repeated_points(points, copies, expected):
    X = np.repeat(np.array(points, float), copies, axis=0)
    np.testing.assert_array_equal(MSTDCVI().fit_predict(X), np.repeat(expected, copies))
    assert_matches_reference(X, "auto")


def triangle(rows, columns, side):
    centres = np.pad([[0, 0], [side, 0], [side / 2, side * 0.87]], [(0, 0), (0, columns - 2)])
    return make_blobs(rows, centers=centres, random_state=0)


def grid(rows, shape, step):
    return make_blobs(rows, centers=step * np.indices(shape).reshape(2, -1).T, random_state=0)


def two_spirals():
    angles = np.linspace(2, 12, 110)
    arm = angles[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    return np.vstack([arm, -arm]), np.repeat([0, 1], len(arm))


def unequal(sizes, centres, spreads):
    return make_blobs(sizes, centers=centres, cluster_std=spreads, random_state=0)


def with_background(X, y, rows):
    background = np.random.default_rng(0).uniform(-15, 25, (rows, X.shape[1]))
    return np.vstack([X, background]), np.append(y, np.full(rows, -1))


def whole_numbers(X, y):
    return np.round(2 * X), y


FAMILIES = {
    "touching": (lambda: triangle(1500, 2, 4.5), 0.85),
    "touching, many rows": (lambda: triangle(60_000, 2, 4), 0.8),
    "touching, 10 columns": (lambda: triangle(1500, 10, 5.5), 0.9),
    "four at 3 deviations": (lambda: grid(1600, (2, 2), 3), 0.5),
    "nine at 4 deviations": (lambda: grid(720, (3, 3), 4), 0.8),
    "small, 384 columns": (
        lambda: make_blobs(800, 384, centers=40, cluster_std=9, random_state=0),
        0.95,
    ),
    "sparse spirals": (two_spirals, 1),
    "few rows": (lambda: triangle(36, 2, 10), 0.99),
    "fifty": (lambda: grid(3000, (5, 10), 7), 0.98),
    "fifty, many rows": (lambda: grid(200_000, (5, 10), 7), 0.98),
    "fifty, 50 columns": (lambda: make_blobs(1500, 50, centers=50, random_state=0), 0.99),
    "unequal densities": (
        lambda: unequal([2000, 500, 80], [[0, 0], [3, 0], [14, 8]], [0.2, 0.5, 2]),
        0.98,
    ),
    "unequal sizes": (
        lambda: unequal([1000, 10, 12], [[0, 0], [10, 0], [0, 10]], [1, 0.3, 0.3]),
        0.99,
    ),
    "background": (lambda: with_background(*triangle(1500, 2, 10), 500), 0.99),
    "rounded": (lambda: whole_numbers(*triangle(5000, 2, 6)), 0.95),
    "moons": (lambda: make_moons(2000, noise=0.08, random_state=0), 0.99),
    "circles": (lambda: make_circles(1000, noise=0.05, factor=0.5, random_state=0), 0.99),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_finds_generated_clusters(name):
    make, least_ari = FAMILIES[name]
    X, y = make()
    ari, is_hit = datasets.judge(datasets.Case(name, X, [y]), MSTDCVI().fit_predict(X))
    assert is_hit
    assert ari >= least_ari


def test_a_sparse_cluster_is_not_noise():
    X, y = FAMILIES["unequal densities"][0]()
    assert density_cores(X).is_noise[y == 2].mean() > 0.9
    assert np.mean(MSTDCVI().fit_predict(X)[y == 2] < 0) < 0.3


def test_far_background_is_noise():
    X, y = with_background(*triangle(1500, 2, 10), 100)
    is_noise = MSTDCVI().fit_predict(X) < 0
    assert is_noise[y < 0].mean() > 0.7
    assert is_noise[y >= 0].mean() < 0.01


def test_a_group_below_the_least_size_is_noise():
    X, y = unequal([300, 300, 40], [[0, 0], [20, 0], [0, 50]], 1)
    assert MSTDCVI(40).fit(X).n_clusters_ == 3
    model = MSTDCVI(41).fit(X)
    assert model.n_clusters_ == 2
    assert np.all(model.labels_[y == 2] == -1)


@pytest.mark.usefixtures("data_dir")
def test_true_k_on_the_authors_sets():
    assert [MSTDCVI().fit(X).n_clusters_ - k for _, X, k in datasets.dcvi_paper()] == [0] * 15


@pytest.mark.usefixtures("data_dir")
def test_accuracy_on_the_public_sets():
    scores = [datasets.judge(case, MSTDCVI().fit_predict(case.X)) for case in datasets.shapes()]
    ari, hits = np.mean(scores, axis=0)
    assert ari >= 0.73
    assert hits >= 0.6


@pytest.mark.usefixtures("data_dir")
def test_accuracy_on_many_small_clusters_of_sentences():
    cases = [case for case in datasets.embeddings(5000) if case.name in ("banking77", "clinc150")]
    assert min(datasets.judge(case, MSTDCVI().fit_predict(case.X))[0] for case in cases) >= 0.45


@parametrize_with_checks([MSTDCVI(), MSTDCVI(min_cluster_size=1)])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("size", ["auto", 1])
def test_predict_takes_the_nearest_row_that_is_not_noise(metric, size):
    X, _ = make_blobs(600, 3, centers=4, random_state=2)
    new = np.vstack([X, np.random.default_rng(0).uniform(-15, 15, (200, 3))])
    model = MSTDCVI(size, metric=metric).fit(X)
    known = model.labels_ >= 0
    expected = model.labels_[known][cdist(new, X[known], metric).argmin(axis=1)]
    X[:] = 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(new), expected)


def test_cosine_is_euclidean_on_unit_rows():
    X, _ = make_blobs(500, 4, centers=4, random_state=0)
    np.testing.assert_array_equal(
        MSTDCVI(metric="cosine").fit_predict(X), MSTDCVI().fit_predict(unit_rows(X))
    )


def test_in_a_pipeline_on_a_frame():
    X, _ = triangle(300, 2, 10)
    frame = pd.DataFrame(X * [1, 1000], columns=["a", "b"])
    pipeline = make_pipeline(StandardScaler(), MSTDCVI()).set_output(transform="pandas").fit(frame)
    model = pipeline[-1]
    assert model.n_clusters_ == 3
    assert list(model.feature_names_in_) == ["a", "b"]
    known = model.labels_ >= 0
    np.testing.assert_array_equal(pipeline.predict(frame)[known], model.labels_[known])


def test_both_modes_share_cores_and_tree():
    X, _ = make_moons(500, noise=0.06, random_state=0)
    auto, published = MSTDCVI().fit(X), MSTDCVI(1).fit(X)
    np.testing.assert_array_equal(auto.cores_.representative, published.cores_.representative)
    np.testing.assert_array_equal(auto.tree_, published.tree_)
    assert auto.dcvi_scores_ == published.dcvi_scores_
    np.testing.assert_array_equal(auto.fit(X[:300]).tree_, published.fit(X[:300]).tree_)
    assert not hasattr(MSTDCVI(), "tree_")


@pytest.mark.parametrize("size", [0, -3, 2.5, "large", None, True])
def test_bad_least_size(size):
    with pytest.raises(ValueError, match=r"min_cluster_size.*auto.*whole number"):
        MSTDCVI(size).fit(np.eye(3))
