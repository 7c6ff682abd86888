"""k-means, against its definition and scikit-learn."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

from fastcvi._clustering import kmeans, nearest_centres
from tests.forcing import on_every_path


@pytest.mark.parametrize("shape", [(5, 1), (203, 2), (2500, 7), (300, 70)])
@pytest.mark.parametrize("weighted", [False, True])
def test_kmeans_ends_at_a_fixed_point_of_lloyds_iteration(shape, weighted):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) + 1e6
    weights = rng.integers(0, 4, len(X)) + (np.arange(len(X)) < 4) if weighted else np.ones(len(X))
    for k, fit in zip((1, 4), kmeans(X, (1, 4), weights=weights, tolerance=0), strict=True):
        squared = cdist(X, fit.centres, "sqeuclidean")
        assert len(fit.centres) == k
        np.testing.assert_array_equal(fit.labels, squared.argmin(axis=1))
        np.testing.assert_array_equal(fit.labels, nearest_centres(X, fit.centres))
        assert fit.inertia == pytest.approx(weights @ squared.min(axis=1), rel=1e-5)
        means = [np.average(X, axis=0, weights=weights * (fit.labels == c)) for c in range(k)]
        np.testing.assert_allclose(fit.centres, means, rtol=0, atol=1e-5)


def test_kmeans_is_as_good_as_scikit_learns():
    X, ks = load_digits().data, (5, 10, 40)
    for k, fit in zip(ks, kmeans(X, ks), strict=True):
        assert fit.inertia < 1.01 * KMeans(k, n_init=3, random_state=0).fit(X).inertia_


def test_kmeans_ignores_threads_processor_signs_and_other_ks():
    X = make_blobs(2100, 5, centers=30, random_state=0)[0]
    fits = on_every_path(lambda n_jobs: kmeans(X, [25], starts=1, n_jobs=n_jobs)[0])
    fits.append(kmeans(X * [1, -1, 1, -1, -1], [3, 25, 40], starts=1)[1])
    for fit in fits:
        np.testing.assert_array_equal(fit.labels, fits[0].labels)
        assert fit.inertia == fits[0].inertia


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_kmeans_sees_clusters_beside_a_far_outlier(unit):
    X, y = make_blobs(300, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    X[0], y[0] = 1e12, 3
    assert adjusted_rand_score(y, kmeans(X * unit, [4])[0].labels) == 1


def test_cosine_clusters_the_directions():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    ours, plain = kmeans(X, [5], metric="cosine")[0], kmeans(unit, [5])[0]
    np.testing.assert_allclose(ours.centres, plain.centres, atol=1e-6)


@pytest.mark.parametrize("weights", [[1, 1], [0, 0, 0], [1, -1, 1], [1, np.nan, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        kmeans(np.eye(3), [2], weights=weights)
