"""What the features of a table stand for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Span(NamedTuple):
    """Neighbouring columns with the same features."""

    n_columns: int
    categories: NDArray[Any] | None
    """One feature each; or None for 0/1 columns, which are one feature themselves."""

    @property
    def width(self) -> int:
        return 1 if self.categories is None else len(self.categories)


class Layout(NamedTuple):
    """Features are numbered by column, then by category. Some may occur in no row."""

    names: Sequence[Any]
    spans: list[Span]

    @property
    def is_binary(self) -> bool:
        return all(span.categories is None for span in self.spans)

    def for_each_column(self, values: Sequence[Any], dtype: Any) -> NDArray[Any]:
        """Repeats one value for each span as one for each column."""
        return np.array(values, dtype).repeat([span.n_columns for span in self.spans])

    def widths(self) -> NDArray[np.intp]:
        """Each column's number of features."""
        return self.for_each_column([span.width for span in self.spans], np.intp)

    def coded(self) -> NDArray[np.bool_]:
        """Which columns have categories."""
        return self.for_each_column([span.categories is not None for span in self.spans], bool)

    def categories(self) -> list[NDArray[Any] | None]:
        """Each column's categories."""
        return [span.categories for span in self.spans for _ in range(span.n_columns)]

    def explain(self, features: NDArray[Any]) -> list[tuple[int, Any]]:
        """Each feature's column, and its category or None."""
        widths = self.widths()
        ends = widths.cumsum()
        columns = ends.searchsorted(features, side="right")
        places = features - (ends - widths)[columns]
        spans = self.for_each_column(range(len(self.spans)), np.intp)[columns]
        found = zip(
            columns.tolist(), (self.spans[s].categories for s in spans), places, strict=True
        )
        return [
            (column, None if values is None else _plain(values[place]))
            for column, values, place in found
        ]

    def name_list(self) -> list[Any]:
        # Iterating over a pandas index takes microseconds for each name.
        return list(getattr(self.names, "tolist", lambda: self.names)())

    def feature_names(self, features: NDArray[Any]) -> list[Any]:
        """The name of a 0/1 column, or "name=value"."""
        names = self.name_list()
        return [
            names[column] if value is None else f"{names[column]}={value}"
            for column, value in self.explain(features)
        ]


def _plain(value: Any) -> Any:
    """A category as a person writes it: 2 and not 2.0, which only a missing cell made it."""
    if isinstance(value, (float, np.floating)) and abs(float(value)) < 2**53 and value % 1 == 0:
        return int(value)
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto")).replace("T", " ")
    return value
