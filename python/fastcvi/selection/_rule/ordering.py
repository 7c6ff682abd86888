"""A table's distinct rows and its columns, in an order that its own order does not affect.

Neither do a column's sign, unit or offset. Seeded algorithms then give one result for all of these.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._table.schema import Table
from .._coordinates import cell_places, read_cells, row_chunks
from .._imputation import Floats

_DIGITS = 9
"""Statistics that agree this far are equal but for rounding."""


class Ordering(NamedTuple):
    rows: NDArray[np.intp]
    """One row of the table for each distinct row of positive weight, shuffled."""
    weights: Floats
    """The total of each one's copies."""
    places: NDArray[np.intp]
    """For each row of the table, its place in `rows`, or -1."""
    columns: NDArray[np.intp]
    signs: Floats
    """For each column, in the table's order."""


def order_table(table: Table, sparse: Any, weights: Floats, seed: int, merge: bool) -> Ordering:
    """`sparse` holds the cells if they are to stay sparse. Copies stay apart unless `merge`."""
    random = np.random.default_rng(seed)
    keys, hashes, columns, signs = (
        _dense_keys(table, weights) if sparse is None else _sparse_keys(sparse, weights)
    )
    order = np.argsort(keys)
    if (is_tied := keys[order[1:]] == keys[order[:-1]]).any():
        # Only rows with equal keys need the second one.
        tied = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
        order[tied] = order[tied][np.lexsort([order[tied], hashes(order[tied]), keys[order[tied]]])]
        marks = np.zeros(len(order), np.uint64)
        marks[tied] = hashes(order[tied])
        is_tied &= (marks[1:] == marks[:-1]) & merge
    is_first = np.append(True, ~is_tied)
    totals = np.add.reduceat(weights[order], np.flatnonzero(is_first))
    kept = random.permutation(np.flatnonzero(totals > 0))
    numbers = np.full(len(totals), -1)
    numbers[kept] = np.arange(len(kept))
    places = np.empty(len(order), np.intp)
    places[order] = numbers[is_first.cumsum() - 1]
    return Ordering(order[is_first][kept], totals[kept], places, columns, signs)


def draw(weights: Floats, count: int) -> tuple[NDArray[np.intp], Floats]:
    """At most `count` places, in order, and weights that stand for all rows (priority sampling).

    A heavy row is sure to be drawn. The weights are scaled to the size of the sample.
    """
    if len(weights) <= count:
        return np.arange(len(weights)), weights
    if weights.min() == weights.max():
        return np.arange(count), weights[:count]
    priorities = weights / np.random.default_rng(0).random(len(weights))
    threshold = np.partition(priorities, -count - 1)[-count - 1]
    places = np.flatnonzero(priorities > threshold)
    drawn = weights[places].clip(threshold)
    return places, drawn * (weights[places].sum() / drawn.sum())


_Keys = tuple[Floats, Callable[[NDArray[np.intp]], NDArray[np.uint64]], NDArray[np.intp], Floats]


def _dense_keys(table: Table, weights: Floats) -> _Keys:
    width = len(cell_places(table.schema))
    chunks = list(row_chunks(table.n_rows, width))
    whole = read_cells(table, chunks[0]) if len(chunks) == 1 else None

    def each_chunk() -> Iterator[tuple[slice, NDArray[Any]]]:
        return ((at, read_cells(table, at) if whole is None else whole) for at in chunks)

    low, high = np.full(width, np.inf), np.full(width, -np.inf)
    for at, cells in each_chunk():
        counted = cells if weights[at].all() else cells[weights[at] > 0]
        low = np.fmin(low, np.fmin.reduce(counted, initial=np.inf))
        high = np.fmax(high, np.fmax.reduce(counted, initial=-np.inf))
    low, high = np.where(low > high, 0, low), np.where(low > high, 0, high)
    middles, halves = low / 2 + high / 2, np.where(high / 2 > low / 2, high / 2 - low / 2, np.inf)

    def scaled(cells: NDArray[Any]) -> tuple[Floats, NDArray[np.bool_]]:
        values = np.subtract(cells, middles, order="C")
        values /= halves
        gaps = np.isnan(values)
        values[gaps] = 0
        return values, gaps

    def column_means(marks_of: Callable[[Floats], Floats]) -> Floats:
        """Of the values, each row weighted by a mark that no order or sign affects."""
        sums = np.zeros(width)
        for at, cells in each_chunk():
            values = scaled(cells)[0]
            sums += (weights[at] * (2 + np.cos(marks_of(values)))) @ values
        return np.asarray(np.round(sums / weights.sum(), _DIGITS))

    # A column is known by how it goes with the rows' lengths. Flags give all rows one length, so a
    # second round tells apart those of equal frequency.
    means = column_means(lambda values: np.einsum("ij,ij->i", values, values))
    if table.schema.variables:
        means = column_means(lambda values: values @ np.sin(1e3 * means))
    signs = _signs(means)
    columns, factors = _ranked(np.abs(means))

    keys = np.empty(table.n_rows)
    for at, cells in each_chunk():
        values, gaps = scaled(cells)
        values *= signs * factors
        # A matrix product could round two equal rows differently.
        keys[at] = (values + gaps * factors**2 if gaps.any() else values).sum(axis=1)

    def hashes(rows: NDArray[np.intp]) -> NDArray[np.uint64]:
        odd = np.random.default_rng(0).integers(2**63, size=width, dtype=np.uint64) * 2 + 1
        found = np.empty(len(rows), np.uint64)
        for at in row_chunks(len(rows), width):
            cells = (read_cells(table, rows[at]) if whole is None else whole[rows[at]]) + np.zeros(
                1
            )
            bits = np.where(cells == cells, cells, np.nan).view(np.uint64)
            found[at] = ((bits ^ (bits >> np.uint64(32))) * odd).sum(axis=1)
        return found

    return keys, hashes, columns, signs


def _sparse_keys(cells: Any, weights: Floats) -> _Keys:
    values = cells / (np.abs(cells.data).max(initial=0) or 1)
    squares = values * values
    marks = weights * (2 + np.cos(1e3 * squares.sum(axis=1))) / weights.sum()
    signs = _signs(marks @ values)
    columns, factors = _ranked(np.log(marks @ squares + 1e-300))
    second = (values @ np.random.default_rng(0).random(len(signs)) + 0.0).view(np.uint64)
    return values @ (signs * factors), lambda rows: second[rows], columns, signs


def _signs(sums: Floats) -> Floats:
    return np.where(np.round(sums, _DIGITS) < 0, -1.0, 1.0)


def _ranked(signatures: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The columns in order, and for each a factor that its rank decides."""
    order = np.argsort(np.round(signatures, _DIGITS), kind="stable")
    return order, np.random.default_rng(0).uniform(1, 2, len(order))[np.argsort(order)]
