"""Cluster-wise stability under the bootstrap (Hennig 2007)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._table import check_count
from .._table.tables import as_table, table_shape, take_rows
from ._arguments import read_seed
from ._distances import between
from ._labels import Candidate, Codes, sizes_of
from ._pool import CandidatePool
from ._predictors import estimator_input, labels_of
from ._progress import Runner
from ._rule.candidates import CandidateFitter
from ._sweep import Clusterer
from ._threads import limited_threads

DISSOLVED = 0.5
"""At or below this Jaccard similarity, Hennig counts a cluster as not found again."""

Refit = Callable[[NDArray[np.intp], NDArray[np.float64]], Codes]
"""From some rows and their weights to their labels."""


def stability(
    X: Any,
    estimator: Any,
    *,
    n_resamples: int = 20,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """How well each of an estimator's clusters comes back when resamples of X are clustered.

    This is the cluster-wise bootstrap of Hennig (2007), R's `fpc::clusterboot`. Each cluster is
    compared with its most similar one in each resample, on the rows that the resample holds. A row
    that is drawn several times is clustered once.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        The estimator gets it as it is.
    estimator : estimator or callable
        A scikit-learn-style clusterer or pipeline with its own settings, or a function of X that
        returns labels. It need not take a k.
    n_resamples : int, default 20
    random_state : int, RandomState, Generator or None, default 0
    n_jobs : int, optional
        joblib's `n_jobs` for the fits.

    Returns
    -------
    DataFrame
        Indexed by cluster: its `size`, its mean `jaccard` similarity, and the share of resamples
        in which it `dissolved` (0.5 or less). Above 0.75 it is stable; below 0.6, do not trust it.
    """
    seed, table = read_seed(random_state), as_table(X)
    is_function = callable(estimator) and not hasattr(estimator, "fit")
    clusterer = Clusterer(partial(_without_k, estimator) if is_function else estimator, seed)
    with limited_threads(n_jobs):
        labels, fitted = clusterer.fit(table, None)
    refit = partial(_refit_estimator, clusterer, None, table, None)
    weights = np.ones(table_shape(table)[0])
    found = _bootstrap(labels, weights, refit, n_resamples, seed, Runner(n_jobs, "auto"))
    return _table(found, sizes_of(labels), fitted.names)


def of_candidate(
    candidate: Candidate, pool: CandidatePool, n_resamples: int, random_state: Any
) -> pd.DataFrame:
    options, labels = pool.options, labels_of(candidate, pool)
    refit: Refit
    weights: NDArray[Any]
    if isinstance(candidate.spec[0], Clusterer):
        table = as_table(estimator_input(pool.encoding, pool.encoding.table))
        clusterer, k = candidate.spec
        refit = partial(_refit_estimator, clusterer, k, table, options.weights)
        if (distances := pool.encoding.distances) is not None and clusterer.takes_distances():
            refit = partial(
                _refit_estimator, clusterer, k, distances, options.weights, take=between
            )
        rows, weights = np.arange(len(labels)), np.ones(len(labels))
    else:
        sample = pool.rule.sample
        refit = partial(_refit_sample, sample, candidate.spec)
        rows, weights = sample.rows, sample.weights
    runner = Runner(options.n_jobs, False)
    found = _bootstrap(labels[rows], weights, refit, n_resamples, read_seed(random_state), runner)
    return _table(found, sizes_of(labels, options.weights), np.arange(candidate.k))


def _without_k(function: Callable[[Any], Any], X: Any, k: None) -> Any:
    return function(X)


def _refit_estimator(
    clusterer: Clusterer,
    k: int | None,
    table: Any,
    weights: Any,
    rows: NDArray[np.intp],
    _: Any,
    take: Callable[[Any, Any], Any] = take_rows,
) -> Codes:
    return clusterer.fit(take(table, rows), k, None if weights is None else weights[rows])[0]


def _refit_sample(sample: Any, spec: Any, rows: NDArray[np.intp], weights: Any) -> Codes:
    if len(rows) < 4:
        return np.arange(len(rows))
    [candidate] = CandidateFitter(sample.subset(rows, weights)).make([spec])
    assert candidate.labels is not None
    return candidate.labels


def _bootstrap(
    labels: Codes, weights: NDArray[Any], refit: Refit, n_resamples: int, seed: int, runner: Runner
) -> NDArray[np.float64]:
    """The similarities, by resample and cluster. NaN where a resample holds none of a cluster."""
    seeds = [[seed, each] for each in range(check_count("n_resamples", n_resamples))]
    return np.array(
        runner.run(
            "stability", [partial(_resample, labels, weights, refit, each) for each in seeds]
        )
    )


def _resample(
    labels: Codes, weights: NDArray[Any], refit: Refit, seed: list[int]
) -> NDArray[np.float64]:
    # A row of weight w stands for w rows, each of which is drawn at least once with this chance.
    drawn = np.random.default_rng(seed).binomial(np.ceil(weights).astype(np.int64), 1 - np.exp(-1))
    drawn = drawn * weights / np.ceil(weights)
    rows = np.flatnonzero(drawn)
    return best_jaccards(labels[rows], refit(rows, drawn[rows]), drawn[rows], int(labels.max()) + 1)


def best_jaccards(
    first: Codes, second: Codes, weights: NDArray[Any], k: int
) -> NDArray[np.float64]:
    """For each of the `k` clusters of `first`, its best Jaccard similarity in `second`."""
    width = int(second.max()) + 2
    pairs, places = np.unique((first + np.intp(1)) * width + second + 1, return_inverse=True)
    shared, (ours, theirs) = np.bincount(places, weights), np.divmod(pairs, width)
    sizes = np.bincount(ours, shared, k + 1)
    similarities = shared / (sizes[ours] + np.bincount(theirs, shared)[theirs] - shared)
    best = np.where(sizes > 0, 0, np.nan)
    np.maximum.at(best, ours, similarities * (theirs > 0))
    return best[1:]


def _table(found: NDArray[np.float64], sizes: NDArray[Any], names: NDArray[Any]) -> pd.DataFrame:
    similarities = pd.DataFrame(found, columns=pd.Index(names, name="cluster"))
    dissolved = (similarities <= DISSOLVED).sum() / similarities.count()
    return pd.DataFrame({"size": sizes, "jaccard": similarities.mean(), "dissolved": dissolved})
