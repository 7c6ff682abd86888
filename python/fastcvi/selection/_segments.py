"""Fitted clusters, as far as it takes to assign new rows to them."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from .._table.arrays import is_dask, is_instance
from .._table.schema import Schema, Table
from ._coordinates import Coordinates
from ._models import Categories, Features, Model
from ._storage import read_segments, write_segments
from ._threads import limited_threads


class Segments:
    """What `fastcvi.load` returns.

    Attributes
    ----------
    n_clusters : int
    columns : list
        The names of the columns that `predict` needs.
    """

    def __init__(
        self,
        schema: Schema,
        coordinates: Coordinates,
        categories: Categories,
        model: Model,
        n_jobs: int | None = None,
    ) -> None:
        self.schema, self.n_clusters, self.n_jobs = schema, model.n_clusters, n_jobs
        self._coordinates, self._categories, self._model = coordinates, categories, model

    @property
    def columns(self) -> list[Any]:
        return [self.schema.names[place] for place in self.schema.places()]

    def predict(self, X: Any) -> Any:
        """The cluster of each row of X.

        Columns are matched by name, in any order. A missing cell or an unseen category is no
        answer. For a Dask table the result is lazy.
        """
        if is_dask(X):
            return by_chunks(self.predict, X, self.schema, None)
        with limited_threads(self.n_jobs):
            return self._model.labels(self._features(X), self.n_jobs).astype(np.int64)

    def predict_proba(self, X: Any) -> Any:
        """For each row of X, the probability of each cluster: an array (n_rows, n_clusters)."""
        if is_dask(X):
            return by_chunks(self.predict_proba, X, self.schema, self.n_clusters)
        with limited_threads(self.n_jobs):
            chances = self._model.probabilities(self._features(X), self.n_jobs).astype(np.float64)
        return chances / chances.sum(axis=1, keepdims=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Write these segments to one JSON file, which `fastcvi.load` reads."""
        write_segments(path, self.schema, self._coordinates, self._categories, self._model)

    def _features(self, X: Any) -> Features:
        is_fitted = isinstance(X, Table) and X.schema is self.schema
        table = X if is_fitted else Table.like(self.schema, X)
        table.check_usable()
        return Features.of(table, self._coordinates, self._categories)

    def __repr__(self) -> str:
        return f"Segments({self.n_clusters} clusters, from {len(self.columns):,} columns)"


def load(path: str | PathLike[str]) -> Segments:
    """Read the segments that `Selection.save` or `fastcvi select --save` wrote.

    The file is plain JSON, and nothing in it is executed.

    Raises
    ------
    ValueError
        If the file is damaged, is no file of segments, or comes from a newer fastcvi.
    """
    return Segments(*read_segments(path))


def by_chunks(predict: Callable[[Any], Any], X: Any, schema: Schema, width: int | None) -> Any:
    """`predict` for each chunk of a Dask table. It gives labels, or else `width` probabilities."""
    empty = np.empty(0, np.int64) if width is None else np.empty((0, width))

    def of_chunk(chunk: Any) -> Any:
        return predict(chunk) if chunk.shape[0] else empty

    def wrapped(values: Any, index: Any = None) -> Any:
        return (
            pd.Series(values, index, name="cluster")
            if width is None
            else pd.DataFrame(values, index)
        )

    if is_instance(X, "dask.array", "Array"):
        X = X.rechunk({1: -1})
        shape = {"drop_axis": 1} if width is None else {"chunks": (X.chunks[0], (width,))}
        return X.map_blocks(of_chunk, meta=empty, **shape)
    # A missing column is an error now, and not when the result is computed.
    Table.like(schema, pd.DataFrame([[0] * len(X.columns)], columns=X.columns))
    return X.map_partitions(lambda part: wrapped(of_chunk(part), part.index), meta=wrapped(empty))
