"""What gives a new row its cluster: a mixture, or the nearest of some labelled points."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._clustering import nearest_centres
from .._table.schema import Schema, Table
from ._coordinates import Coordinates
from ._imputation import Floats
from ._labels import Codes

_FIRST_EXEMPLARS = 256


class Categories(NamedTuple):
    """The variables that a latent class model counts."""

    groups: list[list[int]]
    """Each one's columns of `Table.codes`. Several are the dummies of one answer."""
    marks: list[list[int]]
    """For dummies, the code with which each says that it is the answer."""

    def levels(self, schema: Schema) -> list[int]:
        variables = schema.variables
        return [len(g) + 1 if len(g) > 1 else len(variables[g[0]].levels) for g in self.groups]

    def of(self, table: Table, rows: NDArray[np.intp] | None = None) -> NDArray[np.int8]:
        n_rows = table.n_rows if rows is None else len(rows)
        if not self.groups:
            return np.empty((n_rows, 0), np.int8)
        given = table.codes() if rows is None else table.codes(rows)
        codes = np.ascontiguousarray(given[:, [group[0] for group in self.groups]])
        for at, (group, marks) in enumerate(zip(self.groups, self.marks, strict=True)):
            if marks:
                answers = ((given[:, group] == marks) * np.arange(1, len(group) + 1)).max(axis=1)
                codes[:, at] = np.where(
                    (answers == 0) & (given[:, group] < 0).any(axis=1), -1, answers
                )
        return codes


class Features(NamedTuple):
    """Rows as the models read them."""

    points: NDArray[np.float32]
    codes: NDArray[np.int8]
    levels: list[int]

    def take(self, rows: Any) -> "Features":
        return Features(self.points[rows], self.codes[rows], self.levels)

    @classmethod
    def of(
        cls,
        table: Table,
        coordinates: Coordinates,
        categories: Categories,
        rows: NDArray[np.intp] | None = None,
    ) -> "Features":
        return cls(
            coordinates.of(table, rows), categories.of(table, rows), categories.levels(table.schema)
        )


class Form(NamedTuple):
    """A kind of mixture."""

    covariance: str
    """ "shared", "diagonal" or "full"."""
    n_numbers: int
    """How many leading coordinates are Gaussian."""
    has_categories: bool

    def n_terms(self, levels: list[int]) -> int:
        width = self.n_numbers
        products = {"shared": 0, "diagonal": width, "full": width * (width + 1) // 2}
        return 1 + width + products[self.covariance] + sum(levels) * self.has_categories

    def read(self, features: Features) -> tuple[Any, ...]:
        numbers = np.ascontiguousarray(features.points[:, : self.n_numbers])
        if self.has_categories:
            return numbers, features.codes, features.levels, self.covariance
        return numbers, np.empty((len(numbers), 0), np.int8), [], self.covariance


class Mixture(NamedTuple):
    form: Form
    coefficients: NDArray[np.float32]
    """Clusters by terms; see the core's `mixture` module."""

    @property
    def n_clusters(self) -> int:
        return len(self.coefficients)

    def labels(self, features: Features, n_jobs: int | None) -> Codes:
        [labels] = _core.mixture_labels(self.form.read(features), [self.coefficients], n_jobs)
        return labels.view(np.int32)

    def probabilities(self, features: Features, n_jobs: int | None) -> Floats:
        return _core.mixture_probabilities(self.form.read(features), self.coefficients, n_jobs)

    def renumbered(self, old: NDArray[np.intp]) -> "Mixture":
        """With only the clusters `old`, in that order."""
        return self._replace(coefficients=self.coefficients[old])


class Exemplars(NamedTuple):
    """Labelled points: the centres of k-means, or rows."""

    points: NDArray[np.float32]
    clusters: NDArray[np.int32]
    variance: float
    """That of the Gaussian around each point, from which the probabilities come."""

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    @classmethod
    def condensed(
        cls, points: NDArray[np.float32], labels: Codes, n_jobs: int | None
    ) -> "Exemplars":
        """Enough of the rows to give all of them their own label (Hart 1968)."""
        is_kept = np.arange(len(points)) < _FIRST_EXEMPLARS
        is_kept[np.unique(labels, return_index=True)[1]] = True
        added = np.flatnonzero(is_kept)
        nearest, least = np.zeros(len(points), np.intp), np.full(len(points), np.inf)
        while len(added):
            is_kept[added] = True
            found = added[nearest_centres(points, points[added], n_jobs=n_jobs)]
            squares = np.square(points - points[found], dtype=np.float64).sum(axis=1)
            is_nearer = (squares < least) | ((squares == least) & (found < nearest))
            nearest[is_nearer], least[is_nearer] = found[is_nearer], squares[is_nearer]
            # One new row often mends several others, so the set at most doubles in a round.
            added = np.flatnonzero((labels[nearest] != labels) & ~is_kept)[: is_kept.sum()]
        kept = points[is_kept]
        spacing = least[~is_kept] if (~is_kept).any() else points.var(axis=0).sum() / len(points)
        variance = float(np.mean(spacing)) / min(points.shape[1], 2 * np.log(len(kept)))
        return cls(kept, labels[is_kept].astype(np.int32), variance)

    def labels(self, features: Features, n_jobs: int | None) -> Codes:
        return self.clusters[nearest_centres(features.points, self.points, n_jobs=n_jobs)]

    def probabilities(self, features: Features, n_jobs: int | None) -> Floats:
        squares = np.empty((len(features.points), self.n_clusters))
        for cluster, column in enumerate(squares.T):
            own = self.points[self.clusters == cluster]
            nearest = own[nearest_centres(features.points, own, n_jobs=n_jobs)]
            column[:] = np.square(features.points - nearest, dtype=np.float64).sum(axis=1)
        chances = np.exp(
            (squares.min(axis=1, keepdims=True) - squares) / (2 * self.variance or 1e-12)
        )
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def renumbered(self, old: NDArray[np.intp]) -> "Exemplars":
        """With only the clusters `old`, in that order."""
        new = np.full(self.n_clusters, -1, np.int32)
        new[old] = np.arange(len(old))
        is_kept = new[self.clusters] >= 0
        return Exemplars(self.points[is_kept], new[self.clusters[is_kept]], self.variance)


Model = Mixture | Exemplars
