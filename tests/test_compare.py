import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_moons

import fastcvi
from fastcvi import compare

X, Y = make_blobs(400, 2, centers=[[0, 0], [7, 0], [0, 7]], random_state=0)
SHUFFLED = np.random.default_rng(0).permutation(Y)


def k_means(table, ks):
    return {f"k={k}": KMeans(k, random_state=0).fit_predict(table) for k in ks}


def test_the_table_holds_each_index_own_value():
    table = X * [1, 50]
    result = compare(table, {"shuffled": SHUFFLED, "true": np.array(list("abc"))[Y]})
    assert result.table.index.tolist() == ["true", "shuffled"]
    assert result.best == "true"
    for name in ("silhouette", "calinski_harabasz", "davies_bouldin", "dcvi"):
        expected = fastcvi.INDICES[name].function(table, Y)
        assert result.table[name]["true"] == pytest.approx(expected)


@pytest.mark.parametrize("as_text", [False, True])
def test_categories_get_the_indices_for_categories(as_text):
    table, truth = fastcvi.catbird(30, [20] * 3, [200] * 3, random_state=0)
    if as_text:
        table = pd.DataFrame(np.array(["no", "yes"])[table]).mask(np.eye(600, 30) > 0)
    result = compare(
        table, {"merged": truth > 0, "split": truth * 2 + np.arange(600) % 2, "true": truth}
    )
    assert result.best == "true"
    row = result.table.loc["true"]
    assert row["silhouette"] == pytest.approx(
        fastcvi.silhouette_score(table, truth, metric="hamming")
    )
    assert row["sledge"] == pytest.approx(fastcvi.sledge_score(table, truth))
    assert row["cubage"] == pytest.approx(fastcvi.cubage_score(table, truth))


def test_shapes_win_and_the_dissent_is_shown():
    moons, truth = make_moons(600, noise=0.06, random_state=0)
    result = compare(moons, {**k_means(moons, [2, 8]), "true": truth})
    assert result.best == result.winners["dcvi"] == "true"
    assert result.winners["silhouette"] != "true"
    assert "Silhouette" in str(result)


@pytest.mark.parametrize("indices", [None, "silhouette", ["dunn", "davies_bouldin", "dcvi"]])
def test_noise_and_outliers_cannot_win(indices):
    table, truth = np.r_[X, [[60, 60], [61, 60]]], np.r_[Y, 1, 1]
    centres = np.array([[0, 0], [7, 0], [0, 7]])
    off_centre = np.linalg.norm(table - centres[truth], axis=1)
    candidates = {
        "most noise": np.where(off_centre > 0.5, -1, truth),
        "outliers": off_centre > 30,
        "outliers too": np.where(off_centre > 30, 3, truth),
        "true": truth,
    }
    result = compare(table, candidates, indices=indices)
    assert result.best == "true"
    assert "most rows noise" in result.table["problem"]["most noise"]
    assert "outliers" in result.table["problem"]["outliers"]


@pytest.mark.parametrize("indices", [None, "silhouette"])
def test_leaving_out_the_hard_rows_gains_nothing(indices):
    off_centre = np.linalg.norm(X - np.array([[0, 0], [7, 0], [0, 7]])[Y], axis=1)
    trimmed = np.where(off_centre > 1.5, "noise", Y.astype(str))
    result = compare(X, {"trimmed": trimmed, "true": Y}, indices=indices, noise_label="noise")
    assert result.table["silhouette"].idxmax() == "trimmed"
    assert result.best == "true"


def test_a_candidate_that_cannot_be_scored_stops_nothing():
    broken = {"short": Y[:9], "one": 0 * Y, "gaps": np.where(Y, Y, np.nan), "all": np.arange(400)}
    result = compare(X, {**broken, "all noise": 0 * Y - 1, "shuffled": SHUFFLED})
    assert result.best == "shuffled"
    assert "one group describes the table better" in result.verdict
    reasons = {"short": "9 labels", "one": "one cluster", "gaps": "missing", "all": "of its own"}
    for name, reason in reasons.items():
        assert reason in result.table["problem"][name]
    assert compare(X, broken).best is None


def test_labelings_in_a_list_or_a_frame():
    assert compare(X, [SHUFFLED, Y]).best == 1
    assert compare(X, pd.DataFrame({"a": SHUFFLED, "b": Y})).best == "b"


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, index in fastcvi.INDICES.items()
        if index.data == "numeric"
        and not index.by_ratio
        # These need a sweep, or reward wide clusters by their definition.
        and name not in ("hartigan", "krzanowski_lai", "gdi51", "gdi52")
    ],
)
def test_any_index_can_decide(name):
    result = compare(X, {"shuffled": SHUFFLED, "true": Y}, indices=name)
    assert result.best == result.winners[name] == "true"


def test_users_text_stays_text():
    hostile = "<script>\x1b[2J"
    table = pd.DataFrame({hostile: X[:, 0], "b": X[:, 1]})
    result = compare(table, {hostile: Y, hostile * 2: Y[:3]})
    assert "\x1b" not in str(result)
    assert "<script>\\x1b[2J" in str(result)
    assert "<script>" not in result._repr_html_()
    assert "&lt;script&gt;" in result._repr_html_()


@pytest.mark.parametrize(
    ("labelings", "indices", "message"),
    [({}, None, "is empty"), (Y, None, r"pass \[labels\]"), ([Y], "gap", "only in select_k")],
)
def test_bad_arguments(labelings, indices, message):
    with pytest.raises(ValueError, match=message):
        compare(X, labelings, indices=indices)


def test_a_large_table_gets_an_unbiased_silhouette():
    # A sample would leave many of these clusters with one row or none.
    points, truth = make_blobs(24_000, 8, centers=6000, center_box=(-99, 99), random_state=0)
    result = compare(points, {"true": truth})
    assert result.n_scored == 10_000
    assert result.table["silhouette"]["true"] == pytest.approx(
        fastcvi.silhouette_score(points, truth), abs=0.01
    )
