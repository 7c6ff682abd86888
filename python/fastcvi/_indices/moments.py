"""Each cluster's size, centre and scatter: a partial result that merges across chunks."""

# Annotations of inner functions would otherwise be evaluated in every call.
from __future__ import annotations

import operator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._chunks import Source, places_among
from .._table import Labels, read_stream
from .._table.labels import check_not_all_singletons, unite_names
from .._table.streams import Stream, name_missing_cell

Units = tuple[bool, float | None]
"""Whether rows count by direction alone, and the largest absolute value if X is scaled."""


class Moments(NamedTuple):
    """A centre is `anchor + offset`, kept apart so that a cluster far from 0 keeps its digits."""

    names: NDArray[Any]
    sizes: NDArray[np.float64]
    anchors: NDArray[np.float64]
    offsets: NDArray[np.float64]
    scatter: NDArray[np.float64]
    """The sum of squared distances from the centre."""
    blanks: NDArray[np.float64]
    """Under the cosine, the number of rows of zeros."""


def find_moments(source: Source, cosine: bool = False) -> tuple[Moments, Units]:
    """One pass, unless squares overflow or vanish; then X is measured, scaled and read again."""
    units: Units = (cosine, None)
    moments = source.reduce(read_stream, partial(_of_chunk, units, source.n_jobs), _merge)
    check_not_all_singletons(source.sizes)
    if not (cosine or _in_range(moments)):
        units = (False, find_largest(source))
        moments = source.reduce(read_stream, partial(_of_chunk, units, source.n_jobs), _merge)
    return moments, units


def around_centres(name: str, source: Source, moments: Moments, units: Units) -> NDArray[Any]:
    """The flat result of the second pass with this name, added up over the chunks."""
    names, n_jobs = moments.names, source.n_jobs

    def of_chunk(x: Any, labels: Labels) -> Any:
        held = slice(None) if len(labels.names) == len(names) else places_among(names, labels)
        centres = moments.anchors[held], moments.offsets[held]
        found = _core.around_centres(name, x, units, labels.partition, centres, n_jobs)
        if name == "pooled_scatter":
            return found
        width = moments.anchors.shape[1] if name == "column_squares" else 1
        table = np.zeros((len(names), width))
        table[held] = found.reshape(-1, width)
        return table.ravel()

    return np.asarray(source.reduce(read_stream, of_chunk, operator.add))


def find_largest(source: Source) -> float:
    """The largest absolute value of X, which must be finite."""
    n_jobs = source.n_jobs
    return source.reduce(read_stream, lambda x, _: _core.largest_magnitude(x, n_jobs), max)


def _in_range(moments: Moments) -> bool:
    scatter, anchors = moments.scatter[moments.sizes > 1], moments.anchors
    return bool(
        scatter.min() > 1e-150
        and scatter.max() < 1e150
        and max(anchors.max(), -anchors.min()) < 1e75
    )


def _of_chunk(units: Units, n_jobs: int | None, x: Stream, labels: Labels) -> Moments:
    try:
        anchors, offsets, scatter, blanks = _core.cluster_moments(
            x, units, labels.partition, n_jobs
        )
    except ValueError:
        name_missing_cell(x)
        raise
    shape = len(scatter), x.shape[1]
    sizes = labels.partition.masses.astype(np.float64)
    return Moments(
        labels.names, sizes, anchors.reshape(shape), offsets.reshape(shape), scatter, blanks
    )


def _merge(a: Moments, b: Moments) -> Moments:
    """By the update of Chan, Golub and LeVeque (1979)."""
    names, in_a, in_b = unite_names(a.names, b.names)
    merged = Moments(names, *(np.zeros((len(names), *field.shape[1:])) for field in a[1:]))
    merged.anchors[in_b] = b.anchors
    for field, values in zip(merged[1:], a[1:], strict=True):
        field[in_a] = values
    # An overflow shows in the scatter, where `find_moments` looks for it.
    with np.errstate(all="ignore"):
        steps = (b.anchors - merged.anchors[in_b]) + (b.offsets - merged.offsets[in_b])
        shares = b.sizes / (merged.sizes[in_b] + b.sizes)
        merged.scatter[in_b] += b.scatter + merged.sizes[in_b] * shares * (steps**2).sum(axis=1)
        merged.offsets[in_b] += shares[:, None] * steps
    merged.sizes[in_b] += b.sizes
    merged.blanks[in_b] += b.blanks
    return merged
