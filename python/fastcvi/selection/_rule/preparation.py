"""The coordinates in which the rule looks for clusters, fitted to some of a table's rows."""

from typing import Any, NamedTuple

import numpy as np

from ..._principal_axes import principal_axes
from ..._table.metrics import on_sphere
from ..._table.schema import Schema
from .._coordinates import Columns, Coordinates
from .._imputation import Floats, Imputer
from .._models import Categories
from .columns import MAX_SCREENED, WIDE, Cells, Treatment
from .settings import Settings

MAX_AXES = 64

_MOSTLY_ZEROS = 0.9


class Prepared(NamedTuple):
    coordinates: Coordinates
    noise: Floats
    """For each coordinate, the variance of what rounding and ties hide of a value."""
    categories: Categories
    n_numbers: int
    """How many leading coordinates are numbers, if the categories can be told from them."""
    n_measurements: int
    """How many of the used columns are numbers."""
    has_related_categories: bool
    is_lattice: bool
    """Whether some column has few values, and none has a valley or depends on another."""
    is_wide: bool
    notes: dict[int, str]
    """What was done to a column, by its place in the table."""


def prepare(
    schema: Schema, cells: Cells, scale: bool | str, metric: Any, settings: Settings
) -> Prepared:
    if metric == "haversine":
        return _places(cells)
    if not isinstance(cells.values, np.ndarray):
        # A column that one row has links it to no other, and most of a vocabulary is such.
        is_shared = ((cells.values != 0).sum(axis=0) > 1)[cells.order]
        cells = cells._replace(order=cells.order[is_shared]) if is_shared.any() else cells
    is_block = len(cells.signs) > MAX_SCREENED or metric == "cosine"
    if is_block and _has_directions(cells.values, metric, scale):
        prepared = _directions(schema, cells, metric)
    elif not isinstance(cells.values, np.ndarray):
        prepared = _sparse(cells)
    else:
        prepared = _columns(schema, cells, scale, settings, settings.screens and not is_block)
    coordinates = prepared.coordinates
    if coordinates.width <= MAX_AXES and isinstance(cells.values, np.ndarray):
        return prepared
    axes = principal_axes(coordinates.unprojected(cells.values), cells.weights, MAX_AXES)[0]
    axes = axes.astype(np.float32)
    return prepared._replace(
        coordinates=coordinates._replace(axes=axes), noise=prepared.noise @ axes**2, n_numbers=0
    )


def _has_directions(values: Any, metric: Any, scale: bool | str) -> bool:
    """Unless told, rows of length 1 and rows of mostly zeros are compared by their directions."""
    if metric is not None or scale is True:
        return bool(metric == "cosine")
    return _has_unit_rows(values) or _is_mostly_zeros(values)


def _has_unit_rows(values: Any) -> bool:
    with np.errstate(over="ignore"):
        squares = (values * values).sum(axis=1)
    squares = squares[squares > 0]
    return bool(len(squares) and squares.max() < 1.01 * squares.min())


def _is_mostly_zeros(values: Any) -> bool:
    return bool((values != 0).sum() < (1 - _MOSTLY_ZEROS) * np.prod(values.shape, dtype=float))


def _directions(schema: Schema, cells: Cells, metric: Any) -> Prepared:
    values, order = cells.values, cells.order
    is_dense = isinstance(values, np.ndarray)
    scales = cells.signs * (np.nanmax(np.abs(values if is_dense else values.data), initial=0) or 1)
    are_counts = metric is None and not _has_unit_rows(values)
    if are_counts:
        # The root of this is the inverse document frequency.
        scales /= (1 + np.log((1 + cells.weights.sum()) / (1 + cells.weights @ (values != 0)))) ** 2
    columns = Columns.linear(order, 0, scales[order])
    if is_dense:
        columns = _with_indicators(columns, schema, cells)
    coordinates = Coordinates(columns, None, roots=are_counts, cosine=True)
    note = "TF-IDF of root counts; " * are_counts + "rows compared by direction"
    notes = dict.fromkeys(schema.places().tolist(), note)
    return _of_numbers(coordinates, len(cells.signs) >= WIDE)._replace(notes=notes)


def _places(cells: Cells) -> Prepared:
    """Straight lines through the sphere grow with the distance along it, so they serve as well."""
    points = on_sphere(cells.values).cells
    x, y, z = mean = np.average(points, 0, cells.weights)
    spread = np.sqrt(np.average(((points - mean) ** 2).sum(axis=1), weights=cells.weights))
    centre = np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)
    coordinates = Coordinates(Columns.linear([0, 1], centre, spread or 1), None, sphere=True)
    return _of_numbers(coordinates, False)._replace(n_measurements=2)


def _sparse(cells: Cells) -> Prepared:
    scales = cells.signs * (np.abs(cells.values.data).max(initial=0) or 1)
    return _of_numbers(Coordinates(Columns.linear(cells.order, 0, scales[cells.order]), None), True)


def _of_numbers(coordinates: Coordinates, is_wide: bool) -> Prepared:
    width = coordinates.width
    return Prepared(
        coordinates, np.zeros(width), Categories([], []), width, width, False, False, is_wide, {}
    )


def _with_indicators(columns: Columns, schema: Schema, cells: Cells) -> Columns:
    """Each unordered category becomes its levels' indicators. Two that differ are then 2 apart."""
    first = len(schema.number_places)
    is_category = np.zeros(len(cells.signs), bool)
    is_category[first:] = [not v.is_ordered and len(v.levels) > 2 for v in schema.variables]
    parts = [columns.take(~is_category[columns.sources])]
    for source in columns.sources[is_category[columns.sources]]:
        levels = np.arange(len(schema.variables[source - first].levels))
        shares = cells.weights @ (cells.values[:, [source]] == levels) / cells.weights.sum()
        parts.append(Columns.linear([source] * len(levels), shares, 0.5**0.5, levels))
    return Columns.joined(parts)


def _columns(
    schema: Schema, cells: Cells, scale: bool | str, settings: Settings, screens: bool
) -> Prepared:
    treated = Treatment(schema, cells, screens)
    treated.scale_numbers(scale, settings)
    columns = _with_indicators(treated.columns(), schema, cells)
    coordinates = Coordinates(columns, None, treated.far)
    points = coordinates.compressed(columns.of(cells.values))
    resolutions = treated.resolutions[np.argsort(cells.order)][columns.sources]
    resolutions[columns.levels == columns.levels] = 1
    if not treated.shares_a_unit:
        # Filled cells are ties too.
        gaps = cells.weights @ np.isnan(points) / cells.weights.sum()
        resolutions = np.maximum(resolutions, np.minimum(2 * gaps, 1))
    n_numbers = int((treated.is_number & treated.is_used).sum())
    is_discrete = treated.is_used & (treated.has_few_values | ~treated.is_number)
    return Prepared(
        coordinates._replace(imputer=Imputer.fit(points, cells.weights)),
        noise=resolutions**2 / 3,
        categories=treated.categories,
        n_numbers=n_numbers,
        # Categories that are too many to be counted are just points.
        n_measurements=n_numbers if treated.categories.groups else len(resolutions),
        has_related_categories=bool(
            treated.is_related[is_discrete].any() and not treated.shares_a_unit
        ),
        is_lattice=bool(treated.is_featureless and is_discrete.any()),
        is_wide=n_numbers >= WIDE and (treated.shares_a_unit or len(cells.order) > MAX_SCREENED),
        notes=treated.notes,
    )
