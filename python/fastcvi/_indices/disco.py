"""DISCO, the density-based silhouette that also judges noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table import Labels, check_count
from .._table.labels import read_labels_and_skipped, with_stand_ins
from .._table.metrics import Measured, read_measured
from .._table.schema.overrides import Categorical
from .._table.tables import as_table, table_shape

MIN_POINTS = 5


def disco_score(
    X: Any,
    labels: Any,
    *,
    min_points: int = MIN_POINTS,
    metric: str = "euclidean",
    categorical: Categorical = False,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> float:
    """DISCO (Beer et al. 2026), from -1 to 1. Higher is better.

    The silhouette under density-connectivity distance, for clusters of any shape. Rows of noise
    score too: well if they lie in sparser regions than every cluster, and badly if not.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    min_points : int, default 5
        A row's density is read from this nearest row, counting itself.
    metric : str, default "euclidean"
        Or "cosine", "manhattan", "chebyshev", "haversine", "gower" or "precomputed".
    categorical : bool or list of column names
        With metric="gower", the numeric columns that hold codes.
    noise_label : default -1
        The label of noise.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    float
        -1 if every row is noise, and 0 for one cluster without noise.
    """
    scores = disco_samples(
        X,
        labels,
        min_points=min_points,
        metric=metric,
        categorical=categorical,
        noise_label=noise_label,
        n_jobs=n_jobs,
    )
    return float(np.nanmean(scores))


def disco_samples(
    X: Any,
    labels: Any,
    *,
    min_points: int = MIN_POINTS,
    metric: str = "euclidean",
    categorical: Categorical = False,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """The DISCO of each row, noise included. The parameters are those of `disco_score`.

    Returns
    -------
    ndarray of shape (n_rows,)
        NaN only for a row that HDBSCAN has skipped for an infinite or missing cell.
    """
    table = as_table(X)
    found, skipped = read_labels_and_skipped(labels, table_shape(table)[0], noise_label, 0, table)
    x = read_measured(with_stand_ins(table, skipped), metric, categorical, None, n_jobs)
    return disco_of_rows(x, [found], skipped, check_count("min_points", min_points), n_jobs)[0]


def disco_of_rows(
    x: Measured,
    labelings: Sequence[Labels],
    skipped: NDArray[np.intp],
    min_points: int,
    n_jobs: int | None,
) -> list[NDArray[np.float64]]:
    """Each row's score under each labeling, from one tree."""
    partitions, n_rows = [labels.partition for labels in labelings], len(x.cells)
    if min_points > n_rows - len(skipped):
        raise ValueError(
            f"min_points must be at most the number of rows, {n_rows - len(skipped)}; "
            f"got {min_points}"
        )
    if not len(skipped):
        return _core.disco(x, partitions, min_points, n_jobs)
    # Their stand-ins would make the rows that they copy seem dense.
    kept = np.delete(np.arange(n_rows), skipped)
    cells = x.cells[np.ix_(kept, kept) if x.metric == "precomputed" else kept]
    partitions = [_core.encode_labels(each.codes[kept, None], -1)[0] for each in partitions]
    scores = np.full((len(partitions), n_rows), np.nan)
    scores[:, kept] = _core.disco(Measured(cells, x.metric), partitions, min_points, n_jobs)
    return list(scores)
