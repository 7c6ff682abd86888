"""What `assign` does: give the rows of a file the clusters that `select --save` found."""

import json
import sys
from pathlib import Path
from typing import Any

import click
import numpy as np

import fastcvi

from .._files import replacing
from .._text import printable
from .table import read_table
from .writing import check_destinations, write_rows


def run_assign(
    model: str,
    file: str,
    output: Path | None,
    probability: bool,
    as_json: bool,
    jobs: int | None,
    **reading: Any,
) -> None:
    check_destinations([model, file], output=output)
    segments = fastcvi.load(model)
    segments.n_jobs, schema = jobs, segments.schema
    fields = {str(schema.names[place]): schema.fields[place] for place in schema.places()}
    ignore = reading.pop("ignore")
    if isinstance(schema.names, range):
        source = read_table(file, ignore=ignore, **reading)
        features = source.features.set_axis(range(source.features.shape[1]), axis=1)
    else:
        # The model knows the categories, so this file has no say in what NA or 007 means.
        verbatim = [name for name, field in fields.items() if str in set(map(type, field.levels))]
        source = read_table(file, columns=list(fields), verbatim=verbatim, **reading)
        if source.features.shape[1] < len(fields):
            raise ValueError("the file lacks a column whose name differs from another only in case")
        features = source.features.set_axis(list(fields), axis=1)
    labels = segments.predict(features)
    added = {"cluster": labels}
    if probability:
        added["probability"] = segments.predict_proba(features)[np.arange(len(labels)), labels]
    measured = {name for name, field in fields.items() if field.kind in ("number", "rating")}
    sizes = np.bincount(labels, minlength=segments.n_clusters).tolist()
    if output:
        with replacing(output) as draft:
            write_rows(source, added, measured, draft, output.suffix)
    if as_json:
        clusters = [{"cluster": cluster, "size": size} for cluster, size in enumerate(sizes)]
        facts = {"clusters": clusters, "rows": len(labels), "notes": source.notes}
        click.echo(json.dumps(facts, indent=2))
        return
    if not output:
        write_rows(source, added, measured, sys.stdout.buffer, ".csv")
    counts = "; ".join(f"{size:,} to cluster {cluster}" for cluster, size in enumerate(sizes))
    lines = [f"Assigned {len(labels):,} rows: {counts}.", *source.notes]
    click.echo("\n".join(map(printable, lines)), err=not output)
