"""Reading SPSS, Stata and SAS files, with their value labels and missing codes."""

import io
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .._table.schema.fields import plain_level
from .._table.schema.scales import is_no_answer
from .cells import Cells, Saved

_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}


def read_statistical(content: bytes, form: str, path: str, encoding: str | None) -> Cells:
    import pyreadstat

    options: dict[str, Any] = {"encoding": encoding} if encoding and form != "por" else {}
    notes = []
    try:
        read = getattr(pyreadstat, f"read_{form}")
        answers, meta = read(io.BytesIO(content), **options)
        # SPSS alone keeps missing codes as values, which are to be written back as they are.
        saved = (
            read(io.BytesIO(content), user_missing=True, **options)[0] if form == "sav" else answers
        )
        labels = meta.variable_value_labels
        if form == "sas7bdat" and (catalog := _find_catalog(Path(path))):
            listed = pyreadstat.read_sas7bcat(str(catalog))[1].value_labels
            formats = {_format_name(key): values for key, values in listed.items()}
            keys = meta.variable_to_label.items()
            labels = {name: formats.get(_format_name(key), {}) for name, key in keys}
            notes.append(f"Read the value labels in {catalog.name}.")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise ValueError(f"the {_PROGRAMS[form]} file cannot be read: {error}") from None
    columns = [
        Saved(
            name,
            _narrowed(saved[name]),
            _meaning(answers[name], labels.get(name, {}), meta.variable_measure.get(name)),
        )
        for name in answers
    ]
    if n_coded := sum(column.meaning.null_count - column.cells.null_count for column in columns):
        notes.append(f"Read {n_coded:,} cells with the file's missing codes as missing.")
    return Cells(columns, np.arange(1, len(answers) + 1), notes)


def _find_catalog(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    places = path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")
    return next((place for place in places if place.is_file()), None)


def _format_name(key: str) -> str:
    """A column's format may be in any case, and end in a width: tier8. is the format TIER."""
    return key.upper().rstrip("0123456789.")


def _narrowed(values: pd.Series) -> Any:
    """These programs hold whole numbers as floats."""
    column = pa.array(values, from_pandas=True)
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    return column


def _meaning(values: pd.Series, labels: dict[Any, str], measure: str | None) -> Any:
    """Labelled codes become categories, ordered if the file says so. A number stays a number if
    only some values have labels, such as the ends of a scale."""
    if not labels:
        return _narrowed(values)
    values = values.mask(values == "")
    no_answers = [code for code, label in labels.items() if is_no_answer(label)]
    codes = sorted(values.dropna().unique().tolist())
    n_labelled = sum(code in labels and code not in no_answers for code in codes)
    is_complete = all(code in labels for code in codes)
    if not (n_labelled and (is_complete or measure == "nominal")):
        return _narrowed(values.mask(values.isin(no_answers)))
    names = [labels.get(code, str(plain_level(code))) for code in codes]
    uses = Counter(names)
    names = [
        name if uses[name] == 1 else f"{name} ({plain_level(code)})"
        for name, code in zip(names, codes, strict=True)
    ]
    places = pd.Index(codes).get_indexer(values)
    indices = pa.array(places, mask=places < 0)
    return pa.DictionaryArray.from_arrays(indices, names, ordered=measure == "ordinal")
