"""Each index's scores: against k for `select_k`, by candidate for `compare`."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ._canvas import (
    ACCENT,
    ALERT,
    FAINT,
    INK,
    LITERAL,
    cluster_colours,
    new_figure,
    prepared,
    short,
)

PANELS_ACROSS = 4


def plot_scores(result: Any, *, figure: Figure | None = None) -> Figure:
    """Draw one panel for each index. `result.plot()` calls this.

    A result of `select_k` gets score against k, with a line for each method and the chosen k
    marked. A result of `compare` gets a dot for each candidate, the best at the top. In both, a
    ring marks the index's own pick, and a cross a candidate that is disqualified.

    Parameters
    ----------
    result : Selection or Comparison
    figure : matplotlib.figure.Figure, optional
        An empty figure to draw in. The default is a new one.

    Returns
    -------
    matplotlib.figure.Figure
    """
    table = result.table.replace([np.inf, -np.inf], np.nan)
    # A `problem` may be only that one index has no value, which keeps no candidate from winning.
    ranking = result._ranking
    can_win = dict(zip((c.name for c in ranking.candidates), ranking.can_win, strict=True))
    disqualified = np.array([not can_win[name] for name in table.index])
    best_k = getattr(result, "best_k", None)
    down = ceil(len(result.indices) / PANELS_ACROSS)
    across = ceil(len(result.indices) / down)
    height = 2.7 if best_k else 1.2 + 0.25 * len(table)
    figure = figure or new_figure(2 + 2.4 * across, 0.4 + height * down)
    for place, (name, criterion) in enumerate(result.indices.items()):
        ax = prepared(figure.add_subplot(down, across, place + 1))
        ax.set_title(f"{criterion.title}\n{_how_to_read(criterion)}", fontsize="medium")
        pick = np.flatnonzero(table.index == result.winners.get(name))
        if best_k:
            x, y = _against_k(ax, table, name, best_k)
        else:
            x, y = _by_candidate(ax, table[name], named=place % across == 0)
        ax.scatter(x[pick], y[pick], 130, "none", edgecolors=ALERT, zorder=3)
        ax.scatter(x[disqualified], y[disqualified], 40, INK, marker="x", linewidths=0.8, zorder=3)
        ax.margins(0.08, 0.12)
    if best_k:
        lines = figure.axes[0].lines[1:]
        names = [short(method) for method in table["method"].unique()]
        legend = figure.legend(
            lines, names, loc="outside lower center", ncols=2 * across, frameon=False
        )
        for text in legend.get_texts():
            text.set(**LITERAL)
    return figure


def _how_to_read(criterion: Any) -> str:
    rule = getattr(criterion, "picks_by", "best")
    if rule == "best":
        return f"{'higher' if criterion.higher_is_better else 'lower'} is better"
    return "picks the elbow" if "elbow" in rule else "picks the steepest fall"


def _against_k(ax: Axes, table: Any, name: str, best_k: int) -> tuple[Any, Any]:
    ax.axvline(best_k, color=INK, linestyle=":", linewidth=1)
    methods = table.groupby("method", sort=False)
    for (_, rows), colour in zip(methods, cluster_colours(len(methods)), strict=True):
        marker = "." if len(rows) > 1 else "D"
        ax.plot(rows["k"], rows[name], marker=marker, color=colour, linewidth=1.2)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_xlabel("k")
    # Every panel spans the same k, even where its index has no value.
    ax.update_datalim([(table["k"].min(), 0), (table["k"].max(), 0)], updatey=False)
    if table[name].isna().all():
        ax.text(0.5, 0.5, "no score", transform=ax.transAxes, ha="center", backgroundcolor="white")
        ax.set_yticks([])
    return table["k"].to_numpy(), table[name].to_numpy()


def _by_candidate(ax: Axes, scores: Any, named: bool) -> tuple[Any, Any]:
    places = np.arange(len(scores))
    ax.scatter(scores, places, color=ACCENT, zorder=2)
    ax.set_yticks(places, [short(name) if named else "" for name in scores.index], **LITERAL)
    ax.set_ylim(len(scores) - 0.5, -0.5)
    ax.grid(axis="y", color=FAINT, linewidth=0.5)
    for place in places[scores.isna()]:
        ax.text(0.02, place, "no score", transform=ax.get_yaxis_transform(), va="bottom", size=8)
    return scores.to_numpy(), places
