"""Numbers, dates, vectors and lists of answers that a column holds as text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .source import LIST_MARK, in_days

_NUMERAL = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_DATE = re.compile(r"(\d{1,4}[-/. ]\w{1,9}[-/. ]|[A-Za-z]{3,9} \d{1,2}, )\d{1,4}([T ]\d.*)?")
_DURATION = re.compile(r"-?\d+ days( \+?\d\d:\d\d:\d\d(\.\d+)?)?")
_OFFSET = r"(?<=:\d\d)(\.\d+)? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"
_DAYS = [
    *("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y"),
    *("%b %d, %Y", "%B %d, %Y"),
    *(f"%{a}{mark}%{b}{mark}%{y}" for mark, y in ("/Y", "-Y", "/y") for a, b in ("dm", "md")),
]
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def is_numeral(value: Any) -> bool:
    return not isinstance(value, str) or _NUMERAL.fullmatch(value) is not None


def parse_numbers(values: Sequence[Any]) -> NDArray[np.float64]:
    """NaN for what is no number."""
    return np.array([value if is_numeral(value) else np.nan for value in values], object).astype(
        float
    )


def date_formats(texts: list[str]) -> list[str]:
    """The formats that read all the texts, one for each different reading."""
    if not all(_DATE.fullmatch(text.strip()) for text in texts):
        return []
    readings: dict[bytes, str] = {}
    for form in ["ISO8601", *(day + time for day in _DAYS for time in _TIMES)]:
        if not np.isnan(parse_dates(texts[:1], form)[0]):
            days = parse_dates(texts, form)
            if not np.isnan(days).any():
                readings.setdefault(days.tobytes(), form)
                if form == "ISO8601":
                    break
    return list(readings.values())


def parse_dates(texts: Sequence[Any], form: str) -> NDArray[np.float64]:
    """Days since 1970 by the local clock, or NaN."""
    import pandas as pd

    local = pd.Series(texts, dtype=object).astype(str).str.strip()
    local = local.str.replace(re.compile(_OFFSET), r"\1", regex=True)
    dates = pd.to_datetime(local, format=form or "ISO8601", errors="coerce", utc=True)
    return in_days(dates.dt.tz_localize(None).to_numpy())


def is_duration(value: Any) -> bool:
    """As pandas writes one: "3 days" or "3 days 04:00:00"."""
    return isinstance(value, str) and _DURATION.fullmatch(value.strip()) is not None


def parse_durations(texts: Sequence[Any]) -> NDArray[np.float64]:
    """Days, or NaN."""
    import pandas as pd

    durations = pd.Series([text if is_duration(text) else None for text in texts], dtype=object)
    return in_days(pd.to_timedelta(durations, errors="coerce").to_numpy())


def parse_vector(text: Any) -> NDArray[np.float64] | None:
    """Reads "[0.1, 0.2]" and "[0.1 0.2]"."""
    if isinstance(text, str) and text[:1] == "[" and text[-1:] == "]":
        with suppress(ValueError):
            return np.array(text[1:-1].replace(",", " ").split(), float)
    return None


def split_answers(cell: Any, separator: str) -> list[str]:
    """Also reads lists, and lists as Python prints them."""
    text = str(cell).strip(" ")
    if text.startswith(LIST_MARK):
        return list(filter(None, text.split(LIST_MARK)))
    if text[:1] + text[-1:] in ("[]", "{}"):
        return [part for item in text[1:-1].split(",") if (part := item.strip(" '\""))]
    return [part for item in text.split(separator) if (part := item.strip())]
