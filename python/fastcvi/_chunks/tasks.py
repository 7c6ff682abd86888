"""What workers run: one chunk's share of the work, and the merging of results."""

import pickle
from collections.abc import Callable
from enum import Enum
from functools import reduce
from typing import Any

import cloudpickle
import numpy as np
from dask import delayed
from dask.sizeof import sizeof
from numpy.typing import NDArray

from .._table.arrays import is_instance, is_masked, is_sparse
from .._table.weights import Weighted

FAN_IN = 8
"""Partial results that one task merges."""


class Gap(Enum):
    """In place of a chunk's result."""

    EMPTY = 0
    MISALIGNED = 1


class Sealed:
    """A function or a result that Dask hands on without looking inside.

    Dask would send its arrays as slices of one message, at addresses that the kernels cannot
    borrow. Pickled whole, they arrive aligned.
    """

    def __init__(self, value: Any) -> None:
        self.value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (cloudpickle.dumps(self.value, protocol=4),)

    def __sizeof__(self) -> int:
        return int(sizeof(self.value))


def _unpickle(pickled: bytes) -> Sealed:
    return Sealed(pickle.loads(pickled))


def seal(work: Callable[..., Any]) -> Any:
    """One task that holds `work` and what it has captured, so that they travel once."""
    return delayed(Sealed(work), traverse=False)


def length(rows: Any) -> int:
    """-1 for labels and weights of different lengths."""
    if isinstance(rows, Weighted):
        return length(rows.labels) if length(rows.labels) == length(rows.weights) else -1
    return int(rows.shape[0]) if is_sparse(rows) else len(rows)


def run(work: Sealed, chunk: int, rows: Any, labels: Any, *merged: Sealed) -> Sealed | Gap:
    if labels is not None and length(labels) != length(rows):
        return Gap.MISALIGNED
    if length(rows) == 0:
        return Gap.EMPTY
    try:
        return Sealed(work.value(*(result.value for result in merged), rows, labels))
    except ValueError as error:
        raise ValueError(f"in chunk {chunk}, counting rows from its start: {error}") from None


def run_pair(work: Sealed, rows: Any, labels: Any, others: Any, their_labels: Any) -> Sealed | Gap:
    if not (length(rows) and length(others)):
        return Gap.EMPTY
    return Sealed(work.value((rows, labels), (others, their_labels)))


def merge_tree(tasks: list[Any], merge: Callable[[Any, Any], Any]) -> Any:
    while len(tasks) > 1:
        starts = range(0, len(tasks), FAN_IN)
        tasks = [delayed(merge_results)(merge, *tasks[start : start + FAN_IN]) for start in starts]
    return tasks[0]


def merge_results(merge: Callable[[Any, Any], Any], *results: Sealed | Gap) -> Sealed | Gap:
    if Gap.MISALIGNED in results:
        return Gap.MISALIGNED
    found = [result.value for result in results if isinstance(result, Sealed)]
    return Sealed(reduce(merge, found)) if found else Gap.EMPTY


def join_rows(*pieces: Any) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    if is_instance(pieces[0], "pandas", "Series", "DataFrame"):
        import pandas as pd

        return pd.concat(pieces)
    if any(map(is_sparse, pieces)):
        from scipy import sparse

        return sparse.vstack([sparse.csr_matrix(piece) for piece in pieces])
    library: Any = np.ma if any(map(is_masked, pieces)) else np
    return library.concatenate(pieces)


def join_values(*pieces: Sealed | Gap) -> NDArray[np.float64]:
    return np.concatenate([np.empty(0), *(p.value for p in pieces if isinstance(p, Sealed))])
