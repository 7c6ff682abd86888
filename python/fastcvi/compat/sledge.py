"""The functions of the `sledge` package, with its defaults and return types."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._indices import sledge as _index
from .._table import check_choice
from ._shared import aligned, cluster_scores, descriptors, particularize_descriptors

__all__ = [
    "particularize_descriptors",
    "semantic_descriptors",
    "sledge_curve",
    "sledge_score",
    "sledge_score_clusters",
]

_SAME_SCORE = 1e-12


def semantic_descriptors(
    X: Any, labels: Any, particular_threshold: float | None = None
) -> pd.DataFrame:
    """The support of each feature (columns) in each cluster (rows)."""
    return descriptors(X, labels, particular_threshold)


def sledge_score_clusters(
    X: Any,
    labels: Any,
    particular_threshold: float | None = None,
    aggregation: str | None = "harmonic",
) -> pd.Series | pd.DataFrame:
    """Each cluster's score, or its S, L, E and D if `aggregation` is None."""
    return cluster_scores(X, labels, particular_threshold, aggregation)


def sledge_score(
    X: Any, labels: Any, particular_threshold: float | None = None, aggregation: str = "harmonic"
) -> np.float64:
    """`fastcvi.sledge_score`, but with the harmonic mean as the default."""
    return np.float64(_index.sledge_score(X, aligned(X, labels), particular_threshold, aggregation))


def sledge_curve(
    X: Any, labels: Any, particular_threshold: float | None = 0.0, aggregation: str = "harmonic"
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The share of the clusters that score at least each threshold.

    Returns
    -------
    fractions : ndarray
    thresholds : ndarray
        0, the distinct scores in ascending order, then 1 unless every score is 1.
    """
    check_choice("aggregation", aggregation, _index.AGGREGATIONS)
    scores = _index.sledge_score_clusters(X, aligned(X, labels), particular_threshold, aggregation)
    scores.sort()
    distinct = scores[np.diff(scores, prepend=-1) > _SAME_SCORE]
    thresholds = np.concatenate([[0], distinct, [1] if scores[0] < 1 - _SAME_SCORE else []])
    return (len(scores) - scores.searchsorted(thresholds - _SAME_SCORE)) / len(scores), thresholds
