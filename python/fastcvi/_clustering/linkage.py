"""Agglomerative clustering."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import check_choice, is_cosine, read_points
from .._table.weights import read_chunk_weights
from .arguments import read_ks


class Hierarchy(NamedTuple):
    cuts: list[NDArray[np.int32]]
    """The labels for each k, numbered in the order of their first rows."""
    heights: NDArray[np.float64]
    """Of all merges, ascending, as SciPy measures them."""


def linkage(
    X: Any,
    ks: Iterable[int],
    *,
    method: str = "ward",
    weights: Any = None,
    metric: str = "euclidean",
    n_jobs: int | None = None,
) -> Hierarchy:
    """Ward's or average linkage, cut at each k. It holds a table of all distances.

    A row of weight w counts as w copies. With `metric="cosine"` the rows are scaled to length 1.
    """
    check_choice("method", method, ("ward", "average"))
    points = read_points(X)
    weights = read_chunk_weights(np.ones(len(points)) if weights is None else weights, len(points))
    if weights.min() == 0:
        raise ValueError("linkage needs positive weights; leave out the rows of weight 0")
    # The kernel multiplies weights with squared distances near the top of the float range.
    unit, ward = weights.max(), method == "ward"
    cuts, heights = _core.linkage_cuts(
        points, is_cosine(metric), weights / unit, read_ks(ks), ward, n_jobs
    )
    return Hierarchy([cut.view(np.int32) for cut in cuts], heights * np.sqrt(unit if ward else 1))
