"""Labels of any kind, renumbered 0..k-1 in sorted order, and the one rule for what is noise.

A row is noise if its label is `noise_label`. Under `noise_label=-1` so is a row that is labelled
-2 or -3 and has an infinite or missing cell, which is how HDBSCAN marks the rows that it skips.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .arrays import as_array, borrowable, is_frame
from .columns import MAX_SORTED_CATEGORIES, Column, is_column, read_column, sorting_order
from .sparse import as_scipy_sparse
from .tables import as_table, plain_numbers, read_columns, table_shape, take_rows
from .weights import Weighted, read_chunk_weights

_SKIPPED_BY_HDBSCAN = (-2, -3)
_NO_ROWS = np.empty(0, np.intp)


class Labels(NamedTuple):
    partition: _core.Partition
    names: NDArray[Any]
    """Each cluster's own label."""


def read_labels(
    labels: Any,
    n_rows: int | None,
    noise_label: object,
    min_clusters: int = 2,
    X: Any = None,
    name: str = "labels",
) -> Labels:
    """Noise is in no cluster; `noise_label=np.nan` stands for every missing label.

    With `n_rows=None` any length will do. `X` is the labelled table as the user gave it, without
    which the rows that HDBSCAN skipped cannot be told from clusters named -2 and -3.
    The labels may be `Weighted`, or have been read already.
    """
    return read_labels_and_skipped(labels, n_rows, noise_label, min_clusters, X, name)[0]


def read_labelled(
    X: Any, labels: Any, noise_label: object, min_clusters: int = 2
) -> tuple[Any, Labels]:
    """X as a table for an index that measures distances, and its labels."""
    table = as_table(X)
    n_rows = table_shape(table)[0]
    found, skipped = read_labels_and_skipped(labels, n_rows, noise_label, min_clusters, table)
    return with_stand_ins(table, skipped), found


def with_stand_ins(table: Any, skipped: NDArray[np.intp]) -> Any:
    """The table with a copy of another row in place of each skipped one.

    Kernels check even rows of noise to be finite, and dropping rows would renumber the others.
    """
    if not len(skipped):
        return table
    rows = np.arange(table_shape(table)[0])
    if len(skipped) == len(rows):
        return np.ones(table_shape(table))
    rows[skipped] = np.delete(rows, skipped)[0]
    return take_rows(table, rows)


def read_labels_and_skipped(
    labels: Any,
    n_rows: int | None,
    noise_label: object,
    min_clusters: int,
    X: Any,
    name: str = "labels",
) -> tuple[Labels, NDArray[np.intp]]:
    """`read_labels`, and the noise rows that have no place to measure a distance from."""
    if isinstance(labels, Labels):
        return labels, _NO_ROWS
    weights = labels.weights if isinstance(labels, Weighted) else None
    column = _one_column(labels if weights is None else labels.labels, name)
    length = len(column.values)
    if n_rows is not None and length != n_rows:
        raise wrong_length(n_rows, length)
    if noise_label.__hash__ is None:
        raise ValueError(f"noise_label must be a single label or None; got {noise_label!r}")
    if isinstance(noise_label, np.generic) and noise_label.dtype.kind in "biuf":
        noise_label = noise_label.item()
    found = _encode_whole_numbers(column, noise_label) or _encode_categories(column, noise_label)
    skipped = _NO_ROWS
    if X is not None and isinstance(noise_label, (int, float)) and noise_label == -1:
        found, skipped = _without_skipped(found, X)
    if weights is not None:
        partition, kept = found.partition.weighted(read_chunk_weights(weights, length))
        if len(kept) < min_clusters <= len(found.names):
            raise too_few_weighted(len(kept), min_clusters)
        found = Labels(partition, found.names[kept])
    if len(found.names) < min_clusters:
        left_out = found.partition.sizes.sum() < length
        raise too_few_clusters(len(found.names), min_clusters, noise_label if left_out else None)
    return found, skipped


def _without_skipped(found: Labels, X: Any) -> tuple[Labels, NDArray[np.intp]]:
    names, kind = found.names, found.names.dtype.kind
    if kind not in "ifO" or (kind != "O" and len(names) and names.item(0) > -2):
        return found, _NO_ROWS
    marks = [code for code, name in enumerate(names.tolist()) if name in _SKIPPED_BY_HDBSCAN]
    if not marks:
        return found, _NO_ROWS
    codes, table = found.partition.codes, as_table(X)
    if len(codes) != table_shape(table)[0]:
        raise wrong_length(table_shape(table)[0], len(codes))
    rows = np.flatnonzero(np.isin(codes, marks))
    rows = rows[_is_incomplete(take_rows(table, rows))]
    codes[rows] = -1
    partition, kept = _core.encode_labels(codes[:, None], -1)
    return Labels(partition, names[kept]), rows


def _is_incomplete(table: Any) -> NDArray[np.bool_]:
    """Which rows have an infinite or missing cell."""
    incomplete = np.zeros(table_shape(table)[0], bool)
    if (sparse := as_scipy_sparse(table)) is not None:
        cells = sparse.tocoo()
        incomplete[cells.row[~np.isfinite(cells.data)]] = True
    elif (numbers := plain_numbers(table)) is not None:
        incomplete |= ~np.isfinite(numbers).all(axis=1)
    else:
        for column in read_columns(table):
            incomplete |= ~np.isfinite(column.values) if column.kind == "number" else column.missing
    return incomplete


def unite_names(
    a: NDArray[Any], b: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[np.int32], NDArray[np.int32]]:
    """The sorted labels or categories of two chunks together, and the places of each chunk's."""
    # An empty array is of no real type, and must not change the other's.
    parts = [part for part in (a, b) if len(part)] or [a]
    if parts[0].dtype.kind == parts[-1].dtype.kind != "O":
        names, places = np.unique(np.concatenate(parts), return_inverse=True)
    else:
        items = [item for part in parts for item in part.tolist()]
        names = np.fromiter(dict.fromkeys(items), object)
        names = names[sorting_order(names)]
        place_of = {name: place for place, name in enumerate(names.tolist())}
        places = np.array([place_of[item] for item in items], np.intp)
    return names, places[: len(a)].astype(np.int32), places[len(a) :].astype(np.int32)


def wrong_length(n_rows: int, count: int, what: str = "label") -> ValueError:
    return ValueError(
        f"X has {n_rows} rows but there are {count} {what}s; give one {what} for each row"
    )


def check_not_all_singletons(sizes: NDArray[Any]) -> None:
    """`sizes` are numbers of rows, or as floats sums of weights."""
    if sizes.dtype.kind == "f" and sizes.max() <= 1 + 1e-9:
        raise ValueError(
            "no cluster weighs more than 1, so each counts as a single row; weights stand for "
            "numbers of rows, so divide sample_weight by its mean"
        )
    if sizes.max() == 1:
        raise ValueError(
            f"{_valid_counts(len(sizes))}; every row is alone in its cluster, so pass a clustering "
            "with fewer labels"
        )


def _valid_counts(clusters: int) -> str:
    """In scikit-learn's words, since people search for them."""
    return f"Number of labels is {clusters}. Valid values are 2 to n_samples - 1 (inclusive)"


def too_few_clusters(clusters: int, least: int, noise_label: object) -> ValueError:
    """The error to raise. `noise_label` is None unless some rows were left out as noise."""
    message = f"labels must hold at least {least} clusters, but hold {clusters}"
    if noise_label is None and least == 2:
        message = f"{_valid_counts(clusters)}: {message}"
    if noise_label is None:
        return ValueError(f"{message}; pass a clustering with more distinct labels")
    return ValueError(
        f"{message} once rows labelled {noise_label!r} are left out as noise; "
        "pass noise_label=None to count them as a cluster"
    )


def too_few_weighted(clusters: int, least: int) -> ValueError:
    return ValueError(
        f"labels must hold at least {least} clusters, but only {clusters} have "
        "a sample_weight above 0"
    )


def _one_column(labels: Any, name: str) -> Column:
    if type(labels) is np.ndarray and labels.ndim == 1 and labels.dtype.kind == "i":
        return Column("labels", labels)
    if is_column(labels):
        return read_column("labels", labels)
    table = labels if is_frame(labels) else as_array(labels, "labels")
    shape = table_shape(table)
    if len(shape) == 1:
        return read_column("labels", table)
    if shape[1:] != (1,):
        raise ValueError(f"{name} must be 1D: shape is {shape}; give one label for each row")
    return read_columns(table)[0] if shape[0] else Column("labels", np.empty(0, int))


def _encode_whole_numbers(column: Column, noise_label: object) -> Labels | None:
    """None unless every label is a number that an int64 holds."""
    values = column.values
    dtype = values.dtype
    if column.kind != "number":
        return None
    numbers = borrowable(np.ascontiguousarray(values))[:, None]
    if dtype.kind in "uf" and _core.whole_range(numbers, False, 1) is None:
        return None
    noise = None
    if isinstance(noise_label, (int, float)) and abs(noise_label) < 2**63 and noise_label % 1 == 0:
        noise = int(noise_label)
    partition, names = _core.encode_labels(numbers, noise)
    return Labels(
        partition,
        names if dtype.kind == "i" else names.astype(float if dtype.kind == "f" else dtype),
    )


def _encode_categories(column: Column, noise_label: object) -> Labels:
    _, codes, names = column.as_categories()
    assert names is not None
    drops_missing = isinstance(noise_label, float) and noise_label != noise_label
    if not drops_missing and codes.min(initial=0) < 0:
        raise ValueError(
            f"the labeling contains NaN or another missing value at row {np.argmax(codes < 0)}; "
            "give every row a label, or pass noise_label=np.nan to leave such rows out"
        )
    if names.dtype.kind == "f" and np.isinf(names).any():
        row = np.argmax(codes == np.argmax(np.isinf(names)))
        raise ValueError(f"the labeling contains infinity at row {row}; labels must be finite")
    if len(names) > MAX_SORTED_CATEGORIES:
        order = sorting_order(names)
        names, codes = names[order], np.append(np.argsort(order), -1)[codes]
    noise = next((code for code, name in enumerate(names.tolist()) if name == noise_label), -1)
    partition, kept = _core.encode_labels(np.ascontiguousarray(codes)[:, None], noise)
    return Labels(partition, names[kept])
