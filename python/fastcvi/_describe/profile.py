"""The profile: every column by cluster, as means or shares."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _chunks
from .._counting import Counts
from .._table import Labels
from .._table.arrays import is_sparse
from .._table.labels import unite_names
from .._table.schema import Table
from .._table.schema.decoding import without_codes
from .._table.schema.source import read_source
from .plan import Kind, Plan
from .wording import column_titles, word_flag, word_level

_CELLS_AT_ONCE = 1 << 18
_DAYS_A_YEAR = 365.2425


class Profile(NamedTuple):
    table: pd.DataFrame
    is_share: NDArray[np.bool_]
    """For each row. The others hold means."""
    spreads: NDArray[np.float64]
    """For each row, roughly the standard deviation, by which to judge a difference."""


class Sums(NamedTuple):
    """Over each cluster's rows, of each column that gets a mean."""

    clusters: NDArray[Any]
    totals: Any
    """Sparse if the table is."""
    missing: Any
    """The weight of the rows that have no value."""
    weights: Any
    """Of all rows, as one column."""


def sum_rows(plan: Plan, table: Table, labels: Labels) -> Sums:
    codes, given = labels.partition.codes, labels.partition.weights
    weights = np.where(codes < 0, 0, 1.0 if given is None else given)
    n_clusters, places = len(labels.names), plan.places[plan.binned]
    sizes = np.bincount(codes.clip(0), weights, n_clusters)[:, None]
    if plan.is_sparse:
        return Sums(
            labels.names, *_sum_sparse(table.source.block, codes, weights, n_clusters), sizes
        )
    table = Table(plan.schema, table.source.dense())
    block, sums = table.source.block, np.zeros((2, n_clusters, len(places)))
    # With the rows in order of cluster, each cluster's sum is that of a run.
    order = np.flatnonzero(weights)
    order = order[codes[order].astype(np.min_scalar_type(n_clusters)).argsort(kind="stable")]
    is_weighted = (weights[order] != 1).any()

    def add(rows: NDArray[np.intp], cells: NDArray[Any], columns: NDArray[np.intp]) -> None:
        starts = np.flatnonzero(np.diff(codes[rows], prepend=-1))
        is_missing = cells != cells
        parts = (np.where(is_missing, 0, cells), is_missing) if is_missing.any() else (cells,)
        for total, part in zip(sums, parts, strict=False):
            part = part * weights[rows, None] if is_weighted else part
            with np.errstate(invalid="ignore", over="ignore"):
                found = np.add.reduceat(part, starts, dtype=np.float64)
                total[np.ix_(codes[rows[starts]], columns)] += found

    for field, group in plan.schema.groups.items():
        group = group[np.isin(group, places)]
        if not len(group):
            continue
        if block is None:
            step = _CELLS_AT_ONCE // len(codes) + 1
            for some in np.split(group, range(step, len(group), step)):
                add(order, table.numbers_at(some)[order], places.searchsorted(some))
        else:
            step = _CELLS_AT_ONCE // block.shape[1] + 1
            for rows in np.split(order, range(step, len(order), step)):
                cells = block[rows] if len(group) == block.shape[1] else block[rows][:, group]
                add(rows, without_codes(cells, field), places.searchsorted(group))
    return Sums(labels.names, sums[0], sums[1], sizes)


def _sum_sparse(
    matrix: Any, codes: NDArray[Any], weights: NDArray[np.float64], n_clusters: int
) -> tuple[Any, Any]:
    from scipy.sparse import csr_array

    rows = np.flatnonzero(weights)
    members = csr_array((weights[rows], (codes[rows], rows)), (n_clusters, len(codes)))
    is_missing, pattern = matrix.data != matrix.data, (matrix.indices, matrix.indptr)
    totals, missing = (
        members @ csr_array((data, *pattern), matrix.shape)
        for data in (np.where(is_missing, 0, matrix.data), is_missing)
    )
    return totals, missing


def sum_chunks(plan: Plan, X: Any, labels: Any, noise_label: object, n_jobs: int | None) -> Sums:
    source = _chunks.read_source(X, labels, noise_label, n_jobs, takes_gaps=True)
    return source.reduce(read_source, partial(_sum_chunk, plan), _merge)


def _sum_chunk(plan: Plan, source: Any, labels: Labels) -> Sums:
    if not len(labels.names):
        width = len(plan.places if plan.is_sparse else plan.binned)
        return Sums(labels.names, np.zeros((0, width)), np.zeros((0, width)), np.zeros((0, 1)))
    return sum_rows(plan, Table(plan.schema, source), labels)


def _merge(left: Sums, right: Sums) -> Sums:
    clusters, in_left, in_right = unite_names(left.clusters, right.clusters)
    merged = []
    for ours, theirs in zip(left[1:], right[1:], strict=True):
        merged.append(np.zeros((len(clusters), ours.shape[1])))
        merged[-1][in_left] += _dense(ours)
        merged[-1][in_right] += _dense(theirs)
    return Sums(clusters, *merged)


def _dense(table: Any) -> NDArray[Any]:
    return np.asarray(table.toarray() if is_sparse(table) else table)


def _ratios(parts: NDArray[Any], wholes: NDArray[Any]) -> NDArray[np.float64]:
    """Columns by clusters, and a last one for all clusters together."""
    parts, wholes = (np.vstack([each, each.sum(axis=0)]).T for each in (parts, wholes))
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(parts / wholes)


def make_profile(
    plan: Plan, counts: Counts, sums: Sums | Callable[[], Sums], clusters: pd.Index
) -> Profile:
    """Each figure is over the rows that have a value. On Dask, the sums are taken only now."""
    sums = sums if isinstance(sums, Sums) else sums()
    observed = sums.weights - _dense(sums.missing)
    means = _ratios(_dense(sums.totals), np.where(observed > 1e-12 * sums.weights, observed, 0))
    titles = column_titles(plan, range(len(plan.places)))
    if plan.is_sparse:
        names, rows = list(titles.values()), means
        is_share = np.full(len(names), plan.field(0).kind == "flag")
    else:
        found = list(_dense_rows(plan, counts, means, titles))
        names = [name for name, _, _ in found]
        rows = np.reshape([row for _, row, _ in found], (-1, len(clusters) + 1))
        is_share = np.array([share for _, _, share in found], bool)
    spreads = np.sqrt(abs(rows[:, -1] * (1 - rows[:, -1])))
    if not plan.is_sparse:
        spreads[~is_share] = [
            _spread(plan, *pair) for pair in zip(plan.binned, plan.samples, strict=True)
        ]
    total = "total" if "total" not in clusters.tolist() else "total of all"
    columns = pd.Index([*clusters.tolist(), total], object, name="cluster", tupleize_cols=False)
    return Profile(pd.DataFrame(rows, pd.Index(names, name="column"), columns), is_share, spreads)


def _spread(plan: Plan, column: int, sample: NDArray[np.float64]) -> float:
    """From the quartiles of the column's distinct values."""
    values = np.sort(sample[np.isfinite(sample)])
    spread = (values[-1 - len(values) // 4] - values[len(values) // 4]) / 1.35 if len(values) else 0
    return float(spread / (_DAYS_A_YEAR if plan.field(column).time == "date" else 1))


def _dense_rows(plan: Plan, counts: Counts, means: NDArray[Any], titles: dict[int, str]) -> Any:
    """The name of each row of the profile, its figures, and whether they are shares."""
    widths, sizes = counts.layout.widths(), counts.sizes[:, None]
    missing = np.zeros((len(sizes), len(widths))) if counts.missing is None else counts.missing
    shares = _ratios(counts.present, (sizes - missing).repeat(widths, axis=1))
    missing_shares = _ratios(missing, sizes)
    firsts, next_means = widths.cumsum() - widths, iter(means)
    for column, title in titles.items():
        field, kind, own = plan.field(column), plan.kinds[column], shares[firsts[column] :]
        if kind == Kind.FLAG:
            yield word_flag(plan, column, title), own[0], True
        elif kind != Kind.BINS:
            for level, row in zip(field.levels, own, strict=False):
                yield word_level(title, level), row, True
        elif field.time == "date":
            yield f"{title} (year)", 1970 + next(next_means) / _DAYS_A_YEAR, False
        else:
            yield f"{title} (days)" if field.time else title, next(next_means), False
        if missing_shares[column].any():
            yield f"{title} is missing", missing_shares[column], True
