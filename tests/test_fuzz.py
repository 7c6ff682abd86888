"""Any array gets a result or a `ValueError` from every entry point: no panic, no NaN, no hang."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy.sparse import csr_array

import fastcvi
from fastcvi.registry._classical import ENTRIES as CLASSICAL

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


def check_scores(names, X, labels, **options):
    for name, [score] in fastcvi.score_labelings(X, [labels], names, **options).items():
        low, high = fastcvi.INDICES[name].bounds
        assert isinstance(score, ValueError) or low - 1e-12 <= score <= high + 1e-12, name


@pytest.mark.parametrize("name", [i.name for i in fastcvi.INDICES.values() if i not in CLASSICAL])
@given(tables(), st.data())
def test_index(name, table, data):
    metric = data.draw(st.sampled_from(fastcvi.INDICES[name].metrics or METRICS))
    check_scores([name], *table, metric=metric)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@given(tables(), st.sampled_from([None, 0.4, 3]))
def test_classical_indices_and_weights(metric, table, weight):
    weights = weight and weight * (np.arange(1, len(table[1]) + 1) % 4)
    check_scores(fastcvi.INDICES, *table, metric=metric, sample_weight=weights)


@given(
    tables(), st.sampled_from(["auto", 1, 3]), st.sampled_from(["euclidean", "cosine", "manhattan"])
)
def test_mstdcvi(table, min_cluster_size, metric):
    X, _ = table
    with suppress(ValueError):
        model = fastcvi.MSTDCVI(min_cluster_size, metric=metric).fit(X)
        assert set(model.predict(X)) == set(range(model.n_clusters_))


@given(tables())
def test_describe_and_itemsets(table):
    X, labels = table
    with suppress(ValueError):
        assert fastcvi.describe(X, labels).table["support_inside"].between(0, 1).all()
    with suppress(ValueError):
        assert fastcvi.frequent_itemsets(X, 0.3, max_len=3)["support"].between(0.3, 1).all()
