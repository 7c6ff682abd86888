"""The default rule of select_k is right on tables of every kind."""

import subprocess
import sys
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_iris, load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from benches import selection_accuracy
from benches.datasets import shapes
from benches.selection_data import rare_wide_groups
from fastcvi import catbird, compare, get_rate, modularity_score, select_k
from fastcvi.selection._rule import sample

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
    ],
    ids=["moons", "circles", "unequal", "wide", "one column", "six rows"],
)
def test_numeric_clusters(data):
    assert_finds(*data)


@pytest.mark.parametrize(
    "points",
    [
        [[0, 0], [10, 20.5], [30, 5]],
        [[0, 0], [10, 10], [20, 20]],
        np.sin(np.arange(14) ** 2).reshape(7, 2),
    ],
)
def test_a_few_repeated_points_are_each_a_cluster(points):
    truth = np.arange(350) % len(points)
    assert assert_finds(np.array(points)[truth], truth).structure == "distinct"


@pytest.mark.parametrize("seed", range(3))
def test_a_dozen_joined_records_are_one_group(seed):
    records = np.random.default_rng(seed).normal(size=(12, 3))
    assert select_k(records.repeat(np.arange(12) % 9 + 1, axis=0)).structure == "none"


def test_a_real_table_in_mixed_units():
    assert_finds(*load_wine(return_X_y=True), least_ari=0.8)


def test_only_a_given_range_is_a_limit():
    centres = np.mgrid[:4, :4].reshape(2, -1).T * 12
    grid, truth = make_blobs(800, centers=centres, random_state=0)
    assert "No larger" not in str(assert_finds(grid, truth))
    assert select_k(grid, range(2, 11)).table["k"].max() == 10


@pytest.mark.parametrize("change", [[1e200, 0], [1e-200, 0], [1, 1e8], [[1, 1000, 0.01], 0]])
def test_units_and_offsets_do_not_matter(change):
    assert_finds(X * change[0] + change[1], Y)


def test_a_long_picture_keeps_its_shapes():
    rings, truth = make_circles(400, noise=0.03, factor=0.4, random_state=0)
    shifts = np.arange(6).repeat(400)
    row = np.tile(rings, (6, 1)) + shifts[:, None] * [3, 0]
    assert_finds(row, np.tile(truth, 6) + 2 * shifts)
    assert_finds(
        make_moons(600, noise=0.05, random_state=0)[0] * [1, 6], make_moons(600, random_state=0)[1]
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_cut_of_one_group_is_not_a_giant_and_its_tail(seed):
    random = np.random.default_rng(seed)
    arms = random.standard_t(3, (1500, 1)) * np.array([[1, 1], [1, -1]])[np.arange(1500) % 2]
    assert np.bincount(select_k(arms + random.normal(0, 0.05, (1500, 2))).labels).max() < 1380


@pytest.mark.parametrize(("columns", "minority"), [(1, 30), (2, 20), (4, 40), (12, 60)])
def test_a_small_distinct_group_does_not_make_the_large_one_split(columns, minority):
    truth = np.arange(700) < minority
    table = np.random.default_rng(columns).normal(size=(700, columns))
    assert assert_finds(table + 12 / columns**0.5 * truth[:, None], truth).structure == "distinct"


def test_outliers_are_no_clusters():
    table = X.copy()
    table[:4] = [[1e9, 0, 0], [50, 50, 50], [50, 50, 51], [-40, 0, 99]]
    assert_finds(table, Y)


@pytest.mark.parametrize("rows", [15, 24, 33])
def test_a_short_table_gets_no_cluster_of_one_or_two_rows(rows):
    random = np.random.default_rng(rows)
    for columns in range(1, 9):
        table = random.normal(size=(rows, 1)) + random.normal(size=(rows, columns))
        assert np.bincount(select_k(table).labels).min() >= 3


def test_a_mostly_empty_column_does_not_replace_a_full_one():
    brands = np.where(np.arange(400) % 5, None, np.array(list("abcd"))[Y])
    table = pd.DataFrame({"x": X[:, 0], "smokes": Y < 2, "brand": brands})
    assert select_k(table).encoding.columns["treatment"][1] == "scaled to 0..1"


def test_of_a_rating_and_its_words_the_rating_counts():
    stars = (Y + np.arange(400) % 3).astype(int)
    table = pd.DataFrame({"x": X[:, 0], "stars": stars, "words": np.array(list("abcdef"))[stars]})
    for ordered in table, table.iloc[:, ::-1]:
        columns = select_k(ordered).encoding.columns
        treatments = dict(zip(columns["column"], columns["treatment"], strict=True))
        assert treatments["words"].startswith("repeats stars")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("odd", [1e4, 1.7e308])
def test_one_odd_cell_among_few_values_changes_nothing(odd):
    table = np.c_[X, 2.5 * (Y + np.arange(400) % 3)]
    table[0, -1] = odd
    assert str(assert_finds(table, Y))


def test_an_unrelated_price_tier_beside_one_column_is_ignored():
    column, truth = make_blobs(600, 1, centers=[[0], [7]], random_state=0)
    assert_finds(np.c_[column, np.random.default_rng(0).choice([9.99, 14.99, 99], 600)], truth)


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
    assert assert_finds(*data).n_scored <= len(data[0]) // 2


@pytest.mark.usefixtures("data_dir")
def test_published_shapes():
    small = (case for case in shapes() if len(case.X) <= 1000)
    verdicts = [selection_accuracy.judge(case) for case in islice(small, 0, None, 2)]
    assert np.mean([verdict["ARI"] for verdict in verdicts]) > 0.6


@pytest.mark.parametrize(("spacing", "structure"), [(9, "distinct"), (0, "none")])
def test_the_three_verdicts(spacing, structure):
    random = np.random.default_rng(0)
    found = select_k(random.normal(size=(900, 3)) + spacing * np.eye(3)[np.arange(900) % 3])
    assert found.structure == structure
    assert found.verdict.count(". ") <= 1
    trait = random.normal(size=(900, 1)) + random.normal(size=(900, 8))
    assert select_k(np.digitize(trait, [-1.5, -0.5, 0.5, 1.5])).structure == "overlapping"


def test_only_near_ties_are_alternatives():
    assert select_k(make_blobs(600, centers=9 * np.eye(3), random_state=0)[0]).alternatives == []
    found = select_k(load_iris().data)
    assert {2, 3} <= {found.best_k, *found.table["k"][found.alternatives]}
    assert "nearly as good" in found.verdict


def embeddings(n_rows, k, seed=0):
    random = np.random.default_rng(seed)
    truth = np.arange(n_rows) % k
    rows = random.normal(size=(k, 96))[truth] + random.normal(size=(n_rows, 96))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32), truth


def test_many_small_clusters_in_many_columns():
    assert_finds(*embeddings(2400, 120))


def test_a_column_in_another_unit_does_not_outweigh_an_embedding():
    table, truth = embeddings(600, 8)
    table = np.hstack([table] * 3)
    assert_finds(np.c_[table, np.random.default_rng(1).normal(0, 1.8, 600)], truth)


def test_a_tiny_cluster_in_a_large_table():
    table, truth = make_blobs([30_000, 29_820, 180], centers=9 * np.eye(3, 6), random_state=0)
    assert_finds(table, truth)


def test_a_rare_group_among_embeddings():
    for case in islice(rare_wide_groups(np.random.default_rng(1)), 6):
        assert_finds(case.X, case.references[0])


def test_the_metric_governs_the_clusters():
    random = np.random.default_rng(0)
    directions, truth = embeddings(600, 3)
    is_long = np.arange(600) % 2
    table = directions * (1 + 30 * is_long[:, None]) * random.uniform(0.9, 1.1, (600, 1))
    assert_finds(table, truth, metric="cosine")
    assert adjusted_rand_score(truth, select_k(table).labels) < 0.8


def test_a_given_graph_governs_the_clusters():
    table, truth = embeddings(600, 6)
    graph = kneighbors_graph(table, 10)
    noise = np.random.default_rng(1).normal(size=(600, 40))
    assert adjusted_rand_score(truth, select_k(noise, graph=graph).labels) > 0.95
    ranked = compare(noise, {"other": np.arange(600) // 100, "true": truth}, graph=graph)
    assert ranked.best == "true"
    assert ranked.table["modularity"]["true"] == pytest.approx(
        modularity_score(noise, truth, graph=graph)
    )


def test_sparse_terms_stay_sparse():
    random = np.random.default_rng(0)
    truth = np.arange(900) % 6
    words = (
        np.where(random.random((900, 30)) < 0.5, truth[:, None] * 100, 1000)
        + random.zipf(1.3, (900, 30)) % 100
    )
    counts = csr_array((np.ones(27_000), words.ravel() * 200, np.arange(901) * 30), (900, 250_000))
    found = assert_finds(counts, truth)
    assert found.table["silhouette"].notna().all()
    assert compare(counts, [truth // 2, truth]).best == 1


def test_the_default_call_imports_no_scikit_learn():
    code = """import sys, numpy, fastcvi
str(fastcvi.select_k(numpy.sin(numpy.arange(300)).reshape(-1, 3)))
assert "sklearn" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)
