"""A bounded sample of a Dask table, for `select_k` to fit."""

from typing import Any

import numpy as np

from .._table.arrays import is_dask, is_instance, is_sparse
from .._table.tables import take_rows
from .._table.weights import read_weights

MAX_ROWS = 200_000
_MAX_CELLS = 1 << 25


def bounded_sample(X: Any, weights: Any, min_size: Any, seed: int) -> tuple[Any, Any, Any]:
    """Rows drawn evenly from all chunks, their weights, and `min_size` for so many rows."""
    import dask

    if X.ndim != 2:
        raise ValueError(f"X must be 2-D, rows by columns, but has {X.ndim} dimension(s)")
    is_array = is_instance(X, "dask.array", "Array")
    if is_dask(weights) and not is_array:
        # One graph keeps rows with their weights through any shuffle.
        name = "\0weight"
        both, _, min_size = bounded_sample(X.assign(**{name: weights}), None, min_size, seed)
        return both.drop(columns=name), both[name].to_numpy(), min_size
    chunks = list(X.rechunk({1: -1}).to_delayed().ravel()) if is_array else X.to_delayed()
    lengths = X.chunks[0] if is_array else X.map_partitions(len).compute().tolist()
    if np.isnan(lengths).any():
        lengths = dask.compute(*(chunk.shape[0] for chunk in chunks))
    ends = np.cumsum(lengths, dtype=np.int64)
    if not ends[-1]:
        raise ValueError("X has no rows")
    count = min(int(ends[-1]), MAX_ROWS, max(_MAX_CELLS // X.shape[1], 1000))
    rows = np.sort(
        np.random.default_rng(seed).choice(ends[-1], count, replace=False, shuffle=False)
    )
    wanted = zip(chunks, np.split(rows, rows.searchsorted(ends[:-1])), ends - lengths, strict=True)
    parts = dask.compute(
        *(dask.delayed(take_rows)(chunk, own - start) for chunk, own, start in wanted if len(own))
    )
    if is_dask(weights):
        weights = weights[rows].compute()
    elif weights is not None:
        weights = np.asarray(read_weights(weights, int(ends[-1])))[rows]
    if isinstance(min_size, (int, float, np.number)) and min_size >= 1:
        min_size = max(min_size * count / ends[-1], 1)
    return _joined(parts, is_array), weights, min_size


def _joined(parts: Any, is_array: bool) -> Any:
    if is_sparse(parts[0]):
        from scipy.sparse import vstack

        return vstack(parts, "csr")
    if is_array:
        return np.concatenate(parts)
    import pandas as pd

    return pd.concat(parts, ignore_index=True)
