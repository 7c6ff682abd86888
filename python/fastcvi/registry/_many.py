"""Scoring several labelings of one X with several indices."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _core
from .._chunks import Data
from .._table import Labels, check_choice
from .._table.labels import read_labels_and_skipped, with_stand_ins
from ._entries import get_index
from ._index import Index, Task

Scores = dict[str, list[float | ValueError]]


def score_labelings(
    X: Any,
    labelings: Iterable[Any],
    indices: Iterable[str],
    *,
    metric: Any = "euclidean",
    categorical: Any = False,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> Scores:
    """Score each labeling with each index, sharing cores, neighbours and the pass over distances.

    Inside a `joblib.parallel_config` that gives several workers, such as those of a Dask cluster,
    the work is spread over them.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
    labelings : iterable of array-like of shape (n_rows,)
    indices : iterable of str
        Names from `INDICES`.
    metric : str or callable, default "euclidean"
        For the indices that measure distances. DBCV takes "euclidean" as its own default, squared.
    categorical : bool or list of column names
        For the indices that count: which numbers are codes for categories.
    noise_label : default -1
        Rows with this label are left out, by every index alike.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    dict
        For each index, a list with each labeling's score, or the `ValueError` that prevented it.
    """
    chosen = [get_index(name) for name in ([indices] if isinstance(indices, str) else indices)]
    _core.thread_count(n_jobs)  # A bad option is the caller's error, and no candidate's.
    task, labelings = Task(Data(X), metric, categorical, n_jobs), list(labelings)
    if labelings and (workers := _joblib_workers(n_jobs)) > 1:
        return _spread(task, labelings, chosen, noise_label, workers)
    return _here(task, labelings, chosen, noise_label)


def _joblib_workers(n_jobs: int | None) -> int:
    """1 unless the caller has configured joblib, for which it must have been imported."""
    joblib = sys.modules.get("joblib")
    if joblib is None or joblib.effective_n_jobs(None) == 1:
        return 1
    return int(joblib.effective_n_jobs(n_jobs))


def _spread(
    task: Task, labelings: list[Any], chosen: list[Index], noise_label: object, workers: int
) -> Scores:
    """A job for each index. Its labelings are split, and share less, only to fill idle workers."""
    import joblib

    parts = max(workers // max(len(chosen), 1), 1)
    jobs = []
    for index in dict.fromkeys(chosen):
        size = len(labelings) if index.relative else -(-len(labelings) // parts)
        jobs += [(index.name, labelings[at : at + size]) for at in range(0, len(labelings), size)]
    options = task.metric, task.categorical, 1
    found = joblib.Parallel(n_jobs=workers)(
        joblib.delayed(_on_worker)(task.data.table, options, name, batch, noise_label)
        for name, batch in jobs
    )
    scores: Scores = {index.name: [] for index in chosen}
    for (name, _), batch_scores in zip(jobs, found, strict=True):
        scores[name] += batch_scores
    return scores


def _on_worker(
    X: Any,
    options: tuple[Any, Any, int | None],
    name: str,
    labelings: list[Any],
    noise_label: object,
) -> list[float | ValueError]:
    return _here(Task(Data(X), *options), labelings, [get_index(name)], noise_label)[name]


def _here(task: Task, labelings: list[Any], chosen: list[Index], noise_label: object) -> Scores:
    scores: Scores = {}
    for least in {index.min_clusters for index in chosen}:
        errors, groups = _read(task, labelings, noise_label, least)
        for index in (index for index in chosen if index.min_clusters == least):
            found: dict[int, float | ValueError] = dict(errors)
            for own_task, group in groups:
                values = _isolating_errors(index, own_task, list(group.values()))
                found.update(zip(group, values, strict=True))
            scores[index.name] = [found[place] for place in range(len(labelings))]
    return {index.name: scores[index.name] for index in chosen}


def _read(
    task: Task, labelings: list[Any], noise_label: object, least: int
) -> tuple[dict[int, ValueError], list[tuple[Task, dict[int, Labels]]]]:
    """By their places: the labelings that cannot be read, and groups that skip the same rows."""
    errors = {}
    groups: dict[bytes, dict[int, Labels]] = {}
    table, n_rows = task.data.table, task.data.n_rows
    for place, labels in enumerate(labelings):
        try:
            found, skipped = read_labels_and_skipped(labels, n_rows, noise_label, least, table)
            groups.setdefault(skipped.tobytes(), {})[place] = found
        except ValueError as error:
            errors[place] = error

    def without(skipped: bytes) -> Task:
        return task._replace(data=Data(with_stand_ins(table, np.frombuffer(skipped, np.intp))))

    return errors, [(without(rows) if rows else task, group) for rows, group in groups.items()]


def _isolating_errors(
    index: Index, task: Task, labelings: list[Labels]
) -> list[float | ValueError]:
    """Halves a failing batch, so that the labelings that can be scored still share their work."""
    try:
        if index.metrics is not None:
            check_choice(f"for {index.title}, metric", task.metric, index.metrics)
        return list(index.score_many(task, labelings))
    except ValueError as error:
        if len(labelings) == 1 or index.relative:
            return [error] * len(labelings)
    middle = len(labelings) // 2
    halves = labelings[:middle], labelings[middle:]
    return [score for half in halves for score in _isolating_errors(index, task, half)]
