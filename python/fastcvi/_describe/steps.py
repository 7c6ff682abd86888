"""`describe`: read the columns by their schema, count, choose descriptors, and word them."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._chunks import is_dask, map_reduce
from .._counting import count_table
from .._table import check_count, check_fraction, read_labels
from .._table.arrays import is_sparse
from .._table.schema import Categorical, Kinds, Table, read_table
from .._table.schema.inference import infer_schema
from .._table.schema.overrides import read_overrides
from .._table.schema.source import read_source
from .._table.schema.summary import Summary, merge_summaries, summarise
from .._table.weights import with_weights
from .choice import Descriptor, Limits, choose
from .conditions import Events, list_events
from .description import Description
from .importance import rank_columns
from .label_columns import find_label_columns
from .plan import Plan, make_plan, read_by_plan
from .profile import make_profile, sum_chunks, sum_rows
from .weighting import total_chunk_weights, total_weights
from .wording import word_conditions

_MAX_DENSIFIED_CELLS = 1 << 22


def describe(
    X: Any,
    labels: Any,
    *,
    top: int = 5,
    max_len: int | None = None,
    min_support: float | None = None,
    categorical: Categorical = False,
    kinds: Kinds = None,
    feature_names: Any = None,
    sample_weight: Any = None,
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
        A column of X that holds the same values is left out, if it has their name or one with
        "cluster", "label" or "segment" in it.
    top : int
        The most descriptors for one cluster.
    max_len : int, optional
        The most conditions in one descriptor: 3 by default, and 1 for keywords. With more than 64
        clusters it is 1.
    min_support : float from 0 to 1, optional
        The least share of its cluster that a descriptor must cover: 0.25 by default, and 0.02 for
        keywords.
    categorical : bool or list of column names
        Take the numbers in all columns, or in these, as codes for categories.
    kinds : dict, optional
        What some columns are, where the guess is wrong: `{"zip": "category"}`, or the levels of a
        rating in order.
    feature_names : list of str, optional
        The names of the columns. With a sparse matrix of counts or TF-IDF weights, the clusters
        are described by keywords.
    sample_weight : array-like of shape (n_rows,), optional
        Counts in the sizes, supports and profile. A whole weight equals that many copies.
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    Description
    """
    table, plan = _plan(X, labels, kinds, categorical, feature_names, n_jobs)
    max_len = (1 if plan.has_keywords else 3) if max_len is None else max_len
    min_support = (0.02 if plan.has_keywords else 0.25) if min_support is None else min_support
    limits = Limits(
        check_count("top", top),
        check_count("max_len", max_len),
        check_fraction("min_support", min_support),
    )
    labels = with_weights(labels, sample_weight)
    if table is None:
        counted = count_table(X, labels, partial(_read_chunk, plan), noise_label, n_jobs)
        sums: Any = partial(sum_chunks, plan, X, labels, noise_label, n_jobs)
        weights = None if sample_weight is None else total_chunk_weights(X, labels, noise_label)
    else:
        found = read_labels(labels, table.n_rows, noise_label, 2, table.source.container)
        features = read_by_plan(plan, table, n_jobs)
        counted = count_table(features, found, lambda *_: features, noise_label, n_jobs)
        sums = sum_rows(plan, table, found)
        weights = None if sample_weight is None else total_weights(found)
    unit = weights.unit if weights else 1
    counts = counted.counts
    events = list_events(counts, plan, unit)
    chosen = choose(counted, events, limits, plan.has_keywords)
    runs = {run for descriptor in chosen for run in descriptor.runs}
    words = word_conditions(runs, events, counts.layout, plan)
    texts = [" and ".join(words[run] for run in descriptor.runs) for descriptor in chosen]
    clusters = pd.Index(counts.clusters, name="cluster", tupleize_cols=False)
    sizes = pd.Series(counts.sizes, clusters, name="size")
    n_noise = weights.noise if weights else counts.n_rows - int(sizes.sum())
    if weights and weights.are_frequencies:
        sizes, n_noise = sizes.astype(np.int64), int(n_noise)
    return Description(
        _tabulate(chosen, texts, sizes),
        sizes,
        n_noise,
        plan.left_out,
        _lazy_supports(dict(zip(texts, chosen, strict=True)), events, sizes),
        partial(make_profile, plan, counts, sums, clusters),
        partial(rank_columns, plan, counts, unit),
        plan.schema,
    )


def _plan(
    X: Any, labels: Any, kinds: Kinds, categorical: Categorical, names: Any, n_jobs: int | None
) -> tuple[Table | None, Plan]:
    """X as a table, unless it is on Dask, and how its columns are described."""
    if is_dask(X):
        summarise_chunk = partial(_summarise_chunk, kinds, categorical, names, n_jobs or 1)
        table, summary = None, map_reduce(X, None, summarise_chunk, merge_summaries)
        schema = infer_schema(summary, read_overrides(kinds, categorical, summary.names))
    else:
        if is_sparse(X) and X.ndim == 2 and _is_small_and_full(X, names is not None):
            X = X.toarray()
        table = read_table(X, kinds, categorical, feature_names=names, n_jobs=n_jobs)
        assert table.summary is not None
        schema, summary = table.schema, table.summary
    has_keywords = names is not None and summary.is_sparse and summary.numbers.low[0] >= 0
    return table, make_plan(schema, summary, bool(has_keywords), find_label_columns(X, labels))


def _is_small_and_full(X: Any, is_named: bool) -> bool:
    """Whether a sparse matrix is a small table of measurements, and not one of words."""
    n_cells = X.shape[0] * X.shape[1]
    return bool(
        n_cells <= _MAX_DENSIFIED_CELLS
        and 10 * X.nnz >= n_cells
        and (not is_named or (X.tocsr().data < 0).any())
    )


def _summarise_chunk(
    kinds: Kinds, categorical: Categorical, names: Any, n_jobs: int, rows: Any, _: object
) -> Summary:
    source = read_source(rows, names)
    overrides = read_overrides(kinds, categorical, source.names)
    return summarise(source.dense() if overrides else source, overrides, n_jobs)


def _read_chunk(plan: Plan, rows: Any, _: object, n_jobs: int | None) -> Any:
    return read_by_plan(plan, Table(plan.schema, read_source(rows)), n_jobs)


def _tabulate(chosen: list[Descriptor], texts: list[str], sizes: pd.Series) -> pd.DataFrame:
    cluster, length = np.array([(d.cluster, len(d.runs)) for d in chosen], int).reshape(-1, 2).T
    inside, total = np.array([(d.inside, d.total) for d in chosen], float).reshape(-1, 2).T
    size = sizes.to_numpy()[cluster]
    return pd.DataFrame(
        {
            "cluster": sizes.index[cluster],
            "size": size,
            "descriptor": pd.Series(texts, dtype=str),
            "length": length,
            "support_inside": inside / size,
            "support_outside": (total - inside) / (sizes.sum() - size),
        }
    )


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
