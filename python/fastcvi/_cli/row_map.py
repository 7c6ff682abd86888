"""A map of the rows in two dimensions, coloured by cluster."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from .._principal_axes import principal_axes
from ..plot._canvas import FAINT, INK, LITERAL, cluster_colours, prepared, short

MAX_ROWS = 2000
MAX_PROJECTED_CLUSTERS = 12
"""No flat view keeps more clusters than this apart."""


def draw_map(
    points: NDArray[Any], codes: NDArray[Any], names: list[Any], seed: int
) -> tuple[Any, str]:
    """The figure, and a sentence on how it was made. The code -1 is noise."""
    random = np.random.default_rng(seed)
    points = points - points.mean(axis=0, dtype=np.float64)
    points /= np.abs(points).max() or 1
    if points.shape[1] <= 2:
        places, method = points, "Each dot is a row, at its own coordinates."
    elif len(names) <= MAX_PROJECTED_CLUSTERS:
        places = _project(points, codes)
        method = "Each dot is a row, seen from the side on which the clusters' means differ most."
    else:
        places = _embed(points, seed)
        method = "Each dot is a row, placed near similar ones by t-SNE. Long distances mean little."
    if places.shape[1] == 1:
        places = np.c_[places, random.uniform(-1, 1, len(places))]
        method += " The height is random."
    elif 2 * len(np.unique(places.round(9), axis=0)) < len(places):
        places = places + random.normal(0, 0.06 * places.std(axis=0), places.shape)
        method += " Identical rows are spread a little."

    is_crowded = len(names) > 30
    ax = prepared(None, *((10, 7) if is_crowded else (6.4, 4.6)))
    colours = np.vstack([cluster_colours(len(names)), [to_rgba(FAINT)]])[codes]
    size = np.clip(12_000 / len(codes), 7, 36)
    ax.scatter(places[:, 0], places[:, 1], size, colours, alpha=0.75, linewidths=0, rasterized=True)
    style: dict[str, Any] = {"color": INK, "ha": "center", "textcoords": "offset points", **LITERAL}
    if is_crowded:
        style |= {"size": 7, "xytext": (0, 4)}
    else:
        box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.75}
        style |= {"size": 11, "xytext": (0, -3), "bbox": box}
    for code in np.unique(codes[codes >= 0]):
        own = places[codes == code]
        x, y = own[((own - np.median(own, axis=0)) ** 2).sum(axis=1).argmin()]
        ax.annotate(short(names[code], 20), (x, y), **style)
    ax.set(xticks=[], yticks=[], frame_on=False)
    return ax.figure, method


def _project(points: NDArray[Any], codes: NDArray[Any]) -> NDArray[np.float64]:
    """On the principal axes of the clusters' means, and failing two, of what those leave.

    Each row is left out of its own cluster's mean. In many columns it would else draw the axes
    towards itself, and even random labels would look well separated.
    """
    rows = np.flatnonzero(codes >= 0)
    _, own, sizes = np.unique(codes[rows], return_inverse=True, return_counts=True)
    means = np.array([points[rows[own == cluster]].mean(axis=0) for cluster in range(len(sizes))])
    shares, spreads, axes = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    count = 2 if len(spreads) > 1 and spreads[1] > 1e-6 * spreads[0] else 1
    places = points @ axes[:count].T
    if count == 1:
        rest = points - places @ axes[:1]
        places = np.c_[places, points @ principal_axes(rest, np.ones(len(rest)), 1)[0]]
    if spreads[0] > 1e-9:
        pulls = (points[rows] * (points[rows] - means[own])).sum(axis=1) / (sizes[own] - 1).clip(1)
        places[rows, :count] -= pulls[:, None] * shares[own, :count] / spreads[:count]
    return np.asarray(places)


def _embed(points: NDArray[Any], seed: int) -> NDArray[np.float64]:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    if points.shape[1] > 50:
        points = points @ principal_axes(points, np.ones(len(points)), 50)[0]
    perplexity = min(15, len(points) / 4)
    embedding = TSNE(perplexity=perplexity, max_iter=350, angle=0.8, random_state=seed)
    with threadpool_limits(1):
        return np.asarray(embedding.fit_transform(points), np.float64)
