"""`select_k`: how many clusters a table has."""

from collections.abc import Iterable
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils import check_random_state

from .. import _core
from .._table import check_count
from .._table.options import check_switch
from .._table.schema import Categorical, Kinds
from ._candidates import (
    Candidate,
    default_candidates,
    fitted_candidates,
    named,
    read_clusterers,
)
from ._cnak import CNAK, nearest_centroids
from ._criteria import Criterion, Resampling, default_criteria, read_criteria
from ._encoding import Encoding
from ._labelings import Labelings
from ._progress import Runner
from ._ranking import Curves, Ranking
from ._results import Selection
from ._scoring import Scorer

DEFAULT_K_RANGE = range(2, 11)


def select_k(
    X: Any,
    k_range: Iterable[int] = DEFAULT_K_RANGE,
    *,
    estimator: Any = None,
    indices: Any = None,
    random_state: Any = 0,
    metric: Any = None,
    categorical: Categorical = False,
    kinds: Kinds = None,
    scale: bool | str = "auto",
    n_jobs: int | None = None,
    progress: bool | str = "auto",
) -> Selection:
    """Cluster a table in many ways, and choose the number of clusters.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Numbers, text or both, with or without missing cells. Identifiers, free text, dates and
        constant columns are left out; `encoding` in the result says what happened to each.
    k_range : iterable of int, default range(2, 11)
        With this default alone, gaps in the density may show a larger k.
    estimator : estimator, callable, or a list or dict of them, optional
        A scikit-learn-style clusterer or pipeline, or a function of (X, k) that returns labels.
        The default is k-means, Ward and average linkage, mixtures and MST-DCVI.
    indices : str, Gap, CNAK, Consensus or a list of them, optional
        Names from `fastcvi.registry.INDICES`, "gap", "cnak", "consensus" or "evidence"; several
        decide by mean rank. By default the evidence decides: the bits that a clustering saves
        in describing the table.
    random_state : int, RandomState, Generator or None, default 0
        Seeds everything, estimators included unless they have a seed of their own.
    metric : str or callable, optional
        For the indices. The default is Hamming for categories and Euclidean for the rest.
    categorical : bool or list of column names, default False
        The numeric columns that hold codes.
    kinds : dict, optional
        What some columns are, where the guess is wrong: `{"zip": "category"}`, or the levels of a
        rating in order.
    scale : "auto" or bool, default "auto"
        Whether numbers are standardised. "auto" does so if their units seem to differ, but gives
        your own `estimator` a table of numbers as it is.
    n_jobs : int, optional
        The threads for scoring, and joblib's `n_jobs` for the fits.
    progress : "auto" or bool, default "auto"
        "auto" shows a bar in a terminal or notebook when a stage takes over two seconds.

    Returns
    -------
    Selection
        With `best_k`, `labels`, `has_structure`, `table`, `verdict` and `plot()`.
    """
    ks, seed = _read_ks(k_range), _read_seed(random_state)
    _core.thread_count(n_jobs)
    check_switch("progress", progress)
    runner = Runner(n_jobs, progress)
    encoding = Encoding(
        X, categorical, scale, metric, estimator is not None, indices is not None, kinds
    )
    criteria = default_criteria(encoding) if indices is None else read_criteria(indices)
    resamplings = [each for each in criteria.values() if isinstance(each, Resampling)]
    scorer = Scorer(encoding, metric is not None, seed, n_jobs)

    curves: Curves = {}
    if estimator is None and not resamplings:
        open_ended = k_range == DEFAULT_K_RANGE if isinstance(k_range, range) else False
        candidates = default_candidates(scorer.evidence, ks, open_ended, seed, runner)
        labelings = Labelings(candidates, scorer.evidence, encoding.n_rows)
        if indices is not None or scorer.evidence.sample.is_whole:
            candidates = [c._replace(labels=labelings[c.name]) for c in candidates]
    else:
        candidates, curves = _fit(estimator, criteria, encoding, ks, seed, runner)
        labelings = Labelings(candidates, None, encoding.n_rows)
    if not labelings:
        raise ValueError(
            f"no clustering could be made; {candidates[0].name}: {candidates[0].problem}"
        )

    ranking = Ranking(candidates, scorer, indices is not None)
    deciding = ranking.add_all(criteria, curves)
    table = ranking.table(list(criteria), deciding)
    best = table["rank"].idxmin()
    if ranking.sound.any() and not ranking.can_win:
        raise ValueError(f"no candidate could be scored; {table['problem'][ranking.sound].iloc[0]}")
    return Selection(
        *(table, best, ranking.winners, criteria, encoding, ranking.n_scored, deciding),
        best_k=int(table["k"][best]),
        labels=labelings[best],
        labelings=labelings,
        curves=curves,
        _last_k=ks[-1],
        _test_structure=partial(_has_structure, ranking, resamplings, curves),
    )


def _fit(
    estimator: Any,
    criteria: dict[str, Criterion],
    encoding: Encoding,
    ks: list[int],
    seed: int,
    runner: Runner,
) -> tuple[list[Candidate], Curves]:
    """The estimators' clusterings of all rows, and the curves of the criteria that refit them."""
    chosen = {"k-means": KMeans(n_init=3)} if estimator is None else estimator
    clusterers = read_clusterers(chosen, seed)
    data = encoding.points if encoding.unchanged is None else encoding.unchanged
    candidates = fitted_candidates(clusterers, data, ks, runner)
    resamplings = [each for each in criteria.values() if isinstance(each, Resampling)]
    curves = {}
    for method, clusterer in clusterers.items():
        own = [c for c in candidates if c.method == method]
        found = {c.asked_k: c.labels for c in own if c.asked_k and c.labels is not None}
        for resampling in resamplings if found else []:
            if not clusterer.takes_k:
                raise ValueError(
                    f"{resampling.title} needs an estimator that takes k, not {method}"
                )
            curve = resampling.curve(encoding.points, clusterer, found, seed, runner)
            curves[resampling.name, method] = curve.rename_axis("k")
    if estimator is None and list(criteria) == [CNAK.name] and curves:
        centroids = curves[CNAK.name, "k-means"]["centroids"].drop(1)
        candidates = [
            named("k-means", k, nearest_centroids(encoding.points, each))
            for k, each in centroids.items()
        ]
    return candidates, curves


def _has_structure(ranking: Ranking, resamplings: list[Resampling], curves: Curves) -> bool:
    """Gap and CNAK can answer "one cluster" themselves; otherwise the evidence decides."""
    picks = [
        resampling.pick(curve)
        for resampling in resamplings
        for (name, _), curve in curves.items()
        if name == resampling.name and 1 in curve.index
    ]
    return max(picks) > 1 if picks else ranking.has_structure()


def _read_ks(k_range: Any) -> list[int]:
    if not isinstance(k_range, Iterable):
        raise ValueError(f"k_range must list the k to try, as range(2, 11) does; got {k_range!r}")
    ks = sorted({check_count("each k of k_range", k) for k in k_range} - {1})
    if not ks:
        raise ValueError(f"k_range must hold a k of at least 2; got {k_range!r}")
    return ks


def _read_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    random = check_random_state(random_state)
    return int(random_state) if isinstance(random_state, Integral) else int(random.randint(2**31))
