"""Telling containers apart, and putting arrays in a form that the kernels can borrow."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LEAST_STEPS = 1000
"""Neighbouring integers may be rounded to floats if they are this many roundings apart."""

_ONE_COLUMN = "; for a single column, pass X.reshape(-1, 1), or for a Series X.to_frame()"

_DASK_REFUSED = {
    "X": (
        "X is a Dask collection, but this needs all rows at once and does not gather them by "
        "itself. One machine takes up to 536 million rows, given memory for about four copies of X "
        "as float64 and 400 bytes a row: pass X.compute(), or a sample of it. The silhouette, "
        "Calinski-Harabasz, Davies-Bouldin, SLEDge, CUBAGE and describe run on Dask as it is"
    ),
    "labels": (
        "the labels are a Dask collection but X is not, and nothing is gathered by itself; "
        "pass labels.compute(), or put X on Dask too"
    ),
}


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance` without importing `module`: if it is not loaded, nothing can be from it."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple([getattr(loaded, c) for c in classes]))


def is_sparse(value: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def is_dask(value: object) -> bool:
    if type(value) is np.ndarray:
        return False
    return is_instance(value, "dask.array", "Array") or is_instance(
        value, "dask.dataframe", "DataFrame", "Series", "Index"
    )


def is_masked(value: object) -> bool:
    """Whether `value` is a masked array with a masked cell."""
    return is_instance(value, "numpy.ma", "MaskedArray") and bool(np.ma.is_masked(value))


def is_arrow_table(value: object) -> bool:
    return is_instance(value, "pyarrow", "Table", "RecordBatch")


def is_frame(value: object) -> bool:
    """Whether `value` is a table of named columns, each with a type of its own."""
    return (
        is_instance(value, "pandas", "DataFrame")
        or is_instance(value, "polars", "DataFrame")
        or is_arrow_table(value)
        or (isinstance(value, np.ndarray) and value.dtype.names is not None)
    )


def as_array(value: Any, what: str) -> NDArray[Any]:
    """`np.asarray` that keeps masks, and each list item's own type and value."""
    if is_masked(value):
        return np.ma.masked_array(value)
    if is_instance(value, "polars", "LazyFrame"):
        raise ValueError(f"{what} is a polars LazyFrame; call its collect() first")
    if is_instance(value, "anndata", "AnnData"):
        raise ValueError(
            f"{what} is an AnnData object, which holds several tables; pass the one you mean, such "
            'as adata.obsm["X_pca"] or adata.X for X, adata.obs["leiden"] for labels, and '
            'adata.obsp["connectivities"] for graph'
        )
    if is_dask(value):
        raise ValueError(_DASK_REFUSED.get(what, _DASK_REFUSED["labels"]))
    if not isinstance(value, (list, tuple)):
        array = np.asarray(value)
        if array.ndim == 0:
            raise ValueError(
                f"{what} must be an array, a list or a table; got {type(value).__name__}"
                + _what_was_meant(value, what)
            )
        return array
    if value and isinstance(value[0], str):
        return np.fromiter(value, object, len(value))
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(_why_ragged(value, what)) from None
    # NumPy turns numbers beside text into text, and rounds huge integers beside negative ones.
    kind = array.dtype.kind
    if kind in "US" or (kind == "f" and (np.abs(array) >= 2.0**53).any()):
        return np.array(value, dtype=object)
    return array


def _what_was_meant(value: object, what: str) -> str:
    if isinstance(value, str) and what != "X":
        return f"; pass the column itself, as X[{value!r:.40}]"
    held = [name for name in ("labels", "labels_") if what == "labels" and name in dir(value)]
    return f"; pass its .{held[0]}" if held else ""


def _why_ragged(rows: Any, what: str) -> str:
    lengths = [len(row) if isinstance(row, (list, tuple, np.ndarray)) else 1 for row in rows]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return (
                f"the rows of {what} differ in length: row 0 has {lengths[0]} values and row "
                f"{row} has {length}; give every row the same number"
            )
    return f"{what} has lists inside its cells; each cell must be a single value"


def check_shape(shape: tuple[int, ...]) -> None:
    if shape[:1] == (0,):
        raise ValueError("X has no rows")
    if len(shape) != 2:
        hint = _ONE_COLUMN if len(shape) == 1 else ""
        raise ValueError(f"X must be 2-D, rows by columns, but has shape {shape}{hint}")
    if shape[1] == 0:
        raise ValueError("X has no columns")


def fits_floats(integers: NDArray[Any]) -> bool:
    """Whether a float64 holds each of them exactly."""
    return not integers.size or max(-int(integers.min()), int(integers.max())) <= 2**53


def check_resolution(values: NDArray[Any], name: Any) -> None:
    """Raises if a column's integers are so large and so close that floats would blur them."""
    is_whole = values.dtype.kind in "iu" or (
        values.dtype == object and set(map(type, values)) == {int}
    )
    if not is_whole or fits_floats(values[:: len(values) // 1000 + 1]):
        return
    distinct = np.unique(values)
    if (distinct.astype(np.float64).astype(object) == distinct.astype(object)).all():
        return
    spacing = np.spacing(float(max(-int(distinct[0]), int(distinct[-1]))))
    if len(distinct) > 1 and np.median(np.diff(distinct.astype(object))) < _LEAST_STEPS * spacing:
        raise ValueError(
            f"column {name!r} holds integers near {float(distinct[-1]):.1e}, which a float rounds "
            f"to steps of {spacing:,.0f}, and they differ by little more; subtract the column's "
            "least value first"
        )


def borrowable(array: NDArray[Any]) -> NDArray[Any]:
    """A bool, integer or float array as the kernels read it, copied only if they cannot."""
    dtype = array.dtype
    if dtype.kind == "b":
        return array.view(np.uint8)
    if dtype.kind == "f" and dtype.char not in "fd":
        return array.astype(np.float32 if dtype.itemsize < 4 else np.float64)
    if not (dtype.isnative and array.flags.aligned):
        return array.astype(dtype.newbyteorder("="))
    return array
