"""The silhouette plot of Rousseeuw (1987)."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._indices.silhouette import silhouette_samples
from .._table import read_labels
from .._table.schema import Categorical
from ._canvas import INK, LITERAL, cluster_colours, prepared, short

MAX_STEPS = 400
"""A cluster's sorted values are drawn at no more than this many ranks."""


def plot_silhouette(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    categorical: Categorical = False,
    noise_label: object = -1,
    n_jobs: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw every row's silhouette, sorted within its cluster, and mark the mean.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    metric, categorical, n_jobs
        As for `silhouette_samples`.
    noise_label : object, default -1
        Rows with this label are left out. None keeps them as a cluster.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    values = silhouette_samples(
        X, labels, metric=metric, categorical=categorical, noise_label=noise_label, n_jobs=n_jobs
    )
    partition, names = read_labels(labels, len(values), noise_label, X=X)
    codes, sizes = partition.codes, partition.sizes
    # The gaps keep the names of small clusters apart.
    bands = sizes + sizes.sum() * min(0.04, 1 / len(sizes))
    tops = np.cumsum(bands) - bands

    ax = prepared(ax)
    for cluster, colour in enumerate(cluster_colours(len(names))):
        falling = -np.sort(-values[codes == cluster])
        edges = np.unique(np.linspace(0, len(falling), MAX_STEPS + 1).astype(int))
        steps = falling[(edges[:-1] + edges[1:]) // 2]
        ax.stairs(steps, tops[cluster] + edges, orientation="horizontal", fill=True, color=colour)
    mean = values[codes >= 0].mean()
    ax.axvline(mean, color=INK, linestyle=":", linewidth=1)
    ax.set_yticks(tops + sizes / 2, [short(name) for name in names], **LITERAL)
    ax.set_ylim(bands.sum(), -0.02 * bands.sum())
    ax.set(xlabel=f"silhouette (mean {mean:.2f})", ylabel="cluster")
    return ax
