"""Gower, Manhattan, haversine and precomputed distances, for the indices that take them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs, make_moons

from fastcvi import (
    INDICES,
    MSTDCVI,
    adjusted_rand_score,
    dbcv_score,
    density_cores,
    score,
    score_labelings,
    silhouette_samples,
)
from tests.forcing import on_every_path
from tests.point_sets import labelled_points, three_gaussians
from tests.reference import pairwise
from tests.reference.classical import from_distances

T, Y = three_gaussians()
NAMES = [name for name, index in INDICES.items() if "gower" in (index.metrics or ())]


def survey(n_rows=400, gaps=0.0, clusters=3):
    rng = np.random.default_rng(0)
    labels = rng.integers(clusters, size=n_rows)
    sizes = np.array(["small", "medium", "huge"])[(labels + rng.integers(2, size=n_rows)) % 3]
    table = pd.DataFrame(
        {
            "size": pd.Categorical(sizes, ["small", "medium", "large", "huge"], ordered=True),
            "income": rng.lognormal(labels % 3),
            "town": [f"town {code}" for code in rng.poisson(20 + 20 * (labels % 3))],
            "owner": (rng.random(n_rows) < labels / clusters) * 1.0,
            "year": 2020,
        }
    )
    table = table.mask(rng.random(table.shape) < gaps)
    return table.assign(age=rng.normal(40 + 5 * (labels % 3))), labels


@pytest.mark.parametrize(("gaps", "size"), [(0, (60, 3)), (0, (600, 10)), (0.2, (200, 3))])
def test_gower_silhouette_on_every_path(gaps, size):
    table, labels = survey(size[0], gaps, size[1])
    labels[::17] = -1
    expected = silhouette_samples(
        pairwise.gower(table), labels, metric="precomputed", noise_label=-1
    )
    options = {"metric": "gower", "noise_label": -1}
    found = on_every_path(
        lambda n_jobs: silhouette_samples(table, labels, n_jobs=n_jobs, **options)
    )
    assert_allclose(found, [expected] * len(found), atol=1e-12)


def test_gower_reads_codes_dates_and_long_integers():
    table, labels = survey()
    days = np.arange(400) % 37
    expected = score(table.assign(day=days), labels, "silhouette", metric="gower")
    coded = table.assign(town=table["town"].factorize()[0], empty=np.nan)
    for day in pd.Timestamp("2020") + pd.to_timedelta(days, "D"), days + 2**62, days * 4e306:
        found = score(
            coded.assign(day=day), labels, "silhouette", metric="gower", categorical=["town"]
        )
        assert found == pytest.approx(expected)


def test_gower_is_that_of_daisy(data_dir):
    table = pd.read_csv(data_dir / "tables" / "penguins_mixed.csv.gz")
    found = score(table.drop(columns="class"), table["class"], "silhouette", metric="gower")
    assert found == pytest.approx(0.338141089968, abs=1e-11)


@given(labelled_points())
def test_manhattan_silhouette_from_sorted_columns(case):
    X, labels = case[0].repeat(4, axis=0)[:400, :5], case[1].repeat(4)[:400]
    assume(len(set(labels) - {-1}) > 1)
    found = silhouette_samples(X, labels, metric="manhattan", noise_label=-1)
    assert_allclose(found, pairwise.silhouette_samples(X, labels, "manhattan"), atol=1e-12)


def case_of(metric):
    if metric == "gower":
        table, labels = survey(90, 0.1)
        return table, pairwise.gower(table), labels
    X = T / 7
    return X, pairwise.distances(X, metric), Y["yn"]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "haversine", "gower"])
def test_a_metric_gives_the_value_of_its_distances(metric):
    X, D, labels = case_of(metric)
    names = [name for name in (*NAMES, "silhouette") if name != "dbcv"]
    expected = {name: score(D, labels, name, metric="precomputed") for name in names}
    for found in on_every_path(
        lambda n_jobs: score_labelings(X, [labels], names, metric=metric, n_jobs=n_jobs)
    ):
        assert {name: value for name, (value,) in found.items()} == pytest.approx(expected)
    assert {name: score(X, labels, name, metric=metric) for name in names} == pytest.approx(
        expected
    )
    reference = from_distances(D[labels >= 0][:, labels >= 0], labels[labels >= 0])
    assert {name: expected[name] for name in reference} == pytest.approx(reference)


def test_dbcv_under_other_metrics():
    """Ties are broken by the order of the coordinates, which one column gives under any metric."""
    X, labels = T[:, :1] + 3 * T[:, 1:], Y["yn"]
    expected = dbcv_score(X, labels, metric="euclidean")
    for metric in "manhattan", "chebyshev", "gower":
        assert dbcv_score(X, labels, metric=metric) == pytest.approx(expected)
    D, order = pairwise.distances(T, "euclidean"), np.random.default_rng(0).permutation(90)
    found = dbcv_score(D, labels, metric="precomputed")
    assert found == pytest.approx(dbcv_score(T, labels, metric="euclidean"), abs=0.05)
    assert dbcv_score(D[order][:, order], labels[order], metric="precomputed") == pytest.approx(
        found
    )


@pytest.mark.parametrize("name", ["dunn", "disco", "dbcv", "gamma"])
@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        (T * 10, "haversine", r"np\.radians"),
        (np.c_[T, T], "haversine", "takes 2 columns"),
        (np.triu(pairwise.distances(T, "euclidean")), "precomputed", "symmetric"),
        (-pairwise.distances(T, "euclidean"), "precomputed", "not negative"),
        (T, "precomputed", "square"),
        (np.where(np.arange(180).reshape(90, 2) % 3, T, np.nan), "gower", "share no column"),
        (np.where(T > 7, np.inf, T), "gower", "infinity at row"),
        (T, "canberra", "metric must be one of"),
    ],
)
def test_bad_input_is_named(name, X, metric, message):
    with pytest.raises(ValueError, match=message):
        score(X, Y["y3"], name, metric=metric)


@given(labelled_points(("gaussian", "blobs", "copies")))
def test_density_cores_of_euclidean_distances_are_those_of_the_points(case):
    X, labels = case
    D = pairwise.distances(X, "euclidean")
    found, expected = density_cores(D, metric="precomputed"), density_cores(X)
    assert found.n_neighbors == expected.n_neighbors
    assert_array_equal(found.representative, expected.representative)
    assert score(D, labels, "dcvi", metric="precomputed") == pytest.approx(score(X, labels, "dcvi"))


@given(labelled_points(("lattice", "decimals")))
def test_ties_fall_alike_under_every_metric_of_one_column(case):
    X = case[0][:, :1]
    found = density_cores(X, metric="manhattan")
    assert_array_equal(found.representative, density_cores(X).representative)


@pytest.mark.parametrize("size", ["auto", 1])
def test_mstdcvi_of_euclidean_distances_is_that_of_the_points(size):
    X, _ = make_blobs(500, 3, centers=4, cluster_std=1.3, random_state=3)
    D, expected = pairwise.distances(X, "euclidean"), MSTDCVI(size).fit(X[:400])
    found = MSTDCVI(size, metric="precomputed").fit(D[:400, :400])
    assert_array_equal(found.labels_, expected.labels_)
    assert found.dcvi_scores_ == pytest.approx(expected.dcvi_scores_)
    assert_array_equal(found.predict(D[400:, :400]), expected.predict(X[400:]))


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "haversine", "gower"])
def test_mstdcvi_under_other_metrics(metric):
    X, labels = make_moons(400, noise=0.05, random_state=0)
    model = MSTDCVI(metric=metric).fit(X / 2)
    assert adjusted_rand_score(labels, model.labels_) > 0.95
    D = pairwise.gower(pd.DataFrame(X)) if metric == "gower" else pairwise.distances(X / 2, metric)
    expected = MSTDCVI(1, metric="precomputed").fit_predict(D)
    assert_array_equal(MSTDCVI(1, metric=metric).fit_predict(X / 2), expected)
    if metric != "gower":
        kept = model.labels_ >= 0
        assert_array_equal(model.predict(X / 2)[kept], model.labels_[kept])


def test_haversine_joins_a_cluster_across_the_date_line():
    degrees, labels = make_blobs(300, centers=[[0, 180], [10, 20]], random_state=0)
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    found = MSTDCVI(metric="haversine").fit_predict(np.radians(degrees))
    assert adjusted_rand_score(labels[found >= 0], found[found >= 0]) == 1
