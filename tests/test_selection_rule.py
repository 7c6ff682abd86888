"""The default rule of select_k: right on tables of every kind, and its model."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.datasets import load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from benches import selection_accuracy
from benches.datasets import shapes
from fastcvi import catbird, get_rate, select_k
from fastcvi.selection import _sample as sample
from fastcvi.selection._model import CATEGORY_WEIGHT, Model, Terms
from tests.reference import selection as reference

X, Y = make_blobs(400, 3, centers=4, random_state=1)


def assert_finds(table, truth, least_ari=0.95, **options):
    result = select_k(table, **options)
    assert (result.best_k, result.has_structure) == (len(set(truth)), True)
    assert adjusted_rand_score(truth, result.labels) > least_ari
    return result


@pytest.mark.parametrize(
    "data",
    [
        make_moons(500, noise=0.06, random_state=0),
        make_circles(600, noise=0.04, factor=0.4, random_state=0),
        make_blobs(600, cluster_std=[1, 2, 0.4], random_state=170),
        make_blobs(90, 500, centers=3, random_state=0),
        make_blobs(200, 1, centers=[[0], [8]], random_state=0),
        ([[0, 0], [0, 1], [1, 0], [10, 10], [10, 11], [11, 10]], [0, 0, 0, 1, 1, 1]),
        (np.repeat([[0, 0], [10, 20.5], [30, 5]], 50, axis=0), np.repeat([0, 1, 2], 50)),
    ],
    ids=["moons", "circles", "unequal", "wide", "one column", "six rows", "copies"],
)
def test_numeric_clusters(data):
    assert_finds(*data)


def test_a_real_table_in_mixed_units():
    assert_finds(*load_wine(return_X_y=True), least_ari=0.8)


def test_only_the_default_range_may_be_exceeded():
    centres = np.mgrid[:4, :4].reshape(2, -1).T * 12
    grid, truth = make_blobs(800, centers=centres, random_state=0)
    assert "widen" not in assert_finds(grid, truth).verdict
    assert select_k(grid, range(2, 6)).table["k"].max() == 5


@pytest.mark.parametrize("change", [[1e200, 0], [1e-200, 0], [1, 1e8], [[1, 1000, 0.01], 0]])
def test_units_and_offsets_do_not_matter(change):
    assert_finds(X * change[0] + change[1], Y)


def test_outliers_are_no_clusters():
    table = X.copy()
    table[:4] = [[1e9, 0, 0], [50, 50, 50], [50, 50, 51], [-40, 0, 99]]
    assert_finds(table, Y)


def test_a_heap_of_zeros_is_no_cluster():
    random = np.random.default_rng(0)
    assert_finds(np.c_[X, random.lognormal(size=400) * (random.random(400) < 0.5)], Y)


def test_small_catbird_clusters_beside_a_large_one():
    assert_finds(*catbird(30, [20] * 7, get_rate(5000, 7, 1)[1], 0.8, 0.1, 7020), least_ari=0.9)


@pytest.mark.parametrize("form", ["codes", "text", "dummies", "first dropped", "gaps"])
def test_latent_classes_in_any_form(form):
    random = np.random.default_rng(0)
    truth = random.integers(5, size=800)
    chances = random.dirichlet([0.5] * 4, (16, 5))[:, truth]
    codes = pd.DataFrame(random.multinomial(1, chances).argmax(axis=2).T)
    text = codes.astype(str)
    table = {
        "codes": codes,
        "text": text,
        "dummies": pd.get_dummies(text).sample(frac=1, axis=1, random_state=0),
        "first dropped": pd.get_dummies(text, drop_first=True),
        "gaps": text.mask(random.random(text.shape) < 0.15),
    }[form]
    assert_finds(table, truth, least_ari=0.9)


@pytest.mark.parametrize(
    "draw",
    [
        lambda random: random.normal(size=(500, 2)),
        lambda random: random.normal(size=(300, 8)) @ random.normal(size=(8, 10)),
        lambda random: random.random((800, 2)),
        lambda random: random.random((400, 20)) < 0.3,
        lambda random: random.lognormal(size=(500, 3)),
        lambda random: random.normal(size=(800, 2)).round(1),
        lambda random: np.where(
            random.random((800, 2)) < 0.2, np.nan, random.normal(size=(800, 2))
        ),
        lambda random: np.r_[random.normal(size=(500, 2)), random.normal(30, size=(4, 2))],
    ],
    ids=["gaussian", "collinear", "box", "coins", "skewed", "rounded", "gaps", "outliers"],
)
def test_one_group_has_no_structure(draw):
    result = select_k(draw(np.random.default_rng(0)))
    assert not result.has_structure
    assert result.best_k == len(set(result.labels)) >= 2
    assert "do not trust" in str(result)


@pytest.mark.parametrize("data", [(X, Y), make_moons(1500, noise=0.05, random_state=0)])
def test_rows_outside_the_sample_get_labels(data, monkeypatch):
    monkeypatch.setattr(sample, "MAX_ROWS", len(data[0]) // 2)
    assert assert_finds(*data).n_scored <= sample.MAX_ROWS


@pytest.mark.usefixtures("data_dir")
def test_published_shapes():
    small = (case for case in shapes() if len(case.X) <= 1000)
    verdicts = [selection_accuracy.judge(case) for case in islice(small, 0, None, 2)]
    assert np.mean([verdict["ARI"] for verdict in verdicts]) > 0.6


@given(
    st.integers(0, 2**32), st.integers(2, 30), st.lists(st.integers(1, 4), min_size=1, max_size=4)
)
def test_the_fit_of_categories_is_a_code_length(seed, n_rows, n_values):
    random = np.random.default_rng(seed)
    codes = random.integers(-1, n_values, (n_rows, len(n_values)))
    labels = np.unique(random.integers(3, size=n_rows), return_inverse=True)[1]
    flags = np.hstack([codes[:, [at]] == np.arange(count) for at, count in enumerate(n_values)])
    model = Model(Terms.of(np.empty((n_rows, 0)), flags.astype(float)), 0, np.array(n_values))
    expected = CATEGORY_WEIGHT * reference.category_log_probability(codes, labels, n_values)
    assert model.category_fits(model.sums(labels)).sum() == pytest.approx(expected, abs=1e-9)


def test_the_model_of_numbers_is_a_gaussian():
    table = X @ np.triu(np.ones((3, 3)))
    model = Model(Terms.of(table, np.empty((400, 0))), 3, np.empty(0, int))
    sums = model.sums(Y)
    _, means, covariances = model.number_fit(sums)
    np.testing.assert_allclose(means, [table[label == Y].mean(axis=0) for label in range(4)])
    densities = [
        multivariate_normal(*pair).logpdf(table) for pair in zip(means, covariances, strict=True)
    ]
    expected = np.array(densities) + np.log(1 / 4) + 1.5 * np.log(2 * np.pi)
    np.testing.assert_allclose(model.log_joint(sums, model.terms), expected, atol=1e-7)
