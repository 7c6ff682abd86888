"""select_k with the user's own estimators and indices, its options, and its result."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info

import fastcvi
from fastcvi import select_k
from tests.clusterers import ward
from tests.point_sets import three_gaussians

X, Y = make_blobs(300, 3, centers=4, random_state=1)
KS = range(2, 7)


@pytest.mark.parametrize("table", [X * [1, 100, 1], X.astype(np.float32), (X.mean(0) < X) * 1])
def test_a_named_estimator_and_index_equal_the_plain_loop(table):
    ks = range(2, 5)
    labelings = [KMeans(k, random_state=3).fit_predict(table) for k in ks]
    scores = [metrics.silhouette_score(table, labels) for labels in labelings]
    result = select_k(table, ks, estimator=KMeans(), indices=["silhouette"], random_state=3)
    np.testing.assert_allclose(result.table["silhouette"], scores, rtol=1e-5)
    np.testing.assert_array_equal(result.labels, labelings[np.argmax(scores)])
    assert result.best_k == ks[np.argmax(scores)]


@pytest.mark.parametrize(
    "estimator",
    [
        KMeans,
        GaussianMixture(),
        make_pipeline(StandardScaler(), KMeans(n_init=3)),
        ward,
        DBSCAN(2),
        make_pipeline(StandardScaler(), make_pipeline(KMeans(n_init=3))),
        AgglomerativeClustering(None, distance_threshold=30),
        [KMeans(), KMeans(n_init=2)],
        {"mine": ward, "density": fastcvi.MSTDCVI()},
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_estimators_of_any_style(estimator):
    result = select_k(X, KS, estimator=estimator)
    assert (result.best_k, result.has_structure) == (4, True)
    assert result.table.index.is_unique
    assert metrics.adjusted_rand_score(Y, result.labels) > 0.95


def test_the_estimator_is_left_as_it_was():
    estimator = KMeans(9)
    select_k(X, KS, estimator=estimator, indices="dunn")
    assert vars(estimator) == vars(KMeans(9))


def test_a_failed_fit_stops_nothing():
    result = select_k(X, [4, 400], estimator=KMeans(), indices="silhouette")
    assert result.best_k == 4
    assert "n_samples=300" in result.table["problem"]["KMeans, k=400"]


def test_an_estimator_may_find_one_cluster():
    result = select_k(X, estimator=DBSCAN(99))
    assert (result.best_k, result.has_structure) == (1, False)


def test_a_named_index_decides_among_the_default_candidates():
    result = select_k(X, KS, indices="calinski_harabasz")
    best = result.table["calinski_harabasz"].max()
    assert metrics.calinski_harabasz_score(X, result.labels) == pytest.approx(best)


def test_cdr_picks_by_its_ratio_rule():
    result = select_k(three_gaussians()[0], KS, estimator=ward, indices="cdr")
    assert result.best_k == 3
    assert result.table["cdr"].idxmin() == "ward, k=6"


def test_the_table_holds_the_scores_of_the_labelings():
    result = select_k(X, KS)
    for name, labels in result.labelings.items():
        assert result.table["silhouette"][name] == pytest.approx(
            metrics.silhouette_score(X, labels)
        )
        assert result.table["k"][name] == len(set(labels))
    assert set(result.table["method"]) == {"k-means", "mixture", "Leiden", "MST-DCVI"}


def test_neither_threads_nor_row_order_change_the_result():
    first = select_k(X, KS, n_jobs=1)
    pd.testing.assert_frame_equal(select_k(X, KS, n_jobs=2).table, first.table)
    backwards = select_k(X[::-1], KS)
    pd.testing.assert_frame_equal(backwards.table, first.table)
    np.testing.assert_array_equal(backwards.labels[::-1], first.labels)


def test_fits_run_on_a_dask_cluster(client):
    estimator = KMeans()

    def tasks_run():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_run()
    with joblib.parallel_config(backend="dask"):
        result = select_k(X, KS, estimator=estimator)
    assert tasks_run() > before
    pd.testing.assert_frame_equal(result.table, select_k(X, KS, estimator=estimator).table)


def test_progress(capsys):
    select_k(X, KS, estimator=KMeans(), indices="dunn")
    assert capsys.readouterr() == ("", "")
    select_k(X, KS, estimator=KMeans(), indices="dunn", progress=True)
    assert "clustering" in capsys.readouterr().err


def test_the_result_pickles():
    result = select_k(X, KS)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_the_end_of_the_range_is_noted():
    assert "No larger k" in str(select_k(X, range(2, 4)))
    assert "No larger k" not in str(select_k(X, KS))
    assert "No larger k" not in str(select_k(X, [4]))


@pytest.mark.parametrize("backend", ["multiprocessing", "loky"])
def test_other_joblib_backends(backend):
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert select_k(X, KS, estimator=AgglomerativeClustering(), progress=True).best_k == 4


def test_n_jobs_limits_the_estimators_threads():
    def counting(X, k):
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        return ward(X, k)

    assert not select_k(X, KS, estimator=counting, n_jobs=2).table["problem"].any()


def test_calls_from_several_threads_leave_blas_as_it_was():
    before = threadpool_info()
    with ThreadPoolExecutor(4) as threads:
        assert len({found.best for found in threads.map(select_k, [X] * 8)}) == 1
    assert threadpool_info() == before


def test_an_estimator_may_get_the_table_untouched():
    table = pd.DataFrame(X, columns=list("abc")).assign(town=["x", None, "y"] * 100)

    def on_numbers(given, k):
        assert given is table
        return ward(given[list("abc")], k)

    result = select_k(table, KS, estimator=on_numbers, encode=False)
    assert result.best_k == 4
    assert set(result.encoding.columns["treatment"]) == {"given to the estimator untouched"}


def test_any_exception_is_that_candidates_problem():
    result = select_k(X, KS, estimator=lambda X, k: {4: Y}[k])
    assert (result.best_k, result.table["problem"].iloc[0]) == (4, "the fit failed: KeyError: 2")


def test_a_huge_range_costs_nothing():
    assert select_k(X, range(2, 10**18)).best_k == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k_range": 5}, "must list the k"),
        ({"k_range": [1]}, "at least 2"),
        ({"k_range": [2.5]}, "whole number"),
        ({"k_range": [301]}, "only 300 different rows"),
        ({"k_range": [301], "estimator": KMeans()}, "no clustering could be made"),
        ({"estimator": "kmeans"}, "such as KMeans"),
        ({"estimator": []}, "estimator is empty"),
        ({"indices": ["elbow"]}, "'elbow'; choose among"),
        ({"indices": []}, "indices is empty"),
        ({"indices": "sledge"}, "declare it categorical"),
        ({"indices": "gap", "estimator": DBSCAN()}, "takes k"),
        ({"metric": "precomputed"}, "square matrix"),
        ({"scale": "yes"}, "scale must be"),
        ({"progress": "yes"}, "progress must be"),
        ({"categorical": ["colour"]}, "'colour'"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"encode": False}, "none was given"),
        ({"min_size": 0.6}, "allow smaller"),
        ({"min_size": "big"}, "min_size must"),
        ({"random_state": -1}, "random_state must"),
        ({"sample_weight": [1, 2]}, "300 rows"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        select_k(X, **options)
