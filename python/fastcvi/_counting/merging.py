"""Adding up the counts of chunks of rows, each with its own clusters and categories."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._table.labels import unite_names
from .._table.layout import Layout, Span
from .counts import Counts


def merge(left: Counts, right: Counts) -> Counts:
    clusters, *places = unite_names(left.clusters, right.clusters)
    layout = _common_layout(left.layout, right.layout)
    widths = layout.widths()
    sizes = np.zeros(len(clusters), left.sizes.dtype)
    present = np.zeros((len(clusters), widths.sum()), left.sizes.dtype)
    is_complete = left.missing is None and right.missing is None
    missing = None if is_complete else np.zeros((len(clusters), len(widths)), left.sizes.dtype)
    for part, rows in zip((left, right), places, strict=True):
        sizes[rows] += part.sizes
        if missing is not None and part.missing is not None:
            missing[rows] += part.missing
        part = _with_categories(part, layout.coded())
        present[np.ix_(rows, feature_places(layout, part.layout))] += part.present
    return Counts(clusters, sizes, left.n_rows + right.n_rows, layout, present, missing)


def feature_places(whole: Layout, part: Layout) -> NDArray[np.intp]:
    """The number in `whole` of each feature of `part`. The same columns must have categories."""
    widths = whole.widths()
    if _is_same(whole, part):
        return np.arange(widths.sum())
    columns = zip(widths.cumsum() - widths, whole.categories(), part.categories(), strict=True)
    return np.concatenate(
        [
            [first] if known is None or values is None else first + unite_names(known, values)[2]
            for first, known, values in columns
        ]
    )


def _is_same(left: Layout, right: Layout) -> bool:
    def plain(layout: Layout) -> list[Any]:
        return [(n, values if values is None else values.tolist()) for n, values in layout.spans]

    return plain(left) == plain(right)


_FLAGS = np.array([0, 1])


def _common_layout(left: Layout, right: Layout) -> Layout:
    if _is_same(left, right):
        return left
    spans = []
    for pair in zip(left.categories(), right.categories(), strict=True):
        ours, theirs = (_FLAGS if values is None else values for values in pair)
        is_binary = all(values is None for values in pair)
        spans.append(Span(1, None if is_binary else unite_names(ours, theirs)[0]))
    return Layout(left.names, spans)


def _with_categories(counts: Counts, coded: NDArray[np.bool_]) -> Counts:
    """Gives the categories 0 and 1 to the `coded` columns that held nothing else in this chunk."""
    layout = counts.layout
    changed = coded & ~layout.coded()
    if not changed.any():
        return counts
    ones = layout.widths().cumsum()[changed] - 1
    zeros = counts.sizes[:, None] - counts.present[:, ones]
    if counts.missing is not None:
        zeros -= counts.missing[:, changed]
    columns = zip(changed, layout.categories(), strict=True)
    spans = [Span(1, _FLAGS if is_changed else values) for is_changed, values in columns]
    present = np.insert(counts.present, ones, zeros, axis=1)
    return counts._replace(layout=Layout(layout.names, spans), present=present)
