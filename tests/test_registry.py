"""What every index in the registry must do."""

import pickle
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fastcvi
from fastcvi import INDICES, score_labelings
from fastcvi.registry._classical import ENTRIES as CLASSICAL
from tests.containers import NUMBER_TABLES
from tests.forcing import on_every_path
from tests.point_sets import labelled_points, three_gaussians

# test_classical.py checks the same of the classical indices, all at once.
NAMED = [name for name in INDICES if INDICES[name] not in CLASSICAL]
NUMERIC = [name for name, index in INDICES.items() if index.data == "numeric"]
every_index = pytest.mark.parametrize("name", NAMED)
numeric_index = pytest.mark.parametrize("name", [name for name in NAMED if name in NUMERIC])
few_examples = settings(max_examples=settings().max_examples // 2)

T, Y = three_gaussians()


def score(name, X, labels, **options):
    """The public function. CVNN has a value only among others, so its raw terms stand in."""
    index, options = INDICES[name], {"noise_label": -1} | options
    if name == "cvnn":
        return fastcvi.cvnn_terms(X, [labels], **options).sum()
    return index.function(X, labels, **options)


def suited(name, X):
    return (
        X if name in NUMERIC else np.hstack([np.quantile(X, q, axis=0) < X for q in (0.3, 0.7)]) * 1
    )


def same(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9)


@st.composite
def cases(draw, name):
    X, labels = draw(labelled_points())
    assume(np.bincount(labels[labels >= 0]).max() > 1 and (labels >= 0).sum() > 10)
    return suited(name, X), labels


@pytest.mark.parametrize("name", INDICES)
def test_entry_agrees_with_its_function(name):
    index = INDICES[name]
    assert index in CLASSICAL or getattr(fastcvi, index.function.__name__) is index.function
    parameters = signature(index.function).parameters
    assert {"noise_label", "n_jobs"} <= set(parameters)
    assert index in CLASSICAL or index.takes_weights == ("sample_weight" in parameters)
    assert pickle.loads(pickle.dumps(index)) is index


@every_index
@few_examples
@given(data=st.data())
def test_value_is_in_range_and_the_input_is_unchanged(name, data):
    X, labels = data.draw(cases(name))
    before = X.copy(), labels.copy()
    (value,) = score_labelings(X, [labels], [name])[name]
    assert type(value) is float
    assert INDICES[name].bounds[0] <= value <= INDICES[name].bounds[1]
    assert X.tobytes() == before[0].tobytes()
    assert labels.tobytes() == before[1].tobytes()


@every_index
@few_examples
@given(data=st.data(), seed=st.integers(0, 99))
def test_row_order_and_label_names_change_nothing(name, data, seed):
    X, labels = data.draw(cases(name))
    if name in ("cvnn", "lccv", "modularity"):
        # These break ties among copies by row, so copies must share a label.
        _, first, copy_of = np.unique(X + 0.0, axis=0, return_index=True, return_inverse=True)
        labels = labels[first][copy_of.ravel()]
        assume(len(set(labels) - {-1}) > 1 and (labels >= 0).sum() > 10)
    rng = np.random.default_rng(seed)
    order, renamed = rng.permutation(len(X)), np.append(rng.permutation(6) * 7, -1)[labels]
    expected = score(name, X, labels)
    # Davies-Bouldin divides by a difference of centres, so its rounding grows with its value.
    rounding = 1e-9 + (1e-14 * expected if name == "davies_bouldin" else 0)
    assert score(name, X[order], renamed[order]) == pytest.approx(expected, rel=rounding, abs=1e-9)


@every_index
def test_threads_and_instruction_sets_change_nothing(name):
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 5, size=700)
    X = suited(name, np.round(rng.standard_normal((700, 9)) + labels[:, None], 1))
    found = on_every_path(lambda n_jobs: score(name, X, labels, n_jobs=n_jobs))
    assert found[::2] == found[1::2]
    assert found == same([found[0]] * len(found))


@every_index
def test_containers_change_nothing(name):
    X = suited(name, np.round((T - T.min()) * 9).astype(int))
    expected = score(name, X, Y["y4"])
    found = {kind: score(name, make(X), Y["y4"]) for kind, make in NUMBER_TABLES.items()}
    assert found == same(dict.fromkeys(found, expected))


@every_index
def test_kinds_of_labels_change_nothing(name):
    X, labels = suited(name, T), Y["y3"]
    words = np.array(["b", "c", "a"])[labels]
    kinds = [words, words.tolist(), pd.Categorical(words), labels + 1.0, labels[:, None]]
    kinds += [labels.astype(np.uint64) + 2**63, labels * 10**15, pd.Series(labels, labels[::-1])]
    assert [score(name, X, kind) for kind in kinds] == same([score(name, X, labels)] * len(kinds))
    assert score(name, X, Y["y2"] == 1) == same(score(name, X, Y["y2"]))


@every_index
def test_noise_is_left_out(name):
    X, labels = suited(name, T), Y["yn"]
    kept = labels >= 0
    found = score(name, X, labels)
    assert score(name, X, np.where(kept, labels, 9), noise_label=9) == found
    assert score(name, X, labels, noise_label=None) == same(
        score(name, X, np.where(kept, labels, 9))
    )
    # These measure density among all rows.
    if name not in ("dcvi", "disco"):
        share = kept.mean() if INDICES[name].counts_noise else 1
        assert found == same(share * score(name, X[kept], labels[kept]))


@every_index
def test_singletons_and_copies_give_a_value(name):
    labels = Y["y3"].copy()
    labels[[0, 50]] = 3, 4
    assert np.isfinite(score(name, suited(name, T), labels))
    assert not np.isnan(score(name, np.ones((90, 2)), labels))
    assert not np.isnan(score(name, np.eye(5)[labels], labels))


@every_index
def test_15000_clusters(name):
    rng = np.random.default_rng(0)
    labels = np.append(np.arange(15_000), rng.integers(500, size=2000))
    X = suited(name, rng.random((15_000, 2))[labels] + 1e-3 * rng.random((len(labels), 2)))
    assert not np.isnan(score(name, X, labels))


@numeric_index
@pytest.mark.parametrize("move", [lambda X: X * 1e200, lambda X: X * 1e-200, lambda X: X + 1e8])
def test_extreme_coordinates_give_the_same_value(name, move):
    X = np.round(T * 2**20) / 2**20
    candidates = [Y["y3"], Y["y4"]]
    found, expected = (score_labelings(rows, candidates, [name])[name] for rows in (move(X), X))
    assert found == same(expected)


def with_cell(X, value):
    X = X.astype(float)
    X[7, 1] = value
    return X


@every_index
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, y[1:]), "90 rows but there are 89 labels"),
        (lambda X, y: (X[:0], y[:0]), "no rows"),
        (lambda X, y: (X[:, :0], y), "no columns"),
        (lambda X, y: (X[:, 0], y), "2-D"),
        (lambda X, y: (X, np.c_[y, y]), "1D"),
        (lambda X, y: (X, np.where(y == 2, np.nan, y)), "missing value at row 70"),
        (lambda X, y: (X, y * 0 - 1), "noise_label=None"),
        (lambda X, y: (with_cell(X, np.inf), y), "inf.* column 1|column 1.* inf"),
    ],
)
def test_bad_input_is_named(name, spoil, message):
    if message == "noise_label=None" and not INDICES[name].min_clusters:
        assert score(name, *spoil(T, Y["y3"])) == INDICES[name].bounds[0]
        return
    with pytest.raises(ValueError, match=message):
        score(name, *spoil(suited(name, T), Y["y3"]))


@numeric_index
@pytest.mark.parametrize("label", [0, -1])
def test_nan_is_named_even_in_a_row_of_noise(name, label):
    with pytest.raises(ValueError, match=r"NaN .* row 7, column 1"):
        score(name, with_cell(T, np.nan), np.where(np.arange(90) == 7, label, Y["y3"]))


@every_index
def test_bad_n_jobs_is_named(name):
    with pytest.raises(ValueError, match="n_jobs"):
        score(name, suited(name, T), Y["y3"], n_jobs=0)


@every_index
def test_shared_scoring_equals_the_public_function(name):
    index, X, good = INDICES[name], suited(name, T), list(Y.values())
    found = score_labelings(X, [good[0], np.full(90, -1), *good[1:], [0, 1]], [name])[name]
    assert "at least" in str(found.pop(1)) or not index.min_clusters
    assert "2 labels" in str(found.pop())
    expected = index.function(X, good) if index.relative else [score(name, X, y) for y in good]
    assert found == same(list(expected))


def test_a_failing_index_or_labeling_stops_no_other():
    labelings = [Y["y3"], np.arange(90), Y["y2"]]
    found = score_labelings(
        T, labelings, ["silhouette", "sledge", "davies_bouldin"], metric="cosine"
    )
    assert [type(value) for value in found["silhouette"]] == [float, ValueError, float]
    assert all("categorical=True" in str(error) for error in found["sledge"])
    assert all("Davies-Bouldin, metric" in str(error) for error in found["davies_bouldin"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("silouette", "did you mean 'silhouette'"),
        ("Davies-Bouldin", "did you mean 'davies_bouldin'"),
        ("dunn_score", "did you mean 'dunn'"),
        ("inertia", "did you mean 'trace_w'"),
        ("purity", "must be one of 'silhouette'"),
    ],
)
def test_an_unknown_index_gets_a_suggestion(name, message):
    with pytest.raises(ValueError, match=message):
        fastcvi.score(T, Y["y3"], name)


def test_labelings_may_be_named():
    expected = score_labelings(T, list(Y.values()), "dunn")
    assert score_labelings(T, Y, "dunn") == score_labelings(T, pd.DataFrame(Y), "dunn") == expected
    with pytest.raises(ValueError, match=r"pass \[labels\]"):
        score_labelings(T, Y["y3"], "dunn")


@pytest.mark.parametrize("name", ["cdr", "cvnn", "lccv", "modularity"])
def test_a_metric_is_refused_before_the_text_that_it_was_meant_for(name):
    with pytest.raises(ValueError, match=r"metric must be .*'cosine'; got 'gower'"):
        score(name, pd.DataFrame(T).assign(town="Ayr"), Y["y3"], metric="gower")


@pytest.mark.parametrize(
    ("name", "scores", "k"),
    [
        ("silhouette", [np.nan, 0.5, 0.7, 0.7], 3),
        ("dcvi", [np.nan, np.inf, 0.3, 0.2], 4),
        ("dcvi", [ValueError(), np.nan], None),
        ("cdr", [48.967903, 32.101746, 17.707476, 12.330321, 9.882775, 8.871669], 3),
        ("cdr", [10, 9, 9, 1], 2),
        ("cdr", [10, 20, 10, 1], 4),
        ("cdr", [0, 0, 0], 2),
        ("cdr", [5], None),
    ],
)
def test_rules_for_picking_k(name, scores, k):
    assert INDICES[name].pick(range(1, len(scores) + 1), scores) == k


@pytest.mark.parametrize("name", [*(n for n in NAMED if n not in ("cdr", "cvnn")), "gamma", "ccc"])
def test_scorer_drives_a_grid_search_without_y(name):
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.model_selection import GridSearchCV

    X = suited(name, T)
    rows = np.arange(90)
    scorer = pickle.loads(pickle.dumps(fastcvi.make_scorer(name)))
    search = GridSearchCV(
        AgglomerativeClustering(), {"n_clusters": [2, 3]}, scoring=scorer, cv=[(rows, rows)]
    )
    scores = [score(name, X, AgglomerativeClustering(k).fit_predict(X)) for k in (2, 3)]
    assert search.fit(X).best_params_ == {"n_clusters": INDICES[name].pick([2, 3], scores)}


def test_scorer_sees_a_pipeline_as_its_clusterer_does():
    from sklearn.cluster import KMeans
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).fit(T[::2])
    expected = fastcvi.silhouette_score(model[0].transform(T), model.predict(T), metric="l1")
    assert fastcvi.make_scorer(metric="l1")(model, T) == same(expected)


@pytest.mark.parametrize("name", ["silhouette", "calinski_harabasz", "davies_bouldin", "dunn"])
def test_scorer_rewards_neither_noise_nor_one_cluster(name):
    from sklearn.cluster import DBSCAN

    mostly_noise, right, one = (
        fastcvi.make_scorer(name)(DBSCAN(eps), T) for eps in (0.45, 1.5, 50)
    )
    some_noise = DBSCAN(0.9)
    labels = some_noise.fit_predict(T)
    assert 0 < np.mean(labels < 0) < 0.5
    raw = score(name, T, labels) * (1 if INDICES[name].higher_is_better else -1)
    assert one < fastcvi.make_scorer(name)(some_noise, T) < raw
    assert right > mostly_noise == one


def test_scorer_refuses_indices_that_need_other_candidates():
    with pytest.raises(ValueError, match="select_k"):
        fastcvi.make_scorer("cdr")


def test_scorer_refuses_a_bad_option_before_any_search():
    with pytest.raises(ValueError, match="for Dunn, metric"):
        fastcvi.make_scorer("dunn", metric="euclidian")
    with pytest.raises(TypeError, match="min_point"):
        fastcvi.make_scorer("disco", min_point=3)


def test_scorer_in_a_dict_beside_sample_weight():
    from sklearn.cluster import KMeans
    from sklearn.model_selection import GridSearchCV

    rows, scoring = np.arange(90), {name: fastcvi.make_scorer(name) for name in ("dunn", "csp")}
    search = GridSearchCV(
        KMeans(random_state=0), {"n_clusters": [3, 7]}, scoring=scoring, refit="dunn"
    ).set_params(cv=[(rows, rows)], error_score="raise")
    with pytest.warns(UserWarning, match="csp.* does not support sample_weight"):
        assert search.fit(T, sample_weight=1 + rows % 2).best_params_ == {"n_clusters": 3}


def test_scorer_on_distances_takes_all_rows_and_refuses_a_fold():
    from sklearn.cluster import DBSCAN
    from sklearn.metrics import pairwise_distances
    from sklearn.model_selection import GridSearchCV

    rows, distances, scorer = np.arange(90), pairwise_distances(T), fastcvi.make_scorer()
    search = GridSearchCV(DBSCAN(metric="precomputed"), {"eps": [0.2, 1.5]}, scoring=scorer)
    search.set_params(cv=[(rows, rows)], error_score="raise").fit(distances)
    assert search.best_score_ == same(scorer(DBSCAN(1.5), T))
    for folds in 2, 3:
        with pytest.raises(ValueError, match=r"cv=\[\(rows, rows\)\]"):
            search.set_params(cv=folds).fit(distances)


@every_index
@pytest.mark.parametrize("container", [np.array, lambda X: pd.DataFrame(X).add_prefix("x")])
def test_rows_that_hdbscan_skips_are_noise(name, container):
    X, labels = suited(name, T).astype(float), Y["y3"].copy()
    X[[0, 40], 0], labels[[0, 40]] = np.nan, -3
    if name in NUMERIC:
        X[80, 1], labels[80] = np.inf, -2
    kept = labels >= 0
    share = kept.mean() if name == "dbcv" else 1
    assert score(name, container(X), labels) == same(share * score(name, X[kept], labels[kept]))
    if not INDICES[name].relative:
        shared = score_labelings(container(X), [Y["y3"], labels], name)[name]
        assert shared[1] == same(score(name, X, labels))
        assert isinstance(shared[0], ValueError) == (name in NUMERIC)


@every_index
def test_hdbscans_labels_are_clusters_on_complete_rows(name):
    X = suited(name, T)
    assert score(name, X, np.array([-3, -2, 0])[Y["y3"]]) == same(score(name, X, Y["y3"]))


def test_scorer_counts_the_rows_that_hdbscan_skips_as_noise():
    from sklearn.cluster import HDBSCAN

    scorer, model = fastcvi.make_scorer(), HDBSCAN(copy=True)
    with_gaps = np.vstack([T, np.full((10, 2), np.nan)])
    assert scorer(model, with_gaps) == same(0.9 * scorer(model, T) - 0.1)


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_joblibs_configuration_changes_no_score(backend):
    import joblib

    names, labelings = ["silhouette", "cvnn", "dunn"], [Y["y2"], Y["y3"], Y["y4"]]
    with joblib.parallel_config(backend=backend, n_jobs=2):
        found = score_labelings(T, labelings, names)
    assert found == score_labelings(T, labelings, names)
