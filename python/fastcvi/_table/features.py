"""X as features, for the indices that count: a 0/1 column is one, and so is each category."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .arrays import borrowable
from .bits import packable, read_bits, runs
from .columns import Column, read_column
from .layout import Layout, Span
from .schema.overrides import Categorical, coded_columns
from .sparse import as_scipy_sparse, densify, read_sparse
from .tables import as_table, column_names, plain_numbers, raw_columns, read_columns, table_shape

__all__ = ["Block", "Categorical", "Features", "column_block", "from_blocks", "read_features"]


class Block(NamedTuple):
    """Neighbouring columns, as the count kernel borrows them."""

    cells: NDArray[Any]
    """A row for each row; or for 0/1 columns, a row of bytes for each eight rows."""
    categories: NDArray[Any] | None = None
    low: int = 0
    """The cell that stands for the first category."""


class Features(NamedTuple):
    n_rows: int
    layout: Layout
    cells: Any
    """What `Cells` in the bindings takes."""
    omits_zeros: bool = False
    """The cells are sparse, and leave out the category 0 of every column."""


def read_features(
    X: Any,
    categorical: Categorical = False,
    n_jobs: int | None = None,
    *,
    whole_codes: bool = False,
    stored_zeros: bool = False,
) -> Features:
    """Numbers that are not `categorical` must be 0, 1 or NaN, which the kernel checks.

    With `whole_codes` they may be any whole numbers instead, which are taken as codes. With
    `stored_zeros` the result never `omits_zeros`. A table that has been read is passed through.
    """
    if isinstance(X, Features):
        return X
    is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind in "biuf"
    if is_plain and categorical is False and not whole_codes:
        layout = Layout(range(X.shape[1]), [Span(X.shape[1], None)])
        return Features(len(X), layout, [(borrowable(X), None)])
    table = as_table(X)
    names = column_names(table)
    declared = coded_columns(categorical, names)
    coded = declared | whole_codes
    if any(are_packed := packable(table)):
        blocks = _with_bits(table, (are_packed & ~coded).tolist(), declared, whole_codes)
        return from_blocks(len(table), names, blocks)
    numbers = plain_numbers(table)
    if numbers is None and (sparse := as_scipy_sparse(table)) is not None:
        if not coded.any():
            return _sparse_flags(sparse, names)
        if coded.all() and not stored_zeros and (found := _sparse_codes(sparse, names)):
            return found
        numbers = table = densify(sparse)
    if numbers is not None and not coded.any():
        blocks = [Block(numbers)]
    elif numbers is not None and coded.all() and (block := _small_codes(numbers, n_jobs)):
        blocks = [block]
    else:
        columns = zip(read_columns(table), declared, strict=True)
        blocks = [column_block(column, is_coded, whole_codes) for column, is_coded in columns]
    return from_blocks(table_shape(table)[0], names, blocks)


def _with_bits(
    table: Any, are_packed: list[bool], declared: NDArray[np.bool_], whole_codes: bool
) -> list[Block]:
    blocks = []
    columns = (
        [] if all(are_packed) else [*zip(column_names(table), raw_columns(table), strict=True)]
    )
    for places, is_packed in runs(are_packed):
        if is_packed:
            blocks.append(Block(read_bits(table, places)))
        else:
            blocks += [
                column_block(read_column(*columns[p]), declared[p], whole_codes) for p in places
            ]
    return blocks


def from_blocks(n_rows: int, names: Sequence[Any], blocks: list[Block]) -> Features:
    spans = [Span(block.cells.shape[1], block.categories) for block in blocks]
    cells = [
        (borrowable(cells), None if categories is None else (low, len(categories)))
        for cells, categories, low in blocks
    ]
    return Features(n_rows, Layout(names, spans), cells)


def column_block(column: Column, is_coded: bool, whole_codes: bool = False) -> Block:
    if column.kind == "time" and not is_coded:
        raise ValueError(
            f"column {column.name!r} holds dates or durations; cut it into ranges, leave it out, "
            "or pass categorical=True to take each one as a category"
        )
    if column.kind == "number":
        values = column.values
        if not (is_coded or whole_codes):
            return Block(values[:, None])
        if block := _small_codes(values[:, None], 1):
            return block
        if not is_coded and values.dtype.kind == "f":
            fractions = values[(np.floor(values) < values) | np.isinf(values)]
            if len(fractions):
                raise ValueError(
                    f"column {column.name!r} holds {fractions[0]}, but this index is for "
                    "categories; cut it into ranges, or pass categorical=True if each value is one"
                )
    _, codes, categories = column.as_categories()
    return Block(codes[:, None], categories)


def _small_codes(numbers: NDArray[Any], n_jobs: int | None) -> Block | None:
    """Whole numbers that lie close together serve as their own codes."""
    bounds = _core.whole_range(borrowable(numbers), True, n_jobs)
    if bounds is None or bounds[1] - bounds[0] >= max(16, min(256, len(numbers) // 16)):
        return None
    return Block(numbers, np.arange(bounds[0], bounds[1] + 1).astype(numbers.dtype), bounds[0])


def _sparse_flags(matrix: Any, names: Sequence[Any]) -> Features:
    transposed = matrix.format == "csc"
    cells = read_sparse(matrix.T if transposed else matrix)
    return Features(matrix.shape[0], Layout(names, [Span(len(names), None)]), (cells, transposed))


def _sparse_codes(matrix: Any, names: Sequence[Any]) -> Features | None:
    """One-hot encodes the stored cells, if they are small codes. A missing one stays NaN."""
    starts, columns, values, n_columns = read_sparse(matrix)
    bounds = _core.whole_range(values, True, 1)
    if bounds is None or max(bounds[1], 0) - min(bounds[0], 0) >= 256:
        return None
    low = min(bounds[0], 0)
    categories = np.arange(low, max(bounds[1], 0) + 1)
    stored = values[:, 0]
    is_missing = stored != stored
    codes = np.where(is_missing, 0, stored).astype(np.int64) - low
    codes += columns * np.int64(len(categories))
    flags = np.where(is_missing, np.float32("nan"), stored != 0)[:, None]
    cells = ((starts, codes, flags, n_columns * len(categories)), False)
    return Features(matrix.shape[0], Layout(names, [Span(n_columns, categories)]), cells, True)
