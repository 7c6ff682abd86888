"""Checks of keyword options."""

from collections.abc import Collection
from numbers import Integral, Real


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        wanted = "one of " * (len(choices) > 1) + ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be {wanted}; got {value!r}")


def check_switch(name: str, value: object) -> None:
    if not (isinstance(value, bool) or value == "auto"):
        raise ValueError(f"{name} must be True, False or 'auto'; got {value!r}")


def check_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}")
    return int(value)


def check_fraction(name: str, value: object) -> float:
    if not isinstance(value, (float, Real)) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1; got {value!r}")
    return float(value)


def is_cosine(metric: str) -> bool:
    """Checks the `metric` of an index that rests on the neighbour search."""
    check_choice("metric", metric, ("euclidean", "cosine"))
    return metric == "cosine"
