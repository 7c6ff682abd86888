"""Cutting measurements into bins at round numbers, so that they can be counted like categories."""

from enum import IntEnum
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table.columns import Column
from .._table.features import Block, Features, column_block, from_blocks
from .survey import RawTable, Survey

_STEPS_A_DAY = (86_400_000, 86_400, 1440, 24, 1)


class Kind(IntEnum):
    FLAG = 0
    BINS = 1
    CATEGORY = 2
    IDENTIFIER = 3


class Plan(NamedTuple):
    """How each column is read, the same in every chunk."""

    kinds: NDArray[np.int_]
    edges: NDArray[np.float64]
    """For each column of bins in turn: where each bin but the first starts, then NaN."""
    n_bins: int


def make_plan(survey: Survey) -> Plan:
    measurements = survey.measurements()
    kinds = np.where(measurements, Kind.BINS, Kind.FLAG)
    for column, values in survey.categories.items():
        kinds[column] = Kind.IDENTIFIER if values is None else Kind.CATEGORY
    is_time = np.isin(np.flatnonzero(measurements), list(survey.times))
    edges = _edges(survey.samples[measurements], is_time)
    return Plan(kinds, edges, 1 + int((edges == edges).sum(axis=1).max(initial=0)))


def apply_plan(raw: RawTable, plan: Plan, n_jobs: int | None) -> Features:
    features = raw.features
    if not isinstance(features.cells, list):
        return features
    blocks, first, n_binned = [], 0, 0
    for (whole, coding), span in zip(features.cells, features.layout.spans, strict=True):
        start = 0
        for kind, run in groupby(plan.kinds[first : first + span.n_columns].tolist()):
            cells = whole[:, start : start + len(list(run))]
            width = cells.shape[1]
            if kind == Kind.IDENTIFIER:
                blocks.append(Block(np.zeros(cells.shape, np.uint8)))
            elif kind == Kind.BINS:
                bins = _core.find_bins(cells, plan.edges[n_binned : n_binned + width], n_jobs)
                blocks.append(Block(bins.T, np.arange(plan.n_bins)))
                n_binned += width
            elif coding is not None:
                blocks.append(Block(cells, span.categories, coding[0]))
            elif kind == Kind.CATEGORY:
                # Only other chunks have text in these columns.
                blocks += [column_block(Column(None, values), True) for values in cells.T]
            else:
                blocks.append(Block(cells))
            start += width
        first += span.n_columns
    return from_blocks(features.n_rows, features.layout.names, blocks)


def _edges(samples: NDArray[np.float64], is_time: NDArray[np.bool_]) -> NDArray[np.float64]:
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
