"""Points with their labels, and several labelings of the same rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .arrays import is_frame, is_instance
from .labels import Labels, read_labelled, read_labels_and_skipped, with_stand_ins
from .metrics import Measured, read_measured
from .points import read_points
from .schema.overrides import Categorical
from .tables import as_table, column_names, table_shape
from .weights import with_weights


def read_clustered_points(
    X: Any, labels: Any, noise_label: object, min_clusters: int = 2
) -> tuple[NDArray[Any], _core.Partition]:
    table, found = read_labelled(X, labels, noise_label, min_clusters)
    return read_points(table), found.partition


def read_clustered(
    X: Any,
    labels: Any,
    metric: str,
    categorical: Categorical,
    noise_label: object,
    n_jobs: int | None,
) -> tuple[Measured, _core.Partition]:
    """As `read_clustered_points`, under any metric. Both may have been read already."""
    if not isinstance(X, Measured):
        X, labels = read_labelled(X, labels, noise_label)
    weights = labels.partition.weights if metric == "gower" else None
    return read_measured(X, metric, categorical, weights, n_jobs), labels.partition


def name_labelings(labelings: Any) -> list[tuple[Any, Any]]:
    """Each labeling of a list, a dict, an array's rows or a frame's columns, with its name."""
    if isinstance(labelings, Mapping) or is_instance(labelings, "pandas", "DataFrame"):
        named = list(labelings.items())
    elif is_frame(labelings):
        named = [(name, labelings[name]) for name in column_names(labelings)]
    else:
        named = list(enumerate(labelings))
    if any(isinstance(labels, (int, float, str, np.generic)) for _, labels in named):
        raise ValueError("labelings must be a list of label arrays; pass [labels] for just one")
    return named


def read_labelings(
    labelings: Any,
    noise_label: object,
    min_clusters: int = 2,
    X: Any = None,
    sample_weight: Any = None,
) -> tuple[Any, list[Labels]]:
    """As `read_labelled`. A row has a stand-in only if every labeling skips it."""
    table = None if X is None else as_table(X)
    n_rows = None if X is None else table_shape(table)[0]
    read: list[Labels] = []
    skipped_by_all = np.empty(0, np.intp)
    for place, (_, labels) in enumerate(name_labelings(labelings)):
        try:
            found, skipped = read_labels_and_skipped(
                with_weights(labels, sample_weight), n_rows, noise_label, min_clusters, table
            )
        except ValueError as error:
            raise ValueError(f"labeling {place}: {error}") from None
        read.append(found)
        if len(skipped_by_all) or not place:
            skipped_by_all = np.intersect1d(skipped_by_all, skipped) if place else skipped
        if len(found.partition) != len(read[0].partition):
            raise ValueError(
                f"labeling {place} has {len(found.partition)} labels but labeling 0 has "
                f"{len(read[0].partition)}; all must cover the same rows"
            )
    return with_stand_ins(table, skipped_by_all), read
