"""One column of any container, as numbers, times or category codes."""

from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .arrays import fits_floats, is_instance, is_masked

MAX_SORTED_CATEGORIES = 1 << 16
"""A column with more values than this is an identifier, and sorting them would only take time."""


class NestedError(ValueError):
    """A column has lists or the like in its cells."""


class Column(NamedTuple):
    name: Any
    """The table's own name for the column, or its position in an array."""
    values: NDArray[Any]
    """Bool or numbers (NaN is missing), times (NaT), or places in `categories` (-1)."""
    categories: NDArray[Any] | None = None
    """The values of a text or category column that occur, sorted unless there are very many."""

    @property
    def kind(self) -> Literal["number", "time", "category"]:
        if self.categories is not None:
            return "category"
        return "time" if self.values.dtype.kind in "mM" else "number"

    @property
    def missing(self) -> NDArray[np.bool_]:
        """Which cells are empty."""
        empty = self.values != self.values if self.categories is None else self.values < 0
        return np.asarray(empty)

    def as_categories(self) -> "Column":
        """This column with each distinct number or time as a category."""
        return self if self.categories is not None else _factorize(self.name, self.values)


def read_column(name: Any, data: Any) -> Column:
    """Reads a 1-D NumPy, pandas, polars or Arrow array. Plain numbers are not copied."""
    if is_masked(data):
        return _from_masked(name, data)
    if isinstance(data, np.ndarray):
        return _from_numpy(name, np.asarray(data))
    if is_instance(data, "polars", "Series"):
        return _from_polars(name, data)
    if is_instance(data, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(name, data)
    return _from_pandas(name, data)


def is_column(value: object) -> bool:
    """Whether `value` is one of the library types, other than NumPy's, that `read_column` takes."""
    return (
        is_instance(value, "pandas", "Series", "Index")
        or is_instance(value, "pandas.api.extensions", "ExtensionArray")
        or is_instance(value, "polars", "Series")
        or is_instance(value, "pyarrow", "Array", "ChunkedArray")
    )


def sorting_order(values: NDArray[Any]) -> NDArray[np.intp]:
    """`argsort` that also orders values of mixed types: numbers first, then the rest as text."""
    if values.dtype != object:
        return np.argsort(values)
    items = values.tolist()
    try:
        order = sorted(range(len(items)), key=items.__getitem__)
    except TypeError:
        keys = [(0, item, "") if _is_number(item) else (1, 0, repr(item)) for item in items]
        order = sorted(range(len(items)), key=keys.__getitem__)
    return np.array(order, dtype=np.intp)


def _is_number(value: object) -> bool:
    return isinstance(value, (Real, Decimal, np.bool_))


def _from_numpy(name: Any, values: NDArray[Any]) -> Column:
    kind = values.dtype.kind
    if kind in "biufmM":
        return Column(name, values)
    if kind == "c":
        raise ValueError(
            f"column {name!r} holds complex numbers; pass their real and imaginary parts as columns"
        )
    if kind in "US":
        text = np.ascontiguousarray(values)[:, None].view(np.uint8)
        codes, first_rows = _core.factorize_rows(text)
        return _sorted(name, codes, values[first_rows])
    return _from_objects(name, values.astype(object, copy=False))


def _from_objects(name: Any, values: NDArray[Any]) -> Column:
    import pandas as pd

    starts_with_text = len(values) > 0 and isinstance(values[0], str)
    held = "mixed" if starts_with_text else pd.api.types.infer_dtype(values, skipna=True)
    if held == "floating":
        floats = np.where(pd.isna(values), np.nan, values).astype(np.float64)
        return Column(name, floats)
    if held == "date" and all(type(value) is date for value in values[~pd.isna(values)]):
        return Column(name, pd.to_datetime(values).to_numpy().astype("datetime64[D]"))
    if (
        held in ("datetime", "timedelta")
        and (times := pd.Series(values).infer_objects()).dtype != object
    ):
        return _from_pandas(name, times)
    column = _factorize(name, values)
    assert column.categories is not None
    if not all(map(_is_number, column.categories)):
        return column
    items = column.categories.tolist()
    numbers = np.array([float(item) if isinstance(item, Decimal) else item for item in items])
    if column.missing.any():
        numbers = np.append(numbers, np.nan)
    # Numbers that no array type holds, or tells apart, stay exact as categories.
    kept = numbers[: len(items)].tolist()
    if numbers.dtype == object or (
        len(set(kept)) < len(items) if held == "decimal" else kept != items
    ):
        return column
    return Column(name, numbers[column.values])


def _from_masked(name: Any, data: Any) -> Column:
    values = np.asarray(data)
    kind = values.dtype.kind
    if kind in "iu" and not fits_floats(values):
        return _from_objects(name, np.array(data.tolist(), object))
    gap: Any = np.nan if kind in "biuf" else values.dtype.type("NaT") if kind in "mM" else None
    return _from_numpy(name, np.where(data.mask, gap, values))


def _from_pandas(name: Any, data: Any) -> Column:
    import pandas as pd

    dtype = data.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(name, data.to_numpy())
    array = getattr(data, "array", data)
    if isinstance(dtype, pd.CategoricalDtype):
        return _without_unused(name, array.codes, dtype.categories.to_numpy())
    if isinstance(dtype, pd.SparseDtype):
        return _from_numpy(name, np.asarray(array))
    if isinstance(dtype, pd.ArrowDtype) and any(word in str(dtype) for word in ("view", "list")):
        import pyarrow as pa

        return _from_arrow(name, pa.array(array))
    if dtype.kind in "biuf":
        if array.isna().any():
            if dtype.kind in "iu" and not fits_floats(array.dropna().to_numpy(dtype.numpy_dtype)):
                return _from_objects(name, array.to_numpy(dtype=object, na_value=None))
            floats = np.float32 if dtype.kind == "b" else np.float64
            return Column(name, array.to_numpy(dtype=floats, na_value=np.nan))
        return Column(name, array.to_numpy(dtype=dtype.numpy_dtype))
    if dtype.kind == "M":
        return Column(name, pd.DatetimeIndex(array).tz_localize(None).to_numpy())
    if dtype.kind == "m":
        return Column(name, pd.TimedeltaIndex(array).to_numpy())
    if dtype.type is str:
        return _factorize(name, array)
    return _from_objects(name, array.to_numpy(dtype=object))


def _from_arrow(name: Any, data: Any) -> Column:
    import pyarrow as pa

    is_gapped = pa.types.is_integer(data.type) and data.null_count
    if is_gapped and not fits_floats(np.asarray(data.drop_null())):
        return _from_objects(name, np.array(data.to_pylist(), object))
    if pa.types.is_integer(data.type) or pa.types.is_floating(data.type):
        return Column(name, np.asarray(data))
    if pa.types.is_boolean(data.type):
        return Column(name, np.asarray(data.cast(pa.float32()) if data.null_count else data))
    return _from_pandas(name, arrow_to_pandas(data))


def arrow_to_pandas(data: Any) -> Any:
    """A Series, also of the few types that Arrow does not convert."""
    import pandas as pd
    import pyarrow as pa

    if pa.types.is_dictionary(data.type) and isinstance(data.type.value_type, pa.BaseExtensionType):
        # Such as the intervals of `pandas.cut`.
        whole = data.combine_chunks() if isinstance(data, pa.ChunkedArray) else data
        codes, names = np.asarray(whole.indices.fill_null(-1)), arrow_to_pandas(whole.dictionary)
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(names), data.type.ordered))
    try:
        return data.to_pandas(date_as_object=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        is_nested = pa.types.is_nested(data.type)
        return pd.Series((data if is_nested else data.cast(pa.string())).to_pylist(), dtype=object)


def _from_polars(name: Any, data: Any) -> Column:
    import polars as pl

    dtype = data.dtype
    if dtype.is_integer() and (data.null_count() or str(dtype).endswith("128")):
        if max(abs(data.min() or 0), abs(data.max() or 0)) > 2**53:
            return _from_objects(name, np.array(data.to_list(), object))
        data = data.cast(pl.Int64) if str(dtype).endswith("128") else data
    if dtype.is_integer() or dtype.is_float():
        return Column(name, data.to_numpy())
    if dtype in (pl.String, pl.Categorical):
        data = data.cast(pl.Enum(data.unique(maintain_order=True).drop_nulls().cast(pl.String)))
    if isinstance(data.dtype, pl.Enum):
        codes = data.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return _without_unused(name, codes, data.dtype.categories.to_numpy())
    if dtype.is_nested():
        raise NestedError(_NESTED.format(name))
    if dtype == pl.Boolean and data.null_count():
        data = data.cast(pl.Float32)
    elif dtype == pl.Datetime:
        data = data.dt.replace_time_zone(None)
    elif dtype.is_decimal():
        if (floats := data.cast(pl.Float64)).n_unique() < data.n_unique():
            return _from_objects(name, np.array(data.to_list(), object))
        data = floats
    return _from_numpy(name, data.to_numpy())


_NESTED = "column {!r} has lists or the like in its cells; each cell must be a single value"


def _factorize(name: Any, values: Any) -> Column:
    import pandas as pd

    if isinstance(values, np.ndarray) and not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise NestedError(_NESTED.format(name)) from None
    return _sorted(name, codes, np.asarray(distinct))


def _without_unused(name: Any, codes: NDArray[Any], categories: NDArray[Any]) -> Column:
    used = _core.used_codes(np.ascontiguousarray(codes)[:, None], len(categories))
    return _sorted(name, codes, categories, np.flatnonzero(used))


def _sorted(
    name: Any, codes: NDArray[Any], categories: NDArray[Any], kept: NDArray[np.intp] | None = None
) -> Column:
    """The column with only the `kept` categories, in order, and the narrowest codes."""
    order = np.arange(len(categories)) if kept is None else kept
    if len(order) <= MAX_SORTED_CATEGORIES:
        order = order[sorting_order(categories[order])]
    narrow = np.min_scalar_type(-len(order) - 1)
    if np.array_equal(order, np.arange(len(order))):
        return Column(name, codes.astype(narrow, copy=False), categories[order])
    # The extra last place is the one that -1 reads.
    places = np.full(len(categories) + 1, -1, dtype=narrow)
    places[order] = np.arange(len(order))
    return Column(name, places[codes], categories[order])
