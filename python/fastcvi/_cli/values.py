"""A file's text as typed values: numbers, or words with one spelling each, or nothing.

What a column then is (a rating, an identifier, a date) is for the library's schema to say.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._table.schema.scales import in_order, is_no_answer
from .cells import as_text, is_number_type
from .numerals import looks_numeric, read_numbers, read_plain_numbers

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING = ("", "na", "n/a", "nan", "null", "<na>", "?", *SPREADSHEET_ERRORS)
MISSING_NUMBERS = (*MISSING, "-", "--", "\u2013", "\u2014", ".", "none")
"""The others mean "no value" among numbers, but may be a category among words."""

SAMPLE_ROWS = 2000
MAX_SCALE_POINTS = 12
"""With so few distinct values, numbers beside words ("1", "2", "more") are no measurement."""

_CELLS_AT_ONCE = 50_000

_CODE = r"^(0\d[\d.]*|\d{16,}|\+\d{7,}|\d{2,}E\d+|\d\d?(,\d\d?){2,})$"
"""No quantity: a leading zero, more digits than a float keeps, a phone number, 21E36, or 1,3,4."""


@dataclass
class Numbers:
    values: NDArray[Any]
    unreadable: NDArray[np.bool_]
    """The cells that hold something, but not a finite number."""
    no_answers: Sequence[str] = ()
    """Words such as "refused", which were read as missing."""


def without(text: Any, markers: Sequence[str]) -> Any:
    """Null for each of the markers, in any case."""
    markers = pa.array([marker.strip().lower() for marker in markers], pa.string())
    return pc.if_else(pc.is_in(pc.utf8_lower(text), markers), None, text)


def sample(column: Any) -> Any:
    """Cells from all over the column."""
    step = len(column) // SAMPLE_ROWS + 1
    return column if step == 1 else column.take(np.arange(0, len(column), step))


def could_be_numbers(text: Any) -> bool:
    """Whether most of these cells are numbers, and none is a code."""
    text = text.drop_null()
    if 2 * pc.sum(pc.match_substring_regex(text, r"\pN"), min_count=0).as_py() <= len(text):
        return False
    return 2 * looks_numeric(text).sum() > len(text) and not _has_codes(text)


def _has_codes(text: Any) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, _CODE)).as_py())


def as_plain_numbers(columns: list[Any]) -> Iterator[Numbers | None]:
    """The quick way, for text that is nothing but blanks and numbers as programs write them.

    Short columns are tried many at a time, since each call into Arrow has a fixed cost.
    """
    step = _CELLS_AT_ONCE // len(columns[0]) + 1 if columns else 1
    for group in (columns[start : start + step] for start in range(0, len(columns), step)):
        joined = _plain_values(pa.concat_arrays(group)) if len(group) > 1 else None
        for values in map(_plain_values, group) if joined is None else np.split(joined, len(group)):
            yield None if values is None else Numbers(values, np.zeros(len(values), bool))


def _plain_values(column: Any) -> NDArray[np.float64] | None:
    is_blank = pc.equal(column, "")
    text = pc.if_else(is_blank, None, column) if is_blank.true_count else column
    values = read_plain_numbers(text, ".")
    if values is None or text.null_count != len(values) - np.isfinite(values).sum():
        return None
    # Only these cells could be codes, and they are far quicker to find.
    size = abs(values)
    led = np.asarray(pc.starts_with(text, "0").fill_null(False))
    doubtful = (size >= 1e7) | (led & (size >= 1))
    if doubtful.any() and _has_codes(text.filter(doubtful)):
        return None
    return values


def as_typed_numbers(column: Any, mark: str, missing: Sequence[str]) -> Numbers | None:
    """A column that the file declares as numbers, unless a float would lose their digits."""
    values = np.asarray(column.cast(pa.float64(), safe=False))
    if not pa.types.is_floating(column.type) and (abs(values) > 2**53).any():
        return None
    if missing:
        values = np.where(np.isin(values, read_numbers(pa.array(missing), mark)), np.nan, values)
    return Numbers(values, np.isinf(values))


def as_numbers(column: Any, mark: str, missing: Sequence[str]) -> Numbers | None:
    """The column as numbers, or None if it is words or codes."""
    if is_number_type(column):
        return as_typed_numbers(column, mark, missing)
    markers = (*MISSING_NUMBERS, *missing)
    some = without(as_text(sample(column)), markers)
    if some.null_count < len(some) and not could_be_numbers(some):
        return None
    text = without(as_text(column), markers)
    if not could_be_numbers(sample(text.drop_null())) or _has_codes(text):
        return None
    plain = read_plain_numbers(text, mark)
    values = read_numbers(text, mark) if plain is None else plain
    unreadable = np.asarray(text.is_valid()) & ~np.isfinite(values)
    if not unreadable.any():
        return Numbers(values, unreadable)
    words = text.filter(unreadable)
    distinct = words.unique()[:MAX_SCALE_POINTS].to_pylist()
    if len(distinct) < MAX_SCALE_POINTS and all(map(is_no_answer, distinct)):
        return Numbers(values, np.zeros(len(values), bool), distinct)
    words = words.filter(~looks_numeric(words))
    is_scale = len(words) > 1 and len(text.unique()) <= MAX_SCALE_POINTS
    is_mixture = len(words.unique()) > 3 and len(words) > 0.05 * (len(text) - text.null_count)
    return None if is_scale or is_mixture else Numbers(values, unreadable)


def spells_na(text: Any) -> bool:
    return bool(pc.any(pc.equal(pc.ascii_lower(text), "na")).as_py())


def is_code_like_the_others(spellings: Any) -> bool:
    """Whether NA stands among codes that look like it: EU and APAC, Cl and K, en and de."""
    if not spells_na(spellings):
        return False
    words = [word for word in spellings[:5000].to_pylist() if word]
    others = [word for word in words if word.lower() not in MISSING]
    na = next((word for word in words if word.lower() == "na"), "NA")
    longest, has_case = {"NA": (8, str.isupper), "na": (3, str.islower)}.get(na, (2, str.istitle))
    n_alike = sum(len(word) <= longest and has_case(word) for word in others)
    is_lettered = any(len(word) > 1 for word in others) and in_order(others) is None
    return is_lettered and 2 * n_alike > len(others)


def as_categories(
    column: Any, missing: Sequence[str], na_is_missing: bool | None
) -> tuple[Any, list[str]]:
    """A pandas Categorical, and notes that end in the column's name.

    Values that differ only in case, spacing or the encoding of accents take their commonest form.
    If the file does not show whether `na_is_missing`, the column's other values decide.
    """
    encoded = as_text(column).dictionary_encode()
    codes, spellings = np.asarray(encoded.indices), encoded.dictionary
    keeps_na = is_code_like_the_others(spellings) if na_is_missing is None else not na_is_missing
    markers = [marker for marker in MISSING if not (keeps_na and marker == "na")]
    is_value = np.asarray(without(spellings, (*markers, *missing)).is_valid())
    codes, spellings = (
        np.where(is_value, is_value.cumsum() - 1, -1)[codes],
        spellings.filter(is_value),
    )
    notes = ["Read 'NA' as a value (see --missing)"] if keeps_na and spells_na(spellings) else []
    if not pc.all(pc.match_substring_regex(spellings, r"^[!-~]*$"), min_count=0).as_py():
        spellings = pa.array(map(tidy, spellings.to_pylist()), pa.string())
    by_use = np.argsort(-np.bincount(codes + 1, minlength=len(spellings) + 1)[1:], kind="stable")
    groups = np.asarray(pc.utf8_lower(spellings).dictionary_encode().indices)
    names = spellings.take(by_use[np.unique(groups[by_use], return_index=True)[1]])
    for place in np.flatnonzero(pc.not_equal(spellings, names.take(groups)))[:1]:
        notes.append(f"Read {spellings[place].as_py()!r} as {names[groups[place]].as_py()!r}")
    order = np.asarray(pc.sort_indices(names))
    places = np.append(np.argsort(order)[groups], -1)
    return pd.Categorical.from_codes(places[codes], names.take(order).to_pandas()), notes


def tidy(text: str) -> str:
    return " ".join(normalize("NFC", text).replace("\0", "").split())
