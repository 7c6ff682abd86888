"""`describe`: survey the columns, count, choose descriptors, and word them."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._chunks import is_dask, map_reduce
from .._counting import Census, take_census
from .._table import check_count, check_fraction
from .._table.arrays import is_sparse
from .._table.features import Categorical, Features
from .choice import Descriptor, choose
from .conditions import Events, list_events
from .description import Description
from .ranges import Plan, apply_plan, make_plan
from .survey import MAX_CATEGORIES, Survey, merge_surveys, read_raw, survey
from .wording import word_conditions

_MAX_DENSIFIED_CELLS = 1 << 22


def describe(
    X: Any,
    labels: Any,
    *,
    top: int = 5,
    max_len: int = 3,
    min_support: float = 0.25,
    categorical: Categorical = False,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> Description:
    """What sets each cluster apart, in the table's own column names and values.

    Descriptors are ranked by their support inside the cluster minus their support outside it.
    A pattern of several conditions is listed only if it does better than every shorter one.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Columns of 0 and 1, text, categories, numbers or dates; dense, sparse or Dask. Numbers and
        dates are described by ranges. Cells may be missing.
    labels : array-like of shape (n_rows,)
    top : int
        The most descriptors for one cluster.
    max_len : int
        The most conditions in one descriptor. With more than 64 clusters it is 1.
    min_support : float from 0 to 1
        The least share of its cluster that a descriptor must cover.
    categorical : bool or list of column names
        Take the numbers in all columns, or in these, as codes for categories.
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    Description
    """
    top, max_len = check_count("top", top), check_count("max_len", max_len)
    min_support = check_fraction("min_support", min_support)
    found, plan, census = _count(X, labels, categorical, noise_label, n_jobs)
    counts = census.counts
    events = list_events(counts, plan)
    chosen = choose(census, events, top, max_len, min_support)
    runs = {run for descriptor in chosen for run in descriptor.runs}
    words = word_conditions(runs, events, counts.layout, found, plan)
    texts = [" and ".join(words[run] for run in descriptor.runs) for descriptor in chosen]
    numbers = [(d.cluster, len(d.runs), d.inside, d.total) for d in chosen]
    cluster, length, inside, total = np.array(numbers, np.int64).reshape(-1, 4).T
    sizes = pd.Series(
        counts.sizes, pd.Index(counts.clusters, name="cluster", tupleize_cols=False), name="size"
    )
    size, n_rows = counts.sizes[cluster], int(counts.sizes.sum())
    table = pd.DataFrame(
        {
            "cluster": sizes.index[cluster],
            "size": size,
            "descriptor": pd.Series(texts, dtype=str),
            "length": length,
            "support_inside": inside / size,
            "support_outside": (total - inside) / (n_rows - size),
        }
    )
    reason = f"it has more than {MAX_CATEGORIES:,} distinct values"
    left_out = {found.names[c]: reason for c, values in found.categories.items() if values is None}
    supports = _lazy_supports(dict(zip(texts, chosen, strict=True)), events, sizes)
    return Description(table, sizes, counts.n_rows - n_rows, left_out, supports)


def _count(
    X: Any, labels: Any, categorical: Categorical, noise_label: object, n_jobs: int | None
) -> tuple[Survey, Plan, Census]:
    if is_sparse(X) and np.prod(X.shape) <= _MAX_DENSIFIED_CELLS:
        X = X.toarray()
    if is_dask(X):
        raw, threads = None, 1 if n_jobs is None else n_jobs
        found = map_reduce(
            X,
            None,
            lambda rows, _: survey(read_raw(rows, categorical, threads), threads),
            merge_surveys,
        )
    else:
        raw = read_raw(X, categorical, n_jobs)
        found = survey(raw, n_jobs)
    plan = make_plan(found)

    def read(rows: Any, _: object, n_jobs: int | None) -> Features:
        return apply_plan(raw or read_raw(rows, categorical, n_jobs), plan, n_jobs)

    return found, plan, take_census(X, labels, read, noise_label, n_jobs)


def _lazy_supports(
    listed: dict[str, Descriptor], events: Events, sizes: pd.Series
) -> "partial[pd.DataFrame]":
    """With thousands of clusters the table is large, so only the counts that it needs are kept."""
    used = np.zeros(events.table.shape[1], bool)
    for descriptor in listed.values():
        first, last = descriptor.runs[0]
        used[first : last + 1] = True
    return partial(_supports, listed, np.flatnonzero(used), events.table[:, used], sizes)


def _supports(
    listed: dict[str, Descriptor], events: NDArray[Any], table: NDArray[Any], sizes: pd.Series
) -> pd.DataFrame:
    counts = np.empty((len(listed), len(sizes)))
    for row, descriptor in zip(counts, listed.values(), strict=True):
        first, last = events.searchsorted(descriptor.runs[0])
        row[:] = (
            table[:, first : last + 1].sum(axis=1)
            if descriptor.counts is None
            else descriptor.counts
        )
    index = pd.Index(list(listed), name="descriptor")
    return pd.DataFrame(counts / sizes.to_numpy(), index, sizes.index)
