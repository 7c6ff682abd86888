"""Metrics that are the cosine or the Euclidean distance of transformed rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._chunks import Data, InMemory, Source
from ..._table import as_scipy_sparse, read_points

Rows = NDArray[np.float64]

_MAX_CONDITION = 1e10
"""Of the correlations. Beyond it, whitening would only magnify rounding."""


def _centred_rows(x: Rows) -> Rows | None:
    return x - x.mean(axis=1, keepdims=True) if np.ptp(x, axis=1).all() else None


def _standardised(x: Rows) -> Rows | None:
    spreads = x.std(axis=0, ddof=1)
    is_usable = np.ptp(x, axis=0).all() and np.isfinite(spreads).all()
    return (x - x.mean(axis=0)) / spreads if is_usable else None


def _whitened(x: Rows) -> Rows | None:
    z = _standardised(x)
    if z is None or len(z) <= z.shape[1] or not np.isfinite(z).all():
        return None
    variances, axes = np.linalg.eigh(z.T @ z / (len(z) - 1))
    if variances[0] * _MAX_CONDITION < variances[-1]:
        return None
    return np.asarray(z @ (axes / np.sqrt(variances)))


_EQUIVALENTS: dict[str | None, tuple[Callable[[Rows], Rows | None], str]] = {
    "correlation": (_centred_rows, "cosine"),
    "seuclidean": (_standardised, "euclidean"),
    "mahalanobis": (_whitened, "euclidean"),
}


def with_equivalent_metric(
    sources: Sequence[Source], metric: Any, name: str | None
) -> tuple[Sequence[Source], Any]:
    """The transformed rows and their metric, or else the arguments as they are.

    Rows on which the metric is undefined are left to scikit-learn, whose route names the fault.
    """
    held = [source for source in sources if isinstance(source, InMemory)]
    if name not in _EQUIVALENTS or not held or as_scipy_sparse(held[0].data.table) is not None:
        return sources, metric
    transform, equivalent = _EQUIVALENTS[name]
    with np.errstate(all="ignore"):
        rows = transform(np.asarray(held[0].data.form(read_points), np.float64))
    if rows is None or not np.isfinite(rows).all():
        return sources, metric
    data = Data(rows)
    return [InMemory(data, source.labels, source.n_jobs) for source in held], equivalent
