"""A heat map of how common each descriptor is in each cluster."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ._canvas import INK, LITERAL, prepared, short

MAX_NUMBERED_CLUSTERS = 15
"""With more columns than this, the cells are too narrow for figures."""


def plot_descriptors(description: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the share of each cluster's rows that fit each descriptor.

    `description.plot()` calls this.

    Parameters
    ----------
    description : Description
        A result of `describe`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    supports = description.supports
    rows, columns = supports.shape
    names = [short(name, 90) for name in supports.index]
    width = 1 + 0.08 * max(map(len, names), default=30) + min(0.6 * columns, 9)
    ax = prepared(ax, width, min(1 + 0.24 * max(rows, 3), 60))
    if not rows:
        ax.text(0.5, 0.5, "Nothing sets these clusters apart.", ha="center")
        ax.set_axis_off()
        return ax
    shares = supports.to_numpy(float)
    cells = ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    if columns <= MAX_NUMBERED_CLUSTERS:
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.6 else INK
            ax.text(
                column + 0.5,
                row + 0.5,
                f"{share:.0%}",
                color=colour,
                size=8,
                ha="center",
                va="center",
                in_layout=False,
            )
    else:
        ax.figure.colorbar(cells, ax=ax)
    clusters = [short(name) for name in supports.columns]
    upright = 90 if max(map(len, clusters)) > 6 else 0
    ax.set_xticks(np.arange(columns) + 0.5, clusters, rotation=upright, **LITERAL)
    ax.set_yticks(np.arange(rows) + 0.5, names, **LITERAL)
    ax.set(xlabel="cluster", ylim=(rows, 0), frame_on=False)
    ax.xaxis.set_label_position("top")
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    return ax
