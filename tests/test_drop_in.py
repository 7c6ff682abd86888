"""Programs that were written for scikit-learn or mlxtend run with only the import changed."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph

import fastcvi
from tests.point_sets import three_gaussians

X, Y = three_gaussians()
LABELS = Y["y3"]

THEIR_TESTS = """
import sys, pytest, fastcvi
from sklearn import metrics
for name in set(metrics.cluster.__all__) & set(fastcvi.__all__) - {"consensus_score"}:
    for module in metrics, metrics.cluster:
        setattr(module, name, getattr(fastcvi, name))
kinds = "unsupervised", "supervised", "common"
files = [f"sklearn.metrics.cluster.tests.test_{kind}" for kind in kinds]
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "--pyargs", *files]))
"""


def test_scikit_learns_own_tests_pass(tmp_path):
    command = [sys.executable, "-c", THEIR_TESTS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "minkowski", "canberra"])
@pytest.mark.parametrize("megabytes", [None, 0.01])
def test_working_memory_is_accepted(metric, megabytes):
    options = {"metric": metric, "working_memory": megabytes}
    expected = metrics.silhouette_score(X, LABELS, **options)
    assert fastcvi.silhouette_score(X, LABELS, **options) == pytest.approx(expected)


@pytest.mark.parametrize("use_colnames", [False, True])
def test_mlxtends_arguments(use_colnames):
    apriori = pytest.importorskip("mlxtend.frequent_patterns").apriori
    baskets = pd.DataFrame(np.random.default_rng(0).random((50, 4)) < 0.8, columns=list("dcba"))
    found, expected = (
        mine(baskets, use_colnames=use_colnames) for mine in (fastcvi.frequent_itemsets, apriori)
    )
    pd.testing.assert_frame_equal(found, expected)


def test_sparse_distances_may_omit_cells_between_copies():
    rows = X[np.arange(90) // 3 * 3]
    distances = sparse.csr_array(metrics.pairwise_distances(rows))
    found = fastcvi.silhouette_score(distances, LABELS, metric="precomputed")
    assert found == pytest.approx(fastcvi.silhouette_score(rows, LABELS))


@pytest.mark.parametrize(
    "graph",
    [
        kneighbors_graph(X, 5, mode="distance"),
        kneighbors_graph(X, 88, mode="distance"),
        radius_neighbors_graph(X, 2, mode="distance"),
        sparse.triu(metrics.pairwise_distances(X)),
    ],
)
@pytest.mark.parametrize("sample_size", [None, 50])
def test_a_graph_is_no_distance_matrix(graph, sample_size):
    with pytest.raises(ValueError, match="only between identical rows"):
        fastcvi.silhouette_score(graph, LABELS, metric="precomputed", sample_size=sample_size)


def test_distances_may_round_below_zero_but_not_lie_there():
    rows = X[np.arange(90) // 2 * 2]
    distances = metrics.pairwise_distances(rows, metric="l1")
    distances[0, 1] = distances[1, 0] = -2e-7
    found = fastcvi.silhouette_samples(distances, LABELS, metric="precomputed")
    assert found == pytest.approx(fastcvi.silhouette_samples(rows, LABELS, metric="l1"), abs=1e-12)
    distances[0, 1] = -0.5
    for scale in 1, 1e-9:
        with pytest.raises(ValueError, match="row 0 to row 1"):
            fastcvi.silhouette_score(distances * scale, LABELS, metric="precomputed")
