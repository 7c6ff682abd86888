"""Finding the labels among the columns of X, where they would describe every cluster perfectly."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._chunks import map_reduce
from .._table import read_labels
from .._table.arrays import is_frame, is_instance
from .._table.tables import column_names

_LABEL_NAME = re.compile("cluster|label|segment", re.IGNORECASE)


def find_label_columns(X: Any, labels: Any) -> list[int]:
    """The columns that equal the labels, and have their name or one such as "cluster".

    Equal values alone would not do: a 0/1 column may be just what splits two clusters.
    """
    if not (is_frame(X) or is_instance(X, "dask.dataframe", "DataFrame")):
        return []
    names: Sequence[Any] = column_names(X) if is_frame(X) else list(X.columns)
    own_name = getattr(labels, "name", None)
    places = [
        place
        for place, name in enumerate(names)
        if isinstance(name, str) and (name == own_name or _LABEL_NAME.search(name))
    ]
    if not places:
        return []
    are_equal = map_reduce(X, labels, partial(_equal_labels, places), np.logical_and)
    return [place for place, is_equal in zip(places, are_equal, strict=True) if is_equal]


def _equal_labels(places: list[int], rows: Any, labels: Any) -> Any:
    expected = read_labels(labels, len(rows), np.nan, 0)

    def is_equal(place: int) -> bool:
        column = _column_at(rows, place)
        try:
            found = read_labels(column, None, np.nan, 0)
        except ValueError:  # Such as a column of lists.
            return False
        return found.names.tolist() == expected.names.tolist() and np.array_equal(
            found.partition.codes, expected.partition.codes
        )

    return np.array([is_equal(place) for place in places])


def _column_at(frame: Any, place: int) -> Any:
    """By position where the container lets names repeat."""
    if is_instance(frame, "pandas", "DataFrame"):
        return frame.iloc[:, place]
    if is_instance(frame, "pyarrow", "Table", "RecordBatch"):
        return frame.column(place)
    return frame[column_names(frame)[place]]
