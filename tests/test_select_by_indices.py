"""Elbows, the vote and other distances, through `select_k` and `compare`."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.datasets import make_blobs, make_moons

import fastcvi
from fastcvi import adjusted_rand_score, compare, select_k
from fastcvi.plot import plot_elbow
from fastcvi.registry import CATALOGUE, vote
from tests.clusterers import ward

CORNERS = np.array([[0, 0], [10, 0], [5, 9]])
X, Y = make_blobs(240, centers=CORNERS, random_state=0)
D = cdist(X, X, "cityblock")
CURVES = [name for name, index in fastcvi.INDICES.items() if index.reads_curve and name != "cdr"]


def linkage():
    return AgglomerativeClustering(metric="precomputed", linkage="average")


@pytest.mark.parametrize("estimator", [None, ward])
@pytest.mark.parametrize("name", CURVES)
def test_an_index_picks_by_its_rule(name, estimator):
    result = select_k(X, estimator=estimator, indices=name)
    ks = range(1, 12)
    method = result.table["method"].iloc[0]
    if estimator is not None:
        [scores] = fastcvi.score_labelings(X, [ward(X, k) for k in ks], [name]).values()
        assert result.best_k == vote(ks, {name: scores}, among=range(2, 11)).k
    assert result.best_k == 3 or name == "krzanowski_lai"
    assert result.table[name].notna().all()
    assert result.curves[name, method]["score"][3] == result.table[name][f"{method}, k=3"]


@pytest.mark.parametrize("ks", [[2, 3], [3, 4, 5], [3, 6, 9], [3]])
@pytest.mark.parametrize("name", ["trace_w", "hartigan", "krzanowski_lai"])
def test_the_ends_of_the_range_can_be_picked(name, ks):
    result = select_k(X, ks, indices=name)
    assert result.best_k == 3
    assert result.table["k"].tolist() == ks


def test_an_elbow_does_not_pull_a_mean_rank_to_large_k():
    table = select_k(X, indices=["trace_w", "ball_hall", "silhouette"]).table
    assert table.sort_values("rank")["k"].tolist()[0] == 3
    assert table["rank"]["k-means, k=10"] > 2


def test_the_vote_is_that_of_the_registry():
    result = select_k(X, range(2, 7), estimator=ward, indices="all")
    ks = range(1, 8)
    scores = fastcvi.score_labelings(X, [ward(X, k) for k in ks], CATALOGUE)
    assert result.votes == vote(ks, scores, among=range(2, 7)).votes
    assert result.best_k == 3
    assert f"by {result.votes[3]} of 30 votes" in result.verdict
    assert "Votes for k=3: silhouette" in str(result)
    assert max(map(len, str(result).splitlines())) <= 100
    assert set(CATALOGUE) < set(result.table)


def test_the_elbow_plot_rings_the_first_k_of_the_range():
    result = select_k(X, range(3, 7), indices="all")
    assert plot_elbow(result).collections[0].get_offsets()[0, 0] == 3


def test_a_singular_matrix_costs_only_its_own_votes():
    result = select_k(np.c_[X, X.sum(axis=1)], range(2, 6), indices="all")
    assert result.best_k == 3
    assert "det_ratio" not in result.winners
    assert "singular" in result.table["problem"].iloc[0]
    assert "No vote from" in str(result)


def test_votes_for_one_k_add_up_over_methods():
    result = select_k(X, range(2, 6), estimator=[KMeans(), ward, DBSCAN(1.5)], indices="all")
    assert result.best_k == 3
    assert sum(result.votes.values()) == 30
    assert "needs a clustering with" in result.table["problem"]["DBSCAN, k=3"]


def test_only_indices_that_take_the_options_vote():
    weighted = select_k(X, range(2, 6), indices=["all", "dbcv"], sample_weight=1 + Y)
    assert weighted.best_k == 3
    assert "gamma" not in weighted.table
    assert "takes no sample_weight" in str(weighted)
    votes = select_k(X, indices="all", min_size=60).votes
    assert {3} <= set(votes) <= {2, 3}


def test_compare_lets_the_indices_vote():
    sweep = {f"k{k}": ward(X, k) for k in range(2, 7)}
    assert compare(X, sweep, indices="trace_w").best == "k3"
    result = compare(X, sweep | {"short": Y[:5]}, indices="all")
    assert result.best == next(iter(result.votes)) == "k3"
    two = compare(X, {"k3": sweep["k3"], "k6": sweep["k6"]}, indices="all")
    assert two.best == "k3"
    assert "too few different k" in " ".join(str(two).split())
    assert compare(X, {"short": Y[:5]}, indices="all").best is None


@pytest.mark.parametrize("indices", [None, "silhouette", "dcvi", "all"])
@pytest.mark.parametrize(
    "estimator",
    [None, linkage(), KMeans(), lambda D, k: linkage().set_params(n_clusters=k).fit_predict(D)],
)
def test_distances_alone_are_enough(estimator, indices):
    result = select_k(D, range(2, 6), estimator=estimator, indices=indices, metric="precomputed")
    assert adjusted_rand_score(result.labels, Y) == 1
    assert (result.table["problem"][result.best], result.structure) == ("", "distinct")
    if indices != "dcvi":
        expected = fastcvi.silhouette_score(X, Y, metric="manhattan")
        assert result.table["silhouette"][result.best] == pytest.approx(expected)


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_shapes_are_found_from_more_distances_than_landmarks(unit):
    points, moon = make_moons(700, noise=0.05, random_state=0)
    result = select_k(cdist(points, points) * unit, metric="precomputed")
    assert adjusted_rand_score(result.labels, moon) == 1
    assert result.encoding.points.shape == (700, 2)


def test_distances_give_stability_but_no_predictions():
    result = select_k(D, [3], estimator=linkage(), metric="precomputed")
    assert result.stability(3)["jaccard"].min() > 0.9
    with pytest.raises(ValueError, match="matrix of distances"):
        result.predict(D)
    assert compare(D, {"two": Y > 0, "three": Y}, metric="precomputed").best == "three"


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (np.triu(D), {}, "symmetric"),
        (0 * D, {}, "all 0"),
        (D, {"columns": [0]}, "no columns"),
        (D, {"indices": "trace_w"}, "for Inertia, metric"),
        (D, {"indices": "gap", "estimator": linkage()}, "needs coordinates"),
        (D, {"estimator": SpectralClustering(affinity="precomputed")}, "similarities"),
    ],
)
def test_what_distances_cannot_do(matrix, options, message):
    with pytest.raises(ValueError, match=message):
        select_k(matrix, metric="precomputed", **options)


def test_gower_measures_the_raw_used_columns():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "income": np.where(random.random(240) < 0.1, np.nan, X[:, 0] * 1000),
            "town": np.array(["Ayr", "Ely", "Rye"])[Y],
            "size": pd.Categorical.from_codes(random.choice([0, 1, 3], 240), list("SMLX"), True),
            "code": random.choice([1, 2, 7], 240),
            "children": random.choice([0, 1, 5], 240),
        }
    )
    named = table.assign(id=[f"row {at}" for at in range(240)])
    options = {"metric": "gower", "categorical": ["code"]}
    result = compare(named, {"true": Y}, indices=["silhouette", "c_index"], **options)
    for name in result.indices:
        assert result.table[name]["true"] == pytest.approx(fastcvi.score(table, Y, name, **options))
    assert select_k(named, range(2, 6), indices="all", **options).votes


@pytest.mark.parametrize("metric", ["manhattan", "haversine"])
def test_other_metrics_reach_the_indices(metric):
    places = X * [0.002, 0.1]
    result = select_k(places, metric=metric, scale="auto" if metric == "haversine" else False)
    expected = fastcvi.silhouette_score(places, result.labels, metric=metric)
    assert result.table["silhouette"][result.best] == pytest.approx(expected)
    assert result.table["problem"][result.best] == ""


@pytest.mark.parametrize("spread", [1e-6, 0.05])
def test_places_are_clustered_on_the_sphere(spread, tmp_path):
    offsets, truth = make_blobs(450, centers=[[0, 0], [0, 9], [9, 0]], random_state=0)
    places = offsets * spread * [1, 2] + [0.8, np.pi]
    places[:, 1] = (places[:, 1] + np.pi) % (2 * np.pi) - np.pi
    result = select_k(places, metric="haversine")
    assert fastcvi.adjusted_rand_score(truth, result.labels) > 0.98
    result.save(tmp_path / "places.json")
    assert (fastcvi.load(tmp_path / "places.json").predict(places) == result.labels).all()


def test_disco_is_given_the_noise():
    points, moon = make_moons(400, noise=0.04, random_state=0)
    scattered = np.random.default_rng(0).uniform(-2, 3, (60, 2))
    points = np.r_[points, scattered[cdist(scattered, points).min(axis=1) > 0.4]]
    noisy = np.r_[moon, np.full(len(points) - 400, -1)]
    filled = moon[cdist(points, points[:400]).argmin(axis=1)]
    worse = np.where(np.arange(len(points)) % 2, noisy, filled)
    result = compare(points, {"filled": filled, "half": worse, "noisy": noisy}, indices="disco")
    assert result.table["disco"]["noisy"] == pytest.approx(fastcvi.disco_score(points, noisy))
    assert result.table["disco"].is_monotonic_decreasing
    assert result.best == "noisy"


def test_degrees_are_refused():
    with pytest.raises(ValueError, match="radians"):
        select_k(X, metric="haversine")


def test_a_vote_on_many_rows_sees_a_sample():
    points, blob = make_blobs(5100, centers=CORNERS, random_state=0)
    result = compare(points, {"two": blob > 0, "three": blob}, indices="all")
    assert (result.best, result.n_scored) == ("three", 2550)
