"""Telling identifiers from quantities and from categories."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .summary import Numbers

FEW_VALUES = 20
"""Up to this many distinct values are no sign of an identifier."""

_PEOPLE = "customer|cust|client|respondent|resp|participant|patient|subject|user|employee|student"
_THINGS = "account|member|household|order|invoice|serial|record|case|row|product|item|sample"
_SURE_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|zip|zip ?code|post ?code)$|^id[\W_]"
    rf"|^({_PEOPLE}|{_THINGS})(id|[ _.]?(no|nr|number|code|key)\.?)$)|[a-z](Id|ID)$"
)
_LIKELY_NAME = re.compile(
    r"(^|[\W_])(key|index|no|nr|num|number|code|phone|ref)\.?$|#$|^unnamed: \d+$"
    rf"|^({_PEOPLE}|{_THINGS})$",
    re.IGNORECASE,
)
_MOSTLY_DISTINCT = 0.8
_PERSON = re.compile(_PEOPLE, re.IGNORECASE)


def names_codes(name: Any) -> bool:
    """Whether the name says that whole numbers are labels, however often they repeat."""
    return isinstance(name, str) and _SURE_NAME.search(name) is not None


def count_copies(numbers: Numbers) -> int:
    """How many times every row is repeated, as after a join.

    Only a measurement can show that: among categories, repeats are natural.
    """
    is_varied = (numbers.counts > 0).sum(axis=1) > FEW_VALUES
    if not (is_varied & (numbers.has_fractions > 0)).any() or (numbers.counts == 1).any():
        return 1
    return int(np.gcd.reduce(numbers.counts.astype(np.int64), axis=None))


def numbers_the_rows(
    name: Any, counts: NDArray[np.float64], n_rows: float, span: float, copies: int
) -> bool:
    """Whether whole numbers are mostly distinct, and their name or their unbroken run says why.

    `counts` are those of a sample of the distinct values.
    """
    if not isinstance(name, str):
        return False
    distinct_share = copies / counts.mean()
    n_distinct = n_rows / counts.mean()
    if n_distinct >= FEW_VALUES * copies and span < 1.5 * n_distinct and distinct_share > 0.95:
        return True
    if _PERSON.fullmatch(name) and n_distinct > FEW_VALUES:
        return True
    is_named = names_codes(name) or _LIKELY_NAME.search(name) is not None
    return bool(is_named and distinct_share >= _MOSTLY_DISTINCT)
