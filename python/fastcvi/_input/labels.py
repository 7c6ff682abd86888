"""Labels of any kind, renumbered 0..k-1 in sorted order."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .arrays import borrowable


class Labels(NamedTuple):
    partition: _core.Partition
    names: NDArray[Any]
    """Each cluster's own label."""


def read_labels(labels: Any, n_rows: int, noise_label: object, min_clusters: int = 2) -> Labels:
    array = np.asarray(labels)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"labels must be 1-D, one for each row, but have shape {array.shape}")
    if len(array) != n_rows:
        raise ValueError(f"X has {n_rows} rows but there are {len(array)} labels")
    if array.dtype.kind == "i" and (noise_label is None or isinstance(noise_label, int)):
        column = borrowable(np.ascontiguousarray(array))[:, None]
        partition, names = _core.encode_labels(column, noise_label)
    else:
        values, codes = np.unique(array, return_inverse=True)
        noise = next((i for i, value in enumerate(values.tolist()) if value == noise_label), None)
        partition, kept = _core.encode_labels(codes[:, None], noise)
        names = values[kept]
    if len(names) < min_clusters:
        message = f"labels must hold at least {min_clusters} clusters, but hold {len(names)}"
        if partition.sizes.sum() < n_rows:
            message += (
                f" once rows labelled {noise_label!r} are left out as noise; "
                "pass noise_label=None to count them as a cluster"
            )
        raise ValueError(message)
    return Labels(partition, names)
