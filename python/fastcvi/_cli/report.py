"""The one-page report. It has no script and loads nothing."""

import io
import re
import warnings
from base64 import b64encode
from importlib.resources import files
from typing import Any

import matplotlib
import numpy as np
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from .. import __version__
from .._describe.description import percent
from .._text import printable
from ..plot import plot_descriptors, plot_scores, plot_silhouette
from ..plot._canvas import LITERAL, cluster_colours, short
from ..plot._descriptors import MAX_NUMBERED_CLUSTERS
from .findings import DISSOLVES, Findings
from .row_map import MAX_ROWS, draw_map

SILHOUETTE_ROWS = 10_000
"""Silhouettes take quadratic time, so the picture of a longer table shows a sample."""

MAX_PROFILE_ROWS = 60
_MAX_NAMED_BANDS = 25


def render_report(findings: Findings, title: str, seed: int) -> str:
    # Text is left to the browser, which has fonts for scripts that matplotlib's font lacks.
    style: Any = {"backend": "agg", "svg.fonttype": "none", "svg.hashsalt": "fastcvi"}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not|constrained_l"
        )
        pictures = _pictures(findings, seed)
    description = findings.description
    n_clusters = 0 if description is None else len(description.sizes)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"printable": printable, "percent": percent, "count": "{:,.0f}".format}
    environment.filters["isolated"] = _isolated
    template = environment.from_string(
        files(__package__).joinpath("report.html").read_text("utf-8")
    )
    return template.render(
        title=title,
        findings=findings,
        result=findings.result,
        description=description,
        clusters=findings.clusters(),
        pictures=pictures,
        profile=None if description is None else _profile(description),
        colours=[matplotlib.colors.to_hex(colour) for colour in cluster_colours(n_clusters)],
        dissolves=DISSOLVES,
        seed=seed,
        version=__version__,
    )


def _pictures(findings: Findings, seed: int) -> dict[str, Any]:
    pictures: dict[str, Any] = {}
    if findings.result is not None:
        pictures["scores"] = _embedded(plot_scores(findings.result))
    description, encoding = findings.description, findings.encoding()
    if description is None or encoding is None:
        return pictures
    names, codes = description.sizes.index.tolist(), findings.codes()
    # Each cluster's first row joins the sample, so that no cluster is missing from it.
    firsts = np.unique(codes, return_index=True)[1]
    order = np.random.default_rng(seed).permutation(len(codes))
    shown = np.union1d(order[:SILHOUETTE_ROWS], firsts)
    points, codes = encoding.points_of(shown), codes[shown]
    mapped = np.isin(shown, np.append(order[:MAX_ROWS], firsts))
    figure, pictures["map_method"] = draw_map(points[mapped], codes[mapped], names, seed)
    pictures |= {"map": _embedded(figure), "mapped": mapped.sum(), "measured": len(shown)}
    if len(names) < (codes >= 0).sum():
        ax = plot_silhouette(encoding.measured_of(shown), codes, metric=encoding.metric)
        ax.set_yticks(ax.get_yticks(), [short(name) for name in names], **LITERAL)
        if len(names) > _MAX_NAMED_BANDS:
            ax.set_yticks([])
        pictures["silhouette"] = _embedded(ax.figure)
    if len(names) <= MAX_NUMBERED_CLUSTERS:
        pictures["descriptors"] = _embedded(plot_descriptors(description).figure)
    return pictures


def _profile(description: Any) -> dict[str, Any]:
    """The rows that differ most between clusters, in the table's order, as text and shades."""
    table, is_share, spreads = description._profile
    figures = table.to_numpy()
    with np.errstate(all="ignore"):
        shifts = np.nan_to_num((figures[:, :-1] - figures[:, -1:]) / spreads[:, None]).clip(-9, 9)
    kept = np.argsort(-(shifts**2 @ description.sizes.to_numpy()), kind="stable")
    rows = []
    for row in np.sort(kept[:MAX_PROFILE_ROWS]):
        texts = _figures(figures[row], is_share[row], spreads[row], table.index[row])
        shades = [_shade(shift) for shift in shifts[row]]
        rows.append((table.index[row], list(zip(texts, [*shades, ""], strict=True))))
    return {"rows": rows, "n_rows": len(table)}


def _figures(values: Any, is_share: bool, spread: float, name: str) -> list[str]:
    """Means get as many decimals as show a tenth of the column's spread."""
    decimals = int(np.clip(np.ceil(1.3 - np.log10(spread)), 0, 12)) if spread > 0 else 2
    form = f"{'' if name.endswith(' (year)') else ','}.{decimals}f"
    form = ".3g" if decimals == 12 or spread > 1e12 else form
    return ["" if v != v else percent(v) if is_share else format(v, form) for v in values]


def _shade(shift: float) -> str:
    """A class of the style sheet, by standard deviations above or below the total."""
    strength = int(np.searchsorted([0.2, 0.5, 1], abs(shift)))
    return f"{'up' if shift > 0 else 'down'}{strength}" if strength else ""


def _isolated(condition: str) -> Markup:
    """Right-to-left names and values would otherwise turn the signs between them around."""
    parts = re.split(r"( (?:[<>!]?=|<|and|or above|or below|includes|lacks)(?: |$))", condition)
    forms = Markup("<bdi>{}</bdi>"), Markup("{}")
    return Markup().join(forms[place % 2].format(part) for place, part in enumerate(parts))


def _embedded(figure: Any) -> str:
    from matplotlib import pyplot

    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    pyplot.close(figure)
    return f"data:image/svg+xml;base64,{b64encode(drawing.getvalue()).decode()}"
