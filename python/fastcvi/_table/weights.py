"""Row weights. A whole weight equals that many copies of its row, and 0 equals leaving it out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import as_array, is_dask

_LIMITS = 1e-100, 1e100
"""Of the largest weight, so that products of weights stay in range."""


class Weighted:
    """Labels with their rows' weights, taken wherever labels are read."""

    def __init__(self, labels: Any, weights: Any) -> None:
        self.labels, self.weights = labels, weights


def with_weights(labels: Any, sample_weight: Any) -> Any:
    return labels if sample_weight is None else Weighted(labels, sample_weight)


def read_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    """One finite weight for each row, none negative and not all 0."""
    if sample_weight is None:
        return None
    weights = read_chunk_weights(sample_weight, n_rows)
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    return weights


def read_chunk_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    """As `read_weights`, for some of the rows, which may all weigh 0."""
    if is_dask(sample_weight):
        raise ValueError("sample_weight is a Dask collection but X is not; call its compute()")
    given = as_array(sample_weight, "sample_weight")
    try:
        if given.dtype.kind not in "biufO":
            raise TypeError
        weights = np.ascontiguousarray(np.ma.filled(given.astype(np.float64, copy=False), np.nan))
    except (TypeError, ValueError):
        raise ValueError("sample_weight must hold a number for each row") from None
    if weights.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"X has {n_rows} rows but sample_weight has shape {weights.shape}; "
            "give one weight for each row"
        )
    weights = weights.ravel()
    if not (weights.min(initial=0) >= 0 and weights.max(initial=0) < np.inf):
        row = np.argmin((weights >= 0) & (weights < np.inf))
        raise ValueError(
            f"sample_weight has {weights[row]} at row {row}; weights must be finite and at least 0"
        )
    if (largest := weights.max(initial=0)) and not _LIMITS[0] < largest < _LIMITS[1]:
        raise ValueError(f"sample_weight reaches {largest:g}; divide the weights by their mean")
    return weights
