"""The inertia against k, with its elbow."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..registry import INDICES
from ._canvas import ALERT, INK, LITERAL, cluster_colours, prepared, short


def plot_elbow(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the sum of squares within clusters against k, with a line for each method.

    A ring marks each line's elbow, and a dotted line the k that was chosen.

    Parameters
    ----------
    result : Selection or Comparison
        Made with "trace_w" among its `indices`, as with "all".
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    table = result.table
    if "trace_w" not in table:
        raise ValueError(
            'the elbow plot needs the inertia; add "trace_w" to indices, as in '
            'select_k(X, indices="trace_w")'
        )
    methods = table.groupby("method", sort=False) if "method" in table else [("", table)]
    ax = prepared(ax)
    for (method, rows), colour in zip(methods, cluster_colours(len(methods)), strict=True):
        curve = rows.groupby("k")["trace_w"].min().dropna()
        # A sweep also knows the k beside its range, so that its ends can be the elbow.
        known = getattr(result, "curves", {}).get(("trace_w", method))
        asked, curve = set(curve.index), curve if known is None else known["score"]
        ax.plot(curve.index, curve, marker=".", color=colour, label=short(method))
        if (elbow := INDICES["trace_w"].pick(curve.index, curve, asked)) is not None:
            ax.scatter(elbow, curve[elbow], 130, "none", edgecolors=ALERT, zorder=3)
    if len(methods) > 1:
        legend = ax.legend(ax.lines, [str(line.get_label()) for line in ax.lines], frameon=False)
        for text in legend.get_texts():
            text.set(**LITERAL)
    if best_k := getattr(result, "best_k", None):
        ax.axvline(best_k, color=INK, linestyle=":", linewidth=1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="k", ylabel="sum of squares within clusters", ylim=(0, None))
    return ax
