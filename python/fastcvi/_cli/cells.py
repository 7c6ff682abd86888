"""A file's cells as they were saved."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


@dataclass
class Saved:
    """One column."""

    name: str
    cells: Any
    """An Arrow array: text, or the type that the file declares."""
    meaning: Any = None
    """What the cells stand for, if they are codes with value labels or missing codes."""
    mixed: NDArray[Any] | None = None
    """A worksheet's own cells, if they differ in type and `cells` has them as text."""
    is_index: bool = False
    """It labels the rows of a data frame, and is no data."""

    def take(self, rows: NDArray[np.intp]) -> "Saved":
        return Saved(
            self.name,
            self.cells.take(rows),
            None if self.meaning is None else self.meaning.take(rows),
            None if self.mixed is None else self.mixed[rows],
            self.is_index,
        )


@dataclass
class Cells:
    columns: list[Saved]
    row_numbers: NDArray[np.int64]
    """Where a spreadsheet would show each row, for messages."""
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    """None unless the file is delimited text, in which no cell has a type."""
    empty_rows: int = 0
    """How many have been skipped."""
    quotes_na: bool | None = None
    """Whether NA is in quotation marks, if the file puts those around its text."""
    arrow_schema: Any = None
    """Of a Parquet or Arrow file."""

    def keep_rows(self, rows: NDArray[np.intp]) -> None:
        self.columns = [column.take(rows) for column in self.columns]
        self.row_numbers = self.row_numbers[rows]


def is_number_type(column: Any) -> bool:
    types = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
    return any(is_type(column.type) for is_type in types)


def is_text_type(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def to_strings(column: Any) -> Any:
    if pa.types.is_dictionary(column.type):
        return to_strings(column.dictionary).take(column.indices)
    is_opaque = isinstance(column.type, pa.BaseExtensionType) or "binary" in str(column.type)
    if is_opaque or pa.types.is_nested(column.type) or pa.types.is_duration(column.type):
        column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()])
    return column.cast(pa.string())


def as_text(column: Any) -> Any:
    """Any column as trimmed text, with "" for no value."""
    return pc.utf8_trim_whitespace(to_strings(column).fill_null(""))
