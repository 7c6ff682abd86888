"""Any array gets a result or a `ValueError` from every entry point: no panic, no NaN, no hang.

Refusing everything would meet that, so each test also counts the results.
"""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy.sparse import csr_array

import fastcvi
from fastcvi.registry._classical import ENTRIES as CLASSICAL
from tests.fuzz import refusal_allowed, segments, table

LEAST_ACCEPTED = 0.1
"""The share of the tables that must get a result."""
EXTREMES = [0.0, -0.0, 1.0, 5e-324, 1e-200, 1e8, 1e8 + 1, 1e200, 1.7e308, -1.7e308]
METRICS = [
    "euclidean",
    "sqeuclidean",
    "cosine",
    "manhattan",
    "chebyshev",
    "hamming",
    "jaccard",
    "gower",
]


@st.composite
def tables(draw):
    shape = draw(st.tuples(st.integers(1, 40), st.sampled_from([1, 2, 3, 9, 17])))
    any_type = arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.floating_dtypes()
    X = draw(
        arrays.arrays(any_type | arrays.unsigned_integer_dtypes(), shape)
        | arrays.arrays(float, shape, elements=st.sampled_from(EXTREMES))
        | arrays.arrays(float, shape, elements=st.floats(allow_nan=False, allow_infinity=False))
        | arrays.arrays(float, shape, elements=st.sampled_from([0, 1, np.nan]))
    )
    layouts = [X, np.asfortranarray(X), X[::-1, ::-1], np.broadcast_to(X[0], shape)]
    if X.dtype == float:
        layouts.append(csr_array(X))
    labels = draw(arrays.arrays(int, shape[0], elements=st.integers(-1, 4), fill=st.nothing()))
    return draw(st.sampled_from(layouts)), labels


def fuzz(check, *options):
    """Runs `check(X, labels, *options)` on hostile tables. Returns what it yielded often enough."""
    results = Counter()

    @given(tables(), st.tuples(*options))
    def run(drawn, chosen):
        results["tried"] += 1
        with refusal_allowed():
            results.update(check(*drawn, *chosen))

    run()
    tried = results.pop("tried")
    return {name for name, count in results.items() if count >= LEAST_ACCEPTED * tried}


def scored(names, X, labels, **options):
    for name, [score] in fastcvi.score_labelings(X, [labels], names, **options).items():
        if not isinstance(score, ValueError):
            low, high = fastcvi.INDICES[name].bounds
            assert low - 1e-12 <= score <= high + 1e-12, name
            yield name


@pytest.mark.parametrize("name", [i.name for i in fastcvi.INDICES.values() if i not in CLASSICAL])
def test_index(name):
    def check(X, labels, metric):
        return scored([name], X, labels, metric=metric)

    assert fuzz(check, st.sampled_from(fastcvi.INDICES[name].metrics or METRICS)) == {name}


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
def test_classical_indices_and_weights(metric):
    def check(X, labels, weight):
        weights = weight and weight * (np.arange(1, len(labels) + 1) % 4)
        return scored(fastcvi.INDICES, X, labels, metric=metric, sample_weight=weights)

    assert fuzz(check, st.sampled_from([None, 0.4, 3])) >= {"silhouette", "dunn", "csp"}


def test_mstdcvi():
    def check(X, _, min_cluster_size, metric):
        model = fastcvi.MSTDCVI(min_cluster_size, metric=metric).fit(X)
        yield "fit"
        assert set(model.predict(X)) == set(range(model.n_clusters_))
        yield "predict"

    options = st.sampled_from(["auto", 1, 3]), st.sampled_from(["euclidean", "cosine", "manhattan"])
    assert fuzz(check, *options) == {"fit", "predict"}


def test_describe():
    def check(X, labels):
        assert fastcvi.describe(X, labels).table["support_inside"].between(0, 1).all()
        yield "table"

    assert fuzz(check)


def test_frequent_itemsets():
    def check(X, _):
        assert fastcvi.frequent_itemsets(X, 0.3, max_len=3)["support"].between(0.3, 1).all()
        yield "table"

    assert fuzz(check)


@pytest.mark.parametrize("indices", [None, ["silhouette", "davies_bouldin"]])
def test_select_k(indices, tmp_path):
    def check(X, _):
        found = fastcvi.select_k(X, indices=indices)
        assert len(found.labels) == X.shape[0]
        assert set(found.labels) - {-1} == set(range(found.best_k))
        assert not re.search(r"\bnan\b", found.verdict)
        assert np.allclose(found.predict_proba(X).sum(axis=1), 1)
        found.save(tmp_path / "segments.json")
        try:
            loaded = fastcvi.load(tmp_path / "segments.json")
        except ValueError as error:
            pytest.fail(f"a saved file is refused: {error}")
        assert np.array_equal(loaded.predict(X), found.predict(X))
        yield "selection"

    assert fuzz(check)


@pytest.mark.parametrize("indices", [None, "all"])
def test_compare(indices):
    def check(X, labels):
        candidates = {"drawn": labels, "halves": np.arange(len(labels)) % 2}
        compared = fastcvi.compare(X, candidates, indices=indices)
        assert set(compared.table.index) == set(candidates)
        if compared.best is not None:
            assert compared.best in str(compared)
            yield "winner"

    assert fuzz(check)


@pytest.mark.parametrize("target", [segments, table])
def test_the_fuzzers_start_from_sound_files(target, tmp_path):
    assert all(target.check(seed, tmp_path / "input") for seed in target.seeds())
