"""What the classical indices read of one clustering. Each part is computed on first use."""

import math
import operator
import sys
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._chunks import InMemory, Source, places_among
from ..._table import Labels, check_choice, read_stream
from ..._table.labels import check_not_all_singletons
from ..._table.metrics import Measured
from ..moments import around_centres, find_largest, find_moments

Floats = NDArray[np.float64]

MAX_SCATTER_COLUMNS = 4096
"""A scatter matrix then takes 128 MB."""


class Summary:
    """The two groups of statistics, of which an index computes only the one that it needs."""

    def __init__(self, source: Source, metric: str = "euclidean", categorical: Any = False) -> None:
        self._source, self._metric = source, metric
        self._categorical = categorical if metric == "gower" else False

    @cached_property
    def centres(self) -> "Centres":
        check_choice("for an index that uses centres, metric", self._metric, ("euclidean",))
        return Centres(self._source)

    @cached_property
    def pairs(self) -> "Pairs":
        return Pairs(_in_memory(self._source), self._metric, self._categorical)

    def in_unit_of_centres(self, length: float) -> float:
        """Converts a length from `pairs`."""
        return math.ldexp(length, self._largest_exponent - self.centres.exponent)

    @cached_property
    def _largest_exponent(self) -> int:
        return _exponent(find_largest(self._source))


class Centres:
    """Sums around the clusters' centres. Lengths are in the unit 2 ** `exponent`."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._moments, self._units = find_moments(source)
        _, self.sizes, anchors, offsets, scatter, _ = self._moments
        self.n, (self.k, self.p) = float(self.sizes.sum()), anchors.shape
        largest = self._units[1]
        self.exponent = 0 if largest is None else _exponent(largest)
        self._step = 1.0 if largest is None else 2.0**-_core.TOP_EXPONENT
        """The unit of the kernels' lengths."""
        self.squares = scatter * self._step**2
        """Each cluster's sum of squared distances from its centre."""
        from_first = anchors - anchors[0] + offsets
        self._mean = np.einsum("c,cd->d", self.sizes / self.n, from_first)
        self.deviations = (from_first - self._mean) * self._step
        """The centres less the centre of all rows."""
        self.between_by_column = np.einsum("c,cd->d", self.sizes, self.deviations**2)
        self.within, self.between = float(self.squares.sum()), float(self.between_by_column.sum())

    def in_unit_of_x(self, value: float, power: int) -> float:
        """Converts a value whose dimension is length to this power."""
        exponent = math.frexp(value)[1] + power * self.exponent
        if value and not sys.float_info.min_exp <= exponent <= sys.float_info.max_exp:
            raise ValueError("its value is beyond the range of a float; standardise X")
        return math.ldexp(value, power * self.exponent)

    @property
    def log_unit(self) -> float:
        return self.exponent * math.log(2)

    @cached_property
    def column_squares(self) -> Floats:
        """`squares`, clusters by columns."""
        return self._around("column_squares").reshape(self.k, self.p) * self._step**2

    @cached_property
    def radii(self) -> Floats:
        """Each cluster's mean distance from its centre."""
        return np.asarray(self._around("radius_sums") * self._step / self.sizes)

    @cached_property
    def total_radius(self) -> float:
        """The mean distance from the centre of all rows."""
        anchors, offsets = (
            np.tile(part, (self.k, 1)) for part in (self._moments.anchors[0], self._mean)
        )
        one_centre = self._moments._replace(anchors=anchors, offsets=offsets)
        sums = around_centres("radius_sums", self._source, one_centre, self._units)
        return float(sums.sum()) * self._step / self.n

    @cached_property
    def gaps(self) -> tuple[float, float, float]:
        """The least and the greatest distance between centres, and the sum over the centres of 1
        over their total distance to the others."""
        least, most, closeness = _core.centre_gaps(self._centres, self._source.n_jobs)
        return least * self._step, most * self._step, closeness / self._step

    def radius_ratios(self) -> Floats:
        """Each cluster's mean of the distance from its centre over that from the nearest other."""
        # The function travels to Dask's workers, and must not take `self` along.
        names, units, centres = self._moments.names, self._units, self._centres
        n_jobs = self._source.n_jobs

        def of_chunk(x: Any, labels: Labels) -> Floats:
            places = places_among(names, labels)
            return _core.radius_ratio_sums(x, units, labels.partition, places, centres, n_jobs)

        return np.asarray(self._source.reduce(read_stream, of_chunk, operator.add) / self.sizes)

    def density_between(self, radius: float) -> float:
        source = _in_memory(self._source)
        x, partition = source.data.form(read_stream), source.labels.partition
        return _core.density_between(
            x, self._units, partition, self._centres, radius / self._step, source.n_jobs
        )

    @cached_property
    def within_matrix(self) -> Floats:
        self._check_width()
        lower = self._around("pooled_scatter").reshape(self.p, self.p) * self._step**2
        return np.asarray(lower + np.tril(lower, -1).T)

    @cached_property
    def total_matrix(self) -> Floats:
        weighted = self.deviations * self.sizes[:, None]
        return np.asarray(self.within_matrix + np.einsum("ci,cj->ij", weighted, self.deviations))

    def cluster_log_determinants(self) -> Floats:
        """Of each cluster's own scatter matrix; minus infinity if it is singular."""
        _in_memory(self._source)
        self._check_width()
        logs = self._around("cluster_log_determinants")
        return np.asarray(logs + 2 * self.p * math.log(self._step))

    @property
    def _centres(self) -> tuple[Floats, Floats]:
        return self._moments.anchors, self._moments.offsets

    def _around(self, name: str) -> Floats:
        return around_centres(name, self._source, self._moments, self._units)

    def _check_width(self) -> None:
        if self.p > MAX_SCATTER_COLUMNS:
            raise ValueError(
                f"a scatter matrix takes at most {MAX_SCATTER_COLUMNS:,} columns; reduce them, "
                "for example with PCA"
            )


class PairSums(NamedTuple):
    within: Floats
    """For each cluster."""
    between: float
    squares: float
    diameter: float
    single: float
    complete: float
    average: float
    """The least of each linkage over the pairs of clusters."""


class Pairs:
    """The distances between rows, in a unit of their own."""

    def __init__(self, source: InMemory, metric: str, categorical: Any) -> None:
        check_not_all_singletons(source.sizes)
        x = source.data.measured(metric, categorical, source.labels, source.n_jobs)
        self._arguments: tuple[Measured, _core.Partition, int | None] = (
            x,
            source.labels.partition,
            source.n_jobs,
        )
        self._is_weighted, sizes = source.sizes.dtype.kind == "f", source.sizes.astype(np.float64)
        self.in_clusters = sizes * np.maximum(sizes - 1, 0) / 2
        """The number of pairs in each."""
        self.n_within = float(self.in_clusters.sum())
        self.n_between = float((sizes[1:] * sizes.cumsum()[:-1]).sum())
        self.n = self.n_within + self.n_between

    @cached_property
    def sums(self) -> PairSums:
        within, others = _core.cluster_pairs(*self._arguments)
        return PairSums(np.where(self.in_clusters > 0, within, 0), *others)

    @cached_property
    def extremes(self) -> list[float]:
        """The least distance between clusters and the greatest within one."""
        has_tree_search = self._arguments[0].metric in ("euclidean", "cosine", "haversine")
        if "sums" in vars(self) or not has_tree_search:
            return [self.sums.single, self.sums.diameter]
        return _core.dunn_terms(*self._arguments)

    @cached_property
    def concordance(self) -> list[int]:
        """How often a distance within clusters is shorter than one between them, and longer."""
        self._check_unweighted()
        return _core.concordance(*self._arguments)

    def within_sum_and_bounds(self) -> list[float]:
        self._check_unweighted()
        return _core.within_sum_and_bounds(*self._arguments)

    def _check_unweighted(self) -> None:
        if self._is_weighted:
            raise ValueError("an index that ranks the pairs of rows takes no sample_weight")


def quotient(numerator: float, denominator: float, reason: str) -> float:
    """`reason` says what a denominator of 0 means."""
    if not denominator or not math.isfinite(value := float(numerator) / float(denominator)):
        raise ValueError(f"it is undefined, since {reason}")
    return value


def _exponent(largest: float) -> int:
    """That of the power of two by which the kernels scale X."""
    return max(math.frexp(largest)[1], sys.float_info.min_exp - 1)


def _in_memory(source: Source) -> InMemory:
    if not isinstance(source, InMemory):
        raise ValueError("this index needs all rows at once; pass X.compute(), or a sample of it")
    return source
