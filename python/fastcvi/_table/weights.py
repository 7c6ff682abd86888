"""Row weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import as_array


def read_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    """One finite weight for each row, none negative and not all 0."""
    if sample_weight is None:
        return None
    given = as_array(sample_weight, "sample_weight")
    try:
        weights = np.ma.filled(given.astype(np.float64), np.nan)
    except (TypeError, ValueError):
        raise ValueError("sample_weight must hold a number for each row") from None
    if weights.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"X has {n_rows} rows but sample_weight has shape {weights.shape}; give one weight "
            "for each row"
        )
    weights = weights.ravel()
    if (is_wrong := ~np.isfinite(weights) | (weights < 0)).any():
        row = is_wrong.argmax()
        raise ValueError(
            f"sample_weight has {weights[row]} at row {row}; weights must be finite and at least 0"
        )
    if not weights.any():
        raise ValueError("sample_weight is 0 for every row")
    return weights
