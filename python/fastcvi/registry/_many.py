"""Scoring several labelings of one X with several indices."""

import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._chunks import Data
from .._table import Labels
from .._table.labelings import name_labelings
from .._table.labels import read_labels_and_skipped, with_stand_ins
from .._table.weights import Weighted, read_weights, with_weights
from ._entries import get_index
from ._index import Index, Task

Scores = dict[str, list[float | ValueError]]


def score(X: Any, labels: Any, index: str, *, noise_label: object = -1, **options: Any) -> float:
    """Score one labeling with any index of the registry.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    index : str
        A name from `INDICES`. One that is `relative` judges a labeling only by others, and is
        reached through `score_labelings`.
    noise_label : default -1
        Rows with this label are noise, for every index alike.
    **options
        Those of the index: `n_jobs`, and where it takes them `metric`, `categorical`,
        `sample_weight` and its own.

    Raises
    ------
    ValueError
        With the reason, if the index is undefined here, as for a singular scatter matrix.
    """
    entry = get_index(index)
    if entry.relative:
        raise ValueError(
            f"{entry.title} judges a clustering only against others; pass them all to "
            "score_labelings, compare or select_k"
        )
    return float(entry.function(X, labels, noise_label=noise_label, **own_options(entry, options)))


def own_options(index: Index, options: dict[str, Any]) -> dict[str, Any]:
    """Checks the shared options, and drops those that the index's function has no use for."""
    options = dict(options)
    index.check_options(
        options.get("metric", "euclidean"), options.get("sample_weight") is not None
    )
    if index.metrics == ("euclidean",) or index.data == "categorical":
        options.pop("metric", None)
    if options.get("categorical") is False:
        del options["categorical"]
    if not index.takes_weights:
        options.pop("sample_weight", None)
    return options


def score_labelings(
    X: Any,
    labelings: Any,
    indices: Iterable[str],
    *,
    metric: Any = "euclidean",
    categorical: Any = False,
    sample_weight: Any = None,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> Scores:
    """Score each labeling with each index, sharing cores, neighbours and the pass over distances.

    Inside a `joblib.parallel_config` that gives several workers, such as those of a Dask cluster,
    the work is spread over them.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
    labelings : iterable or dict of array-like of shape (n_rows,)
        An array holds one in each row, and a data frame one in each column.
    indices : iterable of str
        Names from `INDICES`.
    metric : str or callable, default "euclidean"
        For the indices that measure distances. DBCV takes "euclidean" as its own default, squared.
    categorical : bool or list of column names
        For the indices that count, and for "hamming" and "gower": which numbers are codes.
    sample_weight : array-like of shape (n_rows,), optional
        A row counts as this many copies of itself. An index without `takes_weights` says so.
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
    task = _task(X, metric, categorical, n_jobs)
    weights = read_weights(sample_weight, task.data.n_rows)
    labelings = [with_weights(labels, weights) for _, labels in name_labelings(labelings)]
    if labelings and (workers := _joblib_workers(n_jobs)) > 1:
        return _in_parallel(task, labelings, chosen, noise_label, workers)
    return _in_this_process(task, labelings, chosen, noise_label)


def _task(X: Any, metric: Any, categorical: Any, n_jobs: int | None) -> Task:
    return Task(Data(X), metric, categorical, n_jobs, np.empty(0, np.intp), {})


def _joblib_workers(n_jobs: int | None) -> int:
    """1 unless the caller has configured joblib, for which it must have been imported."""
    joblib = sys.modules.get("joblib")
    if joblib is None or joblib.effective_n_jobs(None) == 1:
        return 1
    return int(joblib.effective_n_jobs(n_jobs))


def _in_parallel(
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
    return _in_this_process(_task(X, *options), labelings, [get_index(name)], noise_label)[name]


def _in_this_process(
    task: Task, labelings: list[Any], chosen: list[Index], noise_label: object
) -> Scores:
    read = partial(
        read_labels_and_skipped, n_rows=task.data.n_rows, noise_label=noise_label, X=task.data.table
    )
    errors: dict[int, float | ValueError] = {}
    groups: dict[bytes, dict[int, Labels]] = {}
    for place, labels in enumerate(labelings):
        try:
            found, skipped = read(labels, min_clusters=0)
            groups.setdefault(skipped.tobytes(), {})[place] = found
        except ValueError as error:
            errors[place] = error
    has_weights = any(isinstance(labels, Weighted) for labels in labelings)
    scores = {index.name: dict(errors) for index in chosen}
    # Labelings that skip the same rows share their work.
    for rows, group in groups.items():
        own_task = _skipping(task, np.frombuffer(rows, np.intp))
        for index in chosen:
            usable = {}
            for place, labels in group.items():
                try:
                    index.check_options(task.metric, has_weights)
                    if len(labels.names) < index.min_clusters:
                        # For its error, which knows where the other clusters have gone.
                        read(labelings[place], min_clusters=index.min_clusters)
                    usable[place] = labels
                except ValueError as error:
                    scores[index.name][place] = error
            values = _isolating_errors(index, own_task, list(usable.values())) if usable else []
            scores[index.name].update(zip(usable, values, strict=True))
    return {name: [each[at] for at in range(len(labelings))] for name, each in scores.items()}


def _skipping(task: Task, skipped: NDArray[np.intp]) -> Task:
    if not len(skipped):
        return task
    return task._replace(data=Data(with_stand_ins(task.data.table, skipped)), skipped=skipped)


def _isolating_errors(
    index: Index, task: Task, labelings: list[Labels]
) -> list[float | ValueError]:
    """Halves a failing batch, so that the labelings that can be scored still share their work."""
    try:
        return list(index.score_many(task, labelings))
    except ValueError as error:
        if len(labelings) == 1 or index.relative:
            return [error] * len(labelings)
    middle = len(labelings) // 2
    halves = labelings[:middle], labelings[middle:]
    return [value for half in halves for value in _isolating_errors(index, task, half)]
