"""The coordinates in which the rule looks for clusters, fitted to some of a table's rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._table.schema import Schema
from .._coordinates import FAR, Columns, Coordinates, cell_places
from .._imputation import Floats, Imputer, principal_axes
from .._models import Categories
from .._quantiles import FEW_VALUES, Quantiles, moments, straightening
from .screening import bin_count, group_dummies, screen
from .settings import Settings

WIDE = 32
"""This many numbers of a like spread are taken to share a unit, as pixels and embeddings do."""
MAX_SCREENED = 256
"""More columns than this are neither screened nor counted as categories."""
MAX_AXES = 64

_WIDE_SPREADS = 20
"""The most that the widest of such columns exceeds the typical one."""
_MOSTLY_ZEROS = 0.9
_OWN_VALLEY = 3.5
"""The z of a valley in one column. It allows for the search over all of the column."""
_VALLEY_WIDTHS = (0.12, 0.25)
_LEAST_GROUP = 5
_PLANAR = 3
"""Up to this many numbers may be a picture, which must keep its shapes."""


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


class Cells(NamedTuple):
    """Some rows of `read_cells`, and the order and signs to take its columns in."""

    values: Any
    weights: Floats
    order: NDArray[np.intp]
    signs: Floats


def prepare(
    schema: Schema, cells: Cells, scale: bool | str, metric: Any, settings: Settings
) -> Prepared:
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
    return bool((values != 0).sum() < (1 - _MOSTLY_ZEROS) * np.prod(values.shape))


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
    note = "root counts, weighted by rarity; " * are_counts + "rows compared by direction"
    notes = dict.fromkeys(schema.places().tolist(), note)
    return _of_numbers(coordinates, len(cells.signs) >= WIDE)._replace(notes=notes)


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
    order, weights = cells.order, cells.weights
    places, first = cell_places(schema)[order], len(schema.number_places)
    signs = cells.signs[order]
    values = cells.values[:, order] * signs
    quantiles = Quantiles(values, weights)
    centres, spreads = quantiles.moments()
    n_levels = np.append(np.zeros(first, np.intp), [len(v.levels) for v in schema.variables])[order]
    is_ordered = (
        np.append(np.ones(first, bool), [v.is_ordered for v in schema.variables])[order] > 0
    )
    is_number = (order < first) | (is_ordered & (len(order) > MAX_SCREENED))
    is_flag = ~is_number & (n_levels == 2)

    is_used, noise = spreads > 0, np.zeros(len(order))
    notes: dict[int, str] = {}
    categories, (is_related, is_few) = Categories([], []), np.zeros((2, len(order)), bool)
    scales, is_featureless = np.where(is_used, spreads, 1), False
    if len(order) <= MAX_SCREENED:
        ranks, ties, n_values = quantiles.ranks()
        # A tie is as wide as the rows that it holds would be if they were spread out.
        noise = np.minimum(2 * ties, 1)
        is_few = (n_values <= FEW_VALUES) & (3 * n_values <= weights.sum())
        steps = (
            np.fmax.reduce(np.diff(quantiles.sorted[is_few]), axis=1, initial=0) / scales[is_few]
        )
        noise[is_few] = np.maximum(noise[is_few], steps / 2)
        # A flag's two values lie as far apart as those of an even, standardised one.
        last = quantiles.sorted[np.arange(len(order)), quantiles.counts - 1]
        scales = np.where(is_flag & is_used, last / 2 - quantiles.sorted[:, 0] / 2, scales)
        noise[is_flag] = 1
        ranks[~(is_ordered | is_flag)] = np.nan
        groups = _variables(values, ranks, is_number, is_flag & is_used, weights)
        for group in groups:
            if len(group) > 1:
                scales[group], noise[group] = scales[group] * 2**0.5, 1
        if screens and len(groups) > 1:
            standardised = (values - centres) / scales
            has_valley = is_number & _has_own_valley(standardised, quantiles, noise, weights)
            codes = [_codes(values, ranks, group, is_number, weights) for group in groups]
            heads = [group[0] for group in groups]
            group_ranks = np.where([[len(group) == 1] for group in groups], ranks[heads], np.nan)
            originals, related = screen(np.array(codes), group_ranks, is_number[heads], weights)
            is_new = (originals < 0) & is_used[heads]
            # Where one variable is all there is, its copies are all that the rows differ in.
            if is_new.sum() == 1 and not is_number[heads][is_new].any():
                is_new = related = is_used[heads]
            tells = is_new & (related | has_valley[heads])
            is_featureless = not tells.any()
            # Two numbers are a plane, in which one has too little to be related to.
            tells = is_new if is_featureless or (len(order) == 2 and is_number.all()) else tells
            for at, group in enumerate(groups):
                is_used[group], is_related[group] = tells[at], related[at] and tells[at]
                if is_new[at] and not tells[at]:
                    notes |= dict.fromkeys(
                        places[group].tolist(), "unrelated to the others, so ignored"
                    )
                elif originals[at] >= 0 and not tells[at]:
                    name = schema.names[places[heads[originals[at]]]]
                    notes |= dict.fromkeys(places[group].tolist(), f"repeats {name}, so ignored")
        variables = [group for group in groups if is_used[group[0]] and not is_number[group[0]]]
        categories = _categories(variables, order - first, signs, ranks, values, weights)
    if not is_used.any():
        raise ValueError(
            "the rows of X that carry weight are all the same, so they have no clusters"
        )

    numbers = is_number & is_used
    is_wide = is_number.sum() >= WIDE and scale is not True and shares_a_unit(spreads[numbers])
    origins, knees = np.zeros((2, len(order)))
    is_alone = np.bincount(places)[places] == 1
    if is_wide or scale is False:
        scales[numbers] = _root_mean_square(spreads[numbers])
        noise[numbers] *= 0 if is_wide else spreads[numbers] / scales[numbers]
    else:
        if (free := numbers & is_alone).sum() > _PLANAR:
            origins[free], knees[free] = straightening(quantiles.values[free], settings.most_skew)
        bent = knees != 0
        bent_values = np.arcsinh((quantiles.values[bent] - origins[bent, None]) / knees[bent, None])
        centres[bent], scales[bent] = moments(bent_values)
        notes |= dict.fromkeys(places[bent].tolist(), "its long tail drawn in")
        for place in np.unique(places[numbers & ~is_alone]):
            scales[places == place] = _root_mean_square(spreads[numbers & (places == place)])
        is_even = (
            numbers.any() and spreads[numbers].max() < settings.same_unit * spreads[numbers].min()
        )
        if scale == "auto" and is_even and numbers.sum() == is_used.sum() <= _PLANAR:
            scales[numbers] = _root_mean_square(spreads[numbers])
    for place in np.unique(places[is_used & ~is_alone]).tolist():
        notes.pop(place, None)

    # The signs go into the constants, so that these apply to the cells as they are.
    straight = np.where(knees == 0, signs, 1)
    columns = Columns(
        order,
        np.full(len(order), np.nan),
        origins * signs,
        knees * signs,
        centres * straight,
        scales * straight,
    )
    kept = np.flatnonzero(is_used)[np.argsort(~is_number[is_used], kind="stable")]
    columns = _with_indicators(columns.take(kept), schema, cells)
    noise = np.where(columns.levels == columns.levels, 1, noise[np.argsort(order)][columns.sources])
    far = FAR * max(1, (spreads / scales)[numbers & (knees == 0)].max(initial=1))
    coordinates = Coordinates(columns, None, far)
    points = coordinates.compressed(columns.of(cells.values))
    # Filled cells are ties too.
    gaps = weights @ np.isnan(points) / weights.sum()
    noise = np.maximum(noise, np.minimum(2 * gaps, 1) * (not is_wide))
    return Prepared(
        coordinates._replace(imputer=Imputer.fit(points, weights)),
        # A value is taken to lie evenly within this much on either side.
        noise**2 / 3,
        categories,
        int(numbers.sum()),
        int(numbers.sum()),
        bool((is_related & (is_few | ~is_number)).any() and not is_wide),
        bool(is_featureless and (is_used & (is_few | ~is_number)).any()),
        bool(numbers.sum() >= WIDE and (is_wide or len(order) > MAX_SCREENED)),
        notes,
    )


def _variables(
    values: Floats,
    ranks: Floats,
    is_number: NDArray[np.bool_],
    is_flag: NDArray[np.bool_],
    weights: Floats,
) -> list[list[int]]:
    """The columns one by one, but with the dummies of one answer together."""
    flags = np.flatnonzero(is_flag)
    dummies = group_dummies(_is_rarer(ranks[flags]).T, weights)
    return sorted([flags[g].tolist() for g in dummies] + np.flatnonzero(~is_flag)[:, None].tolist())


def _is_rarer(ranks: Floats) -> NDArray[np.bool_]:
    """For flags' ranks: the rarer value lies farther from the middle rank. Else take the higher."""
    return np.asarray(np.abs(ranks - 0.5 + 1e-9) > 0.25)


def _codes(
    values: Floats, ranks: Floats, group: list[int], is_number: NDArray[np.bool_], weights: Floats
) -> NDArray[np.intp]:
    if len(group) > 1:
        codes = np.arange(1, len(group) + 1) @ _is_rarer(ranks[group])
        return np.where((codes == 0) & np.isnan(ranks[group]).any(axis=0), -1, codes)
    if is_number[group[0]]:
        classes = ranks[group[0]] * bin_count(weights.sum())
        return np.where(classes == classes, classes, -1).astype(np.intp)
    column = values[:, group[0]]
    return np.where(column == column, np.unique(column, return_inverse=True)[1], -1)


def _categories(
    groups: list[list[int]],
    variables: NDArray[np.intp],
    signs: Floats,
    ranks: Floats,
    values: Floats,
    weights: Floats,
) -> Categories:
    marks = []
    for group in groups:
        rarer = values[_is_rarer(ranks[group]).argmax(axis=1), group]
        # A flag's code is 1 for its higher value.
        is_higher = (rarer == np.nanmax(values[:, group], axis=0)) == (signs[group] > 0)
        marks.append(is_higher.astype(int).tolist() if len(group) > 1 else [])
    return Categories([variables[group].tolist() for group in groups], marks)


def _has_own_valley(
    standardised: Floats, quantiles: Quantiles, noise: Floats, weights: Floats
) -> NDArray[np.bool_]:
    columns = np.ascontiguousarray(standardised.T).clip(-3 * FAR, 3 * FAR)
    ordered = np.take_along_axis(columns, quantiles.order, axis=1)
    each = np.arange(len(columns))
    best = np.zeros(len(columns))
    # The narrow kernel looks at the bulk, and the wide one for a small group far out.
    for inset, width in zip(
        [quantiles.counts // 50, _LEAST_GROUP // 2], _VALLEY_WIDTHS, strict=True
    ):
        inset = np.minimum(inset, quantiles.counts // 4)
        low, high = ordered[each, inset], ordered[each, quantiles.counts - 1 - inset]
        windows = np.nan_to_num(np.stack([low, high + 1e-9, np.hypot(width, noise)], axis=1))
        best = np.fmax(best, _core.column_valleys(columns, weights, windows.tolist()))
    return np.asarray(best > _OWN_VALLEY)


def shares_a_unit(spreads: Floats) -> bool:
    """For the spreads of `WIDE` or more numbers."""
    return bool(len(spreads) and spreads.max() < _WIDE_SPREADS * np.median(spreads))


def _root_mean_square(values: Floats) -> float:
    return float(np.hypot(*moments(values))) if len(values) else 1.0
