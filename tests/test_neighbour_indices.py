"""CSP, CDR, DBCV, LCCV and CVNN."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_blobs

from fastcvi import cdr_score, csp_score, cvnn_scores, cvnn_terms, dbcv_score, lccv_score
from tests.forcing import on_every_path
from tests.point_sets import SEARCH_PATHS, TIE_FREE, labelled_points, three_gaussians
from tests.reference.cdr import cdr
from tests.reference.csp import csp
from tests.reference.cvnn import cvnn
from tests.reference.dbcv import dbcv
from tests.reference.geometry import in_row_order, sorted_without_noise
from tests.reference.lccv import lccv

T, Y = three_gaussians()
SETS = {"iris": load_iris(return_X_y=True)} | {name: (T, labels) for name, labels in Y.items()}


def assert_on_every_path(score, X, labels, expected, **options):
    scores = on_every_path(lambda n_jobs: score(X, labels, n_jobs=n_jobs, **options), SEARCH_PATHS)
    np.testing.assert_allclose(scores, [expected] * len(scores), rtol=1e-9, atol=1e-9)


@given(labelled_points())
def test_csp_matches_reference(case):
    assert_on_every_path(csp_score, *case, csp(*case))


@given(labelled_points(), st.booleans())
def test_cdr_matches_reference(case, averaged):
    assert_on_every_path(cdr_score, *case, cdr(*case, averaged), averaged=averaged)


@given(st.sampled_from([2, 17, 65, 130, 300]), st.sampled_from([16, 64, 65]), st.integers(0, 99))
def test_cdr_of_binary_rows_matches_reference(n_rows, n_columns, seed):
    random = np.random.default_rng(seed)
    X = (random.random((n_rows, n_columns)) < random.choice([0.05, 0.5])).astype(float)
    labels = random.choice(3, n_rows, p=[0.8, 0.19, 0.01])
    assert_on_every_path(cdr_score, X, labels, cdr(X, labels, False))


# Where two core distances are equal on paper, their last bits decide the tree.
@given(labelled_points(TIE_FREE), st.booleans())
def test_dbcv_matches_reference(case, squared):
    metric = "sqeuclidean" if squared else "euclidean"
    assert_on_every_path(dbcv_score, *case, dbcv(*in_row_order(*case), squared), metric=metric)


@given(labelled_points())
def test_dbcv_is_the_same_on_every_path_despite_ties(case):
    scores = on_every_path(lambda n_jobs: dbcv_score(*case, n_jobs=n_jobs), SEARCH_PATHS)
    assert set(scores) == {dbcv_score(case[0][::-1], case[1][::-1])}
    assert -1 <= scores[0] <= 1


@given(labelled_points())
def test_lccv_matches_reference(case):
    assert_on_every_path(lccv_score, *case, lccv(*sorted_without_noise(*case)))


def test_lccv_with_many_cores_and_a_hub_of_copies():
    X, y = make_blobs(500, 2, centers=6, cluster_std=0.7, random_state=0)
    assert_on_every_path(lccv_score, X, y, lccv(*sorted_without_noise(X, y)))
    X[:120] = X[0]
    assert_on_every_path(lccv_score, X, y, lccv(*sorted_without_noise(X, y)))


@pytest.mark.parametrize("columns", [33, 768])
def test_dbcv_on_embeddings_with_copies(columns):
    X, y = make_blobs(300, columns, centers=3, random_state=0)
    X, y = np.vstack([X, X[:20]]), np.append(y, y[:20])
    assert_on_every_path(dbcv_score, X, y, dbcv(*in_row_order(X, y)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("iris", 0.138058988946),
        ("y2", 0.594954326977),
        ("y3", 0.631398610402),
        ("y4", -0.133625123311),
    ],
)
def test_csp_golden(name, expected):
    assert csp_score(*SETS[name]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "printed", "averaged"),
    [
        ("iris", 19.2144305413, 0.384288610826),
        ("y2", 24.5424374419, 0.545363522617),
        ("y3", 17.7074755776, 0.53627073032),
        ("y4", 11.293429969, 0.488142318781),
    ],
)
def test_cdr_golden(name, printed, averaged):
    assert cdr_score(*SETS[name]) == pytest.approx(printed, abs=1e-9)
    assert cdr_score(*SETS[name], averaged=True) == pytest.approx(averaged, abs=1e-9)


def test_cdr_takes_one_cluster():
    assert cdr_score(T, np.zeros(90, int)) == pytest.approx(48.967903, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "squared", "plain"),
    [
        ("iris", -0.10781464701, 0.0681160996225),
        ("y3", 0.817092205944, 0.416564864331),
        ("y4", 0.0837391255559, 0.145187966068),
        ("yn", 0.696647011195, 0.621007309563),
    ],
)
def test_dbcv_golden(name, squared, plain):
    assert dbcv(*SETS[name]) == pytest.approx(squared, abs=1e-9)
    assert dbcv(*SETS[name], squared=False) == pytest.approx(plain, abs=1e-9)
    assert dbcv_score(*SETS[name]) == pytest.approx(dbcv(*in_row_order(*SETS[name])), abs=1e-9)


@pytest.mark.parametrize(
    ("name", "directed", "undirected"),
    [
        ("y2", 0.239186766922, 0.263811048589),
        ("y3", 0.271680571173, 0.306030517145),
        ("y4", -0.100602335577, -0.0671181292362),
    ],
)
def test_lccv_golden(name, directed, undirected):
    assert lccv(*SETS[name], directed=True) == pytest.approx(directed, abs=1e-9)
    assert lccv_score(*SETS[name]) == pytest.approx(undirected, abs=1e-9)


@given(labelled_points(), st.integers(1, 12), st.booleans())
def test_cvnn_matches_reference(case, n_neighbors, pooled):
    X, labels = case
    assume(np.sum(labels != -1) > n_neighbors)
    labelings = [labels, np.arange(len(X)) % 2, np.where(labels == -1, -1, np.arange(len(X)))]
    options = {"n_neighbors": n_neighbors, "pooled": pooled}
    assert_on_every_path(cvnn_scores, X, labelings, cvnn(X, labelings, **options), **options)


def test_cvnn_golden():
    labelings = [Y["y2"], Y["y3"], Y["y4"]]
    terms = [[0, 6.52348393383], [0, 5.35827731597], [0.435, 6.88300832284]]
    np.testing.assert_allclose(cvnn_terms(T, labelings), terms, atol=1e-9)
    fpc = [1, 0.497646476829, 1.48141770569]
    np.testing.assert_allclose(cvnn_scores(T, labelings, pooled=True), fpc, atol=1e-9)
    X, y = SETS["iris"]
    # Iris has tied neighbours, so its published separation depends on the order of its rows.
    assert cvnn_terms(X, [y])[0, 1] == pytest.approx(2.87095835345, abs=1e-9)


def test_cvnn_names_bad_arguments():
    with pytest.raises(ValueError, match=r"pass \[labels\]"):
        cvnn_scores(T, Y["y3"])
    with pytest.raises(ValueError, match="n_neighbors must be below"):
        cvnn_scores(T, [Y["yn"]], n_neighbors=81)
