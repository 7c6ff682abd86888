"""The user's word on what a column is: the options `kinds` and `categorical`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._kinds import KINDS
from .fields import Level, pick_columns, plain_level

Categorical = bool | Iterable[Any]
"""Whether numbers are category codes: in no column, in all, or in those named."""

Kinds = Mapping[Any, str | Sequence[Any]] | None
"""For some columns by name: one of `KINDS`, or the levels of a rating in order."""

Overrides = dict[int, str | tuple[Level, ...]]
"""By position. "codes" is a category that may yet prove constant or an identifier."""


def coded_columns(categorical: Categorical, names: Sequence[Any]) -> NDArray[np.bool_]:
    """Which columns the `categorical` option picks. It may also be such a mask itself."""
    if isinstance(categorical, (bool, np.bool_)):
        return np.full(len(names), categorical)
    if isinstance(categorical, str) or not isinstance(categorical, Iterable):
        raise ValueError(
            f"categorical must be True, False or a list of column names; got {categorical!r}"
        )
    chosen = list(categorical)
    if len(chosen) == len(names) and all(isinstance(item, (bool, np.bool_)) for item in chosen):
        return np.array(chosen)
    return pick_columns("categorical", chosen, names)


def read_overrides(kinds: Kinds, categorical: Categorical, names: Sequence[Any]) -> Overrides:
    coded = np.flatnonzero(coded_columns(categorical, names)).tolist()
    overrides: Overrides = dict.fromkeys(coded, "codes")
    if kinds is None:
        return overrides
    if not isinstance(kinds, Mapping):
        raise ValueError(f'kinds must be a dict such as {{"zip": "category"}}; got {kinds!r}')
    for place in np.flatnonzero(pick_columns("kinds", kinds, names)).tolist():
        kind = kinds[names[place]]
        if isinstance(kind, Iterable) and not isinstance(kind, str):
            levels = overrides[place] = tuple(map(plain_level, kind))
            if not 2 <= len(set(levels)) == len(levels):
                raise ValueError(
                    f"the order given for column {names[place]!r} must list at least two "
                    f"values, each once; got {list(levels)!r}"
                )
        elif kind in KINDS:
            overrides[place] = kind
        else:
            raise ValueError(
                f"the kind of column {names[place]!r} must be one of {', '.join(KINDS)}, or a "
                f"list of its values in order; got {kind!r}"
            )
    return overrides
