"""The functions of the `sledgehammer` package, with its defaults and return types."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._indices.sledge import sledge_score as _score
from ._shared import aligned, cluster_scores, descriptors, particularize_descriptors

__all__ = [
    "particularize_descriptors",
    "semantic_descriptors",
    "sledgehammer_score",
    "sledgehammer_score_clusters",
]

_WEIGHTS = (0.3, 0.1, 0.5, 0.1)


def semantic_descriptors(
    X: Any, labels: Any, particular_threshold: float | None = None, report_form: bool = False
) -> pd.DataFrame | dict[Any, pd.Series]:
    """The support of each feature (columns) in each cluster (rows).

    With `report_form`, a dict from each cluster to its supports above 0, highest first.
    """
    supports = descriptors(X, labels, particular_threshold)
    if not report_form:
        return supports
    return {
        cluster: row[row.to_numpy() > 0].sort_values(ascending=False)
        for cluster, row in supports.iterrows()
    }


def sledgehammer_score_clusters(
    X: Any,
    labels: Any,
    W: Iterable[float] = _WEIGHTS,
    particular_threshold: float | None = None,
    aggregation: str | None = "median",
) -> pd.Series | pd.DataFrame:
    """Each cluster's score, or its S, L, E and D times `W` if `aggregation` is None."""
    return cluster_scores(X, labels, particular_threshold, aggregation, W)


def sledgehammer_score(
    X: Any,
    labels: Any,
    W: Iterable[float] = _WEIGHTS,
    particular_threshold: float | None = None,
    aggregation: str = "median",
) -> np.float64:
    """SLEDgeH: `fastcvi.sledge_score` with the weights `W`."""
    return np.float64(_score(X, aligned(X, labels), particular_threshold, aggregation, weights=W))
