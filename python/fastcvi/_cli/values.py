"""What a column's cells mean: numbers, or categories with one spelling each, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .formats import as_text
from .numerals import looks_numeric, read_numbers, read_plain_numbers

MISSING = ("", "na", "n/a", "nan", "null", "<na>", "?")
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING_NUMBERS = ("-", "--", "\u2013", "\u2014", ".", "none")
"""These mean "no value" among numbers, but may be a category among words."""

SAMPLE_ROWS = 2000
MAX_SCALE_POINTS = 12
"""With so few distinct values, numbers beside words ("1", "2", "more") are categories."""

_CODE = r"^(0\d+|\d{16,})$"
"""A leading zero, or more digits than a float keeps, marks a code rather than a quantity."""


@dataclass
class Numbers:
    values: NDArray[np.float64]
    unreadable: NDArray[np.bool_]
    """The cells that hold something, but not a finite number."""


def is_number_type(column: Any) -> bool:
    types = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
    return any(is_type(column.type) for is_type in types)


def filled_text(column: Any, missing: Sequence[str]) -> Any:
    """Trimmed text, with null for each way of saying that there is no value."""
    return _without(as_text(column), (*MISSING, *SPREADSHEET_ERRORS, *missing))


def sample(column: Any) -> Any:
    """Cells from all over the column."""
    step = len(column) // SAMPLE_ROWS + 1
    return column.take(np.arange(0, len(column), step))


def _without(text: Any, markers: Sequence[str]) -> Any:
    markers = pc.ascii_lower(pa.array([marker.strip() for marker in markers]))
    return pc.if_else(pc.is_in(pc.ascii_lower(text), markers), None, text)


def as_numbers(column: Any, mark: str, missing: Sequence[str]) -> Numbers | None:
    """The column as numbers, or None if it is words or codes."""
    if is_number_type(column):
        values = np.asarray(column.cast(pa.float64(), safe=False))
        if pa.types.is_integer(column.type) and (abs(values) > 2**53).any():
            return None
        codes = read_numbers(pa.array(missing, pa.string()), mark)
        return Numbers(np.where(np.isin(values, codes), np.nan, values), np.isinf(values))
    text = _without(as_text(column), (*MISSING, *SPREADSHEET_ERRORS, *MISSING_NUMBERS, *missing))
    some = sample(text.drop_null())
    if 2 * looks_numeric(some).sum() <= len(some):
        return None
    if pc.any(pc.match_substring_regex(some, _CODE)).as_py():
        return None
    plain = read_plain_numbers(text, mark)
    values = read_numbers(text, mark) if plain is None else plain
    unreadable = np.asarray(text.is_valid()) & ~np.isfinite(values)
    if unreadable.sum() > 1:
        words = text.filter(unreadable)
        words = words.filter(~looks_numeric(words))
        is_scale = len(words) > 1 and len(text.unique()) <= MAX_SCALE_POINTS
        is_mixture = len(words.unique()) > 3 and len(words) > 0.05 * (len(text) - text.null_count)
        if is_scale or is_mixture:
            return None
    return Numbers(values, unreadable)


def as_categories(column: Any, missing: Sequence[str]) -> tuple[Any, tuple[str, str] | None]:
    """A pandas Categorical, and one example of spellings that were merged, if any were.

    Values that differ only in case, spacing or the encoding of accents take their commonest form.
    """
    encoded = filled_text(column, missing).dictionary_encode()
    codes = np.asarray(encoded.indices.fill_null(-1))
    spellings = encoded.dictionary
    if not pc.all(pc.match_substring_regex(spellings, r"^[!-~]*$"), min_count=0).as_py():
        spellings = pa.array(map(tidy, spellings.to_pylist()), pa.string())
    by_use = np.argsort(-np.bincount(codes + 1, minlength=len(spellings) + 1)[1:], kind="stable")
    groups = np.asarray(pc.utf8_lower(spellings).dictionary_encode().indices)
    names = spellings.take(by_use[np.unique(groups[by_use], return_index=True)[1]])
    changed = np.flatnonzero(pc.not_equal(spellings, names.take(groups)))
    merged = [(spellings[i].as_py(), names[groups[i]].as_py()) for i in changed[:1]]
    order = np.asarray(pc.sort_indices(names))
    places = np.append(np.argsort(order)[groups], -1)
    categories = pd.Categorical.from_codes(places[codes], names.take(order).to_pandas())
    return categories, next(iter(merged), None)


def tidy(text: str) -> str:
    return " ".join(normalize("NFC", text).replace("\0", "").split())
