"""Scoring several labelings of one X with several indices."""

from collections.abc import Iterable
from typing import Any

from .. import _core
from .._input import Labels, check_choice, read_labels
from ..indices.source import Data
from .entries import get_index
from .index import Index, Task


def score_labelings(
    X: Any,
    labelings: Iterable[Any],
    indices: Iterable[str],
    *,
    metric: Any = "euclidean",
    categorical: Any = False,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> dict[str, list[float | ValueError]]:
    """Score each labeling with each index, sharing cores, neighbours and the pass over distances.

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
