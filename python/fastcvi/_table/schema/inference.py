"""From the summary of a table, and what the user has said, to its schema."""

from typing import Any

import numpy as np

from . import textual
from .fields import NUMBER, Field, Level, Schema
from .identifiers import FEW_VALUES, count_copies, names_codes, numbers_the_rows
from .numeric import CONSTANT, EMPTY, infer_numbers
from .overrides import Overrides
from .scales import TICKS, folded, in_order, is_no_answer
from .spelled import is_numeral
from .summary import MAX_CATEGORIES, Summary

_MAX_RATING_LEVELS = 127
_DATE = Field("date", time="date", left_out=textual.DATES_LEFT_OUT)


def infer_schema(summary: Summary, overrides: Overrides, keep_constant: bool = False) -> Schema:
    names, numbers = summary.names, summary.numbers
    if summary.is_sparse:
        is_binary = numbers.low[0] >= 0 and numbers.high[0] <= 1 and not numbers.has_fractions[0]
        return Schema(names, [Field("flag", (0, 1)) if is_binary else NUMBER] * len(names))
    copies = count_copies(numbers)
    found = {place: Field("vector", width=width) for place, width in summary.vectors.items()}
    for place, time in summary.times.items():
        varies = numbers.low[place] < numbers.high[place]
        duration = Field("number", time="duration") if varies else CONSTANT
        found[place] = _DATE if time == "date" else duration
    for place, texts in summary.texts.items():
        if overrides.get(place) == "codes":
            found[place] = textual.infer_codes(texts, copies)
        elif place not in summary.vectors:
            found[place] = textual.infer_text(texts, summary.orders.get(place, ()), copies)
    is_number = np.ones(len(names), bool)
    is_number[list(found)] = False
    found |= infer_numbers(numbers, np.flatnonzero(is_number))
    if not isinstance(names, range):
        is_whole = is_number & (numbers.has_fractions == 0) & (numbers.low < numbers.high)
        for place in np.flatnonzero(is_whole).tolist():
            if field := _identifier(summary, place, copies):
                found[place] = field
    found |= _ticks(summary, found)
    for place, field in found.items():
        if field == CONSTANT and keep_constant:
            found[place] = _kept_constant(summary, place)
    for place, kind in overrides.items():
        if kind != "codes":
            found[place] = _declared(summary, place, kind, found.get(place, NUMBER))
    fields = [NUMBER] * len(names)
    for place, field in found.items():
        fields[place] = field
    return Schema(names, fields)


def _identifier(summary: Summary, place: int, copies: int) -> Field | None:
    name, numbers = summary.names[place], summary.numbers
    counts = numbers.sample(place)[1]
    n_rows, span = summary.n_rows - numbers.missing[place], numbers.high[place] - numbers.low[place]
    is_long = max(numbers.high[place], -numbers.low[place]) >= 2**53
    if names_codes(name) and (len(counts) > FEW_VALUES or is_long):
        return Field("identifier", left_out="an identifier (by its name)")
    if len(counts) > 2 and numbers_the_rows(name, counts, n_rows, span, copies):
        return Field("identifier", left_out="an identifier (whole numbers that label the rows)")
    if names_codes(name) and len(counts) > 2:
        return textual.category_field(summary.texts_of(place).counts)
    return None


def _sole_value(summary: Summary, place: int) -> tuple[Level, int] | None:
    """The one value of a column that is otherwise blank, and how many cells are blank."""
    counts = summary.texts_of(place).counts
    filled = [value for value in counts if str(value).strip()]
    if len(filled) != 1 or place in summary.times:
        return None
    return filled[0], summary.n_rows - counts[filled[0]]


def _tick(value: Level) -> Field:
    return Field("flag", ("" if isinstance(value, str) else 0, value), is_tick=True)


def _ticks(summary: Summary, fields: dict[int, Field]) -> dict[int, Field]:
    """Flags that were saved as a mark or nothing.

    Survey tools also use the answer's own text or number as the mark. That is told from a constant
    with gaps by the column's name, or by there being several such columns, each often blank.
    """
    sure, likely = {}, {}
    for place, field in fields.items():
        has_gaps = field == CONSTANT and summary.texts_of(place).missing
        could_be = has_gaps or (field.kind == "category" and len(field.levels) == 2)
        value, n_blank = (could_be and _sole_value(summary, place)) or (0, 0)
        if not n_blank or folded(value) in ("0", "false"):
            continue
        is_named = isinstance(value, str) and folded(value) in folded(summary.names[place])
        if folded(value) in TICKS or (is_named and len(str(value)) > 1):
            sure[place] = _tick(value)
        elif 10 * n_blank >= summary.n_rows:
            likely[place] = _tick(value)
    return sure | likely if len(sure) + len(likely) >= 3 else sure


def _kept_constant(summary: Summary, place: int) -> Field:
    if place in summary.times:
        return CONSTANT
    (value,) = summary.texts_of(place).counts
    return Field("category", (value,)) if place in summary.texts else Field("flag", (0, value or 1))


def _declared(summary: Summary, place: int, kind: Any, inferred: Field) -> Field:
    """The field of a column whose kind the user gave."""
    texts = summary.texts_of(place)
    counts = texts.counts

    def refused(reason: str) -> ValueError:
        wanted = f"kind {kind!r}" if isinstance(kind, str) else "the given order"
        return ValueError(f"column {summary.names[place]!r} cannot have {wanted}: {reason}")

    if kind in ("identifier", "text", "ignored"):
        return Field(kind, left_out={"text": "free text"}.get(kind, kind) + ", as asked")
    if kind in ("vector", "date"):
        if inferred.kind != kind:
            raise refused(f"its cells are not all {kind}s" + " of one length" * (kind == "vector"))
        return inferred
    if place in summary.vectors:
        raise refused("it holds vectors")
    if not counts:
        return EMPTY
    if kind == "number":
        if inferred.time or place in summary.times:
            return inferred._replace(kind="number", left_out="")
        words = textual.sorted_levels(value for value in counts if not is_numeral(value))
        if place in summary.texts and (wrong := [w for w in words if not is_no_answer(w)]):
            raise refused(f"it holds {wrong[0]!r}")
        return Field("number", no_answer=words if place in summary.texts else ())
    if not texts.is_complete and kind != "answers":
        raise refused(f"it has too many different values (the limit is {MAX_CATEGORIES:,})")
    if kind == "category":
        return textual.category_field(counts)
    if kind == "answers":
        if field := textual.answers_field(counts, is_declared=True):
            return field
        raise refused("hardly any answer recurs")
    if isinstance(kind, tuple):
        field = textual.rating_field(kind, counts)
        if len(field.no_answer) == len(counts):
            raise refused(f"it holds none of those values, but {field.no_answer[0]!r}")
    elif inferred.kind == kind:
        field = inferred
    elif kind == "flag" and (sole := _sole_value(summary, place)) and sole[0]:
        field = _tick(sole[0])
    else:
        answers = [value for value in counts if not is_no_answer(value)]
        levels = in_order(answers)
        if levels is None and all(map(is_numeral, answers)):
            levels = tuple(sorted(answers, key=float))
        if kind == "flag" and len(answers) != 2:
            raise refused(f"it has {len(answers):,} different values")
        if kind == "rating" and levels is None:
            raise refused("the order of its values is not known; list them in place of the kind")
        field = textual.rating_field(levels or textual.sorted_levels(answers), counts)
    if len(field.levels) > _MAX_RATING_LEVELS:
        raise refused(f"it has more than {_MAX_RATING_LEVELS} levels")
    return field
