"""A file's text as typed values: numbers, or words with one spelling each, or nothing.

What a column then is (a rating, an identifier, a date) is for the library's schema to say.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._table.schema.scales import in_order, is_no_answer
from .cells import as_text, is_number_type, to_strings
from .numerals import looks_numeric, read_numbers, read_plain_numbers

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING = ("", "na", "n/a", "nan", "null", "<na>", "?", *SPREADSHEET_ERRORS)
MISSING_NUMBERS = (*MISSING, "-", "--", "\u2013", "\u2014", ".", "none")
"""The others mean "no value" among numbers, but may be a category among words."""

SAMPLE_ROWS = 2000
MAX_SCALE_POINTS = 12
"""With so few distinct values, numbers beside words ("1", "2", "more") are no measurement."""

_CELLS_AT_ONCE = 50_000
_FEW_SPELLINGS = 64
"""The columns of a wide table share short lists of answers, so each such list is judged once."""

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


def is_words(text: Any) -> bool:
    """The quick way to tell that a column with few different cells holds no numbers."""
    spellings = sample(text).unique()
    return len(spellings) <= _FEW_SPELLINGS and _are_words(frozenset(spellings.to_pylist()))


@lru_cache(1024)
def _are_words(spellings: frozenset[str | None]) -> bool:
    text = without(as_text(pa.array(spellings, pa.string())), MISSING_NUMBERS).drop_null()
    return len(text) > 0 and not looks_numeric(text).any()


def _has_codes(text: Any) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, _CODE)).as_py())


def as_plain_numbers(
    columns: list[Any], mark: str, missing: Sequence[str]
) -> Iterator[Numbers | None]:
    """The quick way, for text that is nothing but gaps and numbers as programs write them.

    Short columns are tried many at a time, since each call into Arrow has a fixed cost.
    """
    markers = pa.array([marker.strip().lower() for marker in (*MISSING_NUMBERS, *missing)])
    read = partial(_plain_values, mark, markers, not missing)
    step = _CELLS_AT_ONCE // len(columns[0]) + 1 if columns else 1
    for group in (columns[start : start + step] for start in range(0, len(columns), step)):
        joined = read(pa.concat_arrays(group)) if len(group) > 1 else None
        found = map(read, group) if joined is None else joined.reshape(len(group), -1)
        for column, values in zip(group, found, strict=True):
            # With no number at all, "none" and "-" may be categories.
            if values is None or (_has_no_value(values) and _has_text(column)):
                yield None
            else:
                yield Numbers(values, np.zeros(len(values), bool))


def _has_no_value(values: NDArray[np.float64]) -> bool:
    return bool(values[0] != values[0] and np.isnan(values).all())


def _has_text(column: Any) -> bool:
    return bool(pc.any(pc.not_equal(column, "")).as_py())


def _plain_values(mark: str, markers: Any, may_skip: bool, text: Any) -> NDArray[np.float64] | None:
    """If it `may_skip` the markers, none is a number, and they are looked for only if need be."""
    values = read_plain_numbers(text, mark) if may_skip else None
    if values is None or not np.isfinite(values).all():
        text = pc.if_else(pc.is_in(pc.ascii_lower(text), markers), None, text)
        values = read_plain_numbers(text, mark)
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
    words = [word for word in spellings[:5000].unique().to_pylist() if word]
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
    encoded = to_strings(column).dictionary_encode(null_encoding="encode")
    codes, spellings = np.asarray(encoded.indices), encoded.dictionary
    if len(spellings) <= _FEW_SPELLINGS:
        found = spellings.to_pylist()
        place_of, names, notes = _common_answers(frozenset(found), tuple(missing), na_is_missing)
        if place_of:
            known = np.array([place_of[spelling] for spelling in found], np.int8)
            return pd.Categorical.from_codes(known[codes], dtype=names), [*notes]
    uses = np.bincount(codes, minlength=len(spellings))
    places, names, notes, _ = _merge_spellings(spellings, uses, missing, na_is_missing)
    return pd.Categorical.from_codes(places[codes], dtype=names), notes


@lru_cache(1024)
def _common_answers(
    spellings: frozenset[str | None], missing: tuple[str, ...], na_is_missing: bool | None
) -> tuple[dict[str | None, int], Any, list[str]]:
    """Each spelling's code, unless that depends on which spellings are the commonest."""
    listed = sorted(spellings, key=str)
    places, names, notes, has_rivals = _merge_spellings(
        pa.array(listed, pa.string()), np.ones(len(listed)), missing, na_is_missing
    )
    return {} if has_rivals else dict(zip(listed, places.tolist(), strict=True)), names, notes


def _merge_spellings(
    spellings: Any, uses: NDArray[Any], missing: Sequence[str], na_is_missing: bool | None
) -> tuple[NDArray[np.intp], pd.CategoricalDtype, list[str], bool]:
    """The code of each, the categories, notes, and whether a category had several spellings."""
    saved, spellings = spellings, as_text(spellings)
    keeps_na = is_code_like_the_others(spellings) if na_is_missing is None else not na_is_missing
    markers = [marker for marker in MISSING if not (keeps_na and marker == "na")]
    is_value = np.asarray(without(spellings, (*markers, *missing)).is_valid())
    spellings = spellings.filter(is_value)
    notes = ["Read 'NA' as a value (see --missing)"] if keeps_na and spells_na(spellings) else []
    is_tidy = pc.all(pc.match_substring_regex(spellings, r"^[!-~]*$"), min_count=0).as_py()
    if not is_tidy:
        spellings = pa.array(map(tidy, spellings.to_pylist()), pa.string())
    if is_tidy and _has_one_case(spellings) and spellings.equals(saved.filter(is_value)):
        # No two can be alike, which spares hashing a column of identifiers again.
        groups = np.arange(len(spellings))
    else:
        groups = np.asarray(pc.utf8_lower(spellings).dictionary_encode().indices)
    names, rivals = spellings, np.empty(0, np.intp)
    if groups.max(initial=-1) + 1 < len(spellings):
        forms = np.asarray(spellings.dictionary_encode().indices)
        by_use = np.argsort(-np.bincount(forms, uses[is_value])[forms], kind="stable")
        names = spellings.take(by_use[np.unique(groups[by_use], return_index=True)[1]])
        rivals = np.flatnonzero(pc.not_equal(spellings, names.take(groups)))
    for place in rivals[:1]:
        notes.append(f"Read {spellings[place].as_py()!r} as {names[groups[place]].as_py()!r}")
    order = np.asarray(pc.sort_indices(names))
    places = np.full(len(is_value), -1)
    ranks = np.empty(len(order), np.intp)
    ranks[order] = np.arange(len(order))
    places[is_value] = ranks[groups]
    return places, pd.CategoricalDtype(names.take(order).to_pandas()), notes, len(rivals) > 0


def _has_one_case(text: Any) -> bool:
    return bool(text.equals(pc.ascii_upper(text)) or text.equals(pc.ascii_lower(text)))


def tidy(text: str) -> str:
    return " ".join(normalize("NFC", text).replace("\0", "").split())
