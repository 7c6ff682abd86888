"""A whole weight equals that many copies of its row, and 0 equals leaving it out."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import fastcvi
from fastcvi import INDICES, score, score_labelings
from tests.forcing import on_every_path
from tests.point_sets import three_gaussians
from tests.reference.pairwise import distances
from tests.tables import labelled_tables

T, Y = three_gaussians()
LABELS = np.where(np.arange(90) == 1, 7, Y["yn"])
WHOLE = np.where(LABELS == 7, 0, np.random.default_rng(0).integers(4, size=90))
COPIES = np.arange(90).repeat(WHOLE)
FRACTIONS = np.random.default_rng(1).lognormal(size=90)
FLAGS = np.hstack([np.quantile(T, share, axis=0) < T for share in (0.3, 0.7)])


@pytest.mark.parametrize("name", INDICES)
def test_every_index_takes_weights_as_copies_or_says_that_it_does_not(name):
    X = FLAGS if INDICES[name].data == "categorical" else T
    labelings = [LABELS, Y["y2"], Y["y4"]]
    found = score_labelings(X, labelings, name, sample_weight=WHOLE)[name][0]
    if not INDICES[name].takes_weights:
        assert "takes no sample_weight" in str(found)
        return
    expected = score_labelings(X[COPIES], [each[COPIES] for each in labelings], name)[name][0]
    assert found == pytest.approx(expected)
    if not INDICES[name].relative:
        assert score(X, LABELS, name, sample_weight=WHOLE.tolist()) == pytest.approx(expected)


METRICS = ["euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev", "hamming", "jaccard"]


@pytest.mark.parametrize("metric", [*METRICS, "gower", "canberra", "haversine"])
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_silhouette_under_every_metric(metric, container):
    X, times = np.round(T), 3
    X = X if metric == "canberra" else container(X)
    rows = np.arange(90).repeat(times)
    found = score(X[rows], LABELS[rows], "silhouette", metric=metric, sample_weight=WHOLE[rows])
    copies = COPIES.repeat(times)
    assert found == pytest.approx(score(X[copies], LABELS[copies], "silhouette", metric=metric))


@pytest.mark.parametrize("metric", [*METRICS, "precomputed"])
def test_silhouette_with_fractions_on_every_path(metric):
    X, labels = np.round(T) + np.array([0.5, 0]), np.where(np.arange(90) < 2, 7, Y["y3"])
    weights = np.where(labels == 7, 0.5, FRACTIONS)
    D = distances(X, metric.replace("precomputed", "euclidean"))
    members = labels[:, None] == np.unique(labels)
    sums, masses = D * weights @ members, weights @ members
    a = sums[members] / np.maximum(members @ masses - 1, 1e-9)
    b = np.where(members, np.inf, sums / masses).min(axis=1)
    expected = np.where(labels == 7, 0, (b - a) / np.maximum(a, b))
    options = {"X": D if metric == "precomputed" else X, "labels": labels, "metric": metric}
    found = on_every_path(
        lambda n_jobs: fastcvi.silhouette_samples(**options, sample_weight=weights, n_jobs=n_jobs)
    )
    assert_allclose(found, [expected] * len(found), atol=1e-9)
    found = fastcvi.silhouette_score(**options, sample_weight=weights)
    assert found == pytest.approx(np.average(expected, weights=weights))


@settings(max_examples=settings().max_examples // 2)
@given(
    st.data(),
    st.sampled_from([2, 4]),
    st.sampled_from([np.array, np.asfortranarray, sparse.csr_array, sparse.csc_array]),
)
def test_counting_indices_at_any_scale_of_the_weights(data, n_values, container):
    X, labels = data.draw(labelled_tables(st.integers(1, 70), n_values))
    weights = np.random.default_rng(len(X)).integers(4, size=len(X))
    rows = np.arange(len(X)).repeat(weights)
    assume(len(set(labels[rows]) - {-1}) > 1)
    options = {"categorical": n_values > 2}
    for mining in {}, {"max_len": 2, "min_support": 0.31}:
        expected = fastcvi.sledge_score_clusters(
            X[rows], labels[rows], None, None, **options, **mining
        )
        found = fastcvi.sledge_score_clusters(
            container(X), labels, None, None, sample_weight=weights / 64, **options, **mining
        )
        assert_allclose(found, expected, atol=1e-12)
    found = fastcvi.cubage_score(container(X), labels, sample_weight=weights / 7)
    assert found == pytest.approx(fastcvi.cubage_score(X[rows], labels[rows]), rel=1e-6, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("davies_bouldin", {}),
        ("silhouette", {}),
        ("silhouette", {"metric": "cosine"}),
        ("sledge", {"max_len": 2}),
        ("cubage", {}),
    ],
)
def test_weights_stay_with_their_rows_on_dask(name, options):
    X = FLAGS if INDICES[name].data == "categorical" else T
    expected = score(X, LABELS, name, sample_weight=FRACTIONS * WHOLE, **options)
    frame = (
        pd.DataFrame(X).add_prefix("x").assign(label=LABELS, weight=FRACTIONS * WHOLE, day=WHOLE)
    )
    table = dd.from_pandas(frame, npartitions=3).shuffle("day")
    for rows, labels, weights in (
        (table.drop(columns=["label", "weight", "day"]), table["label"], table["weight"]),
        (da.from_array(X, (40, -1)), LABELS, da.from_array(FRACTIONS * WHOLE, 25)),
    ):
        assert score(rows, labels, name, sample_weight=weights, **options) == pytest.approx(
            expected
        )


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (WHOLE[1:], "one weight for each row"),
        (WHOLE - 1, "at least 0"),
        (np.where(WHOLE, 1, np.nan), "nan at row"),
        (pd.array([None] + [1] * 89), "a number for each|nan at row 0"),
        (["1"] * 89 + ["x"], "a number for each"),
        (LABELS == 0, "only 1 have a sample_weight above 0"),
        (np.full(90, 1 / 90), "divide sample_weight by its mean"),
        (np.full(90, 1e300), "divide the weights by their mean"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        fastcvi.silhouette_score(T, LABELS, sample_weight=weights)


def test_a_scorer_is_given_the_weights():
    from sklearn.cluster import KMeans
    from sklearn.model_selection import GridSearchCV

    rows, scoring = np.arange(90), {"a": fastcvi.make_scorer(), "b": fastcvi.make_scorer("pbm")}
    search = GridSearchCV(KMeans(random_state=0), {"n_clusters": [3]}, scoring=scoring, refit="a")
    search.set_params(cv=[(rows, rows)], error_score="raise").fit(T, sample_weight=FRACTIONS)
    expected = fastcvi.silhouette_score(T, search.predict(T), sample_weight=FRACTIONS)
    assert search.best_score_ == pytest.approx(expected)
