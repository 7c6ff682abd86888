"""Scoring several labelings of one X with several indices."""

import sys
from collections.abc import Iterable
from typing import Any

from .. import _core
from .._indices.source import Data
from .._table import Labels, check_choice, read_labels
from .._table.arrays import is_instance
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

    Inside `joblib.parallel_config(backend="dask")` the work is spread over the cluster.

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
    if _joblib_uses_dask() and labelings:
        return _on_cluster(task, labelings, chosen, noise_label)
    return _here(task, labelings, chosen, noise_label)


def _joblib_uses_dask() -> bool:
    joblib = sys.modules.get("joblib")
    backend = joblib.parallel.get_active_backend()[0] if joblib else None
    return is_instance(backend, "joblib._dask", "DaskDistributedBackend")


def _on_cluster(
    task: Task, labelings: list[Any], chosen: list[Index], noise_label: object
) -> Scores:
    """A job for each index. Its labelings are split, and share less, only to fill idle workers."""
    import joblib

    parts = max(joblib.effective_n_jobs(-1) // max(len(chosen), 1), 1)
    jobs = []
    for index in dict.fromkeys(chosen):
        size = len(labelings) if index.relative else -(-len(labelings) // parts)
        jobs += [(index.name, labelings[at : at + size]) for at in range(0, len(labelings), size)]
    options = task.metric, task.categorical, task.n_jobs
    found = joblib.Parallel(n_jobs=-1)(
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
    read = {
        least: [_read(labels, task.data.n_rows, noise_label, least) for labels in labelings]
        for least in {index.min_clusters for index in chosen}
    }
    return {index.name: _score(index, task, read[index.min_clusters]) for index in chosen}


def _read(labels: Any, n_rows: int, noise_label: object, least: int) -> Labels | ValueError:
    try:
        return read_labels(labels, n_rows, noise_label, least)
    except ValueError as error:
        return error


def _score(index: Index, task: Task, read: list[Labels | ValueError]) -> list[float | ValueError]:
    usable = [labels for labels in read if isinstance(labels, Labels)]
    scores = iter(_isolating_errors(index, task, usable) if usable else ())
    return [next(scores) if isinstance(labels, Labels) else labels for labels in read]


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
