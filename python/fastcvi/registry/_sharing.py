"""How each index scores several labelings of one X without repeating what they share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._chunks import InMemory, Source
from .._indices.cvnn import cvnn_scores
from .._indices.dcvi import dcvi_score, density_cores
from .._indices.disco import MIN_POINTS, disco_of_rows
from .._indices.modularity import N_NEIGHBORS
from .._indices.silhouette.routes import mean_coefficient, silhouettes
from .._table import Labels, is_cosine, read_points, read_rows
from .._table.features import read_features
from .._table.metrics import Measured
from .._table.points import is_plain_binary
from ._index import Task

ScoreMany = Callable[[Task, Sequence[Labels]], list[float]]


def from_sources(score: Callable[[Source], float]) -> ScoreMany:
    return lambda task, labelings: [
        score(InMemory(task.data, labels, task.n_jobs)) for labels in labelings
    ]


def on_points(score: Callable[..., float]) -> ScoreMany:
    """For an index that shares only the reading of X."""
    return lambda task, labelings: _each(
        score, task.data.form(read_points), labelings, metric=task.metric, n_jobs=task.n_jobs
    )


def on_distances(score: Callable[..., float], euclidean: str = "euclidean") -> ScoreMany:
    """The same under any metric. `euclidean` is the index's own default."""

    def score_many(task: Task, labelings: Sequence[Labels]) -> list[float]:
        metric = euclidean if task.metric == "euclidean" else task.metric
        return _each(
            score, _measured(task, labelings), labelings, metric=metric, n_jobs=task.n_jobs
        )

    return score_many


def _measured(task: Task, labelings: Sequence[Labels]) -> Measured:
    categorical = task.categorical if task.metric == "gower" else False
    return task.data.measured(
        task.metric.removeprefix("sq"), categorical, labelings[0], task.n_jobs
    )


def disco(task: Task, labelings: Sequence[Labels]) -> list[float]:
    scores = disco_of_rows(
        _measured(task, labelings), labelings, task.skipped, MIN_POINTS, task.n_jobs
    )
    return [float(np.nanmean(each)) for each in scores]


def on_features(score: Callable[..., float], takes_codes: bool = False) -> ScoreMany:
    """For an index that counts. It `takes_codes` if it reads whole numbers as categories."""

    def score_many(task: Task, labelings: Sequence[Labels]) -> list[float]:
        # 0/1 columns count the same either way, and have the faster kernel.
        codes = takes_codes and not task.data.form(is_plain_binary)
        features = read_features(task.data.table, task.categorical, task.n_jobs, whole_codes=codes)
        return _each(score, features, labelings, n_jobs=task.n_jobs)

    return score_many


def silhouette(task: Task, labelings: Sequence[Labels]) -> list[float]:
    sources = [InMemory(task.data, labels, task.n_jobs) for labels in labelings]
    categorical = task.categorical if task.metric in ("hamming", "gower") else False
    found = silhouettes(sources, task.metric, categorical, {})
    return [mean_coefficient(*pair) for pair in zip(found, sources, strict=True)]


def dcvi(task: Task, labelings: Sequence[Labels]) -> list[float]:
    points, options = _measured(task, labelings), {"metric": task.metric, "n_jobs": task.n_jobs}
    return _each(dcvi_score, points, labelings, cores=density_cores(points, **options), **options)


def cvnn(task: Task, labelings: Sequence[Labels]) -> list[float]:
    scores = cvnn_scores(
        task.data.form(read_points), labelings, metric=task.metric, n_jobs=task.n_jobs
    )
    return [float(score) for score in scores]


def lccv(task: Task, labelings: Sequence[Labels]) -> list[float]:
    partitions = [labels.partition for labels in labelings]
    return _core.lccv(task.data.form(read_points), is_cosine(task.metric), partitions, task.n_jobs)


def modularity(task: Task, labelings: Sequence[Labels]) -> list[float]:
    rows, cosine = task.data.form(read_rows), is_cosine(task.metric)
    partitions = [labels.partition for labels in labelings]
    return _core.neighbour_modularity(rows, cosine, partitions, N_NEIGHBORS, 1.0, task.n_jobs)


def _each(
    score: Callable[..., float], X: Any, labelings: Sequence[Labels], **options: Any
) -> list[float]:
    return [score(X, labels, **options) for labels in labelings]
