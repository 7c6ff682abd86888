"""The row chunks of a Dask array or DataFrame, each paired with its labels."""

from collections.abc import Callable, Sequence
from functools import partial as bind
from itertools import pairwise
from typing import Any, TypeVar
from uuid import uuid4

import dask.array as da
import numpy as np
from dask import compute, delayed
from numpy.typing import NDArray

from .._table.arrays import as_array, check_shape, is_dask, is_frame
from .._table.columns import is_column
from .._table.labels import wrong_length
from .._table.tables import take_rows
from .._table.weights import Weighted
from .fusion import reduction
from .graphs import paired_parts
from .tasks import Gap, join_rows, join_values, length, merge_tree, run, run_pair, seal

T = TypeVar("T")


class Chunks:
    def __init__(self, X: Any, labels: Any, is_table: bool = True) -> None:
        if is_table:
            # The length of a DataFrame is unknown until it is computed.
            check_shape(X.shape if isinstance(X, da.Array) else (1, *X.shape[1:]))
        given = (labels.labels, labels.weights) if isinstance(labels, Weighted) else (labels,)
        self._X = X
        self._columns = [_as_column(column) for column in given if column is not None]
        """The labels and the weights, where there are any."""
        self._rows, *self._given_parts = paired_parts(X, *self._columns)
        # Counting the rows of a DataFrame takes a pass, so equal chunk counts get the benefit of
        # the doubt until a chunk disagrees.
        if all(
            len(parts) == len(self._rows) and not (_known_lengths(X) and _known_lengths(column))
            for column, parts in zip(self._columns, self._given_parts, strict=True)
        ):
            self._set_labels(self._given_parts)
        else:
            self._align()

    def reduce(self, partial: Callable[[Any, Any], T], merge: Callable[[T, T], T]) -> T:
        """Merges `partial(rows, labels)` over the chunks, in their order."""
        result = self._merged(partial, merge)
        if result is Gap.MISALIGNED:
            self._align()
            result = self._merged(partial, merge)
        if result is Gap.MISALIGNED:
            raise ValueError("the chunks of X or labels are not of the lengths that they state")
        if result is Gap.EMPTY:
            raise ValueError("X has no rows")
        merged: T = result.value
        return merged

    def map(self, values: Callable[[Any, Any], NDArray[Any]]) -> Any:
        """A lazy array of `values(rows, labels)`, one float a row. Call `reduce` first."""
        return self._as_array([[task] for task in self._tasks(values)])

    def map_pairs(
        self,
        partial: Callable[[int, Any, Any], T],
        merge: Callable[[T, T], T],
        finish: Callable[[int, T, Any, Any], NDArray[Any]],
        pieces: int,
    ) -> Any:
        """As `map`, for values that depend on all rows, and for each chunk in several `pieces`.

        Merges `partial(piece, (rows, labels), (other rows, their labels))` over all chunks, and
        gives the result to `finish(piece, merged, rows, labels)`.
        """
        steps = [(seal(bind(partial, piece)), seal(bind(finish, piece))) for piece in range(pieces)]

        def values(chunk: int, measure: Any, conclude: Any) -> Any:
            rows = self._rows[chunk]
            against = [
                delayed(run_pair)(measure, rows, self._label_parts[chunk], *other)
                for other in zip(self._rows, self._label_parts, strict=True)
            ]
            merged = merge_tree(against, merge)
            return delayed(run)(conclude, chunk, rows, self._label_parts[chunk], merged)

        chunks = range(len(self._rows))
        return self._as_array([[values(chunk, *step) for step in steps] for chunk in chunks])

    def sample(self, choose: Callable[[int], NDArray[np.intp]]) -> tuple[Any, Any]:
        """Gathers the rows `choose(n_rows)` and their labels, in the order of X."""
        self._align()
        starts = np.cumsum([0, *_lengths(self._X, self._rows)], dtype=np.int64)
        chosen = np.sort(choose(int(starts[-1])))
        groups = np.split(chosen, np.searchsorted(chosen, starts[1:-1]))
        taken = [
            [
                delayed(take_rows)(part, rows - start)
                for part, rows, start in zip(parts, groups, starts[:-1], strict=True)
                if len(rows)
            ]
            for parts in (self._rows, self._label_parts)
        ]
        rows, labels = compute(*taken)
        return join_rows(*rows), join_rows(*labels)

    def _merged(self, partial: Callable[[Any, Any], T], merge: Callable[[T, T], T]) -> Any:
        return reduction(zip(self._rows, self._label_parts, strict=True), partial, merge).compute()

    def _tasks(self, work: Callable[[Any, Any], Any]) -> list[Any]:
        shared = seal(work)
        chunks = enumerate(zip(self._rows, self._label_parts, strict=True))
        # Tasks of one name are spread over the workers, not sent to the one that has `shared`.
        name = f"fastcvi-{uuid4().hex}"
        return [
            delayed(run)(shared, number, *chunk, dask_key_name=(name, number))
            for number, chunk in chunks
        ]

    def _as_array(self, pieces: list[list[Any]]) -> Any:
        lengths: Sequence[float] = _known_lengths(self._X) or [np.nan] * len(pieces)
        blocks = [
            da.from_delayed(delayed(join_values)(*piece), (size,), np.float64)
            for piece, size in zip(pieces, lengths, strict=True)
        ]
        return da.concatenate(blocks)

    def _set_labels(self, columns: list[list[Any]]) -> None:
        self._label_parts: list[Any] = columns[0] if columns else [None] * len(self._rows)
        if len(columns) == 2:
            pairs = zip(*columns, strict=True)
            self._label_parts = [None if a is None else delayed(Weighted)(a, b) for a, b in pairs]

    def _align(self) -> None:
        """Cuts the labels and the weights where X is cut."""
        ours = np.cumsum([0, *_lengths(self._X, self._rows)], dtype=np.int64)
        aligned: list[list[Any]] = []
        for column, parts in zip(self._columns, self._given_parts, strict=True):
            theirs = np.cumsum([0, *_lengths(column, parts)], dtype=np.int64)
            if ours[-1] != theirs[-1]:
                raise wrong_length(int(ours[-1]), int(theirs[-1]), "weight" if aligned else "label")
            # Each needless task would cost a round trip to the scheduler.
            is_aligned = is_dask(column) and np.array_equal(ours, theirs)
            cut = delayed(take_rows) if is_dask(column) else _cut_now
            aligned.append(parts if is_aligned else _recut(parts, theirs, ours, cut))
        self._set_labels(aligned)


def _as_column(values: Any) -> Any:
    is_ready = is_dask(values) or is_frame(values) or is_column(values)
    return values if is_ready else as_array(values, "labels")


def _recut(parts: list[Any], starts: NDArray[Any], wanted: NDArray[Any], cut: Any) -> list[Any]:
    joined = []
    for start, stop in pairwise(wanted.tolist()):
        first = int(np.searchsorted(starts, start, "right")) - 1
        last = int(np.searchsorted(starts, stop))
        pieces = [
            cut(parts[part], slice(max(start - at, 0), stop - at))
            for part, at in enumerate(starts[first:last].tolist(), first)
        ]
        joined.append(delayed(join_rows)(*pieces) if pieces else None)
    return joined


def _known_lengths(collection: Any) -> Sequence[int] | None:
    if not is_dask(collection):
        return [len(collection)]
    known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if known else None


def _lengths(collection: Any, parts: list[Any]) -> Sequence[int]:
    return _known_lengths(collection) or list(compute(*map(delayed(length), parts)))


def _cut_now(labels: Any, rows: slice) -> Any:
    return delayed(take_rows(labels, rows), traverse=False)
