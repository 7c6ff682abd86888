"""`select_k`: how many clusters a table has."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._clustering import nearest_centres
from .._table.arrays import is_dask
from .._table.options import check_switch
from .._table.schema import Categorical, Kinds
from ._arguments import read_ks, read_least_size, read_sample_weight, read_seed
from ._cnak import CNAK
from ._criteria import (
    VOTES,
    Criterion,
    Resampling,
    deciding_criteria,
    default_criteria,
    needs_neighbours,
    read_criteria,
)
from ._dask import bounded_sample
from ._encoding import Encoding
from ._labels import Candidate, sizes_of
from ._pool import CandidatePool, options_for, rows_seen
from ._predictors import estimator_input, labels_of
from ._progress import Runner
from ._ranking import Curves, Ranking
from ._results import Selection
from ._rule.default_rule import OPEN_KS, DefaultRule
from ._rule.sample import Options
from ._sweep import Fitted, KMeans, read_clusterers, sweep
from ._threads import limited_threads


def select_k(
    X: Any,
    k_range: Iterable[int] | None = None,
    *,
    estimator: Any = None,
    indices: Any = None,
    random_state: Any = 0,
    metric: Any = None,
    graph: Any = None,
    categorical: Categorical = False,
    kinds: Kinds = None,
    columns: Iterable[Any] | None = None,
    scale: bool | str = "auto",
    encode: bool = True,
    min_size: float | None = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    progress: bool | str = "auto",
) -> Selection:
    """Cluster a table in many ways, and choose the number of clusters.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Numbers, text or both, with or without missing cells; embeddings; or a sparse matrix.
        Identifiers, free text, dates and constant columns are left out, and `encoding` in the
        result says what happened to each column. A Dask table is fitted on a sample.
        With metric="precomputed", a square matrix of distances.
    k_range : iterable of int, optional
        The only numbers of clusters to consider. By default there is no limit, except that your
        own `estimator` is tried with 2 to 10.
    estimator : estimator, callable, or a list or dict of them, optional
        A scikit-learn-style clusterer or pipeline, or a function of (X, k) that returns labels.
        The default is k-means, mixtures, Leiden and MST-DCVI.
    indices : str, Gap, CNAK, Consensus or a list of them, optional
        Names from `fastcvi.registry.INDICES`, "gap", "cnak", "consensus" or "evidence"; several
        decide by mean rank. With "all", the classical indices vote, as in NbClust. By default the
        evidence decides, which rewards compact clusters with valleys or gaps between them.
        A vote, an elbow or a resampling judges k-means for 2 to 10, unless you say otherwise.
    random_state : int, RandomState, Generator or None, default 0
        Seeds everything, estimators included unless they have a seed of their own.
    metric : str or callable, optional
        "euclidean", "cosine", "haversine" and "precomputed" govern the candidates and the evidence
        too; any other is for the indices alone. The default is Hamming for categories, the cosine
        for sparse terms, and Euclidean for the rest.
    graph : sparse matrix of shape (n_rows, n_rows), optional
        Similarities between rows, such as scanpy's connectivities, in place of our neighbour graph.
    categorical : bool or list of column names, default False
        The numeric columns that hold codes.
    kinds : dict, optional
        The kind of some columns by name, where the inferred one is wrong.
    columns : list of column names, optional
        The only columns to cluster on.
    scale : "auto" or bool, default "auto"
        Whether numbers are standardised. "auto" does so unless they seem to share a unit, but
        gives your own `estimator` a table of numbers as it is.
    encode : bool, default True
        With False, your own `estimator` gets X untouched, text and missing cells included.
    min_size : int or float, optional
        The least size of a cluster: a number of rows, or a share below 1.
    sample_weight : array-like of shape (n_rows,), optional
        Whole weights are counts of rows. Others are first rescaled to a mean of 1.
    n_jobs : int, optional
        The number of threads, and joblib's `n_jobs` for the fits of your own estimator.
    progress : "auto" or bool, default "auto"
        "auto" shows a bar in a terminal or notebook when such fits take over two seconds.

    Returns
    -------
    Selection
        With `best_k`, `labels`, `structure`, `alternatives`, `verdict`, `table` and `predict`.
    """
    seed, chunked = read_seed(random_state), X if is_dask(X) else None
    check_switch("progress", progress)
    if not encode and estimator is None:
        raise ValueError("encode=False hands the table to your own estimator, but none was given")
    if chunked is not None:
        if graph is not None or metric == "precomputed":
            option = "graph=" if graph is not None else 'metric="precomputed"'
            raise ValueError(f"{option} needs all rows at once; pass X.compute()")
        X, sample_weight, min_size = bounded_sample(X, sample_weight, min_size, seed)
    with limited_threads(n_jobs):
        is_named = indices is not None
        encoding = Encoding(
            X, categorical, scale, metric, estimator is not None, is_named, kinds, columns, n_jobs
        )
        encoding.is_untouched = not encode
        ks, weights = (
            read_ks(k_range, encoding.n_rows),
            read_sample_weight(sample_weight, encoding.n_rows),
        )
        total = encoding.n_rows if weights is None else weights.sum()
        least = read_least_size(min_size, total)
        options = options_for(encoding, Options(scale, metric, graph, weights, seed, n_jobs))
        criteria = (
            read_criteria(indices, metric, weights is not None)
            if is_named
            else default_criteria(encoding, graph, metric)
        )
        rule, is_vote = DefaultRule(encoding.table, options), VOTES.name in criteria
        deciding = deciding_criteria(criteria, is_named)
        resamples = any(isinstance(c, Resampling) for c in criteria.values())

        curves: Curves = {}
        if estimator is None and not (resamples or is_vote or needs_neighbours(criteria)):
            pool = CandidatePool(
                rule.propose(ks, least / total), encoding, rule, options, on_sample=True
            )
            encoding.notes = rule.sample.prepared.notes
            if is_named:
                extended = [c._replace(labels=labels_of(c, pool)) for c in pool.candidates]
                pool = CandidatePool(extended, encoding, rule, options, most_rows=None)
        else:
            ks = ks or OPEN_KS
            candidates, neighbours, curves = _fit(
                estimator, criteria, encoding, options, ks, Runner(n_jobs, progress)
            )
            most = rows_seen(deciding, is_named)
            pool = CandidatePool(
                candidates, encoding, rule, options, most_rows=most, neighbours=neighbours
            )
            if is_vote:
                _exclude_small(pool, least)
        ranking = Ranking(pool, criteria, deciding, curves)
        _require_winner(ranking, least)
        selection = Selection(ranking, curves, ks[-1] if ks else None)
    if chunked is not None:
        selection.labels = selection.predict(chunked)
    return selection


def _fit(
    estimator: Any,
    criteria: dict[str, Criterion],
    encoding: Encoding,
    options: Options,
    ks: Sequence[int],
    runner: Runner,
) -> tuple[list[Candidate], list[Candidate], Curves]:
    """The estimators' clusterings for `ks` and for the k beside them, and resamplings' curves."""
    resamplings = [each for each in criteria.values() if isinstance(each, Resampling)]
    if resamplings and (encoding.is_untouched or options.weights is not None):
        raise ValueError(
            f"{resamplings[0].title} resamples encoded, unweighted rows, so it takes neither "
            "encode=False nor sample_weight"
        )
    chosen = {"k-means": KMeans(runner.threads)} if estimator is None else estimator
    clusterers = read_clusterers(chosen, options.seed)
    inputs = dict.fromkeys(clusterers, estimator_input(encoding, encoding.table))
    for method, clusterer in clusterers.items():
        if encoding.distances is not None and (
            clusterer.takes_distances() or encoding.is_untouched
        ):
            inputs[method] = encoding.distances
            if resamplings:
                raise ValueError(
                    f"{resamplings[0].title} needs coordinates, but {method} takes distances"
                )
    candidates = sweep(clusterers, inputs, options.weights, ks, runner)
    if all(c.labels is None for c in candidates):
        raise ValueError(
            f"no clustering could be made; {candidates[0].name}: {candidates[0].problem}"
        )
    neighbours = []
    if needs_neighbours(criteria):
        beside = sorted({k + step for k in ks for step in (-1, 1)} - {1, *ks})
        swept = {method: each for method, each in clusterers.items() if each.takes_k}
        neighbours = sweep(swept, inputs, options.weights, beside, runner)
    curves = {}
    for method, clusterer in clusterers.items():
        own = [c for c in candidates if c.method == method]
        found = {c.asked_k: c.labels for c in own if c.asked_k and c.labels is not None}
        for resampling in resamplings if found else []:
            if not clusterer.takes_k:
                raise ValueError(
                    f"{resampling.title} needs an estimator that takes k, not {method}"
                )
            curve = resampling.curve(encoding.points, clusterer, found, options.seed, runner)
            curves[resampling.name, method] = curve.rename_axis("k")
    if estimator is None and list(criteria) == [CNAK.name]:
        centroids = curves[CNAK.name, "k-means"]["centroids"]
        candidates = [
            _around(c, centroids[c.asked_k], encoding, options)
            for c in candidates
            if c.labels is not None
        ]
    return candidates, neighbours, curves


def _around(candidate: Candidate, centres: Any, encoding: Encoding, options: Options) -> Candidate:
    """The k-means candidate with CNAK's mean centroids in place of its own."""
    candidate.model.estimator.centres = centres
    names, labels = np.unique(
        nearest_centres(encoding.points, centres, n_jobs=options.n_jobs), return_inverse=True
    )
    return candidate._replace(labels=labels, model=Fitted(candidate.model.estimator, names))


def _exclude_small(pool: CandidatePool, least: float) -> None:
    """Before a vote, so that none is spent on a candidate that may not win."""
    for at, candidate in enumerate(pool.candidates):
        if least and pool.is_eligible[at] and (exclusion := _too_small(candidate, pool, least)):
            pool.exclusions[at], pool.is_eligible[at] = exclusion, False


def _too_small(candidate: Candidate, pool: CandidatePool, least: float) -> str:
    smallest = sizes_of(labels_of(candidate, pool), pool.options.weights).min()
    return f"its smallest cluster has only {smallest:,.0f} rows" * bool(smallest < least - 1e-9)


def _require_winner(ranking: Ranking, least: float) -> None:
    """Raises unless there is a winner. Its size is checked on all rows, which few others need."""
    pool = ranking.pool
    if pool.is_eligible.any() and not ranking.can_win.any():
        raise ValueError(
            f"no candidate could be scored; {ranking.problem(int(pool.is_eligible.argmax()))}"
        )
    while least:
        best = int(ranking.order[0])
        if not ranking.can_win[best]:
            raise ValueError(
                f"no candidate has at least {least:,.0f} rows in every cluster; allow smaller ones"
            )
        if not (exclusion := _too_small(pool.candidates[best], pool, least)):
            return
        ranking.exclude(best, exclusion)
