"""What each column is, as plain data that can be shown, saved and applied to other tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

Kind = Literal[
    "number",
    "flag",
    "rating",
    "category",
    "answers",
    "vector",
    "date",
    "identifier",
    "text",
    "constant",
    "empty",
    "ignored",
]
Level = str | float | int | bool

MAX_LEVELS = 50
"""A column keeps this many of its commonest categories or answers."""


class Field(NamedTuple):
    """How to read one column. It has no name, so that like columns share one."""

    kind: Kind
    levels: tuple[Level, ...] = ()
    """The values that the codes stand for: in order for a rating, and no before yes for a flag."""
    rare: tuple[Level, ...] = ()
    """Categories that share one further code."""
    no_answer: tuple[Level, ...] = ()
    """Values that are read as missing."""
    is_tick: bool = False
    """A flag whose first level is an empty cell."""
    separator: str = ""
    """What stands between several answers."""
    width: int = 1
    """The length of a vector."""
    time: Literal["", "date", "duration"] = ""
    """Such cells are read as days, and dates as days since 1970."""
    date_format: str = ""
    """For dates that are written as text."""
    left_out: str = ""
    """Why the column takes no part in clustering, if it does not."""

    @property
    def note(self) -> str:
        """What was decided beyond the kind, in words."""
        notes = []
        if self.is_tick:
            notes.append("a blank is no")
        if self.kind == "rating" and not _are_numbers(self.levels):
            notes.append("in the order " + " < ".join(map(str, self.levels)))
        if self.kind == "answers":
            notes.append(f"several answers in a cell, as {len(self.levels)} flags")
        if self.kind == "vector":
            notes.append(f"a vector of {self.width:,} numbers")
        if self.kind == "number" and self.time:
            notes.append("in days")
        if self.rare:
            notes.append(f"the {len(self.rare):,} rarest values count as one")
        if codes := [repr(code) for code in self.no_answer if code != ""]:
            notes.append(f"{' and '.join(codes)} read as no answer")
        return "; ".join(notes)


NUMBER = Field("number")


class Variable(NamedTuple):
    """One column of codes: a flag, rating or category, or one of several answers."""

    name: Any
    place: int
    """The position of the column that it comes from."""
    kind: Literal["flag", "rating", "category"]
    levels: tuple[Level, ...]
    """What each code stands for. Rare categories share a last level, "(other)"."""

    @property
    def is_ordered(self) -> bool:
        return self.kind != "category"

    @property
    def is_numeric(self) -> bool:
        """Whether the table holds it as numbers or bool, and not as words or codes."""
        return self.is_ordered and _are_numbers(self.levels)

    @property
    def scores(self) -> NDArray[np.float64]:
        """A number for each code: the level itself if that is one, and else its rank."""
        return np.array(self.levels if self.is_numeric else range(len(self.levels)), float)


@dataclass(frozen=True, repr=False)
class Schema:
    names: Sequence[Any]
    """A `range` if the columns have only positions."""
    fields: Sequence[Field]

    @cached_property
    def groups(self) -> dict[Field, NDArray[np.intp]]:
        """The positions of the columns that share each field."""
        if self.fields.count(self.fields[0]) == len(self.fields):
            return {self.fields[0]: np.arange(len(self.fields))}
        places = defaultdict(list)
        for place, field in enumerate(self.fields):
            places[field].append(place)
        return {field: np.array(found) for field, found in places.items()}

    def places(self, *kinds: Kind) -> NDArray[np.intp]:
        """The positions of the used columns, or of those of some kinds."""
        found = [
            places
            for field, places in self.groups.items()
            if not field.left_out and (not kinds or field.kind in kinds)
        ]
        return np.sort(np.concatenate([np.empty(0, np.intp), *found]))

    @cached_property
    def number_places(self) -> NDArray[np.intp]:
        """For each column of `Table.numbers`, the column that it comes from."""
        places = self.places("number", "vector")
        if not len(self.places("vector")):
            return places
        return places.repeat([self.fields[place].width for place in places])

    @cached_property
    def variables(self) -> list[Variable]:
        """What each column of `Table.codes` is."""
        found = []
        for place in self.places("flag", "rating", "category", "answers").tolist():
            name, field = self.names[place], self.fields[place]
            if field.kind in ("flag", "rating", "category"):
                levels = field.levels + ("(other)",) * bool(field.rare)
                found.append(Variable(name, place, field.kind, levels))
            else:
                found += [Variable(f"{name}: {a}", place, "flag", (0, 1)) for a in field.levels]
        return found

    @property
    def left_out(self) -> list[tuple[Any, str]]:
        """The name of each column that takes no part in clustering, with the reason."""
        return [(n, f.left_out) for n, f in zip(self.names, self.fields, strict=True) if f.left_out]

    def only(self, columns: Iterable[Any]) -> "Schema":
        """With all other columns left out of clustering. They keep their kinds."""
        chosen = pick_columns("columns", columns, self.names)
        fields = [
            field if is_chosen else field._replace(left_out="not among the chosen columns")
            for field, is_chosen in zip(self.fields, chosen, strict=True)
        ]
        return Schema(self.names, fields)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data. Of a column that is left out, it keeps only the position."""
        used = {str(self.names[place]) for place in self.places()}
        is_named = not isinstance(self.names, range)
        runs, first = [], 0
        for field, run in groupby(_IGNORED if field.left_out else field for field in self.fields):
            stop = first + len(list(run))
            entry: dict[str, Any] = {"count": stop - first}
            if is_named:
                # A left-out name is kept only where it tells apart two columns of that name.
                names = [plain_level(name) for name in self.names[first:stop]]
                entry = {"names": [n if field != _IGNORED or n in used else None for n in names]}
            for key, value in field._asdict().items():
                if key != "left_out" and value != Field._field_defaults.get(key):
                    entry[key] = list(value) if isinstance(value, tuple) else value
            runs.append(entry)
            first = stop
        return {"columns": runs}

    @classmethod
    def from_dict(cls, data: Any) -> "Schema":
        """The reverse of `to_dict`. Anything else is a `ValueError`."""
        names: list[Any] = []
        fields: list[Field] = []
        try:
            for run in data["columns"]:
                facts = {k: v for k, v in run.items() if k not in ("names", "count")}
                names += run.get("names", [])
                fields += [_checked_field(facts)] * run.get("count", len(run.get("names", [])))
        except (TypeError, KeyError, AttributeError, OverflowError, MemoryError) as error:
            raise ValueError(f"the description of the columns is damaged ({error})") from None
        if not fields or len(names) not in (0, len(fields)):
            raise ValueError("the description of the columns is damaged (some have no name)")
        return cls(names or range(len(fields)), fields)

    def __repr__(self) -> str:
        return f"Schema({len(self.fields):,} columns, {len(self.places()):,} used)"


_IGNORED = Field("ignored", left_out="not used in the fit")


def _checked_field(facts: dict[str, Any]) -> Field:
    facts = {key: tuple(v) if isinstance(v, list) else v for key, v in facts.items()}
    field = Field(**facts)
    for key, default in Field._field_defaults.items():
        if type(getattr(field, key)) is not type(default):
            raise TypeError(f"{key} is {getattr(field, key)!r}")
    values = field.levels + field.rare + field.no_answer
    needs_levels = field.kind in ("flag", "rating", "category", "answers")
    if (
        field.kind not in get_args(Kind)
        or not all(isinstance(value, Level) for value in values)
        or not needs_levels <= len(field.levels) < 128
        or (field.kind == "flag" and len(field.levels) != 2)
        or (field.kind == "answers" and not field.separator)
        or field.width < 1
    ):
        raise TypeError(f"no column can be {facts!r:.80}")
    return _IGNORED if field.kind == "ignored" else field


def _are_numbers(levels: Iterable[Level]) -> bool:
    return not any(isinstance(level, str) for level in levels)


def plain_level(value: Any) -> Level:
    """A category as JSON holds it and a person writes it: 2, not the 2.0 that a gap made of it."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto")).replace("T", " ")
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    if isinstance(value, (int, np.integer)) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, (float, np.floating)) and np.isfinite(value):
        return int(value) if abs(float(value)) < 2**53 and value % 1 == 0 else float(value)
    return str(value)


def pick_columns(option: str, chosen: Iterable[Any], names: Sequence[Any]) -> NDArray[np.bool_]:
    """Which columns the names in `chosen` stand for."""
    if isinstance(chosen, str) or not isinstance(chosen, Iterable):
        raise ValueError(f"{option} must be a list of column names; got {chosen!r}")
    known, wanted = set(names), dict.fromkeys(chosen)
    for name in wanted:
        if name not in known:
            raise ValueError(f"{option} names the column {name!r}, which X does not have")
    return np.array([name in wanted for name in names])
