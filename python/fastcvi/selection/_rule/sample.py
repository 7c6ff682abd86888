"""The rows that the rule works on: distinct, weighted points, linked to their neighbours."""

from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._clustering import Graph, nearest_neighbours, neighbour_graph, read_graph
from ..._table.schema import Table
from .._coordinates import cell_places, read_cells, read_sparse_cells
from .._imputation import Floats
from .._models import Features
from .._quantiles import FEW_VALUES
from .columns import MAX_SCREENED, Cells
from .ordering import Ordering, draw, order_table
from .preparation import prepare
from .settings import SETTINGS, Settings

MAX_ROWS = 10_000
"""Of a table that is not wide. A wide one keeps all its rows."""

NEIGHBOURS = 15

_FITTED_CELLS = 400_000
_LEAST_FITTED_ROWS = 3000
_FITTED_SPARSE_ROWS = 50_000
_MOST_GAPS = 1 / 6
"""A row that lacks more of its numbers would mostly show how it was filled."""
_CHANCE_OF_COPIES = 0.2
_COPIES = 6
"""The least size of a cluster in MST-DCVI."""


class Options(NamedTuple):
    scale: bool | str = "auto"
    metric: Any = None
    graph: Any = None
    weights: Floats | None = None
    seed: int = 0
    n_jobs: int | None = None
    settings: Settings = SETTINGS


class Sample:
    """
    Attributes
    ----------
    rows : for each of the sample's rows, one of the table's rows that it stands for
    places : for each of the table's rows, its place in the sample, or -1
    weights : frequencies, scaled so that copies add no evidence unless they are natural
    n_rows : what those weights would sum to if all rows were drawn
    features : the points and category codes
    prepared : how those were made
    """

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        width = len(cell_places(table.schema))
        sparse = read_sparse_cells(table) if width > MAX_SCREENED else None
        has_graph = options.graph is not None
        given = np.ones(table.n_rows) if options.weights is None else options.weights
        ordering = order_table(table, sparse, given, options.seed, merge=not has_graph)
        weights = ordering.weights if sparse is not None else _as_evidence(table, ordering)

        self.n_rows = float(weights.sum())

        count = max(_FITTED_CELLS // width, _LEAST_FITTED_ROWS)
        some, some_weights = draw(
            weights, min(count, MAX_ROWS) if sparse is None else _FITTED_SPARSE_ROWS
        )
        rows = ordering.rows[some]
        values = read_cells(table, rows) if sparse is None else sparse[rows]
        cells = Cells(values, some_weights, ordering.columns, ordering.signs)
        self.prepared = prepare(
            table.schema, cells, options.scale, options.metric, options.settings
        )

        kept = np.arange(len(weights))
        if not has_graph:
            kept, weights = draw(weights, len(weights) if self.prepared.is_wide else MAX_ROWS)
            if table.missing.any() and sparse is None:
                is_known = self._is_mostly_known(ordering.rows[kept])
                kept, weights = kept[is_known], weights[is_known]
        self.rows = ordering.rows[kept]
        self.features = Features.of(
            table, self.prepared.coordinates, self.prepared.categories, self.rows
        )
        # Rows may differ only in columns that were set aside.
        merged = np.arange(len(kept)) if has_graph else self._merge_copies()
        self.weights: Floats = np.bincount(merged, weights).astype(float)
        places = np.full(len(ordering.rows) + 1, -1)
        places[kept] = merged
        self.places = places[ordering.places]
        self.is_whole = bool(self.places.min() >= 0)
        self._has_point_masses = not has_graph and self._are_point_masses()
        if self._has_point_masses:
            self.prepared = self.prepared._replace(noise=0 * self.prepared.noise, is_lattice=False)

    def __getstate__(self) -> dict[str, Any]:
        # The core's graph cannot be pickled, and is soon made again.
        return {name: value for name, value in vars(self).items() if name != "graph"}

    def subset(self, places: NDArray[np.intp], weights: Floats) -> "Sample":
        """Some of the rows, in the same coordinates. It has no `places`."""
        part = copy(self)
        for name in ("places", "spread_points", "links", "graph", "_neighbours", "_given_graph"):
            vars(part).pop(name, None)
        part.rows, part.features, part.weights = (
            self.rows[places],
            self.features.take(places),
            weights,
        )
        return part

    @property
    def points(self) -> NDArray[np.float32]:
        return self.features.points

    @cached_property
    def spread_points(self) -> NDArray[np.float32]:
        """With each number spread over its resolution, since rounding leaves false gaps."""
        count = self.prepared.n_numbers
        widths = np.sqrt(3 * self.prepared.noise[:count], dtype=np.float32)
        if not widths.any():
            return self.points
        points, random = self.points.copy(), np.random.default_rng(self.options.seed)
        points[:, :count] += widths * (2 * random.random((len(points), count), np.float32) - 1)
        return points

    @cached_property
    def links(self) -> tuple[NDArray[np.uintp], NDArray[np.uint32], NDArray[np.float32]]:
        """Each row's links as compressed rows, with weights that sum to 1."""
        if self._has_point_masses:
            # A row's nearest neighbours are its own copies.
            starts = np.arange(len(self.rows) + 1, dtype=np.uintp)
            return starts, starts[:-1].astype(np.uint32), np.ones(len(self.rows), np.float32)
        if self.options.graph is None:
            starts = np.arange(len(self.rows) + 1) * self._neighbours.shape[1]
            weights = np.tile(self._rank_weights.astype(np.float32), len(self.rows))
            return starts.astype(np.uintp), self._neighbours.ravel().view(np.uint32), weights
        graph = self._given_graph
        weights = graph.data / graph.sum(axis=1).repeat(np.diff(graph.indptr))
        return (
            graph.indptr.astype(np.uintp),
            graph.indices.astype(np.uint32),
            weights.astype(np.float32),
        )

    @cached_property
    def graph(self) -> Graph:
        if self.options.graph is not None:
            return read_graph(self._given_graph, len(self.rows))
        return neighbour_graph(self._neighbours, self.weights[:, None] * self._rank_weights)

    @cached_property
    def _neighbours(self) -> NDArray[np.int32]:
        count = min(NEIGHBOURS, max(int(np.sqrt(len(self.rows))), 2))
        seed, n_jobs = self.options.seed, self.options.n_jobs
        return nearest_neighbours(self.spread_points, count, seed=seed, n_jobs=n_jobs).indices

    @property
    def _rank_weights(self) -> Floats:
        """Near neighbours count most, so that clusters of fewer rows than neighbours stay apart."""
        weights = 1 / np.arange(2, 2 + self._neighbours.shape[1])
        return np.asarray(weights / weights.sum())

    @cached_property
    def _given_graph(self) -> Any:
        from scipy.sparse import csr_array

        n_rows = self.table.n_rows
        graph = csr_array(read_graph(self.options.graph, n_rows).arrays(), shape=(n_rows, n_rows))
        return graph[self.rows][:, self.rows].sorted_indices()

    def _are_point_masses(self) -> bool:
        """Whether the rows are a few much repeated points, and not the steps of a scale."""
        is_numeric = self.prepared.n_numbers > 1 and not self.features.levels
        if not (is_numeric and len(self.rows) <= FEW_VALUES and self.weights.min() >= _COPIES):
            return False
        labels = _core.mst_dcvi(self.points.repeat(_COPIES, axis=0), "euclidean", None, 1)[1]
        return bool(labels.max() + 1 == len(self.rows))

    def _is_mostly_known(self, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        sources = np.unique(self.prepared.coordinates.columns.sources)
        numbers = sources[sources < len(self.table.schema.number_places)]
        gaps = np.isnan(self.table.numbers(rows))[:, numbers].sum(axis=1) / len(sources)
        return np.asarray(gaps <= max(_MOST_GAPS, np.quantile(gaps, 1 / 3, method="higher")))

    def _merge_copies(self) -> NDArray[np.intp]:
        """Keeps the first of equal points, and returns each row's new place."""
        codes, firsts = _core.factorize_rows(self.points.view(np.uint8))
        if len(firsts) < len(codes):
            self.rows, self.features = self.rows[firsts], self.features.take(firsts)
        return codes.astype(np.intp)


def _as_evidence(table: Table, ordering: Ordering) -> Floats:
    """The rows' weights, scaled to the number of independent rows that they are worth.

    Repeats are natural, and count, where the rows fill much of a lattice. Elsewhere they come from
    a join or from survey weights, so they are trimmed and scaled to Kish's effective size.
    """
    weights = ordering.weights
    if not len(table.schema.number_places) or (weights == 1).all():
        return weights
    lattice, filled = 0.0, np.log(len(weights) / _CHANCE_OF_COPIES)
    cells = read_cells(table, ordering.rows[:_LEAST_FITTED_ROWS])
    for column in cells.T:
        steps = np.diff(np.sort(column[column == column]).astype(float) / 2)
        if len(steps := steps[steps > 0]):
            step = np.quantile(steps, 0.1, method="lower")
            lattice += np.logaddexp(0, np.log(steps.sum()) - np.log(step))
        if lattice >= filled:
            break
    if lattice < filled or _are_few_values(cells, weights):
        return weights
    weights = weights.clip(max=np.quantile(weights, 0.99, method="lower"))
    return np.asarray(weights * (weights.sum() / (weights @ weights)))


def _are_few_values(cells: Floats, weights: Floats) -> bool:
    """Whether a handful of distinct rows are an uneven lattice, and not a few joined records."""
    if len(weights) > min(FEW_VALUES, weights.sum() / 3):
        return False
    ordered = np.sort(cells, axis=0)
    has_ties = (ordered[1:] == ordered[:-1]).any()
    are_records = not has_ties and cells.shape[1] > 1 and weights.min() < _COPIES < len(weights)
    return not are_records
