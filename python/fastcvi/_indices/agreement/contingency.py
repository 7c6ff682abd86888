"""The contingency table of two labelings, in memory or merged over the chunks of Dask."""

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._chunks import is_dask, map_reduce
from ..._table import Labels, read_labels
from ..._table.arrays import borrowable, is_instance, is_sparse
from ..._table.labels import unite_names


class _Cells(NamedTuple):
    """The cells that are not 0, in a form that merges."""

    true_names: NDArray[Any]
    pred_names: NDArray[Any]
    rows: NDArray[Any]
    columns: NDArray[Any]
    counts: NDArray[np.int64]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.true_names), len(self.pred_names)


def contingency_matrix(
    labels_true: Any,
    labels_pred: Any,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: Any = np.int64,
    noise_label: object = None,
    n_jobs: int | None = None,
) -> Any:
    """How many rows each class shares with each cluster, both in sorted label order.

    A drop-in for scikit-learn's function. The other parameters are those of `adjusted_rand_score`.

    Parameters
    ----------
    eps : float, optional
        Added to every cell.
    sparse : bool, default False
        Return a CSR matrix, not an array.
    dtype : default int64
    """
    if eps is not None and sparse:
        raise ValueError("Cannot set 'eps' when sparse=True")
    if eps is not None and not eps >= 0:
        raise ValueError(f"eps must be a number of at least 0; got {eps!r}")
    cells = _read_cells(labels_true, labels_pred, noise_label, n_jobs)
    if sparse:
        return _as_matrix(cells).astype(dtype)
    table = np.zeros(cells.shape, dtype)
    table[cells.rows, cells.columns] = cells.counts
    return table if eps is None else table + eps


def read_contingency(
    labels_true: Any, labels_pred: Any, noise_label: object, n_jobs: int | None
) -> _core.Contingency:
    """Its clusters are in no stated order, and may be empty."""
    if is_dask(labels_true) or is_dask(labels_pred):
        return from_matrix(_as_matrix(_read_cells(labels_true, labels_pred, noise_label, n_jobs)))
    true, pred = _as_integers(labels_true), _as_integers(labels_pred)
    are_integers = true is not None and pred is not None and len(true) == len(pred)
    if are_integers and noise_label is None:
        table = _core.contingency_of_numbers(true, pred, n_jobs)
        if table is not None:
            return table
    found = _read_both(labels_true, labels_pred, noise_label)
    return _core.contingency(found[0].partition, found[1].partition, n_jobs)


def from_matrix(matrix: Any) -> _core.Contingency:
    """A table of counts that the caller holds, dense or sparse."""
    from scipy import sparse

    if not is_sparse(matrix) and (matrix := np.asarray(matrix, np.float64)).ndim != 2:
        raise ValueError(f"contingency must be 2-D, but has shape {matrix.shape}")
    cells = sparse.csr_matrix(matrix, copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    cells = cells.tocoo()
    if not np.all((cells.data > 0) & (cells.data < 2**53) & (cells.data == np.floor(cells.data))):
        raise ValueError("contingency must hold counts: whole numbers of at least 0")
    rows, columns, counts = (part.astype(np.int64) for part in (cells.row, cells.col, cells.data))
    return _core.Contingency(rows, columns, counts, cells.shape)


def _as_integers(labels: Any) -> Any:
    """The labels as one column, if they are plain integers; else None."""
    if is_instance(labels, "pandas", "Series") and isinstance(labels.dtype, np.dtype):
        labels = labels.to_numpy()
    is_plain = type(labels) is np.ndarray and labels.ndim == 1 and labels.dtype.kind in "iu"
    return borrowable(labels)[:, None] if is_plain else None


def _read_both(labels_true: Any, labels_pred: Any, noise_label: object) -> tuple[Labels, Labels]:
    true = read_labels(labels_true, None, noise_label, 0, name="labels_true")
    pred = read_labels(labels_pred, None, noise_label, 0, name="labels_pred")
    if len(true.partition) != len(pred.partition):
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"{[len(true.partition), len(pred.partition)]}; both must label the same rows"
        )
    if any(found.names.dtype.kind == "f" and (found.names % 1).any() for found in (true, pred)):
        warnings.warn(
            "Clustering metrics expects discrete values but received continuous values; each "
            "distinct number is taken as a cluster",
            stacklevel=4,
        )
    return true, pred


def _read_cells(
    labels_true: Any, labels_pred: Any, noise_label: object, n_jobs: int | None
) -> _Cells:
    if is_dask(labels_pred) and not is_dask(labels_true):
        pred, true, columns, rows, counts = _read_cells(
            labels_pred, labels_true, noise_label, n_jobs
        )
        return _Cells(true, pred, rows, columns, counts)
    threads = 1 if n_jobs is None and is_dask(labels_true) else n_jobs
    count = partial(_count, noise_label, threads)
    return map_reduce(labels_true, labels_pred, count, _merge, is_table=False)


def _count(noise_label: object, n_jobs: int | None, labels_true: Any, labels_pred: Any) -> _Cells:
    true, pred = _read_both(labels_true, labels_pred, noise_label)
    table = _core.contingency(true.partition, pred.partition, n_jobs)
    return _Cells(true.names, pred.names, *table.cells())


def _merge(a: _Cells, b: _Cells) -> _Cells:
    true_names, a_rows, b_rows = unite_names(a.true_names, b.true_names)
    pred_names, a_columns, b_columns = unite_names(a.pred_names, b.pred_names)
    rows = np.append(a_rows[a.rows], b_rows[b.rows])
    columns = np.append(a_columns[a.columns], b_columns[b.columns])
    both = _Cells(true_names, pred_names, rows, columns, np.append(a.counts, b.counts))
    summed = _as_matrix(both).tocoo()
    return _Cells(true_names, pred_names, summed.row, summed.col, summed.data)


def _as_matrix(cells: _Cells) -> Any:
    from scipy import sparse

    return sparse.csr_matrix((cells.counts, (cells.rows, cells.columns)), cells.shape)
