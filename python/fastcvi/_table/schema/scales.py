"""Answers in English words: ticks, ways to give no answer, and scales that have an order."""

import re
from collections.abc import Callable, Collection, Sequence

from .fields import Level

TICKS = frozenset(["1", "-1", "true", "x", "y", "yes", "on", "checked", "selected", *"✓✔☑✅√"])

BLANKS = frozenset(["", "?", "-", "--", ".", "na", "n/a", "nan", "null", "<na>", "#n/a", "missing"])

_NO_ANSWER = re.compile(
    r"((i )?(don'?t|do not) know|dk|not sure|unsure|unknown|(can'?t|cannot) (say|choose)"
    r"|no (answer|opinion|response)|not (applicable|answered|asked|stated)|does(n'?t| not) apply"
    r"|refus(ed|al)|declined?( to (answer|say))?|skipped"
    r"|(i )?(prefer|would rather|rather) not( to)? (say|answer)|n/a|na)"
)

_LADDERS = [
    "no|false|n|f|off|unchecked|not selected < maybe < yes|true|y|t|on|checked|selected",
    "never < almost never|hardly ever < very rarely < rarely|seldom < occasionally < sometimes"
    " < about half the time < fairly often < often|frequently < very often|very frequently"
    " < usually|most of the time < almost always < always|all the time|all of the time",
    "never < less often|rarely < yearly|annually|once a year < a few times a year|quarterly"
    " < less than once a month < monthly|once a month < a few times a month|several times a month"
    " < weekly|once a week < a few times a week|several times a week < daily|every day|once a day"
    " < several times a day",
    "none < very low < low < medium|med|mid|middle|moderate|average|normal < high < very high",
    "terrible|awful < very poor|very bad < poor|bad < below average < fair"
    " < average|ok|okay|neutral|acceptable|satisfactory < above average < good < very good < great"
    " < excellent < outstanding",
    "none|absent < minimal < mild|slight < moderate < severe < very severe|extreme",
    "xs|extra small|very small < s|small < m|medium < l|large|big < xl|extra large|very large"
    " < xxl",
    "not at all|none < very little < a little|slightly < somewhat|some < moderately"
    "|a moderate amount < quite a bit < a lot|very|very much < extremely|a great deal|completely",
    "much worse < worse < somewhat worse < same|the same|about the same < somewhat better < better"
    " < much better",
    "definitely not < probably not < maybe|possibly|might or might not < probably|probably yes"
    " < definitely|definitely yes",
]
_RUNGS = [
    {word: rank for rank, words in enumerate(ladder.split(" < ")) for word in words.split("|")}
    for ladder in _LADDERS
]

_STRENGTHS = {
    **dict.fromkeys(["slightly", "a little", "mildly"], 1),
    **dict.fromkeys(["somewhat", "tend to", "partly", "rather"], 2),
    **dict.fromkeys(["moderately", "fairly"], 3),
    **dict.fromkeys(["quite", "mostly"], 4),
    "": 5,
    **dict.fromkeys(["very", "highly"], 6),
    **dict.fromkeys(["strongly", "extremely"], 7),
    **dict.fromkeys(["completely", "totally", "entirely", "very strongly"], 8),
    **{"not very": -2, "not too": -2, "not so": -2, "not": -5, "not at all": -9},
}
_ADVERB = "|".join(sorted(filter(None, _STRENGTHS), key=len, reverse=True))
_GRADED = re.compile(rf"(?:({_ADVERB}) )?(\w+)(?: ({_ADVERB}|at all))?")
_MIDDLE = re.compile(r"neutral|undecided|indifferent|neither\b.*")
_OPPOSITES = {
    **{"oppose": "support", "difficult": "easy", "hard": "easy", "negative": "positive"},
    **{"bad": "good", "poor": "good", "false": "true", "sad": "happy"},
}

_AMOUNT = r"[$€£]?(-?\d[\d,]*(?:\.\d+)?) ?(k\b)?"
_BELOW = re.compile(rf"(?:<=?|under|below|less than|up to) ?{_AMOUNT}[a-z %]*")
_ABOVE = re.compile(
    rf"(?:>=?|over|above|more than) ?{_AMOUNT}[a-z %]*"
    rf"|{_AMOUNT}[a-z ]*(?:\+|(?:or|and) (?:more|over|older|above))[a-z ]*"
)
_BAND = re.compile(rf"[(\[]?{_AMOUNT} ?(?:-|\u2013|to|, ) ?{_AMOUNT}[)\]a-z %]*")
_POINT = re.compile(r"(-?\d{1,2})(?:[ .:=)-]+(\D+))?")


def folded(value: Level) -> str:
    """The same for spellings that differ only in case, spacing or the kind of apostrophe."""
    return " ".join(str(value).casefold().replace("\u2019", "'").replace("_", " ").split())


def is_no_answer(value: Level) -> bool:
    text = folded(value)
    if text in BLANKS:
        return True
    return all(_NO_ANSWER.fullmatch(part) for part in re.split(r" ?/ ?| or ", text))


def in_order(values: Collection[Level]) -> tuple[Level, ...] | None:
    """The values from low to high, one spelling of each, if they are the points of one scale."""
    spellings = {folded(value): value for value in sorted(values, key=str)}
    ranks = _ranks(list(spellings), (_graded, _on_a_ladder, _bands, _numbered))
    if ranks is None:
        return None
    return tuple(spellings[text] for _, text in sorted(zip(ranks, spellings, strict=True)))


Ranks = Sequence[float] | None


def _ranks(texts: list[str], rules: Sequence[Callable[[list[str]], Ranks]]) -> Ranks:
    for rule in rules:
        ranks = rule(texts)
        if ranks is not None and len(set(ranks)) == len(texts) > 1:
            return ranks
    return None


def _on_a_ladder(texts: list[str]) -> Ranks:
    ladder = next((rungs for rungs in _RUNGS if all(text in rungs for text in texts)), None)
    return None if ladder is None else [ladder[text] for text in texts]


def _graded(texts: list[str]) -> Ranks:
    """One word and its opposite, in several strengths: "very unlikely" to "very likely"."""
    parts = {text: _GRADED.fullmatch(text) for text in texts if not _MIDDLE.fullmatch(text)}
    words = {match[2] for match in parts.values() if match}
    stem = min(words, key=lambda word: (word in _OPPOSITES, len(word), word), default="")
    ranks = dict.fromkeys(texts, 0)
    for text, match in parts.items():
        if match is None:
            return None
        before, word, after = match.groups("")
        strength = _STRENGTHS.get(f"{before} {after}".strip())
        is_opposite = _OPPOSITES.get(word) == stem or word in [
            p + stem for p in ("dis", "un", "in")
        ]
        if strength is None or not (word == stem or is_opposite):
            return None
        ranks[text] = -strength if is_opposite else strength
    return list(ranks.values())


def _bands(texts: list[str]) -> Ranks:
    """Ranges of a number: "under 18", "18-24", "65+", and single numbers among those."""
    ranks = []
    for text in texts:
        for pattern, shift in ((_BELOW, -1e-3), (_ABOVE, 1e-3), (_BAND, 0), (_AMOUNT, 0)):
            if match := re.fullmatch(pattern, text):
                number, *others = filter(None, match.groups())
                ranks.append(float(number.replace(",", "")) * 1000 ** ("k" in others) + shift)
                break
        else:
            return None
    return None if all(re.fullmatch(_AMOUNT, text) for text in texts) else ranks


def _numbered(texts: list[str]) -> Ranks:
    """Numbered points with words at the ends, or with words that are a scale themselves."""
    matches = [match for text in texts if (match := _POINT.fullmatch(text))]
    words = [match[2] for match in matches if match[2]]
    if len(matches) < len(texts) or not words:
        return None
    if len(words) == len(texts) and _ranks(words, (_graded, _on_a_ladder)) is None:
        return None
    return [int(match[1]) for match in matches]
