import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from fastcvi import frequent_itemsets
from tests.forcing import on_every_path
from tests.reference.sledge import itemset_supports
from tests.tables import labelled_tables


def as_pairs(table):
    return list(zip(table["itemsets"], table["support"], strict=True))


@given(
    labelled_tables(st.integers(1, 8)),
    st.sampled_from([np.asarray, np.asfortranarray, sparse.csc_array]),
    st.sampled_from([0, 0.1, 0.5, 1]),
    st.sampled_from([1, 2, 3, None]),
)
def test_matches_the_reference(data, layout, min_support, max_len):
    X = data[0]
    expected = itemset_supports(X, min_support, max_len or X.shape[1])
    for table in on_every_path(
        lambda n_jobs: frequent_itemsets(layout(X), min_support, max_len=max_len, n_jobs=n_jobs)
    ):
        assert as_pairs(table) == [(frozenset(items), share) for items, share in expected.items()]


def test_matches_mlxtend():
    mlxtend = pytest.importorskip("mlxtend.frequent_patterns", reason="mlxtend is not installed")
    text = pd.DataFrame(np.random.default_rng(0).choice(list("aaabcd"), (500, 20))).add_prefix("q")
    flags = pd.get_dummies(text, prefix_sep="=")
    expected = mlxtend.apriori(flags, 0.06, use_colnames=True)
    for table in (flags, text):
        pd.testing.assert_frame_equal(frequent_itemsets(table, 0.06), expected)


def test_columns_of_one_name_stay_apart():
    table = frequent_itemsets(pd.DataFrame([[1, 1, 1]], columns=list("aba")), 1)
    assert table["itemsets"].iloc[-1] == {("a", 0), "b", ("a", 2)}


def test_an_explosion_is_refused():
    with pytest.raises(ValueError, match=r"limit of 2,000,000 .* max_len=4"):
        frequent_itemsets(np.ones((3, 50), bool), 0.5)
