"""A column of cluster labels. Those that differ in the file stay different."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .cells import is_text_type, to_strings
from .values import MISSING


def as_labels(column: Any, is_delimited: bool, missing: Sequence[str]) -> pd.Categorical:
    """Missing where a row has no label."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    types = pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean
    if not any(is_type(column.type) for is_type in types):
        column = to_strings(column)
    encoded = column.dictionary_encode()
    names = encoded.dictionary
    text = pc.utf8_trim_whitespace(to_strings(names))
    markers = ["", *missing]
    if is_delimited or not is_text_type(names):
        # In a column of numbers, these are how programs write a gap.
        others = text.filter(pc.invert(pc.is_in(pc.utf8_lower(text), pa.array(MISSING))))
        are_numbers = pc.all(pc.match_substring_regex(others, r"^-?[\d.]+$")).as_py()
        markers += [word for word in text.to_pylist() if word.lower() in MISSING] * bool(
            are_numbers
        )
    is_label = ~np.asarray(pc.is_in(text, pa.array(markers)))
    names, text = names.filter(is_label), text.filter(is_label)
    if is_delimited:
        # Spaces around a delimiter are no part of a label, unless they alone tell two apart.
        names = text if len(text.unique()) == len(text) else names
        if pc.all(pc.match_substring_regex(names, r"^(0|-?[1-9]\d*)$")).as_py():
            with suppress(pa.ArrowInvalid):
                names = names.cast(pa.int64())
    order = np.asarray(pc.sort_indices(names))
    places = np.full(len(is_label) + 1, -1)
    places[np.flatnonzero(is_label)[order]] = np.arange(len(order))
    codes = places[np.asarray(encoded.indices.fill_null(-1))]
    return pd.Categorical.from_codes(codes, names.take(order).to_pandas())


def find_noise(labels: pd.Categorical, typed: str) -> object:
    """The label that the user typed, as this column holds it: -1 may be saved as -1.0."""
    names = labels.categories.tolist()
    alike = [name for name in names if str(name) == typed]
    alike += [name for name in names if str(name).removesuffix(".0") == typed]
    return alike[0] if alike else -1 if typed == "-1" else None
