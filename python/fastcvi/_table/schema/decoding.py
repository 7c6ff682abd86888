"""One column's cells as its field says: numbers, or codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns import Column
from .fields import Field, Level, plain_level
from .scales import folded, is_no_answer
from .source import in_days
from .spelled import parse_dates, parse_durations, parse_numbers, parse_vector, split_answers


def without_codes(cells: NDArray[Any], field: Field) -> NDArray[Any]:
    """Numbers with NaN for no answer. They are not copied if there is nothing to replace."""
    codes = [code for code in field.no_answer if not isinstance(code, str)]
    return np.where(np.isin(cells, codes), np.nan, cells) if codes else cells


def decode_numbers(column: Column, field: Field) -> NDArray[Any]:
    """Of a number, date or vector: rows by `field.width`."""
    name, values, categories = column
    if categories is not None:
        return np.asarray(_parsed(column, field)[values])
    held = values.shape[1] if values.ndim == 2 else 1
    if held == field.width and (column.kind == "time") == bool(field.time):
        numbers = in_days(values) if field.time else without_codes(values, field)
        return numbers.reshape(-1, held)
    if values.ndim == 1 and column.missing.all():
        return np.full((len(values), field.width), np.nan)
    raise ValueError(f"column {name!r} must hold {_wanted(field)}, as it did in the fit")


def _wanted(field: Field) -> str:
    if field.kind == "vector":
        return f"vectors of {field.width:,} numbers"
    return f"{field.time or 'number'}s"


def _parsed(column: Column, field: Field) -> NDArray[np.float64]:
    """The numbers of each category, and then NaN for the code -1."""
    assert column.categories is not None
    texts = list(column.categories)
    parsed = np.full((len(texts) + 1, field.width), np.nan)
    if field.kind == "vector":
        for row, vector in zip(parsed, map(parse_vector, texts), strict=False):
            if vector is not None and len(vector) == field.width:
                row[:] = vector
    elif field.time == "duration":
        parsed[:-1, 0] = parse_durations(texts)
    else:
        is_date = field.time == "date"
        parsed[:-1, 0] = parse_dates(texts, field.date_format) if is_date else parse_numbers(texts)
    for code in np.flatnonzero(np.isnan(parsed[:-1]).all(axis=1)).tolist():
        # A date that describes a cluster can be spared, unlike a value that places a row.
        if not (field.left_out or texts[code] == "[]" or is_no_answer(texts[code])):
            raise ValueError(
                f"column {column.name!r} must hold {_wanted(field)}, but has "
                f"{plain_level(texts[code])!r:.60}"
            )
    return without_codes(parsed, field)


def has_numeric_levels(field: Field) -> bool:
    """Whether `code_numbers` can read plain numbers for this field."""
    levels = field.levels + field.rare
    return all(not isinstance(level, str) and abs(level) < 2**53 for level in levels)


def code_numbers(cells: NDArray[Any], field: Field) -> NDArray[np.int8]:
    """The codes of numbers, in any shape."""
    levels = np.array(field.levels + field.rare, float)
    if cells.dtype == np.float32 and (levels % 1).any():
        levels = levels.astype(np.float32)
    if field.kind == "flag":
        is_no = cells == levels[0]
        if field.is_tick:
            is_no |= cells != cells
        return np.asarray(2 * (cells == levels[1]).view(np.int8) + is_no.view(np.int8) - 1, np.int8)
    order = np.argsort(levels)
    found = levels[order].searchsorted(cells).clip(max=len(levels) - 1)
    codes = _narrow(order, field)
    return np.where(levels[order][found] == cells, codes[found], np.int8(-1))


def decode_codes(column: Column, field: Field) -> NDArray[np.int8]:
    """Of a flag, rating or category: rows by 1. Of several answers: rows by answers."""
    if column.values.ndim == 2:
        raise ValueError(f"column {column.name!r} holds vectors, which it did not in the fit")
    if column.kind == "number" and has_numeric_levels(field):
        return code_numbers(column.values, field)[:, None]
    _, codes, categories = column.as_categories()
    assert categories is not None
    values = [plain_level(value) for value in categories]
    if field.kind == "answers":
        return np.asarray(answer_flags(values, field)[codes])
    found = np.append(find_levels(values, field.levels + field.rare), -1)
    if field.is_tick:
        found[[*(folded(value) in ("", "0", "false", "no") for value in values), True]] = 0
    return _narrow(found, field)[codes, None]


def _narrow(places: NDArray[np.intp], field: Field) -> NDArray[Any]:
    """Places among the levels and the rare values, as codes: int8 for any inferred field."""
    return places.clip(max=len(field.levels)).astype(np.min_scalar_type(-len(field.levels) - 1))


def answer_flags(values: Sequence[Level], field: Field) -> NDArray[np.int8]:
    """Which answers each value has, and then none for the code -1: nothing was ticked."""
    lists = [split_answers(value, field.separator) for value in values]
    rows = np.arange(len(lists)).repeat([len(answers) for answers in lists])
    found = find_levels([answer for answers in lists for answer in answers], field.levels)
    flags = np.zeros((len(values) + 1, len(field.levels)), np.int8)
    flags[rows[found >= 0], found[found >= 0]] = 1
    return flags


def find_levels(values: Sequence[Level], levels: Sequence[Level]) -> NDArray[np.intp]:
    """Each value's place, or -1. Failing an equal level, one that is spelled alike will do."""
    exact = {level: place for place, level in enumerate(levels)}
    found = np.array([exact.get(value, -1) for value in values], np.intp)
    if (found < 0).any():
        alike = {_spelling(level): place for level, place in reversed(exact.items())}
        for place in np.flatnonzero(found < 0).tolist():
            found[place] = alike.get(_spelling(values[place]), -1)
    return found


def _spelling(value: Level) -> str:
    """Another file may have the same code as a number or as text, with or without zeros."""
    text = folded(value)
    if text.removesuffix(".0").isdecimal():
        return text.removesuffix(".0").lstrip("0") or "0"
    return {"true": "1", "false": "0"}.get(text, text)
