"""Dask input: partial results of row chunks, merged. Dask is imported only when it is given."""

from collections.abc import Callable
from typing import Any, TypeVar

from .._table.arrays import is_dask

__all__ = ["is_dask", "map_reduce"]

T = TypeVar("T")


def map_reduce(
    X: Any, labels: Any, partial: Callable[[Any, Any], T], merge: Callable[[T, T], T]
) -> T:
    """Merges `partial(rows, their labels)` over the chunks of a Dask X that have any rows.

    `labels` may be chunked in any way, be in memory, or be None.
    """
    from .chunks import Chunks

    return Chunks(X, labels).reduce(partial, merge)
