"""How each column of a dense table is treated: its resolution, its use and its scale."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._table.schema import Schema
from .._coordinates import FAR, Columns, cell_places
from .._imputation import Floats
from .._models import Categories
from .._quantiles import FEW_VALUES, Quantiles, asinh_parameters, moments, standardised
from .geometry import stretch_cost
from .screening import bin_count, group_dummies, screen
from .settings import Settings

WIDE = 32
"""This many numbers of a like spread are taken to share a unit, as pixels and embeddings do."""
MAX_SCREENED = 256
"""More columns than this are neither screened nor counted as categories."""

_WIDE_SPREADS = 20
"""The most that the widest of such columns exceeds the typical one."""
_WIDEST = 3
"""A column that is wider than so many times nine tenths of the others has a unit of its own."""
_PLANAR = 3
"""Up to this many numbers may be a picture, which must keep its shapes."""
_OWN_VALLEY = 3.5
"""The z of a valley in one column. It allows for the search over all of the column."""
_VALLEY_WIDTHS = (0.12, 0.25)
_LEAST_GROUP = 5


class Cells(NamedTuple):
    """Some rows of `read_cells`, and the order and signs to take its columns in."""

    values: Any
    weights: Floats
    order: NDArray[np.intp]
    signs: Floats


class Treatment:
    """Every array has an entry for each column, in the order and with the signs of `cells`."""

    def __init__(self, schema: Schema, cells: Cells, screens: bool) -> None:
        self._schema, self._order, self._weights = schema, cells.order, cells.weights
        self._places, self._signs = cell_places(schema)[cells.order], cells.signs[cells.order]
        self._values = cells.values[:, cells.order] * self._signs
        self._quantiles = Quantiles(self._values, cells.weights)
        self._centres, self._spreads = self._quantiles.moments()
        width, first = len(cells.order), len(schema.number_places)
        levels = np.array([0] * first + [len(v.levels) for v in schema.variables])[cells.order]
        is_ordered = np.array([True] * first + [v.is_ordered for v in schema.variables])[
            cells.order
        ]

        self.is_number = (levels == 0) | (is_ordered & (width > MAX_SCREENED))
        self.is_used = self._spreads >= np.finfo(float).tiny
        self.is_related, self.has_few_values = np.zeros((2, width), bool)
        self.is_featureless = self.shares_a_unit = False
        """Whether no column has a valley or depends on another, and whether they are wide."""
        self.resolutions = np.zeros(width)
        """A scaled value is taken to lie evenly within this much on either side."""
        self.categories = Categories([], [])
        self.notes: dict[int, str] = {}
        self._scales = np.where(self.is_used, self._spreads, 1)
        self._origins, self._knees = np.zeros((2, width))
        if width <= MAX_SCREENED:
            self._ranks = self._find_resolutions()
            self._ranks[~is_ordered & (levels > 2)] = np.nan
            groups = self._group_flags(~self.is_number & (levels == 2))
            if screens and len(groups) > 1:
                self._screen(groups)
            self.categories = self._categories(groups, first)
        if not self.is_used.any():
            raise ValueError("the rows of X that carry weight are all the same")

    def scale_numbers(self, scale: bool | str, settings: Settings) -> None:
        numbers, places = self.is_number & self.is_used, self._places
        spreads, is_alone = self._spreads[numbers], np.bincount(places)[places] == 1
        is_wide = self.is_number.sum() >= WIDE and scale is not True
        self.shares_a_unit = bool(is_wide and have_like_spreads(spreads))
        is_picture = scale == "auto" and numbers.sum() == self.is_used.sum() <= _PLANAR
        if is_picture and len(spreads) > 1:
            points = standardised(self._values[:, numbers], self._centres[numbers], spreads)
            cost = stretch_cost(points.clip(-FAR, FAR), self.resolutions[numbers], spreads)
            is_picture = cost < settings.same_unit
        if self.shares_a_unit or scale is False or is_picture:
            kept = spreads
            if self.shares_a_unit and scale == "auto":
                kept = _WIDEST * np.minimum(spreads / _WIDEST, np.quantile(spreads, 0.9))
            excess, unit = np.maximum(spreads / kept, 1), _root_mean_square(kept)
            self._scales[numbers] = unit * excess
            self.resolutions[numbers] *= 0 if self.shares_a_unit else spreads / unit
            self._note(numbers, "as given")
            self._note(np.flatnonzero(numbers)[excess > 1.001], "scaled down to suit the others")
            return
        self._note(numbers, "standardised")
        if (free := numbers & is_alone).sum() > _PLANAR:
            self._reduce_skew(free, settings.most_skew)
        for place in np.unique(places[numbers & ~is_alone]):
            vector = places == place
            self._scales[vector] = _root_mean_square(self._spreads[numbers & vector])

    def columns(self) -> Columns:
        """The used ones, numbers first, with the signs moved into the constants."""
        signs, linear_signs = self._signs, np.where(self._knees == 0, self._signs, 1)
        asinh = self._origins * signs, self._knees * signs
        levels = np.full(len(signs), np.nan)
        columns = Columns(
            self._order, levels, *asinh, self._centres * linear_signs, self._scales * linear_signs
        )
        numbers_first = np.argsort(~self.is_number[self.is_used], kind="stable")
        return columns.take(np.flatnonzero(self.is_used)[numbers_first])

    @property
    def far(self) -> float:
        """`FAR` standard deviations of the widest scaled number."""
        is_linear = self.is_number & self.is_used & (self._knees == 0)
        return FAR * float((self._spreads / self._scales)[is_linear].max(initial=1))

    def _note(self, columns: Any, words: str) -> None:
        self.notes |= dict.fromkeys(self._places[columns].tolist(), words)

    def _find_resolutions(self) -> Floats:
        """Returns the ranks, columns by rows."""
        ranks, ties, n_values = self._quantiles.ranks()
        # A tie is as wide as the rows that it holds would be if they were spread out.
        self.resolutions = np.minimum(2 * ties, 1)
        self.has_few_values = few = (n_values <= FEW_VALUES) & (3 * n_values <= self._weights.sum())
        # Among quantiles, since the step to one odd cell says nothing of the others.
        steps = np.diff(self._quantiles.values[few] / self._scales[few, None]).max(axis=1)
        self.resolutions[few] = np.maximum(self.resolutions[few], steps / 2)
        return ranks

    def _group_flags(self, is_flag: NDArray[np.bool_]) -> list[list[int]]:
        """The columns one by one, but with the dummies of one answer together."""
        flags, values = np.flatnonzero(is_flag & self.is_used), self._values
        # A flag's two values lie as far apart as those of an even, standardised one.
        self._scales[flags] = (
            np.nanmax(values[:, flags], axis=0) / 2 - np.nanmin(values[:, flags], axis=0) / 2
        )
        self.resolutions[is_flag] = 1
        found = group_dummies(_is_rarer(self._ranks[flags]).T, self._weights)
        groups = [flags[group].tolist() for group in found]
        for group in groups:
            self._scales[group] *= 2**0.5 if len(group) > 1 else 1
        return sorted(groups + np.flatnonzero(~(is_flag & self.is_used))[:, None].tolist())

    def _screen(self, groups: list[list[int]]) -> None:
        heads = [group[0] for group in groups]
        is_number, is_used = self.is_number[heads], self.is_used[heads]
        codes = np.array([self._codes(group) for group in groups])
        ranks = np.where([[len(group) == 1] for group in groups], self._ranks[heads], np.nan)
        originals, is_related = screen(codes, ranks, is_number, self._weights)
        is_new = (originals < 0) & is_used
        # Where one variable is all there is, its copies are all that the rows differ in.
        if is_new.sum() == 1 and (self.has_few_values[heads] | ~is_number)[is_new].all():
            is_new = is_related = is_used
        is_kept = is_new & (is_related | (is_number & self._have_own_valleys()[heads]))
        self.is_featureless = not is_kept.any()
        # Two continuous columns are a plane, in which one has too little to be related to.
        is_plane = len(self.is_number) == 2 and (self.is_number & ~self.has_few_values).all()
        if self.is_featureless or is_plane:
            is_kept = is_new
        for at, group in enumerate(groups):
            self.is_used[group], self.is_related[group] = is_kept[at], is_related[at] & is_kept[at]
            if is_new[at] and not is_kept[at]:
                self._note(group, "unrelated to the others, so ignored")
            elif originals[at] >= 0 and not is_kept[at]:
                name = self._schema.names[self._places[heads[originals[at]]]]
                self._note(group, f"repeats {name}, so ignored")
        # A vector, or a cell of several answers, counts as used if any part of it is.
        for place in self._places[self.is_used].tolist():
            self.notes.pop(place, None)

    def _codes(self, group: list[int]) -> NDArray[np.intp]:
        ranks = self._ranks[group]
        if len(group) > 1:
            codes = np.arange(1, len(group) + 1) @ _is_rarer(ranks)
            return np.where((codes == 0) & np.isnan(ranks).any(axis=0), -1, codes)
        if self.is_number[group[0]]:
            classes = ranks[0] * bin_count(self._weights.sum())
            return np.where(classes == classes, classes, -1).astype(np.intp)
        column = self._values[:, group[0]]
        return np.where(column == column, np.unique(column, return_inverse=True)[1], -1)

    def _have_own_valleys(self) -> NDArray[np.bool_]:
        scores = standardised(self._values, self._centres, self._scales).clip(-3 * FAR, 3 * FAR)
        columns, counts = np.ascontiguousarray(scores.T), self._quantiles.counts
        ordered = np.take_along_axis(columns, self._quantiles.order, axis=1)
        each, best = np.arange(len(columns)), np.zeros(len(columns))
        # The narrow kernel looks at the bulk, and the wide one for a small group far out.
        for inset, width in zip([counts // 50, _LEAST_GROUP // 2], _VALLEY_WIDTHS, strict=True):
            inset = np.minimum(inset, counts // 4)
            low, high = ordered[each, inset], ordered[each, counts - 1 - inset]
            windows = np.stack([low, high + 1e-9, np.hypot(width, self.resolutions)], axis=1)
            found = _core.column_valleys(columns, self._weights, np.nan_to_num(windows).tolist())
            best = np.fmax(best, found)
        return np.asarray(best > _OWN_VALLEY)

    def _categories(self, groups: list[list[int]], first: int) -> Categories:
        counted = [
            group for group in groups if self.is_used[group[0]] and not self.is_number[group[0]]
        ]
        marks = []
        for group in counted:
            values = self._values[:, group]
            rarer = values[_is_rarer(self._ranks[group]).argmax(axis=1), np.arange(len(group))]
            # A flag's code is 1 for its higher value.
            is_higher = (rarer == np.nanmax(values, axis=0)) == (self._signs[group] > 0)
            marks.append(is_higher.astype(int).tolist() if len(group) > 1 else [])
        return Categories([(self._order[group] - first).tolist() for group in counted], marks)

    def _reduce_skew(self, columns: NDArray[np.bool_], most_skew: float) -> None:
        quantiles = self._quantiles.values
        self._origins[columns], self._knees[columns] = asinh_parameters(
            quantiles[columns], most_skew
        )
        is_asinh = self._knees != 0
        values = np.arcsinh(
            standardised(
                quantiles[is_asinh], self._origins[is_asinh, None], self._knees[is_asinh, None]
            )
        )
        self._centres[is_asinh], self._scales[is_asinh] = moments(values)
        self._note(is_asinh, "standardised, with its long tail drawn in")


def have_like_spreads(spreads: Floats) -> bool:
    """For `WIDE` or more numbers."""
    return bool(len(spreads) and spreads.max() / _WIDE_SPREADS < np.median(spreads / 2) * 2)


def _is_rarer(ranks: Floats) -> NDArray[np.bool_]:
    """For flags' ranks: the rarer value lies farther from the middle rank. Else take the higher."""
    return np.asarray(np.abs(ranks - 0.5 + 1e-9) > 0.25)


def _root_mean_square(values: Floats) -> float:
    return float(np.hypot(*moments(values))) if len(values) else 1.0
