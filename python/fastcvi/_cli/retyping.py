"""Giving delimited text the number type of Parquet or xlsx, only where nothing is lost by it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .values import MISSING_NUMBERS, without

_WHOLE = r"^(0|-?[1-9]\d{0,14})$"
_SHORTEST = r"^-?((0|[1-9]\d{0,14})(\.(0|\d*[1-9]))?|[1-9](\.\d*[1-9])?e[-+]\d\d+)$"
_PADDED = r"^-?((0|[1-9]\d{0,14})(\.\d+)?|[1-9](\.\d+)?[eE][-+]\d+)$"

_LEAST_MEASURED_VALUES = 20


def exact_numbers(text: Any, mark: str, is_measurement: bool) -> Any:
    """The column as numbers with null for each gap, or None if a number is not the same cell.

    So 00501, 1.10, +49, 21E36 and twenty digits stay text. Only in a column that was clustered as
    a measurement is 1.10 taken for 1.1, and NA for a gap.
    """
    encoded = without(text, MISSING_NUMBERS if is_measurement else [""]).dictionary_encode()
    spellings = encoded.dictionary
    if mark == ",":
        if pc.any(pc.match_substring(spellings, ".")).as_py():
            return None
        spellings = pc.replace_substring(spellings, ",", ".")
    if _all_match(spellings, _WHOLE):
        return spellings.cast(pa.int64()).take(encoded.indices)
    is_padded = is_measurement and len(spellings) > _LEAST_MEASURED_VALUES
    if not _all_match(spellings, _PADDED if is_padded else _SHORTEST):
        return None
    numbers = spellings.cast(pa.float64())
    is_long = pc.or_(
        pc.greater(pc.binary_length(spellings), 15),
        pc.match_substring(spellings, "e", ignore_case=True),
    )
    written, held = spellings.filter(is_long), numbers.filter(is_long).cast(pa.string())
    if not _digits(written).equals(_digits(held)):
        return None
    if not is_padded and len(np.unique(np.asarray(numbers).view(np.int64))) < len(numbers):
        return None
    return numbers.take(encoded.indices)


def _all_match(text: Any, pattern: str) -> bool:
    parts = text[:100], text
    return all(pc.all(pc.match_substring_regex(part, pattern)).as_py() for part in parts)


def _digits(text: Any) -> Any:
    return pc.ascii_trim(pc.replace_substring_regex(text, r"[eE].*|[-.]", ""), "0")
