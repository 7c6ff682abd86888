"""`describe`: every figure is true of the table, and the right things are said."""

import pickle
import sys
import types

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import sparse

from fastcvi import describe, select_k, silhouette_score
from tests.containers import NUMBER_TABLES
from tests.forcing import on_every_path


def said(description, cluster):
    table = description.table
    return table["descriptor"][table["cluster"] == cluster].tolist()


def rows_that_fit(frame, descriptor):
    """Reads a descriptor as a person would."""
    fits = np.ones(len(frame), bool)
    for condition in descriptor.split(" and "):
        match condition.split():
            case [name]:
                fits &= frame[name] == 1
            case ["not", name]:
                fits &= frame[name] == 0
            case [name, "is", *negation, "missing"]:
                fits &= frame[name].isna() != bool(negation)
            case [name, "=", value]:
                fits &= frame[name] == (value if name == "text" else float(value))
            case _:
                fits &= frame.eval(condition, engine="python")
    return fits


@st.composite
def mixed_tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows = draw(st.sampled_from([4, 30, 700, 3000]))
    labels = np.append([0, 1], rng.integers(-1, draw(st.sampled_from([2, 5, 70])), n_rows - 2))
    unit = draw(st.sampled_from([1, 1e-9, 1e200]))
    frame = pd.DataFrame(
        {
            "real": (rng.normal(labels // 2) + draw(st.sampled_from([0, 1e8]))) * unit,
            "tenths": rng.normal(labels % 2, 0.4).round(1).astype(np.float32),
            "whole": rng.poisson(1 + 3 * (labels % 3)),
            "flag": rng.random(n_rows) < 0.1 + 0.8 * (labels % 2),
            "text": np.array(list("abcd"))[(labels + (rng.random(n_rows) < 0.3)) % 4],
        }
    )
    gaps = rng.random(frame.shape) < draw(st.sampled_from([0, 0.7])) * (labels == 1)[:, None]
    return frame.mask(gaps), labels


@given(mixed_tables())
def test_every_figure_is_true_of_the_words(data):
    frame, labels = data
    found = describe(frame, labels, top=4)
    assert found.n_noise == (labels == -1).sum()
    assert found.table.groupby("cluster").size().le(4).all()
    for row in found.table.head(20).itertuples():
        fits, inside = rows_that_fit(frame, row.descriptor), labels == row.cluster
        assert row.size == inside.sum()
        assert row.support_inside == pytest.approx(fits[inside].mean())
        assert row.support_outside == pytest.approx(fits[~inside & (labels != -1)].mean())
        assert row.support_inside >= max(0.25, row.support_outside + 0.149)
        assert found.supports.loc[row.descriptor, 0] == pytest.approx(fits[labels == 0].mean())


@settings(max_examples=settings().max_examples // 4)
@given(mixed_tables())
def test_neither_row_order_nor_code_path_matters(data):
    frame, labels = data
    results = on_every_path(lambda n_jobs: describe(frame[::-1], labels[::-1], n_jobs=n_jobs).table)
    expected = describe(frame, labels).table
    assert all(result.equals(expected) for result in results)


def test_a_pattern_is_listed_only_if_it_adds_something():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((2000, 5)) < 0.5, columns=list("abcde")).assign(shared=True)
    assert said(describe(frame, frame.a & frame.b), True) == ["a and b"]
    assert said(describe(frame, frame.a & frame.b & frame.e), True) == ["a and b and e"]
    assert describe(frame, frame.a.to_numpy()).table["descriptor"].tolist() == ["not a", "a"]
    assert describe(frame, frame.a & frame.b, max_len=1).table["length"].max() == 1


def test_patterns_are_found_where_no_single_value_differs():
    frame = pd.DataFrame({"p": list("xxyy") * 50, "q": list("xyxy") * 50})
    found = describe(frame, frame.p == frame.q)
    assert said(found, True) == ["p = x and q = x", "p = y and q = y"]


def test_random_labels_get_no_description():
    rng = np.random.default_rng(0)
    X = np.hstack([rng.random((300, 40)) < 0.5, rng.normal(size=(300, 10))])
    found = describe(X, rng.integers(0, 4, 300))
    assert found.table.empty
    assert str(found).count("nothing sets it clearly apart") == 4


def test_ranges_have_round_bounds():
    frame = pd.DataFrame(
        {
            "length": [0.13, 1.71, 2.4, 4.2, 5.6, np.inf],
            "day": pd.to_datetime(["2020-01-01", "2020-01-02", *["2020-01-03"] * 2, None, None]),
            "wait": pd.to_timedelta([1, 50, 70, 80, 90, 95], "s"),
        }
    )
    found = describe(frame, list("aabbcc"))
    assert said(found, "a") == ["length < 2", "day <= 2020-01-02", "wait < 0 days 00:01:00"]
    assert said(found, "b")[:2] == ["2 <= length < 5", "day = 2020-01-03"]
    assert "day is missing" in said(found, "c")


def test_durations_in_months():
    found = describe(np.array([[1], [2], [11], [12]], "m8[M]"), list("aabb"))
    assert found.table["support_inside"].tolist() == [1, 1]
    assert found.table["support_outside"].tolist() == [0, 0]


@pytest.mark.parametrize("kind", ["u1", "f2", "fortran", "objects", "pandas, mixed", "csr"])
def test_any_container(kind):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3, 200)
    X = rng.binomial([1, 9, 1, 1, 9, 9], rng.random((3, 6))[labels])
    assert_frame_equal(describe(NUMBER_TABLES[kind](X), labels).table, describe(X, labels).table)


def test_a_large_sparse_table_is_described_by_its_non_zeros():
    labels = np.arange(100_000) % 2
    X = sparse.csr_array(
        (labels + 2.5, labels * 7, np.arange(len(labels) + 1)), (len(labels), 10**5)
    )
    assert said(describe(X, labels), 1) == ["X7 != 0", "X0 = 0"]


def test_identifiers_are_left_out_and_names_told_apart():
    labels = np.arange(60_000) % 2
    frame = pd.DataFrame({"id": np.arange(60_000).astype(str), "x": labels, "y": labels + 1})
    found = describe(frame.set_axis(["id", "a", "a"], axis=1), labels)
    assert said(found, 1) == ["a [1]", "a [2] = 2"]
    assert list(found.left_out) == ["id"]
    assert pickle.loads(pickle.dumps(found)).supports.shape == (4, 2)


def test_users_text_stays_text():
    frame = pd.DataFrame({"<b>": ["\x1b[2J", "<i>"]})
    found = describe(frame, ["<u>\n", "z"])
    assert said(found, "<u>\n") == ["<b> = \x1b[2J"]
    assert "\x1b" not in str(found)
    assert "Cluster <u>\\n: 1 row (50%)" in str(found)
    assert not any(tag in found._repr_html_() for tag in ("<b>", "<i>", "<u>"))


SCALE = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def questionnaire(n_rows=900):
    rng = np.random.default_rng(0)
    labels = np.arange(n_rows) % 3
    frame = pd.DataFrame(
        {
            "ID": rng.integers(10**6, size=n_rows),
            "fun": SCALE[np.where(labels == 1, 2, rng.integers(2, size=n_rows) + 3 * labels // 2)],
            "stars": np.where(rng.random(n_rows) < 0.1, 99, 1 + rng.binomial(4, labels / 2.5)),
            "=age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(30 + 9 * labels, 5)),
            "app": np.where(rng.random(n_rows) < 0.1 + 0.4 * labels, 1, np.nan),
            "uses": [
                ";".join(np.array(list("abc"))[rng.random(3) < p])
                for p in np.eye(3)[labels] * 0.7 + 0.2
            ],
            "town": rng.choice(["Oslo", "Bodø"], n_rows),
        }
    )
    return frame, labels


def test_the_schema_decides_what_each_column_is():
    found = describe(*questionnaire(), top=9, max_len=1)
    assert said(found, 0)[0] == "fun = Disagree or below"
    assert {"fun = Agree or above", "app", "uses includes c", "uses lacks a"} < set(said(found, 2))
    assert list(found.left_out) == ["ID"]
    assert "stars: 99 read as no answer" in str(found)
    plain = describe(*questionnaire(), kinds={"fun": "category"}, max_len=1)
    assert not plain.table["descriptor"].str.contains("or above").any()


def test_a_pattern_drops_a_bound_that_its_other_condition_makes_redundant():
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0], [5, 0], [10, 9], [5, 9]])
    labels = np.arange(2000) % 4
    frame = pd.DataFrame(centres[labels] + rng.uniform(-1, 1, (2000, 2)), columns=["x", "y"])
    (words,) = said(describe(frame, labels), 1)
    assert [condition.split()[:2] for condition in words.split(" and ")] == [
        ["x", ">="],
        ["y", "<"],
    ]


@pytest.mark.parametrize("weighted", [False, True])
def test_the_profile_holds_means_and_shares(weighted):
    frame, labels = questionnaire()
    labels[:5] = -1
    weights = np.random.default_rng(0).gamma(2, size=len(frame)) if weighted else None
    found = describe(frame, labels, sample_weight=weights)
    expected = {
        "=age": frame["=age"],
        "=age is missing": frame["=age"].isna(),
        "stars": frame["stars"].mask(frame["stars"] == 99),
        "fun = Agree": frame["fun"] == "Agree",
        "app": frame["app"] == 1,
        "uses includes b": frame["uses"].str.contains("b"),
        "town = Oslo": frame["town"] == "Oslo",
    }
    weights = np.ones(len(frame)) if weights is None else weights
    assert list(found.profile) == [0, 1, 2, "total"]
    for name, values in expected.items():
        groups = [rows & values.notna() for rows in (labels == 0, labels == 2, labels >= 0)]
        means = [np.average(values[rows], weights=weights[rows]) for rows in groups]
        assert found.profile.loc[name, [0, 2, "total"]].tolist() == pytest.approx(means, rel=1e-8)
    assert found.sizes[1] == pytest.approx(weights[labels == 1].sum())
    assert found.n_noise == pytest.approx(weights[:5].sum())


def test_importance_is_the_share_of_the_clusters_entropy_that_a_column_explains():
    rng = np.random.default_rng(0)
    labels = np.arange(2000) % 4
    frame = pd.DataFrame({"noise": rng.normal(size=2000), "half": labels < 2, "all": labels * 1.5})
    importance = describe(frame, labels).importance
    assert list(importance.index) == ["all", "half", "noise"]
    assert importance.tolist() == pytest.approx([1, 0.5, 0], abs=0.01)
    few = describe(frame[:32], labels[:32]).importance
    assert few["noise"] < 0.1 < 0.9 < few["all"]


def test_whole_weights_are_copies_of_rows():
    rng = np.random.default_rng(0)
    X, counts = rng.integers(1, 6, (300, 4)), rng.integers(0, 9, 300)
    labels = (X[:, 0] > 2) & (X[:, 1] > 2)
    weighted = describe(X, labels, sample_weight=counts)
    copied = describe(X.repeat(counts, axis=0), labels.repeat(counts))
    assert weighted.table["length"].max() == 2
    assert_frame_equal(weighted.table, copied.table)
    assert_frame_equal(weighted.profile, copied.profile)
    for wrong, message in (counts[1:], "shape"), (counts - 1, "at least 0"), (labels, "2 clusters"):
        with pytest.raises(ValueError, match=message):
            describe(X, labels, sample_weight=wrong)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_scale_of_fractional_weights_changes_only_the_sizes(scale):
    frame, labels = questionnaire()
    weights = np.random.default_rng(0).gamma(2, size=len(frame))
    found, expected = (describe(frame, labels, sample_weight=weights * by) for by in (scale, 1))
    assert_frame_equal(found.table.assign(size=found.table["size"] / scale), expected.table)
    assert_series_equal(found.importance, expected.importance)


@pytest.mark.parametrize("whole", [False, True])
def test_weights_on_dask(whole):
    frame, labels = questionnaire()
    labels[:5] = -1
    weights = np.random.default_rng(0).gamma(2, size=len(frame))
    weights = weights.round() if whole else weights
    chunks = dd.from_pandas(frame.assign(cluster=labels, weight=weights), npartitions=3)
    found = describe(chunks[list(frame)], chunks["cluster"], sample_weight=chunks["weight"])
    expected = describe(frame, labels, sample_weight=weights)
    assert_frame_equal(found.table, expected.table)
    assert_frame_equal(found.profile, expected.profile)
    assert_series_equal(found.importance, expected.importance)
    assert str(found) == str(expected)
    assert ("Cluster 1: weight " in str(found)) != whole


@pytest.mark.parametrize(
    "container", [pd.DataFrame, pl.DataFrame, pa.table, lambda X: dd.from_dict(X, 2)]
)
def test_the_labels_do_not_describe_themselves(container):
    labels = np.arange(40) % 2
    columns = {"Cluster": labels, "group": labels, "vip": labels, "old label": 1 - labels}
    X = container(columns)
    assert list(describe(X, labels).left_out) == ["Cluster"]
    found = describe(X, pd.Series(labels, name="group"))
    assert list(found.left_out) == ["Cluster", "group"]
    assert said(found, 1) == ["vip", "not old label"]


def test_whole_numbers_get_inclusive_bounds_unless_they_are_widely_spread():
    steps = np.r_[0:50, 60:110].repeat(2)
    frame = pd.DataFrame({"age": steps, "income": steps * 1013})
    assert said(describe(frame, steps < 55), True) == ["age <= 49", "income < 60000"]


def test_the_workbook_holds_the_profile_and_no_formula(tmp_path):
    found = describe(*questionnaire())
    found.to_excel(tmp_path / "profile.xlsx")
    saved = pd.read_excel(tmp_path / "profile.xlsx", index_col=0, engine="openpyxl")
    assert saved.loc["size"].tolist() == [300, 300, 300, 900]
    assert saved.index[2:].tolist() == found.profile.index.tolist()
    np.testing.assert_array_equal(saved[2:], found.profile)


def test_named_sparse_columns_give_keywords(monkeypatch):
    rng = np.random.default_rng(0)
    labels = np.arange(3000) % 3
    chances = np.c_[0.12 * np.eye(3), [0.9, 0.7, 0.7], np.full((3, 50), 0.05)]
    X = sparse.csr_array((rng.random((3000, 54)) < chances[labels]) * rng.random((3000, 54)))
    means = X[labels == 1].mean(axis=0)
    names = np.array(["loan", "2024", "card", "the", *map("w{}".format, range(50))])
    with monkeypatch.context() as patch:
        patch.setattr(sparse.csr_array, "toarray", None)
        found = describe(X, labels, feature_names=names)
    assert found.table["descriptor"].tolist() == ["loan", "2024", "card"]
    np.testing.assert_allclose(found.profile[1], means)
    with pytest.raises(ValueError, match="each of the 54 columns"):
        describe(X, labels, feature_names=names[1:])


def test_anndata_is_told_what_to_pass(monkeypatch):
    module = types.SimpleNamespace(AnnData=type("AnnData", (), {}))
    monkeypatch.setitem(sys.modules, "anndata", module)
    for call in describe, silhouette_score, lambda X, _: select_k(X):
        with pytest.raises(ValueError, match="obsm"):
            call(module.AnnData(), [0, 1])
