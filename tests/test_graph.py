"""Neighbour lists, their graph, Leiden and modularity."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

from fastcvi import (
    _core,
    cdr_score,
    csp_score,
    density_cores,
    disco_score,
    dunn_score,
    modularity_score,
)
from fastcvi._clustering import (
    leiden,
    modularities,
    nearest_neighbours,
    neighbour_graph,
)

from .forcing import on_every_path
from .point_sets import labelled_points
from .reference import modularity as reference


def word_counts(rows, seed=0):
    """Documents on ten topics, whose words follow Zipf's law, with some copies."""
    rng = np.random.default_rng(seed)
    words = rng.zipf(1.2, (rows, 30)) % 400
    words[:, :12] += 400 * rng.integers(10, size=(rows, 1))
    words[:5] = words[5]
    counts = sparse.coo_array((np.ones(words.size), (np.arange(words.size) // 30, words.ravel())))
    return counts.tocsr()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [sparse.csr_array, lambda X: X.toarray()])
def test_lists_hold_the_nearest_rows(metric, form):
    X = word_counts(200)
    table = cdist(X.toarray(), X.toarray(), metric)
    np.fill_diagonal(table, np.inf)
    found = on_every_path(lambda jobs: nearest_neighbours(form(X), 7, metric=metric, n_jobs=jobs))
    for indices, distances in found:
        np.testing.assert_array_equal(indices, found[0].indices)
        np.testing.assert_allclose(distances, np.sort(table)[:, :7], atol=1e-12)
        np.testing.assert_allclose(distances, np.take_along_axis(table, indices, 1), atol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("columns", [2, 12, 40])
def test_new_rows_find_the_nearest_known_one(metric, columns):
    known, X = np.split(np.random.default_rng(0).normal(size=(400, columns)), [300])
    known[1:4], X[0], X[1] = known[0], known[0], 1e30 * X[1]
    table = cdist(X, known, metric)
    for rows in on_every_path(lambda jobs: _core.nearest_known(X, known, metric == "cosine", jobs)):
        np.testing.assert_allclose(table[np.arange(100), rows], table.min(axis=1), atol=1e-12)


def hard_rows():
    """Where 16 bits, or even `float32`, cannot tell the neighbours apart."""
    rng = np.random.default_rng(0)
    noise, centres = rng.normal(size=(400, 40)), rng.normal(size=(3, 40))[np.arange(400) % 3]
    return {
        "plain": noise,
        "one-hot": np.eye(200) * 0.3,
        "simplex": np.linalg.qr(rng.normal(size=(160, 160)))[0],
        "tight": centres + 1e-4 * noise,
        "tighter": centres + 1e-9 * noise,
        "outlier": np.vstack([noise, 1e25 * noise[:1]]),
        "all scales": noise * 10.0 ** rng.integers(-30, 5, size=(400, 1)),
        "binary": (noise > 0.5) * 1.0,
        "dummies": np.eye(60)[rng.integers(60, size=(300, 3))].reshape(300, -1) * rng.random(180),
        "few and long": rng.normal(size=(40, 1600)) + 1e6 * (np.arange(40) % 3)[:, None],
        "few, long and tied": rng.integers(2, size=(70, 130)) * 0.1,
    }


@pytest.mark.parametrize("name", hard_rows())
def test_the_sieves_lose_no_neighbour_and_no_edge(name):
    X = hard_rows()[name]
    labels = np.arange(len(X)) % 2

    def search(n_jobs):
        indices = nearest_neighbours(X, 6, n_jobs=n_jobs).indices.tolist()
        scores = csp_score, cdr_score, disco_score, dunn_score
        return indices, *(score(X, labels, n_jobs=n_jobs) for score in scores)

    found = on_every_path(search, ("narrow", "wide", "products", None))
    assert all(indices == found[0][0] for indices, *_ in found)
    scores = [scores for _, *scores in found]
    np.testing.assert_allclose(scores, [scores[0]] * len(found), 1e-9, 1e-12)


def test_many_dense_equidistant_rows_list_the_first_ones():
    X = np.linalg.qr(np.random.default_rng(0).normal(size=(530, 530)))[0]
    expected = [[other for other in range(4) if other != row][:3] for row in range(len(X))]
    assert nearest_neighbours(X, 3).indices.tolist() == expected


@pytest.mark.parametrize("name", ["plain", "one-hot", "dummies", "few, long and tied"])
def test_lists_that_grow_equal_those_of_a_fresh_search(name):
    X = hard_rows()[name]

    def cores(n_jobs):
        found = density_cores(X, n_jobs=n_jobs)
        return found.n_neighbors, found.representative.tolist()

    found = on_every_path(cores, ("narrow", "products", None))
    assert found == [found[0]] * len(found)


@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_approximate_search_finds_nearly_all_whatever_the_threads(form, metric):
    X = load_digits().data if form == "dense" else word_counts(800)
    exact = nearest_neighbours(X, metric=metric).distances
    found = on_every_path(lambda n: nearest_neighbours(X, metric=metric, exact=False, n_jobs=n))
    for indices, distances in found:
        np.testing.assert_array_equal(indices, found[0].indices)
        assert np.mean(np.isclose(distances, exact, rtol=1e-3)) > 0.95


def test_the_approximate_search_links_the_halves_of_a_cluster_that_fills_one_cell():
    rng, truth = np.random.default_rng(3), np.arange(12_000) % 30
    X = rng.normal(size=(30, 300))[truth] + 1.3 * rng.normal(size=(12_000, 300))
    is_late = np.arange(12_000) >= 6000
    is_across = is_late[nearest_neighbours(X, exact=False).indices] != is_late[:, None]
    assert np.bincount(truth, is_across.mean(axis=1)).min() > 0.45 * 400


@pytest.mark.parametrize("rows", [2, 17, 40, 3000])
def test_the_approximate_search_lists_distinct_others_among_copies(rows):
    indices, distances = nearest_neighbours(np.ones((rows, 9)), exact=False)
    assert not distances.any()
    assert all(len({own, *row}) == min(rows, 16) for own, row in enumerate(indices))


def test_ties_ignore_the_order_and_signs_of_columns():
    X = np.random.default_rng(0).integers(4, size=(300, 5))
    expected = nearest_neighbours(X).indices
    np.testing.assert_array_equal(nearest_neighbours(-X[:, ::-1]).indices, expected)


def test_an_empty_document_is_near_nothing():
    X = sparse.vstack([sparse.csr_array((1, 3)), sparse.csr_array([[1, 0, 0], [1, 9, 0]])])
    indices, distances = nearest_neighbours(X, metric="cosine")
    assert indices.tolist() == [[1, 2], [2, 0], [1, 0]]
    assert distances[0] == pytest.approx(1)


@given(labelled_points(), st.integers(1, 20))
def test_modularity_equals_the_reference(case, k):
    X, labels = case
    # The reference takes no care over how copies interleave with other rows at their distance.
    X, first = np.unique(X + 0.0, axis=0, return_index=True)
    labels = labels[first]
    if len(set(labels) - {-1}) > 1:
        expected = pytest.approx(reference.modularity(X, labels, k), abs=1e-12)
        assert modularity_score(X[::-1], labels[::-1], n_neighbors=k) == expected


def test_sparse_rows_have_the_modularity_of_dense_ones():
    X, labels = word_counts(300)[5:], np.arange(295) % 4 - 1
    assert modularity_score(X, labels) == pytest.approx(modularity_score(X.toarray(), labels))


@pytest.mark.parametrize("resolution", [1, 2.5])
def test_modularity_of_a_given_graph(resolution):
    A, labels = sparse.random(60, 60, 0.2, random_state=0), np.arange(60) % 4 - 1
    expected = reference.of_matrix(A.toarray(), labels, resolution)
    for X in (None, np.ones((60, 2))):
        assert modularity_score(X, labels, graph=A, resolution=resolution) == pytest.approx(
            expected
        )


def test_two_triangles_joined_by_an_edge():
    A = sparse.coo_array((np.ones(7), ([0, 0, 1, 3, 3, 4, 2], [1, 2, 2, 4, 5, 5, 3])), (6, 6))
    assert modularity_score(None, list("aaabbb"), graph=A) == pytest.approx(5 / 14)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (np.eye(4), "sparse matrix of similarities"),
        (sparse.eye(5), "each of the 4 rows"),
        (-sparse.eye(4), "-1.0 at row 0, column 0"),
        (sparse.eye(4) * np.nan, "NaN at row 0"),
        (sparse.csr_array((4, 4)), "no edge"),
    ],
)
def test_a_bad_graph_is_named(graph, message):
    with pytest.raises((TypeError, ValueError), match=message):
        modularity_score(np.eye(4), [0, 0, 1, 1], graph=graph)


@pytest.fixture(scope="module")
def digits():
    return neighbour_graph(nearest_neighbours(load_digits().data).indices)


def test_the_graph_is_the_lists_plus_their_transpose():
    X = np.random.default_rng(0).normal(size=(80, 3))
    A = reference.neighbour_matrix(X, 15)
    found = sparse.csr_array(neighbour_graph(nearest_neighbours(X).indices).arrays())
    np.testing.assert_array_equal(found.toarray(), A + A.T)


def test_leiden_communities_are_connected_and_no_node_would_move(digits):
    W, resolutions = sparse.csr_array(digits.arrays()), [0.1, 1, 8]
    degrees = W.sum(axis=0)
    for resolution, labels in zip(resolutions, leiden(digits, resolutions), strict=True):
        inside = W.multiply(labels[:, None] == labels)
        inside.eliminate_zeros()
        assert connected_components(inside)[0] == labels.max() + 1
        member = np.eye(labels.max() + 1)[labels]
        others = degrees @ member - degrees[:, None] * member
        gains = W @ member - resolution * degrees[:, None] * others / degrees.sum()
        assert np.mean(gains.argmax(axis=1) != labels) < 0.005


def test_leiden_finds_the_digits_whatever_the_threads(digits):
    found = on_every_path(lambda n_jobs: leiden(digits, [0.5, 1, 4], n_jobs=n_jobs))
    assert all(np.array_equal(labels, found[0]) for labels in found)
    assert adjusted_rand_score(load_digits().target, found[0][0]) > 0.8


def test_leiden_is_as_good_as_igraphs(digits):
    igraph = pytest.importorskip("igraph")
    random.seed(0)
    A, resolutions = sparse.triu(sparse.csr_array(digits.arrays())).tocoo(), [0.2, 1, 5, 20]
    theirs = igraph.Graph(len(digits), np.c_[A.row, A.col])
    for resolution, ours in zip(resolutions, leiden(digits, resolutions), strict=True):
        rival = theirs.community_leiden("modularity", A.data, resolution=resolution).membership
        found, expected = modularities(digits, [ours, rival], resolution=resolution)
        assert found > expected - 0.005
