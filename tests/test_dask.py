"""Dask input gives the results of rows in memory, however it is cut."""

import os
import pickle
from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import get_task_stream, get_worker
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import make_blobs

import fastcvi
from fastcvi import (
    calinski_harabasz_score,
    davies_bouldin_score,
    silhouette_samples,
    silhouette_score,
)
from tests.point_sets import labelled_points
from tests.tables import chunk_lengths

METRICS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard"]
SCORES = {
    "calinski_harabasz": calinski_harabasz_score,
    "davies_bouldin": davies_bouldin_score,
    **{metric: partial(silhouette_score, metric=metric) for metric in METRICS},
}
X, Y = make_blobs(120, 3, centers=4, random_state=0)
X = np.round(X)

pytestmark = pytest.mark.usefixtures("in_this_thread")


def frame_of(table, lengths):
    """A Dask frame or series whose partitions have these lengths, which it does not know."""
    ends = np.cumsum([0, *lengths])
    return dd.from_map(
        lambda i: table.iloc[ends[i] : ends[i + 1]], range(len(lengths)), meta=table.iloc[:0]
    )


@pytest.mark.parametrize("name", SCORES)
@settings(max_examples=settings().max_examples // 4)
@given(data=st.data())
def test_any_chunking_gives_the_value_in_memory(name, data):
    rows, labels = data.draw(
        labelled_points(("blobs", "tight and far", "copies", "lattice", "binary"))
    )
    assume(np.bincount(labels[labels >= 0]).max() > 1)
    chunked = da.from_array(
        rows, (data.draw(chunk_lengths(len(rows), 3)), data.draw(st.sampled_from([-1, 9])))
    )
    if data.draw(st.booleans()):
        chunked = chunked.rechunk({1: -1}).map_blocks(sparse.csr_matrix)
    chunked_labels = da.from_array(labels, (data.draw(chunk_lengths(len(rows), 3)),))
    found = SCORES[name](
        chunked, data.draw(st.sampled_from([chunked_labels, labels])), noise_label=-1
    )
    assert found == pytest.approx(SCORES[name](rows, labels, noise_label=-1), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("name", ["davies_bouldin", "euclidean", "hamming"])
@pytest.mark.parametrize("label_lengths", [(50, 0, 70), (20, 60, 40), (120,)])
def test_frames_and_text_labels_of_unknown_lengths(name, label_lengths):
    order = np.argsort(Y)
    rows, labels = pd.DataFrame(X[order]), pd.Series(np.array(list("abcd"))[Y[order]])
    found = SCORES[name](frame_of(rows, (50, 0, 70)), frame_of(labels, label_lengths))
    assert found == pytest.approx(SCORES[name](X, Y))


def test_hamming_on_categories_that_some_chunks_lack():
    table = pd.DataFrame(
        {"word": ["a", "b", None, "c"] * 3 + ["d"] * 8, "count": [1, 2] * 9 + [np.nan, 3]}
    )
    labels = [0, 1, 1] * 5 + [2] * 5
    found = silhouette_samples(frame_of(table, (2, 10, 8)), labels, metric="hamming")
    np.testing.assert_allclose(found.compute(), silhouette_samples(table, labels, metric="hamming"))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_samples_are_a_lazy_array_even_when_chunks_are_taken_in_pieces(metric, monkeypatch):
    monkeypatch.setattr("fastcvi._chunks.on_dask.MAX_TABLE_CELLS", 90)
    found = silhouette_samples(
        da.from_array(X, ((70, 0, 10, 40), 3)), Y, metric=metric, noise_label=2
    )
    assert isinstance(found, da.Array)
    assert found.shape == (120,)
    np.testing.assert_allclose(found, silhouette_samples(X, Y, metric=metric, noise_label=2))


@pytest.mark.parametrize(
    "name", ["calinski_harabasz", "davies_bouldin", "euclidean", "sqeuclidean"]
)
@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_extreme_scales(name, factor):
    assert SCORES[name](da.from_array(X * factor, 70), Y) == pytest.approx(SCORES[name](X, Y))


def test_a_sample_is_the_one_drawn_in_memory():
    options = {"sample_size": 40, "random_state": 1}
    for chunked in da.from_array(X, 50), frame_of(pd.DataFrame(X), (0, 100, 20)):
        found = silhouette_score(chunked, da.from_array(Y, 33), **options)
        assert found == pytest.approx(silhouette_score(X, Y, **options))


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (X, Y[1:], "120 rows but there are 119 labels"),
        (X, Y * 0, "at least 2 clusters"),
        (X[:0], Y[:0], "no rows"),
        (X[:, 0], Y, "must be 2-D"),
        (np.where(np.arange(120)[:, None] == 73, np.nan, X), Y, "chunk 1, .* NaN .* row 23"),
    ],
)
def test_bad_input_is_named(rows, labels, message):
    with pytest.raises(ValueError, match=message):
        calinski_harabasz_score(da.from_array(rows, 50), da.from_array(labels, 50))


def never_computed(array):
    return da.from_array(array, 50).map_blocks(lambda _: pytest.fail("gathered"), meta=array[:0])


@pytest.mark.parametrize(
    "call",
    [
        *(
            partial(getattr(fastcvi, f"{name}_score"), labels=Y)
            for name in ["dcvi", "dbcv", "csp", "lccv", "cdr", "dunn"]
        ),
        fastcvi.density_cores,
        lambda rows: fastcvi.MSTDCVI().fit(rows),
        lambda rows: fastcvi.cvnn_scores(rows, [Y]),
    ],
)
def test_indices_that_need_all_rows_refuse_and_name_their_capacity(call):
    for rows in never_computed(X), dd.from_dask_array(never_computed(X)):
        with pytest.raises(ValueError, match=r"all rows at once.* million rows"):
            call(rows)


def test_neither_labels_nor_rows_for_other_metrics_are_gathered():
    with pytest.raises(ValueError, match=r"labels\.compute"):
        silhouette_score(X, never_computed(Y))
    with pytest.raises(ValueError, match=r"X\.compute"):
        silhouette_score(never_computed(X), Y, metric="canberra")


def test_a_parquet_folder_on_a_cluster(client, tmp_path):
    table = pd.DataFrame(X, columns=list("xyz")).assign(cluster=Y.astype(str))
    dd.from_pandas(table, npartitions=3).to_parquet(tmp_path)
    folder = dd.read_parquet(tmp_path)
    for name in "davies_bouldin", "euclidean", "cosine", "hamming":
        found = SCORES[name](folder[list("xyz")], folder["cluster"])
        assert found == pytest.approx(SCORES[name](X, Y))


def test_results_arrive_aligned_at_any_offset():
    from fastcvi._chunks.tasks import Sealed

    buffers = []
    pickled = pickle.dumps(Sealed(X), protocol=5, buffer_callback=buffers.append)
    shifted = [memoryview(b"." + bytes(buffer))[1:] for buffer in buffers]
    assert pickle.loads(pickled, buffers=shifted).value.flags.aligned


def test_candidates_spread_over_a_cluster_through_joblib(client):
    def in_bands(rows, k):
        return np.argsort(np.argsort(rows[:, 0], kind="stable")) * k // len(rows)

    def in_a_worker(rows, k):
        get_worker()
        return in_bands(rows, k)

    def manhattan_in_a_worker(a, b):
        get_worker()
        return np.abs(a - b).sum()

    options = {"estimator": in_a_worker, "indices": ["silhouette"], "scale": False}
    bands = {k: in_bands(X, k) for k in (2, 3, 4)}
    with joblib.parallel_config(backend="dask", client=client):
        selection = fastcvi.select_k(X, bands, **options)
        comparison = fastcvi.compare(X, bands, indices=["silhouette", "dunn"], scale=False)
        scored = fastcvi.score_labelings(
            X[:20], [Y[:20], [0], Y[:20] % 2], ["silhouette"], metric=manhattan_in_a_worker
        )["silhouette"]
    assert isinstance(scored.pop(1), ValueError)
    assert scored == pytest.approx(
        [silhouette_score(X[:20], y, metric="l1") for y in (Y[:20], Y[:20] % 2)]
    )
    expected = [silhouette_score(X, labels) for labels in bands.values()]
    assert selection.table["silhouette"].tolist() == pytest.approx(expected)
    assert comparison.table.sort_values("k")["silhouette"].tolist() == pytest.approx(expected)


def test_a_worker_that_dies_in_mid_run_changes_nothing(client, tmp_path):
    marker = tmp_path / "died"

    def die_once(block, block_id=None):
        if block_id[0] == 7 and not marker.exists():
            marker.write_text(str(os.getpid()))
            os._exit(1)
        return block

    rows = da.from_array(X, (10, 3)).map_blocks(die_once, meta=X[:0])
    workers = set(client.run(os.getpid).values())
    assert davies_bouldin_score(rows, Y) == pytest.approx(davies_bouldin_score(X, Y))
    assert int(marker.read_text()) in workers
    client.wait_for_workers(2, timeout=60)


def moved_rows(step, method):
    """A table in memory, and on Dask after a step that moves its rows."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=600)
    rows = pd.DataFrame({"a": rng.normal(10 * y), "flag": y == 1, "day": rng.integers(9, size=600)})
    table = dd.from_pandas(rows := rows.assign(segment=y), npartitions=3)
    if step == "merge":
        days = dd.from_pandas(pd.DataFrame({"day": range(9), "rain": 0}), npartitions=3)
        return rows, table.merge(days, on="day", shuffle_method=method, broadcast=False)
    return rows, getattr(table, step)("day", shuffle_method=method)


def check_pairing(step, method):
    rows, table = moved_rows(step, method)
    for score, column in (davies_bouldin_score, "a"), (fastcvi.sledge_score, "flag"):
        found = score(table[[column]].fillna(0), table.assign(name=table["segment"] + 1)["name"])
        assert found == pytest.approx(score(rows[[column]], rows["segment"]))
    assert silhouette_score(table[["a"]], table["segment"], sample_size=90) > 0.7
    if step == "shuffle":
        found, expected = (fastcvi.describe(t[["a", "flag"]], t["segment"]) for t in (table, rows))
        pd.testing.assert_frame_equal(found.table, expected.table)
        pd.testing.assert_frame_equal(found.profile, expected.profile)


@pytest.mark.parametrize("step", ["merge", "set_index", "sort_values", "shuffle"])
def test_cuts_of_one_table_stay_paired_after_its_rows_move(step):
    with dask.config.set(scheduler="threads"):
        check_pairing(step, "disk")


def test_cuts_of_one_table_stay_paired_on_a_cluster(client):
    check_pairing("merge", "p2p")


def test_cuts_of_one_table_share_a_step_that_is_random():
    rows = pd.DataFrame(X).assign(segment=Y)
    table = dd.from_pandas(rows, npartitions=3).map_partitions(lambda part: part.sample(frac=1))
    found = silhouette_score(table[[0, 1, 2]], table["segment"])
    assert found == pytest.approx(silhouette_score(X, Y))


@pytest.mark.parametrize("method", ["disk", "p2p"])
@pytest.mark.parametrize("step", ["merge", "shuffle"])
def test_arrays_with_a_shuffle_each_are_refused(step, method):
    table = moved_rows(step, method)[1]
    for labels in table["segment"], table["segment"].values:
        with pytest.raises(ValueError, match=r"shuffle of their own.*persist"):
            calinski_harabasz_score(table[["a"]].values, labels)


@pytest.mark.parametrize("step", ["merge", "shuffle"])
def test_labels_from_an_earlier_run_of_a_shuffle_are_refused(step):
    rows, table = moved_rows(step, "disk")
    with dask.config.set(scheduler="threads"):
        for labels in table["segment"].compute(), table["segment"].persist():
            with pytest.raises(ValueError, match=r"X comes from a shuffle.*persist"):
                calinski_harabasz_score(table[["a"]], labels)
        table = table.persist()
        found = calinski_harabasz_score(table[["a"]], table["segment"].compute())
    assert found == pytest.approx(calinski_harabasz_score(rows[["a"]], rows["segment"]))


def test_weights_of_zero_are_named():
    with pytest.raises(ValueError, match="only 0 have a sample_weight above 0"):
        fastcvi.sledge_score(da.from_array(X > 0, 40), Y, sample_weight=np.zeros(len(Y)))


@pytest.mark.parametrize("kind", [list, tuple, pd.Series, pd.Categorical])
@pytest.mark.parametrize("length", [50, 120])
def test_a_sample_with_labels_in_memory(kind, length):
    labels, options = kind([f"c{y}" for y in Y]), {"sample_size": 40, "random_state": 1}
    found = silhouette_score(da.from_array(X, length), labels, **options)
    assert found == pytest.approx(silhouette_score(X, Y, **options))


@pytest.mark.parametrize("name", ["davies_bouldin", "euclidean", "cosine"])
def test_rows_that_hdbscan_skips_are_noise_even_if_they_fill_a_chunk(name):
    rows, labels = X.copy(), Y.copy()
    rows[:12, 1], labels[:12] = np.nan, -3
    found = SCORES[name](da.from_array(rows, ((10, 110), 3)), labels, noise_label=-1)
    assert found == pytest.approx(SCORES[name](X[12:], Y[12:]))


def test_many_chunks_share_tasks(client):
    both = [dask.delayed(np.append)(row[None], [[y]], 1) for row, y in zip(X, Y, strict=True)]
    table = da.concatenate([da.from_delayed(block, (1, 4), float) for block in both])
    with get_task_stream(client) as stream:
        found = calinski_harabasz_score(table[:, :3], table[:, 3])
    assert found == pytest.approx(calinski_harabasz_score(X, Y))
    assert len(stream.data) < len(X) / 2
