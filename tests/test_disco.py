"""DISCO."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris, load_wine

from fastcvi import disco_samples, disco_score
from tests.forcing import on_every_path
from tests.point_sets import labelled_points, three_gaussians
from tests.reference import disco as reference
from tests.reference.pairwise import distances

T, Y = three_gaussians()


@given(labelled_points(), st.integers(1, 7), st.sampled_from([None, 1, 30]))
def test_against_the_reference(case, min_points, clusters):
    X, labels = case
    assume(min_points <= len(X))
    if clusters:
        labels = np.where(labels < 0, -1, np.argsort(np.argsort(X[:, 0])) * clusters // len(X))
    D = distances(X, "euclidean")
    found = on_every_path(
        lambda n_jobs: disco_samples(X, labels, min_points=min_points, n_jobs=n_jobs),
        ("narrow", "wide"),
    )
    found.append(disco_samples(D, labels, min_points=min_points, metric="precomputed"))
    assert_allclose(found, [reference.disco_samples(D, labels, min_points)] * len(found), atol=1e-7)


@pytest.mark.parametrize(
    ("load", "clean", "noisy"),
    [
        (load_iris, 0.2713381354425193, 0.1825479731216264),
        (load_wine, -0.012003081522324887, -0.09146234317578666),
    ],
)
def test_the_authors_values(load, clean, noisy):
    X, labels = load(return_X_y=True)
    assert disco_score(X, labels) == pytest.approx(clean, abs=1e-10)
    labels[::10] = -1
    assert disco_score(X, labels) == pytest.approx(noisy, abs=1e-10)


def test_degenerate_labelings():
    assert disco_score(T, np.full(90, -1)) == -1
    assert disco_score(T, np.zeros(90)) == disco_score(T, np.arange(90)) == 0
    assert disco_score(T[:1], [0], min_points=1) == 0
    with pytest.raises(ValueError, match="min_points must be at most"):
        disco_score(T[:4], [0, 0, 1, 1])
