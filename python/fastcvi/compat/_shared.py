"""What the two packages have in common."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._counting import count_table, reader
from .._indices.sledge import sledge_score_clusters
from .._table import check_fraction


def particularize_descriptors(descriptors: Any, particular_threshold: float = 1.0) -> Any:
    """Sets to 0, in place, each support that is low for its feature, and returns `descriptors`.

    Parameters
    ----------
    descriptors : DataFrame of shape (n_clusters, n_features)
    particular_threshold : float from 0 to 1
        A support stays if it is at least this far along the way from its column's lowest to its
        highest.
    """
    threshold = check_fraction("particular_threshold", particular_threshold)
    supports = np.asarray(descriptors, dtype=np.float64)
    descriptors[(_core.particularize(supports, threshold) == 0) & (supports > 0)] = 0
    return descriptors


def descriptors(X: Any, labels: Any, particular_threshold: float | None) -> pd.DataFrame:
    labels = aligned(X, labels)
    counts = count_table(X, labels, reader(False), -1, None).counts
    layout, features = counts.layout, counts.features()
    supports = counts.supports()[:, features]
    if particular_threshold is not None:
        threshold = check_fraction("particular_threshold", particular_threshold)
        supports = _core.particularize(supports, threshold)
    if isinstance(layout.names, range):
        layout = layout._replace(names=[f"X{place}" for place in layout.names])
    columns = layout.names if isinstance(features, slice) else layout.feature_names(features)
    index = pd.Index(counts.clusters, name=labels.name if isinstance(labels, pd.Series) else None)
    return pd.DataFrame(supports, index=index, columns=columns)


def cluster_scores(
    X: Any,
    labels: Any,
    particular_threshold: float | None,
    aggregation: str | None,
    weights: Iterable[float] | None = None,
) -> pd.Series | pd.DataFrame:
    scores = sledge_score_clusters(
        X, aligned(X, labels), particular_threshold, aggregation, weights=weights
    )
    return pd.Series(scores) if aggregation else pd.DataFrame(scores, columns=list("SLED"))


def aligned(X: Any, labels: Any) -> Any:
    """A Series of labels in the order of the rows of a DataFrame, matched by index."""
    if not (isinstance(X, pd.DataFrame) and isinstance(labels, pd.Series)):
        return labels
    if labels.index.equals(X.index):
        return labels
    if len(labels) == len(X) and labels.index.is_unique and X.index.is_unique:
        places = labels.index.get_indexer(X.index)
        if (places >= 0).all():
            return labels.iloc[places]
    raise ValueError(
        "the index of labels does not cover the same rows as the index of X, each once; "
        "pass labels.to_numpy() to match them by position"
    )
