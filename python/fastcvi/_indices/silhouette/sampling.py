"""The exact coefficients of randomly drawn rows, under any metric that needs all pairs."""

import operator
from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._chunks import InMemory, Source, places_among
from ..._table import Csr, Labels, read_labels, read_points, read_rows
from ..._table.gower import read_gower
from ..._table.labels import check_not_all_singletons, read_labelled
from ..._table.metrics import on_sphere
from ..._table.tables import take_rows
from ..moments import find_largest
from .given import rows_through_scikit_learn
from .routes import ALL_PAIRS, chunk_sums, native_name

Sample = tuple[NDArray[np.float64], Any, Labels]
"""The coefficients, rows and labels. Some may be noise."""
Sampler = Callable[[int, "np.random.Generator"], Sample]
"""Draws about so many rows that are not noise, independently and with replacement."""


def sampler_for(
    source: Source, given: tuple[Any, Any, object], metric: Any, categorical: Any, kwds: Any
) -> Sampler | None:
    """None where the exact route takes linear time, or will refuse the arguments.

    `given` holds X, the labels and the noise label as the caller passed them.
    """
    name = native_name(metric, kwds)
    if name in ("cosine", "sqeuclidean", "hamming", "precomputed"):
        return None
    if categorical is not False and name != "gower":
        return None
    if not isinstance(source, InMemory):
        if name not in ALL_PAIRS:
            return None
        largest = find_largest(source)
        check_not_all_singletons(source.sizes)
        return partial(_from_chunks, source, given, name, largest)

    check_not_all_singletons(source.sizes)
    data, partition, n_jobs = source.data, source.labels.partition, source.n_jobs
    measured: tuple[NDArray[Any], str] | None = None
    if name == "gower":
        measured = read_gower(data.table, categorical, None).cells, name
        if not np.isnan(measured[0].min()):
            return None
    elif name == "haversine":
        measured = on_sphere(data.form(read_points))
    elif name in ("chebyshev", "jaccard") or (
        name in ALL_PAIRS and not isinstance(data.form(read_rows), Csr)
    ):
        measured = data.form(read_points), name
    codes = partition.codes
    clustered = np.flatnonzero(codes >= 0).astype(np.uint32)

    def draw(size: int, rng: "np.random.Generator") -> Sample:
        rows = np.sort(rng.choice(clustered, size))
        if measured is None:
            found = rows_through_scikit_learn(data.table, partition, rows, metric, kwds, n_jobs)
        else:
            found = _core.silhouette_of_rows(measured, partition, rows, n_jobs)
        labels = read_labels(source.names[codes[rows]], size, None, 1)
        return found, take_rows(data.table, rows.astype(np.intp)), labels

    return draw


def _from_chunks(
    source: Source,
    given: tuple[Any, Any, object],
    metric: str,
    largest: float,
    size: int,
    rng: "np.random.Generator",
) -> Sample:
    from ..._chunks.chunks import Chunks

    def choose(n_rows: int) -> NDArray[np.intp]:
        with_noise = ceil(size * n_rows / int(source.sizes.sum()))
        return rng.integers(n_rows, size=with_noise, dtype=np.intp)

    X, labels, noise_label = given
    table, found = read_labelled(*Chunks(X, labels).sample(choose), noise_label, 1)
    sums_to = partial(chunk_sums, source.names, metric, largest, source.n_jobs, read_points(table))
    sums = source.reduce(read_points, sums_to, operator.add)
    placed = found.partition, places_among(source.names, found)
    sizes = source.sizes.astype(np.float64)
    return _core.silhouette_from_sums(sums.ravel(), placed, sizes, 0), table, found
