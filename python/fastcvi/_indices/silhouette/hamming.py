"""The Hamming silhouette in linear time, from how often each cluster holds each value.

A row is a set of features, one for each (column, value). Two rows differ in twice as many
features as columns, and the silhouette does not depend on that factor.
"""

# Annotations of inner functions would else be evaluated in every call.
from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._chunks import Source, places_among
from ..._table import Csr, Labels, as_scipy_sparse, read_columns, read_points, read_sparse
from ..._table.arrays import borrowable
from ..._table.labels import check_not_all_singletons, unite_names
from ..._table.tables import as_table, plain_numbers


class _Features(NamedTuple):
    """The column and the value of each feature."""

    columns: NDArray[np.intp]
    values: NDArray[Any]
    sparse: bool
    """Whether a row holds its feature for the value 0 when its cell is *not* 0. That changes no
    distance, and keeps a sparse row sparse."""


class _Sets(NamedTuple):
    features: _Features
    starts: NDArray[np.int64]
    held: NDArray[Any]
    """The features of row `i` are `held[starts[i]:starts[i + 1]]`."""


class _Counts(NamedTuple):
    features: _Features
    names: NDArray[Any]
    table: Any
    """Sparse, features by clusters."""


def from_counts(source: Source, categorical: bool) -> Any:
    read = _read_codes if categorical else _read_sets
    features, names, table = source.reduce(read, _count, _merge)
    check_not_all_singletons(source.sizes)
    counts, sizes, n_jobs = read_sparse(table), source.sizes.astype(np.float64), source.n_jobs

    def coefficients(sets: _Sets, labels: Labels) -> NDArray[np.float64]:
        held = sets.held
        if sets.features is not features:
            held = _unite(features, sets.features)[2][held]
        rows = Csr(sets.starts, held, np.zeros((len(held), 1), np.uint8), len(features.columns))
        placed = labels.partition, places_among(names, labels)
        return _core.silhouette_from_counts(rows, placed, counts, sizes, n_jobs)

    return source.map(read, coefficients)


def _read_codes(X: Any) -> _Sets:
    return _read_sets(X, categorical=True)


def _read_sets(X: Any, categorical: bool = False) -> _Sets:
    if (sparse := as_scipy_sparse(X)) is not None:
        return _from_sparse(sparse, categorical)
    table = as_table(X)
    if (numbers := plain_numbers(table)) is not None:
        return _from_numbers(borrowable(numbers), categorical)
    columns = read_columns(table)
    if not categorical and all(column.kind == "number" for column in columns):
        _core.largest_magnitude(read_points(table), None)
    codes = []
    values: list[Any] = []
    for _, column_codes, categories in (column.as_categories() for column in columns):
        assert categories is not None
        codes.append(column_codes + 1)
        # NumPy would make integers of times, which chunks with other units would not match.
        is_time = categories.dtype.kind in "mM"
        values += [[np.nan], np.fromiter(categories, object) if is_time else categories]
    counts = [len(categories) + 1 for categories in values[1::2]]
    return _from_columns(np.stack(codes), counts, np.concatenate(values, dtype=object))


def _from_numbers(numbers: NDArray[Any], categorical: bool) -> _Sets:
    if not categorical and numbers.dtype.kind == "f":
        _core.largest_magnitude(numbers, None)
    codes, first_rows, counts = _core.number_values(numbers, None)
    values = numbers[first_rows.view(np.intp), np.repeat(np.arange(len(counts)), counts)]
    return _from_columns(codes.reshape(len(counts), -1), counts, values)


def _from_columns(codes: NDArray[Any], counts: list[int], values: NDArray[Any]) -> _Sets:
    """`codes` has a row for each column of X, and `counts` is how many values each has."""
    index = np.int32 if len(values) < 2**31 else np.int64
    firsts = np.cumsum([0, *counts[:-1]], dtype=index)
    held = np.add(codes.T, firsts, order="C", dtype=index, casting="unsafe").ravel()
    features = _Features(np.repeat(np.arange(len(counts)), counts), values, False)
    return _Sets(features, np.arange(0, held.size + 1, len(counts), dtype=np.int64), held)


def _from_sparse(matrix: Any, categorical: bool) -> _Sets:
    starts, columns, values, n_columns = stored = read_sparse(matrix)
    if not categorical:
        _core.largest_magnitude(stored, None)
    non_zero = values[: starts[-1], 0] != 0
    starts = np.append(0, np.cumsum(non_zero, dtype=np.int64))[starts]
    columns, values = columns[: len(non_zero)][non_zero], values[: len(non_zero), 0][non_zero]
    zeros = _Features(np.arange(n_columns), np.zeros(n_columns, values.dtype), True)
    features, _, of_cell = _unite(zeros, _Features(columns, values, True))
    return _Sets(features, 2 * starts, np.column_stack([columns, of_cell]).ravel())


def _unite(a: _Features, b: _Features) -> tuple[_Features, NDArray[np.intp], NDArray[np.intp]]:
    """The features of both, and the places among them of those of each. Those of `a` come first."""
    import pandas as pd

    if a.sparse != b.sparse:
        raise ValueError("some chunks of X are sparse and some dense; make them all of one kind")
    columns, values = np.append(a.columns, b.columns), np.append(a.values, b.values)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    places, keys = pd.factorize(columns.astype(np.int64) * len(distinct) + codes)
    united = _Features(keys // len(distinct), distinct[keys % len(distinct)], a.sparse)
    return united, places[: len(a.columns)], places[len(a.columns) :]


def _count(sets: _Sets, labels: Labels) -> _Counts:
    from scipy import sparse

    codes, weights = labels.partition.codes, labels.partition.weights
    ones = np.ones(max(len(sets.held), len(codes)), np.uint32)
    shape = len(codes), len(sets.features.columns)
    rows = sparse.csr_matrix((ones[: len(sets.held)], sets.held, sets.starts), shape)
    # Noise goes to an extra first cluster, which is then cut off.
    members = sparse.csc_matrix(
        (ones[: len(codes)] if weights is None else weights, codes + 1, np.arange(len(codes) + 1)),
        (len(labels.names) + 1, len(codes)),
    )
    table = (members.tocsr()[1:] @ rows).T.tocsr()
    return _Counts(sets.features, labels.names, table.astype(np.float64))


def _merge(a: _Counts, b: _Counts) -> _Counts:
    from scipy import sparse

    features, *feature_places = _unite(a.features, b.features)
    names, *name_places = unite_names(a.names, b.names)
    shape = len(features.columns), len(names)
    first, second = (
        sparse.csr_matrix((cells.data, (rows[cells.row], columns[cells.col])), shape)
        for cells, rows, columns in zip(
            (a.table.tocoo(), b.table.tocoo()), feature_places, name_places, strict=True
        )
    )
    return _Counts(features, names, first + second)
