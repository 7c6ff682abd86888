"""Noise and tiny clusters, which must not decide a ranking."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import pairwise_distances_argmin

from .. import _core

_MAX_TREE_COLUMNS = 16
"""Wider rows are compared faster by a matrix product than in a search tree."""

Codes = NDArray[np.signedinteger[Any]]
"""Clusters numbered from 0, with -1 for noise."""


def renumbered(labels: Codes) -> Codes:
    """The same clusters, numbered without gaps from the largest down."""
    sizes = np.bincount(labels + 1)[1:]
    # The extra last place is the one that -1 reads.
    return np.append(np.argsort(np.argsort(-sizes, kind="stable")), -1)[labels]


def few_rows(n_rows: int) -> float:
    """A group of fewer rows than this is a few outliers, unless the others are as small."""
    return float(np.sqrt(n_rows) / 2)


def without_strays(labels: Codes) -> Codes:
    """`labels` with the rows of tiny clusters as noise."""
    sizes = np.bincount(labels + 1)[1:]
    if not sizes.any():
        return labels
    typical = sizes @ sizes / sizes.sum()
    tiny = sizes < min(few_rows(len(labels)), typical / 5)
    return renumbered(np.where(np.append(tiny, True)[labels], -1, labels))


def nearest_rows(known: NDArray[Any], others: NDArray[Any]) -> NDArray[np.int64]:
    """For each of `others`, the nearest of the `known` rows."""
    if not len(others):
        return np.empty(0, np.int64)
    if known.shape[1] > _MAX_TREE_COLUMNS:
        centre = known.mean(axis=0)
        return np.asarray(pairwise_distances_argmin(others - centre, known - centre))
    return _core.nearest_rows(np.concatenate([known, others]), len(known), False, None)


def filled(labels: Codes, points: NDArray[Any]) -> Codes:
    """`labels` with each noise row in the cluster of the nearest row that has one."""
    noise = labels < 0
    if not noise.any():
        return labels
    result = labels.copy()
    result[noise] = labels[~noise][nearest_rows(points[~noise], points[noise])]
    return result
