"""Finding the row of column names, below any title."""

import re
from statistics import median_high
from typing import NamedTuple

HEAD_ROWS = 200
"""The header is looked for in this many rows."""

_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


class Header(NamedTuple):
    names: list[str]
    rows: int
    """How many rows come before the data."""
    notes: list[str]


def find_header(head: list[list[str]], row_number: int | None) -> Header:
    """`row_number` counts from 1, with 0 for no header and None to look for one."""
    head = [[cell.strip() for cell in row] for row in head]
    # The first cell counts as filled, because an index column is saved without a name.
    filled = [1 + sum(map(bool, row[1:])) if any(row) else 0 for row in head]
    if not any(filled):
        raise ValueError("the file is empty")
    usual = median_high(filter(None, filled))
    if row_number == 0:
        return Header([""] * len(head[filled.index(usual)]), 0, [])
    if row_number is None:
        place = next(place for place, count in enumerate(filled) if 3 * count > 2 * usual)
        if _looks_like_data(head[place], head[place + 1 :]):
            raise ValueError(
                f"row {place + 1} looks like data, not column names ({head[place][:4]}); give "
                "the row of names with --header-row (0 if there is none), or see --delimiter"
            )
    else:
        place = row_number - 1
        if place >= len(head) or not filled[place]:
            raise ValueError(f"row {row_number} has no column names")
    titled = any(filled[:place])
    notes = [f"The column names are in row {place + 1}; what is above them was not read."]
    return Header(head[place], place + 1, notes if titled else [])


def _looks_like_data(row: list[str], below: list[list[str]]) -> bool:
    numbers = [cell for cell in row if _NUMBER.fullmatch(cell)]
    if numbers:
        # Years and column numbers are names.
        whole = [int(cell) for cell in numbers if cell.isdecimal()]
        return len(whole) != len(numbers) or not _rise_evenly(whole)
    recurring = sum(
        any(other[place : place + 1] == [cell] for other in below if other != row)
        for place, cell in enumerate(row)
        if cell
    )
    return 2 * recurring > len(row)


def _rise_evenly(numbers: list[int]) -> bool:
    step = numbers[1] - numbers[0] if len(numbers) > 1 else 0
    in_step = step > 0 and numbers == list(range(numbers[0], numbers[-1] + 1, step))
    return in_step and (len(numbers) > 2 or step == 1)
