"""What columns of numbers are: measurements, flags or ratings, and which values are no answer."""

from collections import Counter
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .fields import NUMBER, Field, plain_level
from .identifiers import FEW_VALUES
from .summary import Numbers

MAX_RATING_SPAN = 10
"""Whole numbers this close together are ratings or small counts: too coarse for a Gaussian."""

WIDE = 32
"""From this many columns on, a table that is mostly measurements is taken as one block."""

CONSTANT = Field("constant", left_out="constant")
EMPTY = Field("empty", left_out="empty")

_LONG_CODES = frozenset(
    [66, 77, 88, 96, 97, 98, 99, 777, 888, 997, 998, 999, 7777, 8888, 9997, 9998, 9999, 99999]
)
_NINES = (99, 999, 9999, 99999, 999999, 9999999)


def infer_numbers(numbers: Numbers, places: NDArray[np.intp]) -> dict[int, Field]:
    """The fields of those columns at `places` that are not plain measurements."""
    n_distinct = (numbers.counts > 0).sum(axis=1)
    is_whole = numbers.has_fractions == 0
    is_coarse = (n_distinct <= 2) | (is_whole & (n_distinct <= FEW_VALUES))
    fields = _coarse_fields(numbers, places[is_coarse[places]].tolist())
    ends_in_nines = np.isin(abs(numbers.low), (9, *_NINES)) | np.isin(
        abs(numbers.high), (9, *_NINES)
    )
    for place in places[ends_in_nines[places]].tolist():
        if place not in fields and (codes := _codes_beside_measurements(numbers, place)):
            fields[place] = Field("number", no_answer=codes)
    n_measurements = len(places) - sum(field.kind != "number" for field in fields.values())
    if len(places) >= WIDE and 2 * n_measurements > (n_distinct[places] > 1).sum():
        return {p: f for p, f in fields.items() if _stands_out(f, numbers, p)}
    return fields


def _stands_out(field: Field, numbers: Numbers, place: int) -> bool:
    """Whether a column among many measurements is more than, say, a pixel that is seldom lit."""
    counts = numbers.counts[place]
    if field.is_tick or field.kind == "empty" or (field == CONSTANT and numbers.low[place] != 0):
        return True
    return bool((field.kind == "flag" or field.no_answer) and counts.max() < 0.9 * counts.sum())


def _coarse_fields(numbers: Numbers, places: list[int]) -> dict[int, Field]:
    values, counts = numbers.values[places, :FEW_VALUES], numbers.counts[places, :FEW_VALUES]
    sizes = (counts > 0).sum(axis=1).tolist()
    # Codes are recognised as if most answers were positive, so that the sign cannot matter.
    signs = np.where(np.nansum(np.sign(values) * counts, axis=1) < 0, -1, 1).tolist()
    rows = [tuple(row[:size]) for row, size in zip(values.tolist(), sizes, strict=True)]
    splits = [_split_codes(row, sign) for row, sign in zip(rows, signs, strict=True)]
    scales = Counter(frozenset(map(abs, answers)) for answers, _, _ in splits)
    doubts = Counter(frozenset(map(abs, answers)) for answers, _, sure in splits if not sure)
    fields = {}
    for place, row, (answers, codes, is_sure) in zip(places, rows, splits, strict=True):
        if not is_sure:
            # A 9 after 1 to 5 may be a true 9, unless most questions on that scale have one.
            scale = frozenset(map(abs, answers))
            if doubts[scale] < max(2, scales[scale] / 2):
                answers, codes = row, ()
        if (field := _coarse_field(answers, codes)) != NUMBER:
            fields[place] = field
    return fields


Values = tuple[float, ...]


@lru_cache(1024)
def _split_codes(values: Values, sign: int) -> tuple[Values, Values, bool]:
    """The answers, the conventional codes that lie apart from them, and whether that is sure."""
    if len(values) < 3:
        return values, (), True
    upright = [sign * value for value in values]
    answers = sorted(value for value in upright if abs(value) not in _LONG_CODES)
    is_sure = True
    kept = [value for value in answers if value >= 0]
    if 2 <= len(kept) < len(answers) and answers[0] >= -9 and answers[0] != -answers[-1]:
        nearest = answers[-len(kept) - 1]
        if kept[0] - nearest > 1 and kept[0] <= 1:
            answers, is_sure = kept, kept[0] == 1 or nearest <= -7
    kept = [value for value in answers if value < 7]
    if 2 <= len(kept) < len(answers) and answers[-1] <= 9:
        is_scale = kept[0] == 1 or kept == [0, 1]
        if is_scale and answers[len(kept)] - kept[-1] > 1:
            answers, is_sure = kept, False
    elif answers == [1, 2, 3, 4, 5, 6, 7, 9]:
        answers, is_sure = answers[:-1], False
    if len(answers) < 2 or not _is_scale(answers) or max(map(abs, answers)) > 20:
        return values, (), True
    return (
        tuple(value for value in values if sign * value in answers),
        tuple(value for value in values if sign * value not in answers),
        is_sure,
    )


def _is_scale(values: Values | list[float]) -> bool:
    span = values[-1] - values[0]
    return span <= MAX_RATING_SPAN and 2 * len(values) > span


@lru_cache(1024)
def _coarse_field(answers: Values, codes: Values) -> Field:
    no_answer = tuple(map(plain_level, codes))
    if not np.isfinite(answers).all():
        return NUMBER
    if len(answers) < 2:
        return CONSTANT if answers else EMPTY
    if len(answers) == 2:
        return Field("flag", tuple(map(plain_level, answers)), no_answer=no_answer)
    if _is_scale(answers):
        levels = tuple(range(int(answers[0]), int(answers[-1]) + 1))
        return Field("rating", levels, no_answer=no_answer)
    return NUMBER


def _codes_beside_measurements(numbers: Numbers, place: int) -> tuple[int, ...]:
    """A heap of nines at either end: far from all other values, or the only one of its sign."""
    values, counts = numbers.sample(place)
    ends = {numbers.low[place]: numbers.n_low[place], numbers.high[place]: numbers.n_high[place]}
    others = values[~np.isin(values, [end for end in ends if abs(end) in (9, *_NINES)])]
    if len(others) <= 2:
        return ()
    codes = []
    for end, count in ends.items():
        gap = max(others[0] - end, end - others[-1])
        is_far = abs(end) in _NINES and gap > others[-1] - others[0]
        is_opposite = abs(end) in (9, *_NINES) and (others * np.sign(end) <= 0).all()
        if (is_far or is_opposite) and count >= 2 * counts.min():
            codes.append(int(end))
    return tuple(codes)
