"""The indices that judge a clustering by others of the same rows.

They need the clusterings with one cluster fewer and one more. Of several with the same k, the one
with the least sum of squares counts. The sum of squares of a single cluster is always known.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import TypeVar

import numpy as np

from .centres import scattering, separation
from .scatter import NO_SPREAD
from .summary import Centres, Summary, quotient

T = TypeVar("T")
Formula = Callable[[Centres, Sequence[Centres]], float]
"""Takes one clustering's sums, and those of all that could be summed."""


def score_sweep(formula: Formula, summaries: Sequence[Summary]) -> list[float | ValueError]:
    candidates = [
        found
        for each in summaries
        if isinstance(found := attempt(attrgetter("centres"), each), Centres)
    ]
    return [attempt(lambda own: formula(own.centres, candidates), each) for each in summaries]


def hartigan(own: Centres, candidates: Sequence[Centres]) -> float:
    gain = quotient(1, _relative_squares(own, candidates, own.k + 1), NO_SPREAD) - 1
    return float(gain * (own.n - own.k - 1))


def krzanowski_lai(own: Centres, candidates: Sequence[Centres]) -> float:
    ks = own.k - 1, own.k, own.k + 1
    fewer, here, more = (k ** (2 / own.p) * _relative_squares(own, candidates, k) for k in ks)
    return abs(quotient(fewer - here, here - more, "one more cluster changes nothing"))


def sd(own: Centres, candidates: Sequence[Centres]) -> float:
    finest = max(candidates, key=lambda other: (other.k, -_squares(other, own)))
    return quotient(separation(finest) * scattering(own) + separation(own), 1, NO_SPREAD)


def _relative_squares(own: Centres, candidates: Sequence[Centres], k: int) -> float:
    """The sum of squares within k clusters, as a share of our own."""
    if k == own.k:
        return 1.0
    known = [_squares(other, own) for other in candidates if other.k == k]
    if k > 1 and not known:
        raise ValueError(f"it needs a clustering with {k} clusters beside this one of {own.k}")
    return quotient(min(known) if k > 1 else own.within + own.between, own.within, NO_SPREAD)


def _squares(other: Centres, own: Centres) -> float:
    """The other's sum of squares in our unit."""
    with np.errstate(over="ignore"):
        return float(np.ldexp(other.within, 2 * (other.exponent - own.exponent)))


def attempt(work: Callable[[Summary], T], summary: Summary) -> T | ValueError:
    try:
        return work(summary)
    except ValueError as error:
        return error
