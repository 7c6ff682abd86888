"""Finding the row of column names, below any title."""

import re
from collections.abc import Iterable
from itertools import islice
from statistics import median_high
from typing import NamedTuple

from .._table.schema.scales import BLANKS, is_no_answer

_HEAD_ROWS = 200
_HEAD_CHARACTERS = 1 << 19
"""The header is looked for in this many rows, or in fewer if they are so long."""
_MOST_SUBHEADERS = 3
_LEAST_ROWS = 20
_MOST_CELLS = 20_000
_ANSWER_HEADS = {"Response", "Open-Ended Response"}
_GAPS = BLANKS | {"none"}

_YEAR = re.compile(r"(19|20)\d\d")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


class Header(NamedTuple):
    names: list[str]
    rows: int
    """How many rows come before the data."""
    notes: list[str]


def take_head(rows: Iterable[list[str]], row_number: int | None) -> list[list[str]]:
    """The first rows, as many as `find_header` needs."""
    head, size, least = [], 0, (row_number or 0) + _LEAST_ROWS + 2 * _MOST_SUBHEADERS
    for row in islice(rows, max(_HEAD_ROWS, least)):
        head.append(row)
        size += len("".join(row))
        if size > _HEAD_CHARACTERS and len(head) >= least:
            break
    return head


def find_header(head: list[list[str]], row_number: int | None) -> Header:
    """`row_number` counts from 1, with 0 for no header and None to look for one."""
    head = [list(map(str.strip, row)) for row in head]
    # The first cell counts as filled, because an index column is saved without a name.
    filled = [1 + sum(map(bool, row[1:])) if any(row) else 0 for row in head]
    if not any(filled):
        raise ValueError("the file is empty")
    usual = median_high(filter(None, filled))
    if row_number == 0:
        return Header([""] * len(head[filled.index(usual)]), 0, [])
    if row_number is None:
        place = next(place for place, count in enumerate(filled) if 3 * count > 2 * usual)
        if _has_answer_heads(head):
            names = [name or words for name, words in zip(head[0], head[1], strict=False)]
            return Header(names, 2, ["Skipped row 2: it is more of the header."])
        if _looks_like_data(head[place], head[place + 1 :]):
            raise ValueError(
                f"row {place + 1} looks like data, not column names ({head[place][:4]}); give "
                "the row of names with --header-row (0 if there is none), or see --delimiter"
            )
    else:
        place = row_number - 1
        if place >= len(head) or not filled[place]:
            raise ValueError(f"row {row_number} has no column names")
    notes = []
    if any(filled[:place]):
        notes.append(f"The column names are in row {place + 1}; what is above them was not read.")
    names = head[place]
    for _ in range(_count_subheaders(head[place + 1 :])):
        place += 1
        names = [name or words for name, words in zip(names, head[place] + names, strict=False)]
        notes.append(f"Skipped row {place + 1}: it is more of the header.")
    return Header(names, place + 1, notes)


def _has_answer_heads(head: list[list[str]]) -> bool:
    """SurveyMonkey names only the first column of each question, so its names look like a title.

    The row below them says "Response", or has an answer that can be ticked.
    """
    rows = [place for place, row in enumerate(head) if not _ANSWER_HEADS.isdisjoint(row)]
    if rows != [1] or len(head[0]) != len(head[1]) or sum(map(bool, head[0])) < 2:
        return False
    return all(name for name, cell in zip(*head[:2], strict=True) if cell in _ANSWER_HEADS)


def _columns(rows: list[list[str]], width: int) -> list[list[str]]:
    """The cells of each column that hold a value."""
    rows = [row for row in rows if len(row) == width][: _MOST_CELLS // width + _LEAST_ROWS]
    return [
        [cell for cell in column if cell and cell.lower() not in _GAPS]
        for column in zip(*rows, strict=True)
    ] or [[]] * width


def _are_numbers(cells: list[str]) -> bool:
    return bool(cells) and all(map(_NUMBER.fullmatch, cells))


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not (_NUMBER.fullmatch(cell) or is_no_answer(cell))


def _count_subheaders(rows: list[list[str]]) -> int:
    """Survey tools put the question, or a code for it, in further rows under the names.

    Such a row has words above numbers, and above a few recurring answers a text that never recurs.
    """
    if not rows or not rows[0]:
        return 0
    width = len(rows[0])
    columns = _columns(rows[_MOST_SUBHEADERS:], width)
    for count, row in enumerate(rows[:_MOST_SUBHEADERS]):
        misfits, n_fitting = [], 0
        for cell, below in zip(row, columns, strict=False):
            answers = set(below)
            if not cell or (cell in answers and len(answers) == 1):
                continue
            is_closed = len(below) >= _LEAST_ROWS and 4 * len(answers) <= len(below)
            is_phrase = len(cell.split()) > 2 or cell[-1] in "?:}"
            if cell in answers or _NUMBER.fullmatch(cell):
                n_fitting += 1
            elif _is_word(cell) and ((is_closed and is_phrase) or _are_numbers(below)):
                misfits.append(cell)
        if len(set(misfits)) < 2 or len(misfits) < 9 * n_fitting:
            return count
    return min(len(rows), _MOST_SUBHEADERS)


def _looks_like_data(row: list[str], below: list[list[str]]) -> bool:
    numbers = [cell for cell in row if _NUMBER.fullmatch(cell)]
    if numbers:
        # Years and column numbers are names, and so is any number beside a word above numbers.
        whole = [int(cell) for cell in numbers if cell.isdecimal()]
        if len(whole) == len(numbers) and _rise_evenly(whole):
            return False
        pairs = list(zip(row, _columns(below, len(row)), strict=True))
        years = [cells for cell, cells in pairs if _YEAR.fullmatch(cell)]
        if len(years) == len(numbers) and not any(_YEAR.fullmatch(c) for y in years for c in y):
            return False
        return not any(_is_word(cell) and _are_numbers(cells) for cell, cells in pairs)
    others = [other for other in below[: _MOST_CELLS // len(row) + _LEAST_ROWS] if other != row]
    recurring = sum(
        any(len(other) > place and other[place] == cell for other in others)
        for place, cell in enumerate(row)
        if cell
    )
    return 2 * recurring > len(row)


def _rise_evenly(numbers: list[int]) -> bool:
    step = numbers[1] - numbers[0] if len(numbers) > 1 else 0
    in_step = step > 0 and numbers == list(range(numbers[0], numbers[-1] + 1, step))
    return in_step and (len(numbers) > 2 or step == 1)
