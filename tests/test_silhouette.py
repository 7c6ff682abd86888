"""The silhouette, on each of its routes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import load_iris, make_blobs

from fastcvi import score_labelings, silhouette_samples, silhouette_score
from tests.containers import NUMBER_TABLES
from tests.forcing import on_every_path
from tests.point_sets import labelled_points, make_points
from tests.reference import pairwise as reference

NATIVE = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard"]
IRIS = load_iris(return_X_y=True)


def mostly_empty(X):
    """Sparse enough to be measured as it is."""
    return sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), 300 * X.shape[1]))])


def assert_close(found, expected, atol=1e-10):
    np.testing.assert_allclose(found, expected, rtol=0, atol=atol)


def assert_on_every_path(X, labels, metric, expected, atol=1e-10):
    found = on_every_path(
        lambda n_jobs: silhouette_samples(X, labels, metric=metric, noise_label=-1, n_jobs=n_jobs),
        ("narrow", "wide") if metric == "euclidean" else (None,),
    )
    for serial, threaded in zip(found[::2], found[1::2], strict=True):
        np.testing.assert_array_equal(serial, threaded)
        assert_close(serial, expected, atol)


@pytest.mark.parametrize("metric", NATIVE)
@given(case=labelled_points(), container=st.sampled_from([np.asarray, mostly_empty]))
def test_matches_reference(metric, case, container):
    X, labels = case
    assume(np.bincount(labels[labels >= 0]).max() > 1)
    atol = 1e-10
    if metric == "cosine":
        # Directions are rounded to 1e-16, which is much of a tiny angle.
        angles = np.sqrt(reference.distances(X, metric))
        atol += 1e-14 / angles[angles > 0].min(initial=1)
    expected = reference.silhouette_samples(X, labels, metric)
    assert_on_every_path(container(X), labels, metric, expected, atol)


@pytest.mark.parametrize("clusters", [2, 9, 250])
@pytest.mark.parametrize(
    ("metric", "columns"), [("euclidean", 3), ("euclidean", 130), ("jaccard", 64), ("hamming", 9)]
)
def test_many_blocks_and_groups_of_any_length(metric, columns, clusters):
    rng = np.random.default_rng(clusters)
    X = rng.random((530, columns))
    X = X < 0.2 if columns > 9 else np.round(X, 1)
    labels = (rng.random(530) ** 3 * clusters).astype(int)
    expected = metrics.silhouette_samples(
        reference.distances(X, metric), labels, metric="precomputed"
    )
    assert_on_every_path(X, labels, metric, expected)


@pytest.mark.parametrize("columns", [192, 193, 600, 7000])
def test_wide_rows_with_copies_in_tight_and_far_groups(columns):
    rng = np.random.default_rng(0)
    X = make_points("tight and far", rng, (60, columns))[rng.integers(60, size=90)]
    labels = (X[:, 0] > X[:, 0].mean()) * 2 + rng.integers(2, size=90)
    assert_on_every_path(X, labels, "euclidean", reference.silhouette_samples(X, labels))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "hamming", "canberra"])
def test_many_labelings_score_as_each_does_alone(metric):
    rng = np.random.default_rng(0)
    X = np.round(rng.standard_normal((400, 4)), 1)
    nested = [np.digitize(X[:, 0], np.linspace(-1, 1, k)) for k in (1, 3, 9)]
    labelings = nested + [rng.integers(-1, k, size=400) for k in (2, 5, 150, 200, 250)]
    alone = [silhouette_score(X, labels, metric=metric, noise_label=-1) for labels in labelings]
    together = on_every_path(
        lambda n_jobs: score_labelings(X, labelings, ["silhouette"], metric=metric, n_jobs=n_jobs)
    )
    assert together[0] == together[1]
    for scores in together:
        assert_close(scores["silhouette"], alone)


@pytest.mark.parametrize(
    ("metric", "constant"), [("correlation", np.s_[7]), ("seuclidean", np.s_[:, 2])]
)
def test_a_metric_that_a_constant_leaves_undefined_is_refused(metric, constant):
    X = IRIS[0].copy()
    X[constant] = 2
    with pytest.raises(ValueError, match="NaN"):
        silhouette_score(X, IRIS[1], metric=metric)


@pytest.mark.filterwarnings("ignore:Data was converted")
@pytest.mark.parametrize(
    ("metric", "options"),
    [
        *((name, {}) for name in [*NATIVE, "l1", "l2", "cityblock", "minkowski", "correlation"]),
        *(("minkowski", {"p": p}) for p in (1, 3, np.inf)),
        ("seuclidean", {}),
        ("seuclidean", {"V": np.arange(1.0, 5)}),
        ("mahalanobis", {}),
        ("hamming", {"w": np.arange(1, 5)}),
        (lambda a, b, power: np.abs(a - b).sum() ** power, {"power": 0.5}),
    ],
)
def test_equals_scikit_learn(metric, options):
    X, y = np.round(IRIS[0][::3]), IRIS[1][::3] - 1
    for name, more in ("samples", {}), ("score", {"sample_size": 30, "random_state": 3}):
        ours = {"samples": silhouette_samples, "score": silhouette_score}[name]
        theirs = getattr(metrics, f"silhouette_{name}")
        arguments = {"metric": metric, **options, **more}
        assert_close(ours(X, y, **arguments), theirs(X, y, **arguments), 1e-9)


@pytest.mark.parametrize("container", ["f4", "f8", "i8", "fortran", "pandas", "csr"])
def test_precomputed(container):
    X, y = np.round(IRIS[0] * 10), IRIS[1]
    given = NUMBER_TABLES[container](reference.distances(X, "manhattan"))
    assert_close(
        silhouette_samples(given, y, metric="precomputed"),
        reference.silhouette_samples(X, y, "manhattan"),
    )
    sample = {"sample_size": 50, "random_state": 0}
    assert_close(
        silhouette_score(given, y, metric="precomputed", **sample),
        metrics.silhouette_score(X, y, metric="manhattan", **sample),
    )


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ((2, 2), 0.5, "diagonal, first in row 2"),
        ((2, 5), -1.0, "from row 2 to row 5 is -1"),
        ((2, 5), np.nan, "from row 2 to row 5 is NaN"),
        ((2, 5), np.inf, "from row 2 to row 5 is infinity"),
    ],
)
def test_bad_precomputed_distances_are_named(cell, value, message):
    given = reference.distances(IRIS[0], "euclidean")
    given[cell] = value
    with pytest.raises(ValueError, match=message):
        silhouette_score(given, IRIS[1], metric="precomputed")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "precomputed"}, "square"),
        ({"metric": "eucledian"}, "eucledian"),
        ({"metric": None}, "metric must be"),
        ({"sample_size": 0}, "sample_size"),
        ({"sample_size": 1}, "raise sample_size"),
        ({"categorical": True}, "hamming"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        silhouette_score(*IRIS, **options)


@pytest.mark.parametrize("metric", NATIVE)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_nan_is_named_under_every_metric(metric, container):
    X = IRIS[0].copy()
    X[70, 2] = np.nan
    with pytest.raises(ValueError, match=r"NaN .* row 70, column 2"):
        silhouette_score(container(X), IRIS[1], metric=metric)


@pytest.mark.parametrize("metric", NATIVE)
@pytest.mark.parametrize("container", NUMBER_TABLES)
def test_containers_under_every_metric(metric, container):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=24)
    for values in 2, 4:
        X = rng.integers(values, size=(24, 5))
        found = silhouette_samples(NUMBER_TABLES[container](X), labels, metric=metric)
        assert_close(found, reference.silhouette_samples(X, labels, metric))


def test_hamming_takes_raw_tables_and_a_missing_cell_is_a_value():
    rng = np.random.default_rng(0)
    codes, labels = rng.integers(3, size=(60, 4)), rng.integers(3, size=60)
    table = pd.DataFrame(
        {
            "text": np.array(["a", "b", None])[codes[:, 0]],
            "number": np.array([0.5, 7, np.nan])[codes[:, 1]],
            "date": np.array(["2020", "2021", "NaT"], "M8[s]")[codes[:, 2]],
            "huge": 2**60 + codes[:, 3],
        }
    )
    expected = reference.silhouette_samples(codes, labels, "hamming")
    assert_close(silhouette_samples(table, labels, metric="hamming"), expected)
    gappy = np.where(codes == 2, np.nan, codes)
    for X in gappy, sparse.csr_array(gappy):
        assert_close(silhouette_samples(X, labels, metric="hamming", categorical=True), expected)


@pytest.mark.parametrize("metric", NATIVE)
def test_a_sparse_matrix_too_large_to_make_dense(metric):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(150, 8)) * (rng.random((150, 8)) < 0.5)
    X[:, 0] += 10**9 * (metric != "cosine")
    wide = sparse.hstack([sparse.csr_array((150, 10**6)), sparse.csr_array(X)]).tocsr()
    found = silhouette_samples(wide, IRIS[1], metric=metric)
    assert_close(found, reference.silhouette_samples(X, IRIS[1], metric))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "chebyshev"])
def test_offset_and_scale_change_nothing(metric):
    X, y = make_blobs(200, 8, random_state=0)
    X = np.round(X * 1024) / 1024
    expected = reference.silhouette_samples(X, y, metric)
    for moved in X + 1e8, X * 1e200, X * 1e-200, X * 1e306, np.c_[X * 1e-200, np.ones(200)]:
        assert_close(silhouette_samples(moved, y, metric=metric), expected)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
def test_differences_too_small_to_square_are_refused(metric):
    X, y = np.vstack([IRIS[0] * 1e-150, np.full(4, 1e200)]), np.append(IRIS[1], 3)
    with pytest.raises(ValueError, match="too little to measure"):
        silhouette_score(X, y, metric=metric)
