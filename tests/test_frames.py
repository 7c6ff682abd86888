"""Long and wide data frames, which are read where they lie, give the values of arrays."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import fastcvi
from fastcvi._counting.counts import count_sparsely
from fastcvi._table import Csr, read_labels
from fastcvi._table.features import read_features
from fastcvi._table.schema import Table, read_table
from fastcvi._table.streams import Columns, read_stream
from tests.forcing import on_every_path

ROWS = 17_003


def named(X, types=(None,)):
    return {f"c{j}": np.array(column, types[j % len(types)]) for j, column in enumerate(X.T)}


def in_pieces(table, cuts=(5, 9001)):
    return [table[start:stop] for start, stop in zip((0, *cuts), (*cuts, len(table)), strict=True)]


def unevenly_chunked(X):
    pieces = {name: np.split(c, [3000 + 7 * j % 2]) for j, (name, c) in enumerate(named(X).items())}
    return pa.table({name: pa.chunked_array(parts) for name, parts in pieces.items()})


FRAMES = {
    "fortran": np.asfortranarray,
    "fortran, strided": lambda X: np.asfortranarray(np.repeat(X, 2, axis=0))[::2],
    "pandas": pd.DataFrame,
    "pandas, blocks": lambda X: pd.DataFrame(named(X), copy=False),
    "pandas, mixed": lambda X: pd.DataFrame(named(X, ["f8", "u1", "f4", "i8", ">i2"])),
    "pandas, nullable": lambda X: pd.DataFrame(X).convert_dtypes(),
    "polars": lambda X: pl.DataFrame(named(X)),
    "polars, chunks": lambda X: pl.concat(
        [pl.DataFrame(named(part, [None, "u2"])) for part in in_pieces(X)], rechunk=False
    ),
    "arrow": lambda X: pa.table(named(X, [None, "f2", "i1"])),
    "arrow, chunks": lambda X: pa.concat_tables(in_pieces(pa.table(named(X)))),
    "arrow, uneven chunks": unevenly_chunked,
    "arrow, sliced batch": lambda X: pa.record_batch(named(np.vstack([X[:3], X])))[3:],
}
SCORES = [
    fastcvi.calinski_harabasz_score,
    fastcvi.davies_bouldin_score,
    partial(fastcvi.silhouette_score, metric="cosine"),
    partial(fastcvi.score, index="wemmert_gancarski"),
]


@pytest.mark.parametrize("columns", [1, 3, 13, 37])
@pytest.mark.parametrize("container", FRAMES)
def test_centres_have_the_same_bits(container, columns):
    rng = np.random.default_rng(columns)
    X, labels = rng.integers(0, 100, (ROWS, columns)).astype(float), rng.integers(-1, 4, ROWS)
    frame = FRAMES[container](X)
    assert [score(frame, labels) for score in SCORES] == [score(X, labels) for score in SCORES]


@pytest.mark.parametrize("columns", [2, 8, 21])
@pytest.mark.parametrize("score", SCORES[:2])
def test_columns_with_noise_and_weights_on_every_path(score, columns):
    rng = np.random.default_rng(0)
    X, labels = rng.normal(1e6, size=(ROWS, columns)), rng.integers(-1, 4, ROWS)
    score = partial(score, labels=labels, noise_label=-1, sample_weight=rng.random(ROWS))
    X[labels == -1] = 1e300
    frame = FRAMES["arrow, chunks"](X)
    assert set(on_every_path(lambda n_jobs: score(frame, n_jobs=n_jobs))) == {score(X)}
    X[np.flatnonzero(labels == -1)[9], -1] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        score(np.asfortranarray(X))


def test_columns_are_not_copied():
    columns = named(np.zeros((ROWS, 3)), ["f8", "i4"])
    for frame in pd.DataFrame(columns, copy=False), pl.DataFrame(columns), pa.table(columns):
        stream = read_stream(frame)
        assert isinstance(stream, Columns)
        assert all(map(np.shares_memory, stream.batches[0], columns.values()))


@pytest.mark.parametrize("container", [partial(pd.DataFrame, copy=False), pl.DataFrame, pa.table])
def test_bad_cells_of_a_long_frame_are_named(container):
    labels, steps = np.arange(ROWS) % 3, np.arange(ROWS)
    for column, message in [
        (np.where(steps == 9000, np.nan, 1), "NaN .* row 9000, column 'b'"),
        (np.where(steps == 9000, np.inf, 1), "inf.* row 9000, column 1"),
        (2**60 + steps, "column 'b' holds integers"),
        (np.array(["x"] * ROWS), "column 'b' holds 'x'.*gower"),
    ]:
        with pytest.raises(ValueError, match=message):
            fastcvi.calinski_harabasz_score(container({"a": steps / 2, "b": column}), labels)


@pytest.mark.parametrize("clusters", [3, 40])
@pytest.mark.parametrize("container", FRAMES)
def test_booleans_are_counted_alike(container, clusters):
    rng = np.random.default_rng(0)
    X, labels = rng.random((2 * ROWS, 11)) < 0.4, rng.integers(-1, clusters, 2 * ROWS)
    frame = FRAMES[container](X)

    def scores(table, n_jobs=None):
        options = [{}, {"max_len": 2}, {"sample_weight": 1 + labels % 5 + X[:, 0] / 2}]
        found = [fastcvi.sledge_score(table, labels, n_jobs=n_jobs, **each) for each in options]
        return [*found, fastcvi.cubage_score(table, labels, n_jobs=n_jobs)]

    expected = scores(X)
    assert all(found == expected for found in on_every_path(partial(scores, frame)))


@pytest.mark.parametrize("container", [pl.from_pandas, pa.table])
def test_bits_beside_gaps_and_text(container):
    rng = np.random.default_rng(0)
    frame, labels = pd.DataFrame(named(rng.random((203, 6)) < 0.5)), rng.integers(0, 3, 203)
    frame["c2"] = frame["c2"].astype("boolean").mask(rng.random(203) < 0.1)
    frame["c4"] = rng.choice(["a", "b", "c"], 203)
    for options in {}, {"categorical": ["c1"]}, {"sample_weight": rng.integers(1, 4, 203)}:
        for score in fastcvi.sledge_score, fastcvi.cubage_score:
            assert score(container(frame), labels, **options) == score(frame, labels, **options)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_many_clusters_of_sparse_rows_keep_sparse_counts(container, is_weighted):
    rng = np.random.default_rng(0)
    X, labels = rng.random((2000, 2500)) < 0.004, rng.integers(-1, 600, 2000)
    X[:, 0] = True
    counts = count_sparsely(read_features(container(X)), read_labels(labels, 2000, -1))
    assert isinstance(counts.present, Csr)
    options = {"sample_weight": rng.random(2000) if is_weighted else None}
    for score in (
        partial(fastcvi.sledge_score_clusters, particular_threshold=0.3, aggregation=None),
        fastcvi.cubage_score,
    ):
        found, expected = score(container(X), labels, **options), score(X, labels, **options)
        np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, pa.table])
def test_wide_mixed_table_is_read_in_stacks(container):
    rng = np.random.default_rng(0)
    columns = {}
    for j in range(130):
        columns |= {f"m{j}": rng.normal(size=60), f"q{j}": rng.integers(1, 6, 60)}
    columns["m7"][::9] = -999
    frame = pd.DataFrame(columns).assign(word=rng.choice(["a", "b"], 60))
    table = read_table(container(frame))
    assert len(table.source.stacks) == 2
    alone = Table(table.schema, table.source._replace(stacks=()))
    shuffled = Table.like(table.schema, container(frame[frame.columns[::-1]]))
    for rows in slice(None), np.array([41, 0, 9]):
        for other in alone, shuffled:
            np.testing.assert_array_equal(table.numbers(rows), other.numbers(rows))
            np.testing.assert_array_equal(table.codes(rows), other.codes(rows))
    assert np.isnan(table.numbers()).sum() == 7


@pytest.mark.parametrize("container", ["polars", "arrow, chunks", "pandas, mixed"])
def test_hamming_silhouette_of_flags(container):
    rng = np.random.default_rng(0)
    X, labels = rng.random((ROWS, 70)) < 0.3, rng.integers(0, 3, ROWS)
    score = partial(fastcvi.silhouette_score, labels=labels, metric="hamming")
    assert score(FRAMES[container](X)) == score(X)


def test_intervals_in_an_arrow_table():
    ages = np.append(np.arange(18, 77.0), np.nan)
    frame, labels = pd.DataFrame({"age": pd.cut(ages, [0, 9, 30, 50, 100])}), ages > 50
    table = pa.concat_tables(in_pieces(pa.table(frame), (7,)))
    assert fastcvi.sledge_score(table, labels) == fastcvi.sledge_score(frame, labels)
    assert str(fastcvi.describe(table, labels)) == str(fastcvi.describe(frame, labels))
