"""What all the pictures share: figures, colours, and users' text drawn as it was typed."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._text import printable

INK, FAINT, ACCENT, ALERT = "#24292f", "#b6bcc4", "#1f6fb2", "#d1242f"

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text properties under which "$5 to $10" is not typeset as a formula."""


def new_figure(width: float, height: float) -> Figure:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def prepared(ax: Axes | None, width: float = 6.4, height: float = 4.2) -> Axes:
    ax = ax or new_figure(width, height).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def cluster_colours(count: int) -> NDArray[np.float64]:
    """Ten strong colours, then their pale forms, over and over."""
    strong_first = np.r_[0:20:2, 1:20:2]
    return np.asarray(colormaps["tab20"](np.resize(strong_first, count)))


def short(text: object, most: int = 40) -> str:
    """One printable line that fits beside an axis. Both ends stay, since a value comes last."""
    line = printable(text)
    return line if len(line) <= most else f"{line[: most // 2]}…{line[1 - most // 2 :]}"
