"""Points with their labels, and several labelings of the same rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .arrays import is_frame, is_instance
from .labels import read_labelled, read_labels_and_skipped, with_stand_ins
from .points import read_points
from .tables import as_table, column_names, table_shape


def read_clustered_points(
    X: Any, labels: Any, noise_label: object, min_clusters: int = 2
) -> tuple[NDArray[Any], _core.Partition]:
    table, found = read_labelled(X, labels, noise_label, min_clusters)
    return read_points(table), found.partition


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
    labelings: Any, noise_label: object, min_clusters: int = 2, X: Any = None
) -> tuple[Any, list[_core.Partition]]:
    """As `read_labelled`. A row has a stand-in only if every labeling skips it."""
    table = None if X is None else as_table(X)
    n_rows = None if X is None else table_shape(table)[0]
    partitions: list[_core.Partition] = []
    skipped_by_all = np.empty(0, np.intp)
    for place, (_, labels) in enumerate(name_labelings(labelings)):
        try:
            found, skipped = read_labels_and_skipped(
                labels, n_rows, noise_label, min_clusters, table
            )
        except ValueError as error:
            raise ValueError(f"labeling {place}: {error}") from None
        partitions.append(found.partition)
        if len(skipped_by_all) or not place:
            skipped_by_all = np.intersect1d(skipped_by_all, skipped) if place else skipped
        if len(partitions[-1]) != len(partitions[0]):
            raise ValueError(
                f"labeling {place} has {len(partitions[-1])} labels but labeling 0 has "
                f"{len(partitions[0])}; all must cover the same rows"
            )
    return with_stand_ins(table, skipped_by_all), partitions
