"""The functions that count give on Dask what they give in memory, for any chunking."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse

from fastcvi import cubage_score, describe, frequent_itemsets, sledge_score_clusters
from tests.tables import chunk_lengths, labelled_tables

FEW = settings(max_examples=settings().max_examples // 3)


def check_same(chunked, whole, **options):
    """Each is a table and its labels."""
    for mining in ({}, {"max_len": 3, "min_support": 0.1}):
        assert_array_equal(
            *(sledge_score_clusters(*d, 0.2, None, **mining, **options) for d in (chunked, whole))
        )
    assert cubage_score(*chunked) == pytest.approx(cubage_score(*whole), abs=1e-12)
    assert_frame_equal(
        *(frequent_itemsets(d[0], 0.2, max_len=2, **options) for d in (chunked, whole))
    )


@FEW
@given(st.data(), st.sampled_from([2, 4]), st.booleans())
@pytest.mark.usefixtures("in_this_thread")
def test_arrays(data, n_values, is_sparse):
    X, labels = data.draw(labelled_tables(st.integers(1, 6), n_values))
    chunked = da.from_array(X, (data.draw(chunk_lengths(len(X))), -1 if is_sparse else 4))
    if is_sparse:
        chunked = chunked.map_blocks(sparse.csr_array)
    chunked_labels = da.from_array(labels, (data.draw(chunk_lengths(len(X))),))
    options = {"categorical": n_values > 2}
    check_same((chunked, chunked_labels), (X, labels), **options)
    described = describe(chunked, chunked_labels, **options)
    assert_frame_equal(described.table, describe(X, labels, **options).table)


def survey_table(n_rows=3000):
    """Sorted by group, so that chunks lack clusters and categories, and some have only gaps."""
    rng = np.random.default_rng(0)
    groups = np.sort(rng.integers(0, 4, n_rows))
    pets = np.array(["cat", "dog", "eel", "fox", "gnu"], object)[
        groups + rng.integers(0, 2, n_rows)
    ]
    frame = pd.DataFrame(
        {
            "pet": pd.Series(np.where(groups == 1, None, pets), dtype=object),
            "mixed": pd.Series(np.where(groups < 2, groups.astype(object), pets), dtype=object),
            "flag": np.where(rng.random(n_rows) < 0.1, np.nan, rng.random(n_rows) < groups / 3),
            "kids": rng.binomial(3, groups / 3),
            "height": rng.normal(groups % 2),
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.poisson(9 + 9 * (groups // 2)), "D"),
        }
    )
    return frame, pd.Series(np.array(list("dcba"))[groups])


def check_frames(partitions):
    frame, labels = survey_table()
    with dask.config.set({"dataframe.convert-string": False}):
        chunked, chunked_labels = dd.from_pandas(frame, partitions), dd.from_pandas(labels, 3)
        ours, expected = describe(chunked, chunked_labels), describe(frame, labels)
        assert_frame_equal(ours.table, expected.table)
        assert_frame_equal(ours.supports, expected.supports)
        assert_frame_equal(ours.profile, expected.profile)
        assert ours.table["length"].max() > 1
        columns = ["pet", "mixed", "flag", "kids"]
        check_same((chunked[columns], labels), (frame[columns], labels), categorical=["kids"])


@pytest.mark.usefixtures("in_this_thread")
def test_frames():
    check_frames(11)


@pytest.mark.usefixtures("client")
def test_frames_on_a_cluster():
    check_frames(3)


@pytest.mark.usefixtures("client")
def test_chunks_that_are_held_shuffled_or_annotated():
    rng = np.random.default_rng(0)
    X, labels = rng.random((500, 8)) < 0.3, rng.integers(0, 3, 500)
    chunked, expected = da.from_array(X, (200, 3)), sledge_score_clusters(X, labels)
    with dask.annotate(retries=2):
        annotated = chunked & True
    for table in (chunked.persist() & True, chunked.rechunk((130, 8), method="p2p"), annotated):
        assert_array_equal(sledge_score_clusters(table, labels), expected)


@pytest.mark.usefixtures("in_this_thread")
def test_errors_are_those_of_memory():
    X = da.from_array(np.array([[0], [1], [1], [2]]), 2)
    with pytest.raises(ValueError, match="column 0 holds 2"):
        sledge_score_clusters(X, [0, 0, 1, 1])
    with pytest.raises(ValueError, match="noise_label=None"):
        cubage_score(X, [0, 0, -1, -1])
