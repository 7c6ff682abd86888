"""The density cores, their spanning tree, and the edges that were cut."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from .._table import read_points
from .._table.arrays import is_frame
from .._table.tables import column_names
from ._canvas import ALERT, FAINT, INK, LITERAL, cluster_colours, prepared, short

if TYPE_CHECKING:
    from .._mstdcvi import MSTDCVI

MAX_VECTOR_POINTS = 5000
"""Beyond this, points go into SVG and PDF files as one bitmap."""


def plot_cores(X: Any, model: "MSTDCVI", *, ax: Axes | None = None) -> Axes:
    """Draw the density cores of a fitted `MSTDCVI`, with their tree and its cuts.

    Data with more than two columns is shown on its first two principal components.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
        The data that `model` was fitted to.
    model : MSTDCVI
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(model)
    try:
        points = read_points(X)
    except ValueError as error:
        if model.metric != "gower":
            raise
        raise ValueError(
            "plot_cores draws only tables of numbers without missing cells; "
            'for this one, try plot_silhouette with metric="gower"'
        ) from error
    labels, is_core = model.labels_, model.cores_.is_core
    if points.shape != model.cores_.shape:
        raise ValueError(f"the model was fitted to shape {model.cores_.shape}, not {points.shape}")
    plane, names = _flattened(points, column_names(X) if is_frame(X) else None)
    colours = cluster_colours(model.n_clusters_)[labels]
    ends = labels[model.tree_]
    is_cut = ends[:, 0] != ends[:, 1]

    ax = prepared(ax, 6.4, 5.2)
    size = float(np.clip(8000 / len(points), 1, 20))
    dense = len(points) > MAX_VECTOR_POINTS
    dots: dict[str, Any] = {"linewidths": 0, "rasterized": dense}
    rest, cores, noise = (labels >= 0) & ~is_core, (labels >= 0) & is_core, labels < 0
    x, y = plane.T
    ax.scatter(x[rest], y[rest], size, colours[rest], alpha=0.35, label="other rows", **dots)
    ax.scatter(x[cores], y[cores], 1.5 * size, colours[cores], zorder=3, label="cores", **dots)
    ax.scatter(x[noise], y[noise], size, FAINT, marker="X", label="noise", **dots)
    edges: Any = plane[model.tree_]
    ax.add_collection(
        LineCollection(edges[~is_cut], colors=INK, linewidths=0.4, label="tree", rasterized=dense)
    )
    ax.add_collection(
        LineCollection(edges[is_cut], colors=ALERT, linestyles="--", zorder=4, label="cut")
    )
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_xlabel(names[0], **LITERAL)
    ax.set_ylabel(names[1], **LITERAL)
    legend = ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)
    for marker in legend.legend_handles[:3]:
        marker.set(sizes=[30])  # type: ignore[union-attr]
    return ax


def _flattened(points: NDArray[Any], columns: Any) -> tuple[NDArray[Any], list[str]]:
    if points.shape[1] > 2:
        from sklearn.decomposition import PCA

        plane = PCA(2, random_state=0).set_output(transform="default").fit_transform(points)
        return plane, ["principal component 1", "principal component 2"]
    names = ["column 0", "column 1"] if columns is None else [short(name) for name in columns]
    if points.shape[1] == 1:
        return np.column_stack([points, np.zeros(len(points))]), [names[0], ""]
    return points, names
