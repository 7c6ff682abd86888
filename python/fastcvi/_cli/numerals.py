"""Numbers as people write them: either decimal mark, grouped thousands, a sign, a currency."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

VOTING_COLUMNS = 50

_NEGATIVE = r"^(?:\((.*)\)|(.+)-|\x{2212}(.*))$"


def _pattern(mark: str, grouping: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping}]\d{{3}})+)"
    return rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


_GROUPING = {".": r", '\x{2019}", ",": r". '\x{2019}"}
_PATTERNS = {mark: _pattern(mark, grouping) for mark, grouping in _GROUPING.items()}


def _plain(text: Any) -> Any:
    """With ASCII digits and spaces, no unit, and any minus sign in front."""
    text = pc.utf8_normalize(text, "NFKC")
    # Dollars beside euros are not one scale, so a second unit stays and spoils its numbers.
    units = pc.extract_regex(text, r"(?P<unit>[\p{Sc}%])").flatten()[0].drop_null()
    if len(units):
        unit = pc.value_counts(units).sort("descending", by="counts")[0]["values"].as_py()
        text = pc.replace_substring_regex(text, rf"^([-(]?)[{unit}] ?| ?[{unit}](\)?)$", r"\1\2")
    return pc.replace_substring_regex(text, _NEGATIVE, r"-\1\2\3")


def looks_numeric(text: Any) -> NDArray[np.bool_]:
    """Which cells are a number under one decimal mark or the other."""
    either = pc.match_substring_regex(_plain(text), "|".join(_PATTERNS.values()))
    return np.asarray(either.fill_null(False))


def read_plain_numbers(text: Any, mark: str) -> NDArray[np.float64] | None:
    """The quick way, for a column with nothing but digits, signs, exponents and `mark`."""
    if mark == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    with suppress(pa.ArrowInvalid):
        # Failing on the first cells spares Arrow wording an error for each of a million.
        text[:100].cast(pa.float64())
        return np.asarray(text.cast(pa.float64()))
    return None


def read_numbers(text: Any, mark: str) -> NDArray[np.float64]:
    """NaN stands for each cell that is not a number with this decimal mark."""
    text = _plain(text)
    text = pc.if_else(pc.match_substring_regex(text, _PATTERNS[mark]), text, None)
    digits = pc.replace_substring_regex(text, f"[{_GROUPING[mark]}]", "")
    return np.asarray(pc.replace_substring(digits, mark, ".").cast(pa.float64()))


def decimal_mark(samples: Iterable[tuple[str, Any]], delimiter: str | None) -> str:
    """The mark that samples of the number columns show. Raises if it changes a value unseen."""
    votes, doubt = 0, None
    for count, (name, text) in enumerate(samples):
        if votes and count >= VOTING_COLUMNS:
            break
        point, comma = read_numbers(text, "."), read_numbers(text, ",")
        votes += int(np.isnan(comma).sum() - np.isnan(point).sum())
        # 1.234 is taken at its word, except beside semicolons, which go with decimal commas.
        gap = abs(point) - abs(comma)
        for place in np.flatnonzero((abs(gap) if delimiter == ";" else gap) > 0)[:1]:
            doubt = doubt or (name, text[place].as_py())
    if votes == 0 and doubt:
        raise ValueError(
            f"{doubt[1]!r} in column {doubt[0]!r} may have decimals or thousands; "
            "name the decimal mark with --decimal . or --decimal ,"
        )
    return "," if votes < 0 or (votes == 0 and delimiter == ";") else "."
