"""Telling containers apart, and putting arrays in a form that the kernels can borrow."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance` without importing `module`: if it is not loaded, nothing can be from it."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, c) for c in classes))


def is_sparse(value: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def check_shape(shape: tuple[int, ...]) -> None:
    if shape[:1] == (0,):
        raise ValueError("X has no rows")
    if len(shape) != 2:
        hint = "; for a single column, pass X.reshape(-1, 1)" if len(shape) == 1 else ""
        raise ValueError(f"X must be 2-D, rows by columns, but has shape {shape}{hint}")
    if shape[1] == 0:
        raise ValueError("X has no columns")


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
