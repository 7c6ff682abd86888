"""Labels as the selection passes them around, and what is done about noise and tiny clusters."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._clustering import nearest_centres

Codes = NDArray[np.signedinteger[Any]]
"""Clusters numbered from 0, with -1 for noise."""


class Candidate(NamedTuple):
    name: Any
    labels: Codes | None
    """For all rows of the table, or for the rule's sample. None if there is a `problem`."""
    method: str = ""
    asked_k: int | None = None
    problem: str = ""
    model: Any = None
    """What can label new rows, if the method leaves such a thing."""
    spec: Any = None
    """What the method needs to cluster other rows in the same way."""

    @property
    def k(self) -> int:
        return (self.asked_k or 0) if self.labels is None else int(self.labels.max()) + 1


def named(method: str, k: int, labels: Codes | None, **more: Any) -> Candidate:
    return Candidate(f"{method}, k={k}", labels, method, k, **more)


def sizes_of(labels: Codes, weights: Any = None) -> NDArray[Any]:
    return np.bincount(labels + 1, weights)[1:]


def by_size(labels: Codes, weights: Any = None) -> tuple[Codes, NDArray[np.intp]]:
    """The same clusters, numbered without gaps from the largest down, and their old numbers."""
    sizes = sizes_of(labels, weights).round(6)
    old = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    # The extra last place is the one that -1 reads.
    new = np.full(len(sizes) + 1, -1, np.int32)
    new[old] = np.arange(len(old))
    return new[labels], old


def outlier_limit(sizes: NDArray[Any], n_rows: float) -> float:
    """A cluster of fewer rows is just some outliers: a few rows, unless the others are as small."""
    return float(min(np.sqrt(n_rows) / 2, sizes @ sizes / sizes.sum() / 5))


def without_outliers(labels: Codes) -> Codes:
    """`labels` with tiny clusters as noise."""
    sizes = sizes_of(labels)
    if not sizes.any():
        return labels
    is_tiny = sizes < outlier_limit(sizes, len(labels))
    return by_size(np.where(np.append(is_tiny, True)[labels], -1, labels))[0]


def filled(labels: Codes, points: Any, n_jobs: int | None) -> Codes:
    """`labels` with each noise row in the cluster of the nearest row that has one."""
    is_noise = labels < 0
    if is_noise.all() or not is_noise.any():
        return labels
    result = labels.copy()
    nearest = nearest_centres(points[is_noise], points[~is_noise], n_jobs=n_jobs)
    result[is_noise] = labels[~is_noise][nearest]
    return result
