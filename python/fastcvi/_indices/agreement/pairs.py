"""Agreement on which pairs of rows belong together."""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .contingency import read_contingency


def adjusted_rand_score(
    labels_true: Any, labels_pred: Any, *, noise_label: object = None, n_jobs: int | None = None
) -> float:
    """The Rand index corrected for chance (Hubert and Arabie 1985): 0 by chance, 1 if the same.

    A drop-in for scikit-learn's function.

    Parameters
    ----------
    labels_true, labels_pred : array-like or Dask collection of shape (n_rows,)
    noise_label : optional
        Rows to which either gives this label are left out. By default -1 is a cluster, as in
        scikit-learn.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.
    """
    return read_contingency(labels_true, labels_pred, noise_label, n_jobs).adjusted_rand()


def rand_score(
    labels_true: Any, labels_pred: Any, *, noise_label: object = None, n_jobs: int | None = None
) -> float:
    """The share of pairs of rows on which two labelings agree (Rand 1971).

    A drop-in for scikit-learn's function. The parameters are those of `adjusted_rand_score`.
    """
    pairs, true, pred, both = read_contingency(
        labels_true, labels_pred, noise_label, n_jobs
    ).pair_counts()
    return (pairs - true - pred + 2 * both) / pairs if pairs else 1.0


def fowlkes_mallows_score(
    labels_true: Any, labels_pred: Any, *, noise_label: object = None, n_jobs: int | None = None
) -> float:
    """The geometric mean of precision and recall over pairs of rows (Fowlkes and Mallows 1983).

    A drop-in for scikit-learn's function. The parameters are those of `adjusted_rand_score`.
    """
    _, true, pred, both = read_contingency(
        labels_true, labels_pred, noise_label, n_jobs
    ).pair_counts()
    return sqrt(both * both / (true * pred)) if both else 0.0


def pair_confusion_matrix(
    labels_true: Any, labels_pred: Any, *, noise_label: object = None, n_jobs: int | None = None
) -> NDArray[np.int64]:
    """Ordered pairs of rows: apart or together in `labels_true`, by the same in `labels_pred`.

    A drop-in for scikit-learn's function. The parameters are those of `adjusted_rand_score`.
    """
    pairs, true, pred, both = read_contingency(
        labels_true, labels_pred, noise_label, n_jobs
    ).pair_counts()
    counts = [[pairs - true - pred + both, pred - both], [true - both, both]]
    return np.array([[2 * count for count in row] for row in counts], np.int64)
