"""From a candidate to labels for all rows of its table, and for new rows."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._table.arrays import is_dask
from .._table.schema import Table
from ._encoding import Encoding
from ._labels import Candidate, Codes
from ._models import Categories, Exemplars
from ._pool import CandidatePool
from ._segments import Segments, by_chunks
from ._sweep import Fitted, KMeans


def labels_of(candidate: Candidate, pool: CandidatePool) -> Codes:
    assert candidate.labels is not None
    if not pool.on_sample:
        return candidate.labels
    if pool.rule.sample.is_whole:
        return np.asarray(candidate.labels[pool.rule.sample.places])
    return np.asarray(predictor_of(candidate, pool).predict(pool.encoding.table))


def estimator_input(encoding: Encoding, table: Table) -> Any:
    """What the user's estimator is given: the table itself if nothing has to change."""
    is_same = table is encoding.table or (
        list(table.source.names) == list(encoding.schema.names) and not table.missing.any()
    )
    if encoding.is_untouched or (encoding.is_unchanged and is_same):
        return table.source.container
    points = encoding.points_of(slice(None), table)
    if encoding.is_unchanged and hasattr(encoding.table.source.container, "columns"):
        import pandas as pd

        return pd.DataFrame(points, columns=list(encoding.schema.names))
    return points


class EstimatorPredictor:
    def __init__(self, name: str, fitted: Fitted, encoding: Encoding) -> None:
        self._name, self._fitted, self._encoding = name, fitted, encoding

    def predict(self, X: Any) -> Any:
        method = self._method("predict")
        if is_dask(X):
            return by_chunks(self.predict, X, self._encoding.schema, None)
        found, places = np.unique(method(self._input(X)), return_inverse=True)
        numbers = {name: number for number, name in enumerate(self._fitted.names.tolist())}
        return np.array([numbers.get(name, -1) for name in found.tolist()], np.int64)[places]

    def predict_proba(self, X: Any) -> Any:
        method = self._method("predict_proba")
        if is_dask(X):
            return by_chunks(self.predict_proba, X, self._encoding.schema, len(self._fitted.names))
        chances: NDArray[Any] = np.asarray(method(self._input(X)))
        # A component may have ended with no row of its own.
        is_whole = chances.shape[1] == len(self._fitted.names)
        return chances if is_whole else chances[:, self._fitted.names.astype(np.intp)]

    def save(self, path: str | PathLike[str]) -> None:
        raise ValueError(
            f"the winner is your own estimator ({self._name}), which only pickle could store; "
            "leave out estimator= for clusters that can be saved, or store the estimator yourself"
        )

    def _method(self, name: str) -> Any:
        if not hasattr(self._fitted.estimator, name):
            raise ValueError(
                f"the winner is your own estimator ({self._name}), which has no {name}; leave out "
                "estimator= for clusters that can take new rows"
            )
        return getattr(self._fitted.estimator, name)

    def _input(self, X: Any) -> Any:
        if self._encoding.is_untouched:
            return X
        return estimator_input(self._encoding, Table.like(self._encoding.schema, X))


Predictor = Segments | EstimatorPredictor


def predictor_of(candidate: Candidate, pool: CandidatePool) -> Predictor:
    if candidate.name not in pool.predictors:
        pool.predictors[candidate.name] = _new_predictor(candidate, pool)
    predictor: Predictor = pool.predictors[candidate.name]
    return predictor


def _new_predictor(candidate: Candidate, pool: CandidatePool) -> Predictor:
    model, encoding, n_jobs = candidate.model, pool.encoding, pool.options.n_jobs
    assert candidate.labels is not None
    if not isinstance(model, Fitted):
        sample = pool.rule.sample
        if model is None:
            labels = candidate.labels if pool.on_sample else candidate.labels[sample.rows]
            model = Exemplars.condensed(sample.points, labels, n_jobs)
        prepared = sample.prepared
        return Segments(encoding.schema, prepared.coordinates, prepared.categories, model, n_jobs)
    if not isinstance(model.estimator, KMeans):
        return EstimatorPredictor(candidate.method, model, encoding)
    # These centres are in the encoding's coordinates, which are the standardised ones stretched.
    stretch, centres = (
        encoding.spreads / encoding.spreads.max(),
        model.estimator.centres[model.names],
    )
    coordinates = encoding.standardised._replace(axes=np.diag(stretch).astype(np.float32))
    points = ((centres - encoding.centres) / encoding.spreads.max()).astype(np.float32)
    variance = float(np.mean((coordinates.of(encoding.table) - points[candidate.labels]) ** 2))
    model = Exemplars(points, np.arange(len(points), dtype=np.int32), variance)
    return Segments(encoding.schema, coordinates, Categories([], []), model, n_jobs)
