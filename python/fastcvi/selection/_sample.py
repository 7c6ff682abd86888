"""The rows on which the default rule weighs its evidence, in the form that it models."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from ._columns import Treated
from ._coordinates import Coordinates
from ._encoding import Encoding
from ._model import Floats, Terms
from ._strays import few_rows

MAX_ROWS = 10_000

_MAX_CELLS = 1 << 24
_LEAST_ROWS = 1000
_MAX_NEIGHBOURS = 20
_ISOLATION = 5
"""A row is isolated if its neighbours are this many times farther away than theirs."""


class Sample:
    """At most `MAX_ROWS` rows of a table, without isolated outliers.

    Attributes
    ----------
    rows : the places of those rows in the table, in random order
    is_whole : whether only outliers are missing from them
    numbers, flags : their numeric coordinates, and the indicators of their categories
    n_values : how many of the indicators belong to each variable
    radii : their distances, among `numbers`, to their nearest neighbours
    """

    def __init__(self, encoding: Encoding, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.rows = _draw_rows(encoding, random)
        self._variables = _variables(encoding.discrete, self.rows)
        self.n_values = np.array([self._count_values(group) for group in self._variables], np.intp)
        self.is_whole = len(self.rows) == encoding.n_rows
        self.numbers: Floats = np.empty((len(self.rows), 0))
        self.radii = self.numbers
        if encoding.numeric:
            self._coordinates = Coordinates(encoding, self.rows, random)
            self.numbers = self._coordinates.fitted
            self._drop_isolated()
        self.flags = self._flags(self.rows)

    @cached_property
    def points(self) -> Floats:
        """Coordinates in which a changed category weighs as much as a spread or two."""
        return (
            np.hstack([self.numbers, self.flags])
            if self.numbers.size
            else np.ascontiguousarray(self.flags)
        )

    def numbers_of(self, rows: NDArray[np.intp]) -> Floats:
        return self._coordinates.of(rows) if self.numbers.size else np.empty((len(rows), 0))

    def terms_of(self, rows: NDArray[np.intp]) -> Terms:
        return Terms.of(self.numbers_of(rows), self._flags(rows))

    def _drop_isolated(self) -> None:
        count = min(int(few_rows(len(self.rows))) + 1, _MAX_NEIGHBOURS, len(self.rows) - 1)
        radii, neighbours = NearestNeighbors(n_neighbors=count).fit(self.numbers).kneighbors()
        reach = radii[:, -1]
        kept = reach <= _ISOLATION * reach[neighbours].min(axis=1).clip(np.median(reach))
        self.rows, self.numbers, self.radii = self.rows[kept], self.numbers[kept], radii[kept]

    def _count_values(self, group: list[Treated]) -> int:
        return group[0].n_values if len(group) == 1 else len(group) + 1

    def _flags(self, rows: NDArray[np.intp]) -> Floats:
        parts = [np.empty((0, len(rows)), bool)]
        for group in self._variables:
            if len(group) == 1:
                parts.append(group[0].indicators(rows))
            else:
                codes = np.array([column.values[rows] for column in group])
                parts += [codes == 1, (codes == 0).all(axis=0, keepdims=True)]
        return np.concatenate(parts, dtype=np.float32).T


def _draw_rows(encoding: Encoding, random: np.random.Generator) -> NDArray[np.intp]:
    width = len(encoding.numeric) + sum(column.n_values for column in encoding.discrete)
    count = min(MAX_ROWS, max(_MAX_CELLS // width, _LEAST_ROWS))
    if encoding.n_rows > count:
        return random.choice(encoding.n_rows, count, replace=False)
    # Sorted first, so that the order in which the rows came decides nothing.
    order = np.lexsort([column.values for column in encoding.numeric + encoding.discrete])
    return random.permutation(order)


def _variables(columns: list[Treated], rows: NDArray[np.intp]) -> list[list[Treated]]:
    """Groups the 0/1 columns that are never 1 together, as one-hot encoding leaves them.

    Counted apart, such columns would repeat one answer and so pass for agreement among many.
    """
    binary = [column for column in columns if column.kind == "flag"]
    groups: list[list[Treated]] = []
    taken = np.zeros((len(binary), -(-len(rows) // 8)), np.uint8)
    for column in binary:
        ones = np.packbits(column.values[rows] == 1)
        free = np.flatnonzero(~(taken[: len(groups)] & ones).any(axis=1))
        # The latest group, since the columns of one variable usually stand together.
        place = free[-1] if len(free) else len(groups)
        if place == len(groups):
            groups.append([])
        groups[place].append(column)
        taken[place] |= ones
    return groups + [[column] for column in columns if column.kind != "flag"]
