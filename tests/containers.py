"""The same data in every container that the input layer takes."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse


def _named(X):
    return {f"c{j}": np.ascontiguousarray(column) for j, column in enumerate(X.T)}


def _unaligned(X):
    shifted = np.zeros(X.size * 8 + 1, np.uint8)[1:].view(np.float64).reshape(X.shape)
    shifted[:] = X
    return shifted


def _read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def _mixed_types(X):
    types = ["int8", "float32", "Int64", "uint16", object, "Float64", "int64[pyarrow]"]
    return pd.DataFrame({j: pd.Series(c).astype(types[j % 7]) for j, c in enumerate(X.T)})


DTYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "g", ">i4", ">f8"]

NUMBER_TABLES = {
    **{dtype: lambda X, dtype=dtype: X.astype(dtype) for dtype in DTYPES},
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 2, axis=1)[::2, ::2],
    "some columns": lambda X: np.hstack([X, X + 7])[:, : X.shape[1]],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": _unaligned,
    "read-only": _read_only,
    "masked": np.ma.masked_array,
    "objects": lambda X: X.astype(object),
    "records": lambda X: pd.DataFrame(_named(X)).to_records(index=False),
    "lists": lambda X: X.tolist(),
    "pandas": pd.DataFrame,
    "pandas, one name": lambda X: pd.DataFrame(X, columns=["a"] * X.shape[1]),
    "pandas, mixed": _mixed_types,
    "pandas, sparse": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(X.dtype, 0)),
    "pandas, sparse ones": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(X.dtype, 1)),
    "polars": lambda X: pl.DataFrame(_named(X)),
    "arrow": lambda X: pa.concat_tables([pa.table(_named(X[:1])), pa.table(_named(X[1:]))]),
    "arrow batch": lambda X: pa.record_batch(_named(X)),
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "coo": sparse.coo_array,
}
"""Each takes an array of small non-negative integers."""

TEXT_COLUMNS = {
    "list": list,
    "objects": lambda items: np.array(items, dtype=object),
    "masked": lambda items: np.ma.masked_equal([item or "?" for item in items], "?"),
    "pandas": pd.Series,
    "pandas string": lambda items: pd.array(items, dtype="string[python]"),
    "pandas arrow": lambda items: pd.Series(items, dtype=pd.ArrowDtype(pa.string())),
    "categorical": lambda items: pd.Categorical(
        items, ["unused", *sorted(set(items) - {None}, reverse=True)]
    ),
    "polars": lambda items: pl.Series(items, dtype=pl.String),
    "polars categorical": lambda items: pl.Series(items, dtype=pl.Categorical),
    "arrow": lambda items: pa.chunked_array([items[:1], items[1:]], pa.string()),
    "arrow dictionary": lambda items: pa.array(items).dictionary_encode(),
}
"""Each takes a list of strings and None."""
