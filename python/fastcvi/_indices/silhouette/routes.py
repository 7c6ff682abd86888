"""Choosing the quickest exact route to the silhouette, from the metric and the data."""

# Annotations of inner functions would else be evaluated in every call.
from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._chunks import InMemory, Source, places_among
from ..._table import Csr, Labels, read_points, read_rows, read_stream
from ..._table.gower import read_gower
from ..._table.labels import check_not_all_singletons
from ..._table.metrics import on_sphere
from ..._table.points import is_binary, is_plain_binary
from ..._table.sparse import MAX_DENSIFIED_CELLS
from ..moments import find_largest, find_moments
from .equivalents import with_equivalent_metric
from .given import from_matrix, through_scikit_learn
from .hamming import from_counts

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_MINKOWSKI = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}
ALL_PAIRS = ("euclidean", "manhattan", "chebyshev", "jaccard")
_DENSE_FROM = {
    "euclidean": 0.3,
    "manhattan": 0.3,
    "chebyshev": 0.005,
    "jaccard": 0.01,
    "bit euclidean": 0.01,
}
"""The share of stored cells from which a sparse matrix is quicker to measure as a dense one."""
_ROWS_PER_CLUSTER = 50
"""With more, sorting the columns is quicker than visiting all pairs."""


def silhouettes(
    sources: Sequence[Source], metric: Any, categorical: Any, kwds: dict[str, Any]
) -> list[Any]:
    """Every row's coefficient under each of several labelings of one X."""
    if categorical is False:
        sources, metric = with_equivalent_metric(sources, metric, native_name(metric, kwds))
    first, name = sources[0], native_name(metric, kwds)
    in_memory = isinstance(first, InMemory)
    if categorical is not False and name not in ("hamming", "gower"):
        raise ValueError(f'categorical needs metric="hamming" or "gower"; got metric={metric!r}')
    if not in_memory and name not in (*ALL_PAIRS, "cosine", "sqeuclidean", "hamming"):
        raise ValueError(
            f"on Dask the silhouette takes the metrics cosine, sqeuclidean, hamming, "
            f"{', '.join(ALL_PAIRS)}, with no options; for {metric!r}, call X.compute() first"
        )
    if in_memory:
        for source in sources:
            check_not_all_singletons(source.sizes)

    # Between rows of 0 and 1 these three metrics are proportional.
    if (name == "hamming" and _is_plain_binary(first)) or (
        name == "manhattan" and _is_binary(first)
    ):
        name = "sqeuclidean"
    if name in ("cosine", "sqeuclidean"):
        return [
            each.map(read_stream, squared_coefficients(each, name == "cosine")) for each in sources
        ]
    if name == "hamming":
        return [from_counts(source, bool(categorical)) for source in sources]
    if not in_memory:
        return [_from_chunk_pairs(source, cast(str, name)) for source in sources]
    held = cast("Sequence[InMemory]", sources)
    if name == "gower":
        return _gower(held, categorical)
    return _from_all_pairs(held, name, metric, kwds)


def mean_coefficient(coefficients: Any, source: Source) -> float:
    """The mean over the rows that are not noise, of a NumPy or a Dask array."""
    if source.sizes.dtype.kind == "f":
        weights = source.map(type, lambda _, labels: np.asarray(labels.partition.weights))
        return float(np.nansum(coefficients * weights) / source.sizes.sum())
    if isinstance(coefficients, np.ndarray) and not np.isnan(mean := coefficients.mean()):
        return float(mean)
    return float(np.nanmean(coefficients))


def native_name(metric: Any, kwds: dict[str, Any]) -> str | None:
    """None for what only scikit-learn can compute."""
    if not isinstance(metric, str):
        if callable(metric):
            return None
        raise ValueError(f"metric must be a name or a function; got {metric!r}")
    options = set(kwds) - {"working_memory"}
    if metric == "minkowski" and options <= {"p"}:
        return _MINKOWSKI.get(kwds.get("p", 2))
    return None if options and metric != "precomputed" else _ALIASES.get(metric, metric)


def _is_binary(source: Source) -> bool:
    return bool(source.reduce(read_rows, lambda rows, _: is_binary(rows), operator.and_))


def _is_plain_binary(source: Source) -> bool:
    return bool(source.reduce(is_plain_binary, lambda binary, _: binary, operator.and_))


def squared_coefficients(
    source: Source, cosine: bool
) -> Callable[[Any, Labels], NDArray[np.float64]]:
    """Scores any of the labelled rows by squared Euclidean or cosine distance."""
    (names, sizes, anchors, offsets, scatter, blanks), units = find_moments(source, cosine)
    clusters, n_jobs = ((anchors, offsets), sizes, scatter, blanks), source.n_jobs

    def coefficients(x: Any, labels: Labels) -> NDArray[np.float64]:
        placed = labels.partition, places_among(names, labels)
        return _core.silhouette_from_moments(x, units, placed, clusters, n_jobs)

    return coefficients


def _gower(sources: Sequence[InMemory], categorical: Any) -> list[NDArray[np.float64]]:
    data, n_jobs = sources[0].data, sources[0].n_jobs
    partitions = [source.labels.partition for source in sources]
    cells, n_numbers = read_gower(data.table, categorical, partitions[0].weights)
    if _suits_sorting(sources) and not np.isnan(cells.min()):
        return _core.silhouettes_from_columns(cells, n_numbers, partitions, n_jobs)
    return [_core.silhouette_from_tiles((cells, "gower"), each, n_jobs) for each in partitions]


def _suits_sorting(sources: Sequence[InMemory]) -> bool:
    """For each cell, sorted columns cost a step a cluster, and all pairs one a row."""
    return sum(len(source.names) for source in sources) * _ROWS_PER_CLUSTER < sources[0].data.n_rows


def _from_all_pairs(
    sources: Sequence[InMemory], name: str | None, metric: Any, kwds: dict[str, Any]
) -> list[NDArray[np.float64]]:
    data, n_jobs = sources[0].data, sources[0].n_jobs
    partitions = [source.labels.partition for source in sources]
    if name == "precomputed":
        return from_matrix(data.table, partitions, n_jobs)
    if name == "haversine":
        sphere = on_sphere(data.form(read_points))
        return [_core.silhouette_from_tiles(sphere, each, n_jobs) for each in partitions]
    if name not in ALL_PAIRS:
        return through_scikit_learn(data.table, partitions, metric, kwds, n_jobs)
    if name == "euclidean" and _is_binary(sources[0]):
        name = "bit euclidean"
    rows = data.form(read_rows)
    if isinstance(rows, Csr):
        cells = data.n_rows * rows.n_columns
        if cells <= MAX_DENSIFIED_CELLS and len(rows.values) > _DENSE_FROM[name] * cells:
            rows = data.form(read_points)
    if name == "manhattan" and not isinstance(rows, Csr) and _suits_sorting(sources):
        return _core.silhouettes_from_columns(rows, rows.shape[1], partitions, n_jobs)
    if sources[0].sizes.dtype.kind == "f":
        x = data.form(read_points), name
        return [_core.silhouette_from_tiles(x, each, n_jobs) for each in partitions]
    return _core.silhouettes_from_pairs(rows, name, partitions, n_jobs)


def _from_chunk_pairs(source: Any, name: str) -> Any:
    largest = find_largest(source)
    check_not_all_singletons(source.sizes)
    names, sizes, n_jobs = source.names, source.sizes.astype(np.float64), source.n_jobs

    def finish(table: NDArray[np.float64], labels: Labels, first_row: int) -> NDArray[np.float64]:
        placed = labels.partition, places_among(names, labels)
        return _core.silhouette_from_sums(table.ravel(), placed, sizes, first_row)

    return source.map_pairs(read_points, partial(chunk_sums, names, name, largest, n_jobs), finish)


def chunk_sums(
    names: NDArray[Any],
    metric: str,
    largest: float,
    n_jobs: int | None,
    x: NDArray[Any],
    others: NDArray[Any],
    labels: Labels,
) -> NDArray[np.float64]:
    """For each of all clusters, the sum of the distances from each row of `x` to its `others`."""
    table = np.zeros((len(names), len(x)))
    found = _core.sums_between(x, others, labels.partition, metric, largest, n_jobs)
    table[places_among(names, labels)] = found.reshape(len(labels.names), len(x))
    return table
