"""One map and merge over labelled rows: a single chunk in memory, or many on Dask.

Dask is imported only when it is given.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from .._table.arrays import is_dask
from .source import ALL_ROWS, Data, InMemory, Labelling, Source, places_among

__all__ = [
    "ALL_ROWS",
    "Data",
    "InMemory",
    "Source",
    "is_dask",
    "map_reduce",
    "places_among",
    "read_source",
]

T = TypeVar("T")


def read_source(
    X: Any,
    labels: Any,
    noise_label: object,
    n_jobs: int | None,
    *,
    takes_gaps: bool = False,
    min_clusters: int = 2,
) -> Source:
    """X and its labels, which may be `Weighted` or `ALL_ROWS`. Counting `takes_gaps` in X."""
    is_unlabelled = labels is ALL_ROWS
    labelling = Labelling(
        noise_label, is_unlabelled, takes_gaps, 1 if is_unlabelled else min_clusters
    )
    if is_dask(X):
        from .on_dask import OnDask

        return OnDask(X, labels, labelling, n_jobs)
    data = Data(X)
    table, found = labelling.read(data.table, data.n_rows, labels, labelling.min_clusters)
    return InMemory(data if table is data.table else Data(table), found, n_jobs)


def map_reduce(
    X: Any,
    labels: Any,
    partial: Callable[[Any, Any], T],
    merge: Callable[[T, T], T],
    *,
    is_table: bool = True,
) -> T:
    """Merges `partial(rows, their raw labels)` over the chunks of X that have any rows.

    `labels` may be chunked in any way, be in memory, or be None. Unless X `is_table`, it is one
    more labeling.
    """
    if not is_dask(X):
        return partial(X, labels)
    from .chunks import Chunks

    return Chunks(X, labels, is_table).reduce(partial, merge)
