"""Assigning new rows, saving and loading, stability, and segmenting on purpose."""

import json
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.mixture import GaussianMixture
from sklearn.utils.estimator_checks import check_estimator

import fastcvi
from fastcvi import adjusted_rand_score, select_k
from fastcvi.selection import _dask, _storage
from fastcvi.selection._rule import sample
from fastcvi.selection._stability import best_jaccards

GOLDEN = Path(__file__).parent / "golden"
X, Y = make_blobs(450, 3, centers=8 * np.eye(3), random_state=0)


def customers(seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=450)
    own = np.where(random.random(450) < 0.85, truth, random.integers(3, size=450))
    numbers = random.normal(size=(450, 3)) + 6 * np.eye(3)[truth]
    table = pd.DataFrame(numbers, columns=["age", "spend", "visits"]).assign(
        email=[f"secret{row}@example.com" for row in range(450)],
        town=np.array(["Oslo", "東京", "Lyon"])[own],
        member=(truth == 0) ^ (random.random(450) < 0.1),
    )
    return table.assign(age=table["age"].mask(random.random(450) < 0.05)), truth


def terms():
    random = np.random.default_rng(0)
    topics = random.dirichlet([0.02] * 900, 4)
    return sparse.csr_array(random.multinomial(25, topics[np.arange(300) % 4]))


TABLES = {
    "mixed": lambda: customers()[0],
    "moons": lambda: make_moons(500, noise=0.06, random_state=0)[0],
    "flags": lambda: fastcvi.catbird(20, [12] * 3, [100] * 3, random_state=0)[0],
    "dummies": lambda: pd.get_dummies(pd.DataFrame(X.round() // 4).astype(str).add_prefix("x")),
    "wide": lambda: make_blobs(300, 300, centers=5, random_state=0)[0].astype(np.float32),
    "sparse": terms,
}


@pytest.mark.parametrize("name", TABLES)
def test_the_fitted_rows_get_their_labels_back(name, tmp_path):
    table = TABLES[name]()
    found = select_k(table)
    found.save(tmp_path / "segments.json")
    for model in found, fastcvi.load(tmp_path / "segments.json"):
        np.testing.assert_array_equal(model.predict(table), found.labels)
        np.testing.assert_array_equal(model.predict(table[7:8]), found.labels[7:8])
        chances = model.predict_proba(table)
        np.testing.assert_allclose(chances.sum(axis=1), 1)
        np.testing.assert_array_equal(chances.argmax(axis=1), found.labels)


@pytest.mark.parametrize("indices", [None, "silhouette", "consensus"])
def test_any_of_our_winners_can_be_saved(indices, tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "MAX_ROWS", 200)
    found = select_k(customers()[0], range(2, 5), indices=indices)
    found.save(tmp_path / "segments.json")
    loaded = fastcvi.load(tmp_path / "segments.json")
    np.testing.assert_array_equal(loaded.predict(customers()[0]), found.labels)


def test_new_rows_as_they_come():
    found = select_k(customers()[0])
    new, truth = customers(1)
    labels = found.predict(new)
    assert adjusted_rand_score(truth, labels) > 0.95
    shuffled = new.drop(columns="email").iloc[:, ::-1].assign(extra=1)
    np.testing.assert_array_equal(found.predict(shuffled), labels)
    unseen, empty = found.predict(new.assign(town="Quito")), found.predict(new.assign(town=None))
    np.testing.assert_array_equal(unseen, empty)
    assert adjusted_rand_score(truth, unseen) > 0.9
    with pytest.raises(ValueError, match="lacks the column 'spend'"):
        found.predict(new.drop(columns="spend"))
    with pytest.raises(ValueError, match="infinity"):
        found.predict(new.assign(spend=np.inf))


def test_a_row_on_a_border_has_a_low_probability():
    middle = select_k(X).predict_proba([[4, 4, 0], [8, 0, 0]]).max(axis=1)
    assert middle[0] < 0.95 < middle[1]


def test_the_users_estimator_is_asked(tmp_path):
    table = pd.DataFrame(X, columns=list("abc"))
    found = select_k(table, range(2, 5), estimator=GaussianMixture())
    np.testing.assert_array_equal(found.predict(table[["c", "a", "b"]]), found.labels)
    np.testing.assert_array_equal(found.predict_proba(table).argmax(axis=1), found.labels)
    with pytest.raises(ValueError, match="your own estimator"):
        found.save(tmp_path / "segments.json")
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="has no predict"):
        select_k(X, [3], estimator=AgglomerativeClustering()).predict(X)


def test_the_file_holds_nothing_left_out(tmp_path):
    select_k(customers()[0]).save(tmp_path / "segments.json")
    text = (tmp_path / "segments.json").read_text()
    assert "secret" not in text
    assert "email" not in text
    assert fastcvi.load(tmp_path / "segments.json").columns == [
        "age",
        "spend",
        "visits",
        "town",
        "member",
    ]


@pytest.mark.parametrize("model", ["mixture", "exemplars"])
def test_version_1_still_opens(model):
    new = pd.read_csv(GOLDEN / "segments_1_rows.csv")
    segments = fastcvi.load(GOLDEN / f"segments_1_{model}.json")
    assert segments.predict(new).tolist() == new[model].tolist()


def test_version_2_still_opens():
    new = pd.read_csv(GOLDEN / "segments_2_rows.csv")
    assert (
        fastcvi.load(GOLDEN / "segments_2_sphere.json").predict(new).tolist()
        == new["cluster"].tolist()
    )


def test_another_tool_may_lay_the_file_out_anew(tmp_path):
    data = json.loads((GOLDEN / "segments_1_mixture.json").read_text(), parse_int=float)
    (tmp_path / "s.json").write_text(json.dumps(data, indent=2, sort_keys=True), "utf-8-sig")
    assert fastcvi.load(tmp_path / "s.json").n_clusters == 3


def with_new_checksum(data, part, **changes):
    data[part] |= changes
    content = {key: data[key] for key in ("schema", "coordinates", "categories", "model")}
    return json.dumps(data | {"checksum": _storage._checksum(content)})


def with_column(data, **facts):
    return with_new_checksum(
        data, "schema", columns=[*data["schema"]["columns"], {"names": ["z"], **facts}]
    )


def with_imputer(data, **changes):
    return with_new_checksum(data, "coordinates", imputer=data["coordinates"]["imputer"] | changes)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: json.dumps(data)[:-99], "not JSON"),
        (lambda data: "[]", "no file of saved segments"),
        (lambda data: json.dumps(data | {"version": 3}), "newer fastcvi"),
        (lambda data: json.dumps(data | {"categories": {}}), "checksum"),
        (lambda data: json.dumps({key: data[key] for key in list(data)[:-1]}), "lacks 'model'"),
        (lambda data: with_new_checksum(data, "model", n_numbers=1), "does not fit"),
        (lambda data: with_new_checksum(data, "coordinates", sources=[99]), "out of range"),
        (lambda data: with_new_checksum(data, "coordinates", scales=[1.0]), "differ in length"),
        (lambda data: with_column(data, kind="flag", levels=[np.nan, 1]), "not finite"),
        (lambda data: with_column(data, kind="flag", levels=[0, 10**400]), "not finite"),
        (lambda data: with_column(data, kind="vector", width=2**31), "at most"),
        (lambda data: with_column(data, kind="number", count=2**31), "at most"),
        (lambda data: with_imputer(data, means=[1e40] * 7), "imputer"),
        (lambda data: with_imputer(data, loadings=_storage._packed(1e200 * np.eye(7))), "imputer"),
    ],
)
def test_bad_files(damage, message, tmp_path):
    (tmp_path / "s.json").write_text(
        damage(json.loads((GOLDEN / "segments_1_mixture.json").read_text()))
    )
    with pytest.raises(ValueError, match=message):
        fastcvi.load(tmp_path / "s.json")


@pytest.mark.parametrize("as_frame", [False, True])
def test_dask_is_fitted_on_a_sample_and_labelled_lazily(as_frame, monkeypatch):
    monkeypatch.setattr(_dask, "MAX_ROWS", 300)
    table, truth = customers() if as_frame else (X, Y)
    chunked = dd.from_pandas(table, npartitions=4) if as_frame else da.from_array(table, (100, 2))
    found = select_k(chunked)
    assert (found.best_k, found.encoding.n_rows) == (3, 300)
    np.testing.assert_array_equal(found.labels.compute(), found.predict(table))
    np.testing.assert_allclose(found.predict_proba(chunked).compute(), found.predict_proba(table))
    assert adjusted_rand_score(truth, found.labels.compute()) > 0.95


def test_select_k_is_a_scikit_learn_clusterer():
    check_estimator(fastcvi.SelectK())
    assert fastcvi.SelectK(columns=["age", "spend", "visits"]).fit(customers()[0]).n_clusters_ == 3


def test_jaccard_similarities():
    first, second = np.array([0, 0, 0, 1, 1, -1]), np.array([1, 1, 0, -1, -1, 1])
    np.testing.assert_allclose(best_jaccards(first, second, np.ones(6), 3), [0.5, 0, np.nan])


@pytest.mark.parametrize("estimator", [KMeans(3), DBSCAN(2), lambda X: X.argmax(axis=1)])
def test_real_clusters_are_stable(estimator):
    found = fastcvi.stability(X, estimator, n_resamples=5)
    assert found["jaccard"].min() > 0.95
    assert (len(found), found["dissolved"].max()) == (3, 0)


@pytest.mark.parametrize("estimator", [None, KMeans()])
def test_a_cut_through_one_group_is_unstable(estimator):
    round_cloud = np.random.default_rng(0).normal(size=(400, 6))
    assert select_k(round_cloud, [4], estimator=estimator).stability(8)["jaccard"].mean() < 0.65
    found = select_k(X, [3], estimator=estimator).stability(4)
    assert found["jaccard"].min() > 0.95
    assert found["size"].tolist() == [150] * 3


@pytest.mark.parametrize("k", [2, 5, 12])
@pytest.mark.parametrize("name", ["mixed", "wide"])
def test_a_given_k_is_met(k, name):
    found = select_k(TABLES[name](), [k])
    assert set(found.table["k"]) == {len(set(found.labels))} == {k}


@pytest.mark.parametrize("estimator", [None, KMeans()])
@pytest.mark.parametrize("min_size", [50, 0.1])
def test_the_least_size(estimator, min_size):
    table, _ = make_blobs([220, 220, 30], centers=[[0, 0], [12, 0], [0, 12]], random_state=0)
    assert select_k(table, estimator=estimator).best_k == 3
    assert np.bincount(select_k(table, estimator=estimator, min_size=min_size).labels).min() >= 47


def test_chosen_columns_drive_the_clustering():
    other = np.arange(450) % 2
    table = pd.DataFrame(X, columns=list("abc")).assign(d=X[::-1, 0] % 1 + 9 * other)
    assert adjusted_rand_score(Y, select_k(table, columns=list("abc")).labels) == 1
    assert adjusted_rand_score(other, select_k(table, columns=["d"]).labels) == 1


@pytest.mark.parametrize("estimator", [None, KMeans(n_init=3)])
def test_weights_count_in_the_fit(estimator):
    line = np.random.default_rng(0).uniform(size=(600, 1))
    found = select_k(
        line, [2], estimator=estimator, sample_weight=np.where(line[:, 0] < 0.4, 1, 0.001)
    )
    assert np.bincount(found.labels[line[:, 0] < 0.4]).min() > 40
    assert len(set(found.labels[line[:, 0] < 0.4])) == 2
