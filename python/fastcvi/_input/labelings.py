"""Several labelings of the same rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .arrays import is_frame, is_instance
from .labels import read_labels
from .tables import column_names


def read_labelings(
    labelings: Any, n_rows: int | None, noise_label: object, min_clusters: int = 2
) -> list[_core.Partition]:
    """From a list, a dict's values, an array's rows or a data frame's columns."""
    if isinstance(labelings, Mapping):
        labelings = labelings.values()
    elif is_instance(labelings, "pandas", "DataFrame"):
        labelings = [column for _, column in labelings.items()]
    elif is_frame(labelings):
        labelings = [labelings[name] for name in column_names(labelings)]
    partitions: list[_core.Partition] = []
    for place, labels in enumerate(labelings):
        if isinstance(labels, (int, float, str, np.generic)):
            raise ValueError("labelings must be a list of label arrays; pass [labels] for just one")
        try:
            partitions.append(read_labels(labels, n_rows, noise_label, min_clusters).partition)
        except ValueError as error:
            raise ValueError(f"labeling {place}: {error}") from None
        if len(partitions[-1]) != len(partitions[0]):
            raise ValueError(
                f"labeling {place} has {len(partitions[-1])} labels but labeling 0 has "
                f"{len(partitions[0])}; all must cover the same rows"
            )
    return partitions
