"""Several labelings of the same rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .arrays import is_frame, is_instance
from .labels import read_labels
from .tables import column_names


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
    labelings: Any, n_rows: int | None, noise_label: object, min_clusters: int = 2
) -> list[_core.Partition]:
    partitions: list[_core.Partition] = []
    for place, (_, labels) in enumerate(name_labelings(labelings)):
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
