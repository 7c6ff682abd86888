"""`silhouette_estimate`, and the silhouette's routes for `float32` and for many clusters."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import make_blobs

import fastcvi
from fastcvi import silhouette_estimate, silhouette_samples, silhouette_score

from .forcing import on_every_path

X, Y = make_blobs(2400, 4, centers=5, cluster_std=2.5, random_state=0)


def test_the_interval_covers_and_the_value_is_unbiased():
    labels = np.where(np.arange(len(Y)) < 8, 5, Y)
    exact = silhouette_score(X, labels)
    found = [silhouette_estimate(X, labels, tolerance=0.01, random_state=s) for s in range(100)]
    value, low, high = np.array(found).T
    assert np.all((low < high) & (high - low <= 0.02))
    assert np.mean((low <= exact) & (exact <= high)) >= 0.93
    assert abs(value.mean() - exact) < 3 * value.std() / 10


@pytest.mark.parametrize(
    ("table", "metric"),
    [
        (X, "manhattan"),
        (X, "chebyshev"),
        (X, "canberra"),
        (X, "seuclidean"),
        (X, "mahalanobis"),
        (X > 0, "jaccard"),
        (X[:, :2] / 20, "haversine"),
        (sparse.csr_matrix(X), "euclidean"),
        (pd.DataFrame(X), "euclidean"),
        (pd.DataFrame(np.where(X < -12, np.nan, X)).assign(word=np.where(Y, "a", "b")), "gower"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_metric_is_estimated(table, metric):
    labels = np.array(["a", "b", "c", "d", "out"])[Y]
    options = {"metric": metric, "noise_label": "out"}
    _, low, high = silhouette_estimate(table, labels, tolerance=0.06, **options)
    assert low < silhouette_score(table, labels, **options) < high <= low + 0.12


@pytest.mark.parametrize("options", [{"metric": "cosine"}, {"tolerance": 1e-300}])
def test_the_value_is_exact_where_that_is_as_quick(options):
    exact = silhouette_score(X, Y, metric=options.get("metric", "euclidean"))
    assert silhouette_estimate(X, Y, **options) == (exact,) * 3


def test_threads_do_not_matter():
    found = on_every_path(lambda n_jobs: silhouette_estimate(X, Y, n_jobs=n_jobs))
    assert found[::2] == found[1::2]


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_on_dask(metric):
    da = pytest.importorskip("dask.array")
    options, rows = {"metric": metric, "noise_label": 0}, da.from_array(X, chunks=(900, 4))
    _, low, high = silhouette_estimate(rows, da.from_array(Y, 900), tolerance=0.04, **options)
    assert low < silhouette_score(X, Y, **options) < high <= low + 0.08


@pytest.mark.parametrize("tolerance", [0, -1, np.nan, "a"])
def test_a_bad_tolerance_is_named(tolerance):
    with pytest.raises(ValueError, match="tolerance"):
        silhouette_estimate(X, Y, tolerance=tolerance)


def wide_rows():
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 3
    noise, centres = rng.normal(size=(300, 500)), rng.normal(size=(3, 500))[labels]
    return labels, {
        "plain": noise + centres,
        "offset": noise + centres + 1e5,
        "tight": centres + 1e-4 * noise,
        "outlier": noise * np.where(np.arange(300) == 0, 1e30, 1e-8)[:, None],
        "two values": np.where(noise + centres > 0, 0.1, 0.7),
        "equal columns": (noise + centres)[:, [0] * 250 + [1] * 250],
        "copies": (noise + centres)[np.arange(300) % 7],
    }


@pytest.mark.parametrize("name", wide_rows()[1])
def test_float32_products_keep_six_digits(name):
    labels, tables = wide_rows()
    rows = tables[name].astype(np.float32)
    expected = silhouette_samples(rows.astype(np.float64), labels)
    found = on_every_path(lambda n_jobs: silhouette_samples(rows, labels, n_jobs=n_jobs))
    np.testing.assert_array_equal(found[::2], found[1::2])
    np.testing.assert_allclose(found, [expected] * len(found), rtol=0, atol=1e-6)


@pytest.mark.parametrize("columns", [2, 10, 70])
def test_many_clusters_give_scikit_learns_values(columns):
    rng = np.random.default_rng(0)
    labels = rng.permutation(600) % 200
    rows = rng.normal(size=(200, columns))[labels] + 0.5 * rng.normal(size=(600, columns))
    rows[0] = 0
    for metric in ("cosine", "sqeuclidean"):
        expected = metrics.silhouette_samples(rows, labels, metric=metric)
        np.testing.assert_allclose(
            silhouette_samples(rows, labels, metric=metric), expected, atol=1e-8
        )
    expected = metrics.davies_bouldin_score(rows, labels)
    for found in on_every_path(
        lambda n: fastcvi.davies_bouldin_score(rows + 1e4, labels, n_jobs=n)
    ):
        assert found == pytest.approx(expected, rel=1e-8)
