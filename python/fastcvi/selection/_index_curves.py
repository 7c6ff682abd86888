"""The indices that judge a clustering by the curve of their values against k."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..registry import Index
from ._pool import CandidatePool
from ._scoring import Score

_LEAST_POINTS = 4
"""With k = 1. A shorter curve has one bend, which would be the elbow whatever the data."""


class Swept(NamedTuple):
    scores: dict[int, Score]
    """By the candidate's place."""
    beside: dict[str, dict[int, float]]
    """For each method, the values at k = 1 and at the k beside those asked for."""


def score_sweeps(pool: CandidatePool, indices: list[Index]) -> dict[str, Swept]:
    """Method by method, since a clustering's neighbours are those that were made in its way."""
    found = {index.name: Swept({}, {}) for index in indices}
    labels, candidates = pool.scored_labels, pool.candidates
    for method in dict.fromkeys(candidates[at].method for at in labels):
        own = [at for at in labels if candidates[at].method == method]
        others = {1: np.zeros_like(labels[own[0]])} | {
            c.k: c.labels[pool.scorer.rows]
            for c in pool.neighbours
            if c.method == method and c.labels is not None
        }
        labelings = [*(labels[at] for at in own), *others.values()]
        for name, scores in pool.scorer.scores(indices, labelings).items():
            found[name].scores.update(zip(own, scores, strict=False))
            beside = zip(others, scores[len(own) :], strict=True)
            found[name].beside[method] = {k: v for k, v in beside if not isinstance(v, ValueError)}
    return found


def read_curves(
    index: Index, pool: CandidatePool, values: NDArray[np.float64], swept: Swept
) -> tuple[NDArray[np.float64], dict[str, pd.DataFrame]]:
    """Each candidate's cost by the index's rule, or NaN if it has none; and each method's curve."""
    better = max if index.higher_is_better else min
    costs, curves = np.full(len(values), np.nan), {}
    for method, beside in swept.beside.items():
        own = {at: c.k for at, c in enumerate(pool.candidates) if c.method == method}
        curve = {k: value for k, value in beside.items() if k == 1 or not index.by_ratio}
        for at, k in own.items():
            if not np.isnan(values[at]):
                curve[k] = better(values[at], curve.get(k, values[at]))
        curves[method] = pd.DataFrame({"score": curve}).sort_index().rename_axis("k")
        if "elbow" not in index.picks_by or len({1, *curve}) >= _LEAST_POINTS:
            by_k = index.costs(curve, curve.values())
            costs[list(own)] = [by_k.get(k, np.nan) for k in own.values()]
    return costs, curves
