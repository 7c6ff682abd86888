"""What a column of text or categories is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from .fields import MAX_LEVELS, Field, Level
from .identifiers import FEW_VALUES
from .numeric import CONSTANT, EMPTY
from .scales import BLANKS, folded, in_order, is_no_answer
from .source import LIST_MARK
from .spelled import date_formats, is_duration, is_numeral, parse_vector, split_answers
from .summary import MAX_CATEGORIES, Texts

DATES_LEFT_OUT = "dates, which count only once converted to numbers"

_SEPARATORS = (";", "|", ",", "\n")
_CODE = re.compile(r"\s*(\+|0\d|\d{16})")


def infer_text(texts: Texts, order: tuple[Level, ...], copies: int) -> Field:
    """`order` has the levels, if the container declares them to be ordered."""
    counts = texts.counts
    if len(counts) < 2:
        return CONSTANT if counts else EMPTY
    if order and len(order) <= MAX_LEVELS:
        return rating_field([level for level in order if not is_no_answer(level)], counts)
    if len(counts) <= FEW_VALUES and (field := scale_field(counts)):
        return field
    if any(map(is_duration, counts)) and all(map(is_duration, _filled(counts))):
        return Field("number", time="duration")
    field = date_field(counts) or vector_field(counts) or _number_field(counts)
    return field or answers_field(counts) or infer_codes(texts, copies)


def infer_codes(texts: Texts, copies: int) -> Field:
    """A column whose values are only labels: of a few groups, or of single rows."""
    counts = texts.counts
    if len(counts) < 2:
        return CONSTANT if counts else EMPTY
    blanks = sorted_levels(value for value in counts if not str(value).strip())
    # Blanks beside a single value may be a checkbox.
    if blanks and len(counts) > len(blanks) + 1:
        filled = {value: n for value, n in counts.items() if value not in blanks}
        return infer_codes(texts._replace(counts=filled), copies)._replace(no_answer=blanks)
    n_rows = sum(counts.values())
    size = f"{len(counts):,}" if texts.is_complete else f"over {MAX_CATEGORIES:,}"
    if len(counts) <= FEW_VALUES:
        seldom_repeats = len(counts) == n_rows > 2
    else:
        seldom_repeats = 2 * len(counts) * copies > n_rows or not texts.is_complete
    if seldom_repeats:
        if 2 * sum(" " in str(value).strip() for value in counts) > len(counts):
            return Field("text", left_out=f"free text ({size} different values)")
        return Field("identifier", left_out=f"an identifier ({size} different values)")
    field = category_field(counts)
    if 4 * sum(counts[level] for level in field.levels) < n_rows:
        return field._replace(left_out=f"too many small categories ({size} different values)")
    return field


def sorted_levels(values: Iterable[Level]) -> tuple[Level, ...]:
    """Numbers first, then text."""
    return tuple(sorted(values, key=lambda value: (isinstance(value, str), value)))


def category_field(counts: Mapping[Level, int]) -> Field:
    levels = sorted_levels(counts)
    if len(levels) <= MAX_LEVELS + 1:
        return Field("category", levels)
    by_count = sorted(levels, key=lambda level: -counts[level])
    common, rare = by_count[:MAX_LEVELS], by_count[MAX_LEVELS:]
    return Field("category", sorted_levels(common), sorted_levels(rare))


def rating_field(levels: Iterable[Level], counts: Mapping[Level, int]) -> Field:
    """Any value that is not among the levels is no answer."""
    levels = tuple(levels)
    known = set(map(folded, levels))
    others = sorted_levels(value for value in counts if folded(value) not in known)
    if len(levels) < 2:
        return category_field(counts)
    return Field("flag" if len(levels) == 2 else "rating", levels, no_answer=others)


def scale_field(counts: Mapping[Level, int]) -> Field | None:
    """The questions of a survey share their answers, so each set of words is judged once."""
    are_words = set(map(type, counts)) == {str}
    return _scale_of_words(frozenset(counts)) if are_words else _scale_field(counts)


@lru_cache(256)
def _scale_of_words(words: frozenset[Level]) -> Field | None:
    return _scale_field(dict.fromkeys(sorted_levels(words), 1))


def _scale_field(counts: Mapping[Level, int]) -> Field | None:
    answers = [value for value in counts if not is_no_answer(value)]
    levels = in_order(answers)
    if levels is None and 2 < len(answers) < len(counts):
        # Numerals that are text only because of the words beside them.
        is_whole = all(re.fullmatch(r"\s*(\d|10)(\.0)?\s*", str(value)) for value in answers)
        levels = tuple(sorted(answers, key=float)) if is_whole else None
    # Beside yes and no, "don't know" is an answer of its own.
    if levels is None or (len(levels) == 2 and not _are_blank(counts.keys() - answers)):
        return None
    return rating_field(levels, counts)


def _are_blank(values: Iterable[Level]) -> bool:
    return all(folded(value) in BLANKS for value in values)


def _filled(counts: Mapping[Level, int]) -> Iterable[Level]:
    return (value for value in counts if len(str(value)) > 12 or folded(value) not in BLANKS)


def date_field(counts: Mapping[Level, int]) -> Field | None:
    formats = date_formats(texts) if (texts := list(map(str, _filled(counts)))) else []
    if len(formats) > 1:
        return Field("date", left_out="dates that do not show whether day or month comes first")
    if not formats:
        return None
    return Field("date", time="date", date_format=formats[0], left_out=DATES_LEFT_OUT)


def vector_field(counts: Mapping[Level, int]) -> Field | None:
    widths = set()
    for value in _filled(counts):
        if (vector := parse_vector(value)) is None:
            return None
        widths.add(len(vector))
    widths.discard(0)
    return Field("vector", width=widths.pop()) if len(widths) == 1 else None


def _number_field(counts: Mapping[Level, int]) -> Field | None:
    """Measurements that were read as text, mostly for a "?" among them. Other digits are codes."""
    numerals, words = [], []
    for value in counts:
        if is_numeral(value) and not _CODE.match(str(value)):
            numerals.append(value)
        elif is_no_answer(value):
            words.append(value)
        else:
            return None
    numbers = set(map(float, numerals))
    has_fractions = any(number % 1 for number in numbers)
    if not 2 < len(numbers) == len(numerals) or not (words or has_fractions):
        return None
    # A few numerals may well be labels, such as 1.1 and 1.2.
    if len(counts) <= FEW_VALUES and not (words and has_fractions):
        return None
    return Field("number", no_answer=sorted_levels(words))


def answers_field(counts: Mapping[Level, int], is_declared: bool = False) -> Field | None:
    """Cells that are different selections from one short list of answers."""
    is_declared = is_declared or any(str(value).startswith(LIST_MARK) for value in counts)
    uses = {mark: sum(mark in str(value) for value in counts) for mark in _SEPARATORS}
    # An answer may have a comma in it, but hardly a semicolon or a bar.
    separator = next((mark for mark in _SEPARATORS if 4 * uses[mark] >= len(counts)), "")
    if not (separator or is_declared):
        return None
    separator = separator or max(uses, key=uses.__getitem__)
    mentions: Counter[Level] = Counter()
    positions = defaultdict(set)
    longest = 0
    for value in _filled(counts):
        answers = split_answers(value, separator)
        longest = max(longest, len(answers))
        for position, answer in enumerate(answers):
            mentions[answer] += counts[value]
            positions[answer].add(position)
    common = sorted(sorted_levels(mentions), key=lambda answer: -mentions[answer])[:MAX_LEVELS]
    covered = sum(mentions[answer] for answer in common) / max(1, mentions.total())
    # "Paris, Texas" and "Smith, Ann" keep their parts in place, and "1,5" is a number.
    are_selections = (
        covered >= 0.8
        and len(common) < len(counts)
        and 3 * sum(len(positions[str(answer)]) > 1 for answer in common) >= len(common)
        and (longest > 2 or not all(map(is_numeral, common)))
    )
    if not common or not (are_selections or (is_declared and covered >= 0.25)):
        return None
    if all(is_numeral(answer) for answer in common) and any(float(a) % 1 for a in common):
        return Field("ignored", left_out="lists of numbers that differ in length")
    return Field("answers", sorted_levels(common), separator=separator)
