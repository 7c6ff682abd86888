"""SLEDge, which scores a clustering by how well its clusters can be described."""

from collections.abc import Iterable
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._counting import count_table, mine_features, reader
from .._table import check_choice, check_count, check_fraction
from .._table.features import Categorical
from .._table.weights import with_weights

AGGREGATIONS = ("median", "harmonic", "geometric")


def sledge_score(
    X: Any,
    labels: Any,
    particular_threshold: float | None = None,
    aggregation: str = "median",
    *,
    weights: Iterable[float] | None = None,
    min_support: float = 0.0,
    max_len: int | None = 1,
    categorical: Categorical = False,
    sample_weight: Any = None,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """SLEDge (Aquino, Curtis and Verri 2023), from 0 to 1. Higher is better.

    The mean, over the clusters, of a score of the features that describe each one: their Support,
    the Length of the description, their Exclusivity, and the Difference among their supports.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Columns of 0 and 1, text or categories; dense, sparse or Dask. Cells may be missing.
    labels : array-like of shape (n_rows,)
    particular_threshold : float from 0 to 1, optional
        A feature describes a cluster only if its support there is at least this far along the
        way from its lowest support in any cluster to its highest.
    aggregation : {"median", "harmonic", "geometric"}
        How a cluster's S, L, E and D become one score.
    weights : four numbers, optional
        Factors for S, L, E and D, used as they are. SLEDgeH has (0.3, 0.1, 0.5, 0.1).
    min_support : float from 0 to 1
        Lower supports count as 0.
    max_len : int or None
        Descriptors are sets of up to this many features; None sets no bound.
    categorical : bool or list of column names
        Take the numbers in all columns, or in these, as codes for categories.
    sample_weight : array-like of shape (n_rows,), optional
        A row counts as this many copies of itself.
    noise_label : default -1
        Rows with this label are left out.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Raises
    ------
    ValueError
        If a number is neither 0 nor 1, or if there are more than 2,000,000 frequent itemsets.
    """
    check_choice("aggregation", aggregation, AGGREGATIONS)
    scores = sledge_score_clusters(
        X,
        labels,
        particular_threshold,
        aggregation,
        weights=weights,
        min_support=min_support,
        max_len=max_len,
        categorical=categorical,
        sample_weight=sample_weight,
        noise_label=noise_label,
        n_jobs=n_jobs,
    )
    return float(np.add.reduce(scores)) / len(scores)


def sledge_score_clusters(
    X: Any,
    labels: Any,
    particular_threshold: float | None = None,
    aggregation: str | None = "median",
    *,
    weights: Iterable[float] | None = None,
    min_support: float = 0.0,
    max_len: int | None = 1,
    categorical: Categorical = False,
    sample_weight: Any = None,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """The SLEDge of each cluster, in sorted label order.

    Takes the arguments of `sledge_score`, and also `aggregation=None`.

    Returns
    -------
    ndarray of shape (n_clusters,)
        Or of shape (n_clusters, 4), holding S, L, E and D, if `aggregation` is None.
    """
    check_choice("aggregation", aggregation, (*AGGREGATIONS, None))
    min_support = check_fraction("min_support", min_support)
    if particular_threshold is not None:
        particular_threshold = check_fraction("particular_threshold", particular_threshold)
    if max_len is not None:
        check_count("max_len", max_len)
    factors = _check_weights(weights)
    read = reader(categorical, stored_zeros=max_len != 1)
    counted = count_table(
        X,
        with_weights(labels, sample_weight),
        read,
        noise_label,
        n_jobs,
        may_be_sparse=max_len == 1,
    )
    counts = counted.counts
    table, sizes = counts.present, counts.sizes
    if max_len == 1 and counts.missing is not None:
        table, sizes = counts.supports(), np.ones_like(sizes)
    if isinstance(features := counts.features(), np.ndarray):
        table = table.take(features, axis=1)
    if max_len != 1:
        levels = mine_features(counted, min_support, max_len)[1]
        table = np.hstack([table, *(level.counts for level in levels)])
    bounds = (min_support, particular_threshold)
    scores = _core.sledge(table, sizes, bounds, factors, aggregation, n_jobs)
    return scores if aggregation else scores.reshape(-1, 4)


def _check_weights(weights: Iterable[float] | None) -> tuple[float, ...]:
    if weights is None:
        return (1.0, 1.0, 1.0, 1.0)
    try:
        factors = tuple(map(float, weights))
    except (TypeError, ValueError):
        factors = ()
    if len(factors) != 4 or not all(0 <= factor < inf for factor in factors):
        raise ValueError(
            f"weights must be four numbers of at least 0, for S, L, E and D; got {weights!r}"
        )
    return factors
