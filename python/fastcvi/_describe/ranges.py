"""Cutting measurements into bins at round numbers, so that they can be counted like categories."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core

_STEPS_A_DAY = (86_400_000, 86_400, 1440, 24, 1)


def find_edges(samples: NDArray[np.float64], is_time: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Splits the gaps of each sample into equal runs, and cuts the widest gap of each run."""
    samples = np.where(np.isfinite(samples), samples, np.nan)
    samples.sort()
    edges = np.full((len(samples), _core.BINS), np.nan)
    n_gaps = (samples == samples).sum(axis=1) - 1
    for count in np.unique(n_gaps[n_gaps > 0]):
        columns = np.flatnonzero(n_gaps == count)
        values = samples[columns, : count + 1]
        n_runs = min(count, _core.BINS - 1)
        bounds = np.arange(n_runs + 1) * count // n_runs
        runs = np.minimum(bounds[:-1, None] + np.arange(-(-count // n_runs)), bounds[1:, None] - 1)
        widest = runs[np.arange(n_runs), np.diff(values / 2)[:, runs].argmax(axis=2)]
        below, above = (np.take_along_axis(values, widest + step, axis=1) for step in (0, 1))
        edges[columns, :n_runs] = _roundest(below, above, is_time[columns, None])
    return edges


def _roundest(below: NDArray[Any], above: NDArray[Any], is_time: NDArray[Any]) -> NDArray[Any]:
    """The roundest number, or time in days, that is over `below` and not over `above`."""
    best = above
    with np.errstate(all="ignore"):
        gap = above - below
        digits = -np.floor(np.log10(gap))
        # Each step is a ratio of whole numbers, so that its multiples are correctly rounded.
        for more, per_day in zip((3, 2, 1, 0, -1), _STEPS_A_DAY, strict=True):
            times = np.where(is_time, 1, 10 ** np.maximum(-digits - more, 0))
            over = np.where(is_time, per_day, 10 ** np.maximum(digits + more, 0))
            for near in (np.floor(above * over / times + 0.01), (below + gap / 2) * over / times):
                edge = np.round(near) * times / over
                # An edge a hair above `below` would print as if it were `below`.
                best = np.where((edge > below + gap / 1000) & (edge <= above), edge, best)
    return np.asarray(best + 0.0)
