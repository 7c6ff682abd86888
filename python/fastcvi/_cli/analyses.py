"""What `select`, `score` and `describe` do: read the file, call the library, print and save."""

import json
import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
import pyarrow as pa

import fastcvi

from .._table import schema
from .._text import printable
from .advice import in_option_terms
from .table import Table, read_table, unique_names
from .writing import check_destinations, replacing, write_table


def run_select(
    file: str,
    output: Path | None,
    report: Path | None,
    min_k: int,
    max_k: int,
    seed: int,
    index: tuple[str, ...],
    metric: str | None,
    scale: bool | None,
    top: int,
    as_json: bool,
    jobs: int | None,
    **reading: Any,
) -> None:
    if min_k > max_k:
        raise ValueError(f"--min-k is {min_k}, which is above --max-k, {max_k}")
    check_destinations(file, output, report)
    table = read_table(file, **reading)
    options = _scoring(index, metric, scale, jobs)
    selection = fastcvi.select_k(
        table.features, range(min_k, max_k + 1), random_state=seed, **options
    )
    used = table.features.loc[:, selection.encoding.columns["used"].to_numpy()]
    description = fastcvi.describe(used, selection.labels, top=top, n_jobs=jobs)

    # Neither file appears unless both could be made.
    with ExitStack() as files:
        if output:
            rows = _with_clusters(table, selection.labels, output.suffix)
            write_table(
                rows, files.enter_context(replacing(output)), output.suffix, table.cells.delimiter
            )
        if report:
            from .report import render_report

            title = "standard input" if file == "-" else Path(file).name
            page = render_report(title, selection, description, table.notes, seed)
            files.enter_context(replacing(report)).write(page.encode())
    if as_json:
        verdict = {"best_k": selection.best_k, "has_structure": selection.has_structure}
        _print_json(table, verdict | _scores(selection) | {"clusters": _clusters(description)})
    else:
        _print_text(table, selection, description)


def run_score(
    file: str,
    labels: tuple[str, ...],
    noise_label: str,
    index: tuple[str, ...],
    metric: str | None,
    scale: bool | None,
    as_json: bool,
    jobs: int | None,
    **reading: Any,
) -> None:
    table = read_table(file, labels, **reading)
    labelings = {
        name: np.where(column == _noise(column, noise_label), -1, pd.factorize(column)[0])
        for name, column in table.labels.items()
    }
    comparison = fastcvi.compare(table.features, labelings, **_scoring(index, metric, scale, jobs))
    if comparison.table[list(comparison.indices)].isna().all(axis=None):
        name, problem = next(comparison.table["problem"].items())
        raise ValueError(f"{name!r} cannot be scored: {problem}")
    if as_json:
        _print_json(table, _scores(comparison))
    else:
        _print_text(table, comparison)


def run_describe(
    file: str,
    labels: str,
    noise_label: str,
    top: int,
    max_len: int,
    as_json: bool,
    jobs: int | None,
    **reading: Any,
) -> None:
    table = read_table(file, [labels], **reading)
    if len(table.labels) > 1:
        raise ValueError("describe takes one column of labels")
    (column,) = table.labels.values()
    noise = _noise(column, noise_label)

    # A row number would describe any clustering that is sorted, so the columns are sifted first.
    left_out = dict(schema.read_table(table.features).schema.left_out)
    used = table.features.drop(columns=list(left_out))
    description = fastcvi.describe(
        used, column, top=top, max_len=max_len, noise_label=noise, n_jobs=jobs
    )
    if as_json:
        facts = {"noise_rows": description.n_noise, "left_out": left_out | description.left_out}
        _print_json(table, {"clusters": _clusters(description), **facts})
    else:
        table.notes.extend(f"Left out column {name!r}: {why}." for name, why in left_out.items())
        _print_text(table, description)


def _scoring(
    index: tuple[str, ...], metric: str | None, scale: bool | None, jobs: int | None
) -> dict[str, Any]:
    return {
        "indices": [name.strip() for names in index for name in names.split(",")] or None,
        "metric": metric,
        "scale": "auto" if scale is None else scale,
        "n_jobs": jobs,
    }


def _noise(column: Any, typed: str) -> object:
    """The noise label as this column would hold it."""
    if isinstance(column, pd.Categorical):
        return typed
    number = pd.to_numeric(typed, errors="coerce")
    return None if np.isnan(number) else number


def _with_clusters(table: Table, labels: Any, suffix: str) -> Any:
    """The cells as they were saved. Formats that have a number type get numbers as such."""
    is_typed = suffix.lower() in (".parquet", ".xlsx")
    columns = table.typed_columns() if is_typed else table.cells.columns
    return pa.table([*columns, labels], unique_names([*table.cells.names, "cluster"]))


def _records(frame: Any) -> list[dict[str, Any]]:
    """JSON has no NaN or infinity, so those become null."""
    return [
        {
            key: None if pd.isna(cell) or cell in (math.inf, -math.inf) else cell
            for key, cell in row.items()
        }
        for row in frame.to_dict("records")
    ]


def _scores(comparison: Any) -> dict[str, Any]:
    return {
        "best": comparison.best,
        "verdict": in_option_terms(comparison.verdict),
        "candidates": _records(comparison.table.reset_index(names="name")),
        "columns": _records(comparison.encoding.columns),
        "left_out": dict(comparison.encoding.left_out),
    }


def _clusters(description: Any) -> list[dict[str, Any]]:
    rows = description.table
    fields = ["descriptor", "support_inside", "support_outside"]
    return [
        {
            "cluster": cluster,
            "size": size,
            "descriptors": _records(rows[rows["cluster"] == cluster][fields]),
        }
        for cluster, size in description.sizes.items()
    ]


def _print_json(table: Table, result: dict[str, Any]) -> None:
    facts = {"rows": len(table.features), "notes": table.notes}
    click.echo(json.dumps(result | facts, indent=2, allow_nan=False))


def _print_text(table: Table, *results: object) -> None:
    read = "\n".join(map(printable, [f"Read {len(table.features):,} rows.", *table.notes]))
    click.echo("\n\n".join([*(in_option_terms(str(result)) for result in results), read]))
