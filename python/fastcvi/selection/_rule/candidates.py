"""The clusterings that `select_k` chooses among by default."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._clustering import kmeans, leiden, nearest_centres
from .._imputation import Floats
from .._labels import Candidate, Codes, by_size, filled, named, outlier_limit, sizes_of
from .._models import Exemplars, Form, Mixture, Model
from .ordering import draw
from .sample import Sample

LEAST_SIZE = 3
"""Smaller clusters have no spread to judge them by."""

_FITTED_ROWS = 3000
"""For k-means and mixtures of numbers, which then label the other rows. More for a large k."""
_ROWS_A_CLUSTER = 50
_EM_ITERATIONS, _EM_GAIN = 30, 5e-4
"""The least gain of an iteration is in nats a row, for each hundred levels of the categories."""
_VARIANCE_FLOOR = 1e-3
_MAX_FULL_COLUMNS = 16
_MAX_MIXTURE_K = 50
_SPARE_CLASSES = 3
_AMPLE_CLASSES = 16
_MAX_MERGED_K = 1000
_RESOLUTIONS = 0.05 * 1.6 ** np.arange(19)


class ModelSpec(NamedTuple):
    """One way to cluster: a start, and perhaps a mixture that grows from it."""

    method: str
    setting: float
    """k for k-means, and the resolution for Leiden."""
    form: Form | None = None
    k: int | None = None
    """The number of clusters that the start is merged down to."""
    least_share: float = 0
    """Smaller clusters are dissolved."""
    keeps_outliers: bool = False
    """Whether a few outliers may be a cluster."""


DENSITY = ModelSpec("MST-DCVI", 0)


def initial_specs(sample: Sample, ks: Sequence[int], is_limited: bool) -> list[ModelSpec]:
    """All but Leiden's. Among wide rows k-means is weak, and serves only to meet `ks`."""
    prepared, width = sample.prepared, sample.points.shape[1]
    forms = []
    if not prepared.is_wide:
        forms = [Form("diagonal", prepared.n_numbers, True)] * bool(
            prepared.n_numbers or sample.features.levels
        )
        if prepared.n_measurements:
            forms += [Form("shared", width, False)]
            forms += [Form("full", width, False)] * (1 < width <= _MAX_FULL_COLUMNS)
    found = [
        ModelSpec("k-means", k) for k in (ks if is_limited or not prepared.is_wide else ks[:1])
    ]
    found += [ModelSpec("k-means", k, form) for form in forms for k in ks if k <= _MAX_MIXTURE_K]
    if not prepared.n_measurements:
        # EM often splits a large class and misses a small one, unless it has classes to spare.
        count = min(max(_AMPLE_CLASSES, ks[-1] + _SPARE_CLASSES), _MAX_MIXTURE_K, len(sample.rows))
        found += [ModelSpec("k-means", count, forms[0], k) for k in ks if k < count]
    return found + [DENSITY] * has_density(sample)


def ample_classes(sample: Sample) -> ModelSpec:
    """A mixture with classes enough for most tables of categories."""
    form = Form("diagonal", sample.prepared.n_numbers, True)
    return ModelSpec("k-means", min(_AMPLE_CLASSES, len(sample.rows)), form, keeps_outliers=True)


def has_density(sample: Sample) -> bool:
    """Whether MST-DCVI applies."""
    return len(sample.rows) > 3 and not (sample.prepared.is_wide or sample.features.levels)


def resolutions(sample: Sample) -> list[float]:
    """For Leiden. One gives clusters of about n / (10 resolution) rows at the least."""
    finest = max(len(sample.rows) / 100, 2) if sample.prepared.is_wide else 2.5
    return list(_RESOLUTIONS[finest >= _RESOLUTIONS].tolist()) * (len(sample.rows) > 3)


def derived_specs(
    sample: Sample, made: list[Candidate], ks: Sequence[int], is_limited: bool
) -> list[ModelSpec]:
    """The clusterings that found their own k, as mixtures and merged down to each of `ks`."""
    found, free = [], _by_own_k(made)
    if not sample.prepared.is_wide and (sample.prepared.n_numbers or sample.features.levels):
        form = Form("diagonal", sample.prepared.n_numbers, True)
        # k-means has the small k to itself, except among categories, where it often goes astray.
        least = 2 if sample.features.levels else ks[-1] + 1
        most = min(_MAX_MIXTURE_K, ks[-1] if is_limited else _MAX_MIXTURE_K)
        found += [spec._replace(form=form) for k, spec in free.items() if least <= k <= most]
    return found + merged_specs(made, ks if is_limited else [])


def merged_specs(made: list[Candidate], ks: Sequence[int]) -> list[ModelSpec]:
    """For each of `ks` that no clustering found by itself, the next finer one merged down to it."""
    free = _by_own_k(made)
    finer = {k: min((each for each in free if k <= each <= _MAX_MERGED_K), default=k) for k in ks}
    return [free[start]._replace(k=k) for k, start in finer.items() if start > k > 1]


def _by_own_k(made: list[Candidate]) -> dict[int, ModelSpec]:
    return {c.k: c.spec for c in made if c.spec.method != "k-means"}


class CandidateFitter:
    """Fits specifications, sharing their starts."""

    def __init__(self, sample: Sample) -> None:
        self._sample, self._n_jobs = sample, sample.options.n_jobs
        self._starts: dict[tuple[str, float], tuple[Codes, Model | None]] = {}

    def make(self, specs: list[ModelSpec]) -> list[Candidate]:
        """One candidate for each spec, with its clusters numbered from the largest down."""
        self.start(specs)
        made = {spec: self._starts[spec[:2]] for spec in specs}
        for form in {spec.form for spec in specs if spec.form}:
            some = [spec for spec in made if spec.form == form]
            starts = list(dict.fromkeys(spec[:2] for spec in some))
            fits = self._mixtures(form, [self._starts[start][0] for start in starts])
            grown = dict(zip(starts, fits, strict=True))
            made |= {spec: grown[spec[:2]] for spec in some}
            finer = [spec for spec in some if spec.k]
            merged = [self._merged_classes(*made[spec], spec.k or 0) for spec in finer]
            made |= zip(finer, self._mixtures(form, merged) if finer else [], strict=True)
        return [self._finished(spec, *made[spec]) for spec in specs]

    def start(self, specs: list[ModelSpec]) -> None:
        """Fits the starts that are still missing, those of one method together."""
        specs = [spec for spec in specs if spec[:2] not in self._starts]
        sample, seed, n_jobs = self._sample, self._sample.options.seed, self._n_jobs

        def settings(method: str) -> list[float]:
            return sorted({spec.setting for spec in specs if spec.method == method})

        if ks := [int(k) for k in settings("k-means")]:
            rows, weights = draw(sample.weights, max(_FITTED_ROWS, _ROWS_A_CLUSTER * ks[-1]))
            fits = kmeans(
                sample.points[rows],
                ks,
                weights=weights,
                max_iterations=30,
                tolerance=1e-3,
                seed=seed,
                n_jobs=n_jobs,
            )
            for k, (_, centres, inertia) in zip(ks, fits, strict=True):
                variance = inertia / weights.sum() / centres.shape[1]
                model = Exemplars(
                    centres.astype(np.float32), np.arange(len(centres), dtype=np.int32), variance
                )
                self._starts["k-means", k] = (
                    nearest_centres(sample.points, model.points, n_jobs=n_jobs),
                    model,
                )
        if resolutions := settings("Leiden"):
            found = leiden(sample.graph, resolutions, seed=seed, n_jobs=n_jobs)
            for resolution, labels in zip(resolutions, found, strict=True):
                self._starts["Leiden", resolution] = labels, None
        if settings("MST-DCVI"):
            noisy = _core.mst_dcvi(sample.spread_points, "euclidean", None, n_jobs)[1]
            self._starts["MST-DCVI", 0] = filled(noisy, sample.points, n_jobs).clip(0), None

    def _mixtures(self, form: Form, starts: list[Codes]) -> Iterator[tuple[Codes, Model]]:
        sample = self._sample
        # A small class shows in categories only when all rows count.
        count = max(_FITTED_ROWS, _ROWS_A_CLUSTER * max(int(each.max()) for each in starts))
        rows, weights = draw(sample.weights, count if form.n_numbers else len(sample.rows))
        noise = (
            sample.prepared.noise + _VARIANCE_FLOOR * sample.points[rows].var(axis=0).mean() + 1e-12
        )
        codes = [by_size(labels[rows])[0].view(np.uint32) for labels in starts]
        fitted = form.read(sample.features.take(rows))
        limits = _EM_ITERATIONS, _EM_GAIN * max(1, sum(sample.features.levels) / 100)
        fits = _core.fit_mixtures(
            fitted, weights, noise[: form.n_numbers], codes, limits, self._n_jobs
        )
        mixtures = [coefficients for coefficients, _ in fits]
        found = _core.mixture_labels(form.read(sample.features), mixtures, self._n_jobs)
        for labels, coefficients in zip(found, mixtures, strict=True):
            yield labels.view(np.int32), Mixture(form, coefficients)

    def _finished(self, spec: ModelSpec, labels: Codes, model: Model | None) -> Candidate:
        weights, n_rows = self._sample.weights, self._sample.n_rows
        if spec.k and not spec.form:
            labels, model = self._merged(labels, spec.k), None
        while True:
            labels, old = by_size(labels, weights)
            model = model and model.renumbered(old)
            sizes = sizes_of(labels, weights) * (n_rows / weights.sum())
            # Weighted sizes are rounded, and a handful of rows may form smaller clusters.
            least = max(outlier_limit(sizes, n_rows), min(LEAST_SIZE - 0.5, n_rows / 4))
            kept = len(old) if spec.keeps_outliers else max((sizes >= least).sum(), 1)
            if len(old) == 1 or (kept == len(old) and sizes[-1] >= spec.least_share * n_rows):
                return named(
                    "mixture" if spec.form else spec.method,
                    len(old),
                    labels,
                    model=model,
                    spec=spec,
                )
            # A cluster that is too small may grow enough once the smallest has been shared out.
            kept = min(kept, len(old) - 1)
            if model is None:
                labels = filled(
                    np.where(labels < kept, labels, -1), self._sample.points, self._n_jobs
                )
            else:
                model = model.renumbered(np.arange(kept))
                labels = model.labels(self._sample.features, self._n_jobs)

    def _merged_classes(self, labels: Codes, model: Any, k: int) -> Codes:
        """Joins the classes that share most of their rows, until `k` are left."""
        chances = model.probabilities(self._sample.features, self._n_jobs)
        shared = (chances.T * self._sample.weights) @ chances
        return np.asarray(_joined(shared, shared.sum(axis=1) + 1e-9, k, 0.5)[labels])

    def _merged(self, labels: Codes, k: int) -> Codes:
        """Joins the two clusters with most links for their sizes, until `k` are left."""
        starts, targets, weights = self._sample.links
        count, sizes = int(labels.max()) + 1, sizes_of(labels, self._sample.weights)
        sources = np.arange(len(labels)).repeat(np.diff(starts).astype(np.intp))
        cells = labels[sources].astype(np.intp) * count + labels[targets]
        links = np.bincount(cells, weights * self._sample.weights[sources], count**2).reshape(
            count, -1
        )
        return np.asarray(_joined((links + links.T).astype(float), sizes, k, 1)[labels])


def _joined(ties: Floats, sizes: Floats, k: int, power: float) -> Codes:
    """New numbers, once pairs are joined by their ties over a `power` of their sizes."""
    # Among clusters that nothing ties, the smallest are joined.
    ties, count = ties + 1e-9, len(sizes)
    owners, is_open = np.arange(count), ~np.eye(count, dtype=bool)
    for _ in range(count - k):
        kept, gone = divmod(int((is_open * ties / np.outer(sizes, sizes) ** power).argmax()), count)
        ties[kept] += ties[gone]
        ties[:, kept] += ties[:, gone]
        sizes[kept] += sizes[gone]
        is_open[gone] = is_open[:, gone] = False
        owners[owners == gone] = kept
    return owners
