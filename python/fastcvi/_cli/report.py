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

from .. import __version__, silhouette_estimate
from .._describe.description import percent, word_size
from .._text import printable
from ..plot import plot_descriptors, plot_scores, plot_silhouette
from ..plot._canvas import LITERAL, cluster_colours, short
from ..plot._descriptors import MAX_NUMBERED_CLUSTERS
from .findings import DISSOLVES, Findings
from .row_map import MAX_ROWS, draw_map

SILHOUETTE_ROWS = 10_000
"""Silhouettes take quadratic time, so the picture of a longer table shows a sample."""
_LEAST_CLUSTER_ROWS = 50
"""Each cluster has this many rows in that sample, or all of its own. With only its share, a small
one would be missed, or its distances to others taken from a row or two."""
_TOLERANCE = 0.01
_MOST_ENCODED_CELLS = 1 << 26
"""The mean silhouette is estimated from all rows, or from as many as fit once they are encoded."""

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
    description, clusters = findings.description, findings.clusters()
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"printable": printable, "percent": percent, "count": "{:,.0f}".format}
    environment.filters |= {"isolated": _isolated, "size": word_size}
    template = environment.from_string(
        files(__package__).joinpath("report.html").read_text("utf-8")
    )
    return template.render(
        title=title,
        findings=findings,
        result=findings.result,
        description=description,
        clusters=clusters,
        pictures=pictures,
        profile=None if description is None else _profile(description),
        colours=[matplotlib.colors.to_hex(colour) for colour in cluster_colours(len(clusters))],
        dissolves=DISSOLVES,
        seed=seed,
        version=__version__,
    )


def _pictures(findings: Findings, seed: int) -> dict[str, Any]:
    pictures: dict[str, Any] = {}
    if findings.result is not None:
        pictures["scores"] = _embedded(plot_scores(findings.result))
    if (sizes := findings.sizes) is None or (encoding := findings.encoding()) is None:
        return pictures
    names, codes = sizes.index.tolist(), findings.codes()
    order = np.random.default_rng(seed).permutation(len(codes))
    mapped = _sample(order, codes, MAX_ROWS, 1)
    figure, pictures["map_method"] = draw_map(
        encoding.points_of(mapped), codes[mapped], names, seed
    )
    pictures |= {"map": _embedded(figure), "mapped": len(mapped)}
    least = min(_LEAST_CLUSTER_ROWS, SILHOUETTE_ROWS // len(names) + 1)
    shown = _sample(order, codes, SILHOUETTE_ROWS, least)
    if len(names) < (codes[shown] >= 0).sum():
        figure = _draw_silhouettes(encoding, codes, shown, order, names, seed)
        pictures |= {"silhouette": _embedded(figure), "measured": len(shown)}
    if findings.description is not None and len(names) <= MAX_NUMBERED_CLUSTERS:
        pictures["descriptors"] = _embedded(plot_descriptors(findings.description).figure)
    return pictures


def _sample(order: Any, codes: Any, size: int, least: int) -> Any:
    """The first rows in `order`, and enough of the later ones to give each cluster `least`."""
    by_cluster = order[codes[order].argsort(kind="stable")]
    ranks = np.arange(len(codes)) - codes[by_cluster].searchsorted(codes[by_cluster])
    return np.union1d(order[:size], by_cluster[ranks < least])


def _draw_silhouettes(
    encoding: Any, codes: Any, shown: Any, order: Any, names: list[Any], seed: int
) -> Any:
    measured = encoding.measured_of(shown)
    ax = plot_silhouette(measured, codes[shown], metric=encoding.metric)
    ax.set_yticks(ax.get_yticks(), [short(name) for name in names], **LITERAL)
    if len(names) > _MAX_NAMED_BANDS:
        ax.set_yticks([])
    if len(shown) < len(codes):
        most = max(_MOST_ENCODED_CELLS // measured.shape[1], SILHOUETTE_ROWS)
        is_whole = len(codes) <= most or encoding.distances is not None
        rows = slice(None) if is_whole else np.sort(order[:most])
        mean = silhouette_estimate(
            encoding.measured_of(rows),
            codes[rows],
            metric=encoding.metric,
            noise_label=-1,
            tolerance=_TOLERANCE,
            random_state=seed,
        )
        ax.lines[-1].set_xdata([mean.value] * 2)
        reach = f" ± {_TOLERANCE}" * (mean.low < mean.high or not is_whole)
        ax.set_xlabel(f"silhouette (mean of all rows {mean.value:.2f}{reach})")
    return ax.figure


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
