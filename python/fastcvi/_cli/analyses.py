"""What `select`, `score` and `describe` do: read the file, call the library, print and save."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import click
import numpy as np
import pyarrow as pa

import fastcvi

from .._files import replacing
from .._table import schema
from .findings import Findings
from .labels import find_noise
from .medoids import find_medoids
from .table import Table, find_columns, read_table, unique_names
from .writing import check_destinations, write_rows, write_table


@dataclass
class Outputs:
    """The options that the three commands share for what they print and save."""

    file: str
    as_json: bool
    report: Path | None
    profile: Path | None = None
    seed: int = 0

    def deliver(
        self, findings: Findings, *others: tuple[Path | None, Callable[[BinaryIO], object]]
    ) -> None:
        """No file appears unless all could be made."""
        text = findings.as_json() if self.as_json else findings.as_text()
        writers = [
            *others,
            (self.profile, lambda file: self._write_profile(findings.description, file)),
            (self.report, lambda file: self._write_report(findings, file)),
        ]
        with ExitStack() as files:
            for path, write in writers:
                if path:
                    write(draft := files.enter_context(replacing(path)))
                    draft.flush()
        click.echo(text)

    def _write_report(self, findings: Findings, file: BinaryIO) -> None:
        from .report import render_report

        title = "standard input" if self.file == "-" else Path(self.file).name
        file.write(render_report(findings, title, self.seed).encode())

    def _write_profile(self, description: Any, file: BinaryIO) -> None:
        from .._describe.export import write_description

        assert self.profile is not None
        if self.profile.suffix.lower() == ".xlsx":
            write_description(file, description._profile, description.sizes, description.table)
        else:
            profile = description.profile
            columns = [pa.array(profile.index.tolist(), pa.string())]
            columns += [pa.array(column, from_pandas=True) for column in profile.to_numpy().T]
            names = unique_names(["column", *map(str, profile.columns)])
            write_table(pa.table(columns, names), file, self.profile.suffix)


def run_select(
    file: str,
    output: Path | None,
    report: Path | None,
    profile: Path | None,
    save: Path | None,
    k: int | None,
    min_k: int | None,
    max_k: int | None,
    min_size: float | None,
    by: tuple[str, ...],
    stability: bool | None,
    seed: int,
    index: tuple[str, ...],
    metric: str | None,
    scale: bool | None,
    top: int,
    as_json: bool,
    jobs: int | None,
    **reading: Any,
) -> None:
    k_range = _k_range(k, min_k, max_k)
    check_destinations([file], output=output, report=report, profile=profile, save=save)
    if profile and metric == "precomputed":
        raise ValueError("a matrix of distances has no columns to make a --profile of")
    source = read_table(file, is_square=metric == "precomputed", **reading)
    selection = fastcvi.select_k(
        source.features,
        k_range,
        random_state=seed,
        min_size=min_size,
        columns=find_columns(list(source.features), by) or None,
        **_scoring(source, index, metric, scale, jobs),
    )
    table, labels = selection.encoding.table, selection.labels
    findings = Findings(table, source.notes, selection, labels=labels)
    _add_description(findings, source, top=top, n_jobs=jobs)
    if stability or (report and stability is None):
        findings.jaccard = selection.stability(random_state=seed)["jaccard"]
    measured = {table.schema.names[place] for place in table.schema.places("number", "rating")}
    suffix = output.suffix if output else ""
    Outputs(file, as_json, report, profile, seed).deliver(
        findings,
        (save, lambda file: file.write(_saved(selection))),
        (output, lambda file: write_rows(source, {"cluster": labels}, measured, file, suffix)),
    )


def _k_range(k: int | None, min_k: int | None, max_k: int | None) -> range | None:
    if k and (min_k or max_k):
        raise ValueError("give either --k, or --min-k and --max-k")
    if not (k or min_k or max_k):
        return None
    least = k or min_k or 2
    most = k or max_k or (10 if least <= 10 else 2 * least)
    if least > most:
        raise ValueError(f"--min-k is {least}, which is above --max-k, {most}")
    return range(least, most + 1)


def _saved(selection: Any) -> bytes:
    with TemporaryDirectory(prefix="fastcvi-") as folder:
        selection.save(path := Path(folder, "segments.json"))
        return path.read_bytes()


def run_score(
    file: str,
    labels: tuple[str, ...],
    noise_label: str,
    report: Path | None,
    index: tuple[str, ...],
    metric: str | None,
    scale: bool | None,
    as_json: bool,
    jobs: int | None,
    **reading: Any,
) -> None:
    check_destinations([file], report=report)
    source = read_table(file, labels, is_square=metric == "precomputed", **reading)
    labelings = {name: _numbered(column, noise_label) for name, column in source.labels.items()}
    options = _scoring(source, index, metric, scale, jobs)
    comparison = fastcvi.compare(source.features, labelings, **options)
    if comparison.table[list(comparison.indices)].isna().all(axis=None):
        name, problem = next(comparison.table["problem"].items())
        raise ValueError(f"{name!r} cannot be scored: {problem}")
    findings = Findings(comparison.encoding.table, source.notes, comparison)
    if report and comparison.best is not None:
        _describe(findings, source, comparison.best, noise_label, n_jobs=jobs)
    Outputs(file, as_json, report).deliver(findings)


def run_describe(
    file: str,
    labels: str,
    noise_label: str,
    report: Path | None,
    profile: Path | None,
    top: int,
    max_len: int,
    as_json: bool,
    jobs: int | None,
    **reading: Any,
) -> None:
    check_destinations([file], report=report, profile=profile)
    source = read_table(file, [labels], **reading)
    if len(source.labels) > 1:
        raise ValueError("describe takes one column of labels")
    table = schema.read_table(source.features, source.kinds, source.categorical, n_jobs=jobs)
    findings = Findings(table, source.notes)
    (name,) = source.labels
    _describe(findings, source, name, noise_label, top=top, max_len=max_len, n_jobs=jobs)
    Outputs(file, as_json, report, profile).deliver(findings)


def _describe(findings: Findings, source: Table, name: str, typed: str, **options: Any) -> None:
    labels = source.labels[name]
    noise = find_noise(labels, typed)
    has_noise = noise in labels.categories.tolist()
    if len(labels.categories) - has_noise < 2:
        hint = f" beside the noise label {typed}; --noise-label='' makes that a cluster"
        raise ValueError(f"column {name!r} has fewer than 2 clusters{hint * has_noise}")
    findings.labels, findings.noise_label = labels, noise
    _add_description(findings, source, **options)


def _add_description(findings: Findings, source: Table, **options: Any) -> None:
    labels, noise, weights = findings.labels, findings.noise_label, source.weights
    if findings.result is not None and (matrix := findings.result.encoding.distances) is not None:
        findings.medoids = find_medoids(matrix, list(source.features), labels, noise, weights)
    else:
        findings.description = fastcvi.describe(
            findings.table, labels, noise_label=noise, sample_weight=weights, **options
        )


def _numbered(labels: Any, typed: str) -> Any:
    """With -1 for noise. Integers stay as they are, since HDBSCAN's -2 and -3 mean something."""
    noise = find_noise(labels, typed)
    if noise == -1 and labels.categories.dtype.kind == "i":
        return np.asarray(labels)
    return np.where(labels == noise, -1, labels.codes)


def _scoring(
    source: Table, index: tuple[str, ...], metric: str | None, scale: bool | None, jobs: int | None
) -> dict[str, Any]:
    return {
        "indices": [name.strip() for names in index for name in names.split(",")] or None,
        "metric": metric,
        "scale": "auto" if scale is None else scale,
        "kinds": source.kinds,
        "categorical": source.categorical,
        "sample_weight": source.weights,
        "n_jobs": jobs,
    }
