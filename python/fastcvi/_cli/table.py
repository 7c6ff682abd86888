"""From a file to the table that is analysed, with a note of everything done on the way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, islice
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._table.columns import arrow_to_pandas
from .cells import Cells, Saved, as_text, is_number_type, is_text_type
from .formats import read_cells
from .labels import as_labels
from .numerals import VOTING_COLUMNS, decimal_mark
from .values import (
    MISSING_NUMBERS,
    Numbers,
    as_categories,
    as_numbers,
    as_plain_numbers,
    could_be_numbers,
    is_words,
    sample,
    spells_na,
    tidy,
    without,
)

_WORDED_KINDS = ("category", "answers", "identifier", "text", "ignored", "date")


@dataclass
class Table:
    cells: Cells
    """Every column as it was saved, for the rows that are analysed."""
    names: list[str]
    """Of those columns, tidied and told apart."""
    features: pd.DataFrame
    labels: dict[str, Any]
    weights: Any
    kinds: dict[str, Any]
    categorical: list[str]
    decimal_mark: str

    @property
    def notes(self) -> list[str]:
        return self.cells.notes


def read_table(
    file: str,
    labels: Sequence[str] = (),
    *,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    kind: Sequence[tuple[str, Any]] = (),
    weight: str | None = None,
    verbatim: Sequence[str] = (),
    is_square: bool = False,
    missing: Sequence[str] = (),
    decimal: str | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header_row: int | None = None,
) -> Table:
    """The text in the `verbatim` columns is only trimmed. A table that `is_square` holds distances.

    The other options are the command's.
    """
    cells = read_cells(file, encoding, delimiter, sheet, header_row)
    _drop_blanks(cells)
    names = unique_names([column.name for column in cells.columns])
    labels, columns, ignore, categorical, weights = (
        find_columns(names, asked)
        for asked in (labels, columns, ignore, categorical, [weight] if weight else [])
    )
    kinds = {name: what for asked, what in kind for name in find_columns(names, [asked])}
    if len(weights) > 1:
        raise ValueError("--weight takes one column")
    saved = dict(zip(names, cells.columns, strict=True))
    others = {*labels, *ignore, *weights}
    for place, (name, column) in enumerate(saved.items()):
        is_index = column.is_index or (place == 0 and header_row != 0 and _names_the_rows(column))
        if is_index and not (columns or name in others or name in kinds):
            cells.notes.append(f"Left out column {name!r}: it is the index of a data frame.")
            others.add(name)
    features = [name for name in columns or names if name not in others]
    if is_square and len(features) == len(cells.row_numbers) + 1:
        cells.notes.append(f"Left out column {features.pop(0)!r}: it names the rows.")
    if not features:
        raise ValueError("no column is left to analyse")

    verbatim = find_columns(names, verbatim)
    worded = {
        *categorical,
        *verbatim,
        *(name for name, what in kinds.items() if what in _WORDED_KINDS),
    }
    meant = {name: c.cells if c.meaning is None else c.meaning for name, c in saved.items()}
    meant |= {name: saved[name].cells for name, what in kinds.items() if what == "number"}
    numeric = {name: meant[name] for name in [*features, *weights] if name not in worded}
    numbers, mark = _read_numbers(numeric, decimal, cells.delimiter, missing)
    rows = len(cells.row_numbers)
    if cells.arrow_schema is None and _ends_in_totals(list(numbers.values())):
        cells.notes.append(f"Left out row {cells.row_numbers[-1]}: it holds the column totals.")
        rows -= 1
        cells.keep_rows(np.arange(rows))

    values = {}
    for name, reading in numbers.items():
        if reading.unreadable[:rows].any():
            place = int(reading.unreadable.argmax())
            cell = as_text(meant[name])[place].as_py()
            raise ValueError(
                f"row {cells.row_numbers[place]} has {cell!r} in the number column {name!r}; mend "
                f"it, or pass --missing {cell!r}, --categorical {name!r} or --ignore {name!r}"
            )
        if reading.no_answers:
            cells.notes.append(f"Read {reading.no_answers[0]!r} as missing in column {name!r}.")
        values[name] = reading.values[:rows]
    rest = {name: meant[name][:rows] for name in features if name not in numbers}
    na_is_missing = _is_na_missing(cells, meant, numbers) if rest else None
    for name, column in rest.items():
        if name in verbatim and is_text_type(column):
            values[name] = without(as_text(column), ["", *missing]).dictionary_encode().to_pandas()
            continue
        values[name], notes = _as_values(column, missing, na_is_missing)
        cells.notes += [f"{note} in column {name!r}." for note in notes]
    if rest:
        frame = pd.DataFrame(
            {name: values[name] if name in rest else _narrowed(values[name]) for name in features}
        )
    else:
        # One block, which the library reads without a loop over the columns.
        frame = pd.DataFrame(
            np.array([values[name] for name in features]).T, columns=features, copy=False
        )
    return Table(
        cells,
        names,
        frame,
        {name: _labels(name, saved[name], cells, missing) for name in labels},
        _weights(weights[0], values, cells) if weights else None,
        {name: what for name, what in kinds.items() if name in features},
        [name for name in categorical if name in features],
        mark,
    )


def _read_numbers(
    columns: Mapping[str, Any], decimal: str | None, delimiter: str | None, missing: Sequence[str]
) -> tuple[dict[str, Numbers], str]:
    """The columns that hold numbers, and the file's decimal mark."""
    texts = {name: column for name, column in columns.items() if is_text_type(column)}
    texts = {
        name: text for name, text in texts.items() if _starts_plainly(text) or not is_words(text)
    }

    def read_plainly(names: list[str], mark: str) -> dict[str, Numbers | None]:
        found = as_plain_numbers([texts[name] for name in names], mark, missing)
        return dict(zip(names, found, strict=True))

    plain = read_plainly([*texts], ".")
    mark = decimal or decimal_mark(_voters(texts, plain, delimiter, missing), delimiter)
    if mark == ",":
        plain |= read_plainly([n for n in texts if not plain[n] or _has_point(texts[n])], mark)
    readings = {
        name: plain.get(name) or as_numbers(column, mark, missing)
        for name, column in columns.items()
        if name in texts or is_number_type(column)
    }
    return {name: reading for name, reading in readings.items() if reading}, mark


def _starts_plainly(text: Any) -> bool:
    return bool((text[0].as_py() or "").lstrip("-").replace(".", "", 1).isdecimal())


def _voters(
    texts: Mapping[str, Any],
    plain: Mapping[str, Numbers | None],
    delimiter: str | None,
    missing: Sequence[str],
) -> Iterator[tuple[str, Any]]:
    """Samples of the columns that may show the decimal mark."""

    def samples(names: Iterator[str]) -> Iterator[tuple[str, Any]]:
        for name in names:
            text = without(as_text(sample(texts[name])), (*MISSING_NUMBERS, *missing))
            if could_be_numbers(text):
                yield name, text

    others = samples(name for name in texts if not plain[name])
    first = list(islice(others, 1))
    if not first and delimiter != ";":
        # Nothing could outvote the decimal point.
        return iter(())
    pointed = (name for name in texts if plain[name] and _has_point(texts[name]))
    return chain(first, samples(islice(pointed, VOTING_COLUMNS // 2)), others)


def _has_point(text: Any) -> bool:
    return bool(pc.any(pc.match_substring(text, ".")).as_py())


def _is_na_missing(
    cells: Cells, columns: Mapping[str, Any], numbers: Mapping[str, Numbers]
) -> bool | None:
    """What the file as a whole shows: by its quotation marks, or by an NA among numbers."""
    if cells.quotes_na is not None:
        return None if cells.quotes_na else True
    spellings = []
    for name, reading in numbers.items():
        if is_text_type(column := columns[name]) and (gaps := np.isnan(reading.values)).any():
            spellings.append(column.filter(gaps).cast(pa.string()))
    return True if spellings and spells_na(as_text(pa.concat_arrays(spellings))) else None


def _as_values(
    column: Any, missing: Sequence[str], na_is_missing: bool | None
) -> tuple[Any, list[str]]:
    """Text is tidied. Dates, vectors and other types reach the library as the file has them."""
    is_opaque = isinstance(column.type, pa.BaseExtensionType) or "binary" in str(column.type)
    if isinstance(column.type, pa.FixedShapeTensorType):
        return column.storage.to_pandas(), []
    if is_text_type(column) or is_number_type(column) or is_opaque:
        return as_categories(column, missing, na_is_missing)
    values = arrow_to_pandas(column)
    if pa.types.is_dictionary(column.type):
        unwanted = {"", *(marker.strip().lower() for marker in missing)}
        names = values.cat.categories
        values = values.cat.remove_categories([n for n in names if str(n).lower() in unwanted])
    return values, []


def _labels(name: str, column: Saved, cells: Cells, missing: Sequence[str]) -> Any:
    rows = len(cells.row_numbers)
    given = column.cells if column.meaning is None else column.meaning
    labels = as_labels(given[:rows], cells.delimiter is not None, missing)
    if (unlabelled := np.flatnonzero(labels.codes < 0)).size:
        raise ValueError(
            f"row {cells.row_numbers[unlabelled[0]]} has no label in column {name!r} "
            f"({unlabelled.size:,} in all); give such rows a label, or -1 to leave them out"
        )
    spellings: dict[str, Any] = {}
    for label in labels.categories.tolist() if labels.categories.dtype.kind == "O" else ():
        key = normalize("NFKC", label).casefold().strip(" .")
        if (other := spellings.setdefault(key, label)) != label:
            cells.notes.append(f"{other!r} and {label!r} in column {name!r} are two clusters.")
            break
    return labels


def _weights(name: str, values: Mapping[str, Any], cells: Cells) -> Any:
    if name not in values:
        raise ValueError(f"the weights in column {name!r} are not numbers")
    if (is_wrong := ~(values[name] >= 0)).any():
        raise ValueError(
            f"row {cells.row_numbers[is_wrong.argmax()]} has no weight, or a negative one, in "
            f"column {name!r}; give it one, or 0 to let it count for nothing"
        )
    return values[name]


def _names_the_rows(column: Saved) -> bool:
    """pandas and R write the index as a first column with no name."""
    if column.name or not (is_text_type(column.cells) or is_number_type(column.cells)):
        return False
    return bool(pc.all(pc.match_substring_regex(as_text(column.cells), r"^\d+$")).as_py())


def unique_names(names: Sequence[str]) -> list[str]:
    unique: dict[str, None] = {}
    for place, saved in enumerate(names, 1):
        name = stem = tidy(saved) or f"column {place}"
        copy = 1
        while name in unique:
            copy += 1
            name = f"{stem} ({copy})"
        unique[name] = None
    return list(unique)


def _drop_blanks(cells: Cells) -> None:
    """Drops rows with nothing or only dashes, and columns with neither a name nor a cell."""
    blank = np.arange(len(cells.row_numbers))
    for column in cells.columns:
        if not len(blank):
            break
        some = column.cells.take(blank)
        is_blank = (
            pc.match_substring_regex(as_text(some), "^-*$")
            if is_text_type(some)
            else some.is_null()
        )
        blank = blank[np.asarray(is_blank)]
    if len(blank) == len(cells.row_numbers):
        raise ValueError("the file has column names but no rows")
    if len(blank) and len(cells.columns) > 1 and all(map(_has_only_ticks, cells.columns)):
        # Such a row has ticked nothing, unless it only pads the end of the file.
        blank = blank[blank == np.arange(-len(blank), 0) + len(cells.row_numbers)]
    cells.empty_rows += len(blank)
    if cells.empty_rows:
        cells.notes.append(f"Skipped {cells.empty_rows:,} empty row{'s' * (cells.empty_rows > 1)}.")
        cells.keep_rows(np.delete(np.arange(len(cells.row_numbers)), blank))
    cells.columns = [
        column
        for column in cells.columns
        if column.name or pc.any(pc.not_equal(as_text(column.cells), "")).as_py()
    ]


def _has_only_ticks(column: Saved) -> bool:
    return len(without(as_text(column.cells), [""]).drop_null().unique()) <= 1


def find_columns(names: list[str], asked: Sequence[str]) -> list[str]:
    """The columns meant: each entry is one name, in any case, or several with commas between."""
    folded, exact = {name.casefold(): name for name in reversed(names)}, set(names)
    found = []
    for entry in map(tidy, asked):
        for part in [entry] if entry.casefold() in folded else map(tidy, entry.split(",")):
            name = part if part in exact else folded.get(part.casefold())
            if name is None:
                close = get_close_matches(part, names, 3)
                offered = ", ".join(map(repr, close or names[:12]))
                hint = f"did you mean {offered}?" if close else f"the columns start {offered}"
                raise ValueError(f"there is no column {part!r}; {hint}")
            found.append(name)
    return list(dict.fromkeys(found))


def _ends_in_totals(columns: list[Numbers]) -> bool:
    """Whether the last row's numbers, or half of them, are each the sum of several above."""
    ending = [column.values for column in columns if np.isfinite(column.values[-1])]
    sums = sum(
        not abs(values[-1]) <= abs(values[0])
        and abs(values[-1]) > np.fmax.reduce(abs(values[:-1]), initial=0)
        and abs(values[-1] - np.nansum(values[:-1])) < 1e-4 * abs(values[-1])
        and np.count_nonzero(np.nan_to_num(values[:-1])) > 4
        for values in ending
    )
    return bool(sums and 2 * sums >= len(ending))


def _narrowed(values: Any) -> Any:
    is_whole = (
        values[0].is_integer() and ((values == np.rint(values)) & (abs(values) <= 2**53)).all()
    )
    return values.astype(np.int64) if is_whole else values
