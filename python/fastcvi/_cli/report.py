"""The one-page report of `fastcvi select`. It has no script and loads nothing."""

import io
import warnings
from base64 import b64encode
from importlib.resources import files
from typing import Any

import matplotlib
import numpy as np
from jinja2 import Environment, StrictUndefined

from .. import Description, __version__
from .._text import printable
from ..plot import plot_descriptors, plot_scores, plot_silhouette
from ..plot._canvas import cluster_colours
from ..selection import Selection
from .advice import in_option_terms

SILHOUETTE_ROWS = 10_000
"""Silhouettes take quadratic time, so the picture of a longer table shows a sample."""


def render_report(
    title: str, selection: Selection, description: Description, notes: list[str], seed: int
) -> str:
    rows = len(selection.labels)
    # Each cluster's first row joins the sample, so that no cluster is missing from it.
    order = np.random.default_rng(seed).permutation(rows)
    firsts = np.unique(selection.labels, return_index=True)[1]
    shown = np.union1d(order[:SILHOUETTE_ROWS], firsts)
    points, metric = selection.encoding.points[shown], selection.encoding.metric

    # Text is left to the browser, which has fonts for scripts that matplotlib's font lacks.
    style: Any = {"backend": "agg", "svg.fonttype": "none", "svg.hashsalt": "fastcvi"}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        pictures = {
            "scores": _embedded(plot_scores(selection)),
            "silhouette": _embedded(
                plot_silhouette(points, selection.labels[shown], metric=metric).figure
            ),
            "descriptors": _embedded(plot_descriptors(description).figure),
        }
    colours = [matplotlib.colors.to_hex(colour) for colour in cluster_colours(selection.best_k)]
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["printable"] = printable
    template = environment.from_string(
        files(__package__).joinpath("report.html").read_text("utf-8")
    )
    return template.render(
        title=title,
        verdict=in_option_terms(selection.verdict),
        selection=selection,
        description=description,
        notes=notes,
        pictures=pictures,
        colours=colours,
        rows=rows,
        sampled=len(shown) if len(shown) < rows else None,
        seed=seed,
        version=__version__,
    )


def _embedded(figure: Any) -> str:
    from matplotlib import pyplot

    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    pyplot.close(figure)
    return f"data:image/svg+xml;base64,{b64encode(drawing.getvalue()).decode()}"
