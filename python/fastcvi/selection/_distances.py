"""A table or a distance matrix in the form that each metric takes."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._table.schema import Rows, Table, read_table
from .._table.schema.decoding import find_levels
from .._table.schema.fields import plain_level
from ._rule.preparation import MAX_AXES

_LANDMARKS = 600
_LEAST_EIGENVALUE = 1e-6
"""As a share of the largest. Below it lies the rounding of float32 distances."""


def principal_coordinates(distances: NDArray[Any], n_jobs: int | None) -> Table:
    """Points that lie about so far apart: classical scaling (Gower 1966) of landmark rows."""
    # From the most central row to the most remote, so that the order of rows decides nothing.
    order = np.argsort(distances.mean(axis=1, dtype=np.float64), kind="stable")
    landmarks = order[np.linspace(0, len(order) - 1, min(len(order), _LANDMARKS)).astype(np.intp)]
    squares = distances[:, landmarks].astype(np.float64)
    if (unit := squares.max()) <= 0:
        raise ValueError("the distances in X are all 0, so its rows have no clusters")
    squares = (squares / unit) ** 2
    squares -= squares[landmarks].mean(axis=0)
    products = (squares.mean(axis=1, keepdims=True) - squares) / 2
    values, vectors = np.linalg.eigh(products[landmarks])
    # Distances that no points have give negative eigenvalues, and as large false positive ones.
    floor = max(-values[0], _LEAST_EIGENVALUE * values[-1])
    kept = np.arange(-1, -1 - np.clip((values > floor).sum(), 1, MAX_AXES), -1)
    points = products @ (vectors[:, kept] / np.sqrt(values[kept])) * unit
    names = [f"axis {number + 1}" for number in range(len(kept))]
    return read_table(points, dict.fromkeys(names, "number"), feature_names=names, n_jobs=n_jobs)


def between(distances: NDArray[Any], rows: Rows) -> NDArray[Any]:
    return distances[rows, rows] if isinstance(rows, slice) else distances[np.ix_(rows, rows)]


def raw_columns(table: Table, rows: Rows) -> pd.DataFrame:
    """The used columns for Gower's distance: not scaled, not one-hot, and with their gaps."""
    columns: list[Any] = []
    for place in table.schema.places().tolist():
        kind, column = table.schema.fields[place].kind, table.column(place, rows)
        if kind in ("number", "vector"):
            columns += list(table.numbers_of(place, rows).T)
            continue
        is_answer = (table.codes_of(place, rows) >= 0).any(axis=1)
        order = table.source.orders.get(place) if kind != "category" else None
        if order and column.categories is not None:
            ranks = find_levels([*map(plain_level, column.categories)], order)
            columns.append(np.where(is_answer, ranks[column.values], np.nan))
        elif kind == "category" or column.categories is not None:
            codes = np.where(is_answer, column.as_categories().values, -1)
            columns.append(pd.Categorical.from_codes(codes, range(codes.max() + 1)))
        else:
            columns.append(np.where(is_answer, column.values, np.nan))
    return pd.DataFrame(dict(enumerate(columns)))
