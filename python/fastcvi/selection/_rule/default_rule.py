"""The default rule applied to one table: it proposes clusterings, and scores any."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import sha1

import numpy as np

from ..._table.schema import Table
from .._labels import Candidate, Codes, by_size, filled, sizes_of, without_outliers
from .._threads import one_blas_thread
from .candidates import (
    DENSITY,
    LEAST_SIZE,
    CandidateFitter,
    ModelSpec,
    ample_classes,
    derived_specs,
    has_density,
    initial_specs,
    merged_specs,
    resolutions,
)
from .dispersion import dispersion
from .evidence import Measures, evidence, measure
from .sample import Options, Sample
from .structure import Structure, structure

OPEN_KS = range(2, 11)
"""What k-means and the mixtures try when no range is given. The other methods find their own k."""

_MOST_KS = 40
_FALL = 0.03
_COSTLY_K = 1000
"""So fine a clustering is not measured if a coarser one has already lost half the evidence."""
_MANY_ROWS = 1 << 14
"""Beyond this, most of Leiden's time goes to a contraction that all resolutions can share."""
_SPARE_CLUSTERS = 4
_MOVED_PENALTY = 0.1
_TINY_PENALTY = 0.01
"""A clustering thus loses to the same one without noise or a tiny cluster."""


class DefaultRule:
    def __init__(self, table: Table, options: Options) -> None:
        self._table, self._options = table, options
        self._measures: dict[bytes, Measures] = {}

    @cached_property
    def sample(self) -> Sample:
        with one_blas_thread():
            return Sample(self._table, self._options)

    @cached_property
    def _fitter(self) -> CandidateFitter:
        return CandidateFitter(self.sample)

    @cached_property
    def dispersion(self) -> float:
        if len(self.sample.features.levels) < 2:
            return 0
        model = self._fitter.make([ample_classes(self.sample)])[0].model
        with one_blas_thread():
            return dispersion(self.sample, model)

    @property
    def is_confirmed(self) -> bool:
        """Whether MST-DCVI finds more than one cluster."""
        return has_density(self.sample) and self._fitter.make([DENSITY])[0].k > 1

    def make(self, ks: Sequence[int] | None, least_share: float) -> list[Candidate]:
        """Clusterings of the sample, of which several may share a method and k."""
        sample, is_limited = self.sample, ks is not None
        tried = self._possible(ks or OPEN_KS)
        fitter = self._fitter
        made = fitter.make(initial_specs(sample, tried, is_limited))
        made += self._communities(ks)
        made += fitter.make(derived_specs(sample, made, tried, is_limited))
        most = max(round(sample.n_rows / LEAST_SIZE), tried[0])

        def allowed(candidates: list[Candidate]) -> list[Candidate]:
            return [c for c in candidates if 1 < c.k <= most and (ks is None or c.k in ks)]

        # Dissolving clusters lowers k, so finer clusterings must then make up for it.
        spare = range(tried[-1] + 1, min(tried[-1] + _SPARE_CLUSTERS, len(sample.rows)) + 1)
        wanted = [c.spec for c in made] + [made[0].spec._replace(setting=k) for k in spare]
        if least_share or (is_limited and made[len(tried) - 1].k < tried[-1]):
            made = fitter.make([spec._replace(least_share=least_share) for spec in wanted])
        if not (made := allowed(made)) and not least_share:
            made = allowed(fitter.make([spec._replace(keeps_outliers=True) for spec in wanted]))
        if not made:
            limit = " with every cluster as large as asked" * bool(least_share)
            raise ValueError(f"no clustering could be made for the k that were asked for{limit}")
        return made

    def propose(self, ks: Sequence[int] | None, least_share: float) -> list[Candidate]:
        """For each method and k, the clustering of the sample with the most evidence."""
        made = self.make(ks, least_share)
        scores = self.evidence([c.labels for c in made if c.labels is not None])
        best: dict[str, tuple[float, Candidate]] = {}
        for score, candidate in zip(scores, made, strict=True):
            if candidate.name not in best or score > best[candidate.name][0]:
                best[candidate.name] = score, candidate
        methods = list(dict.fromkeys(c.method for c in made))
        return sorted((c for _, c in best.values()), key=lambda c: (methods.index(c.method), c.k))

    def evidence(self, labelings: list[Codes]) -> list[float]:
        """The evidence for labelings of the sample, with no noise and two or more clusters."""
        return [evidence(each, self._options.settings) for each in self.measures(labelings)]

    def measures(self, labelings: list[Codes]) -> list[Measures]:
        keys = [_digest(labels) for labels in labelings]
        new = {
            key: each
            for key, each in zip(keys, labelings, strict=True)
            if key not in self._measures
        }
        if new:
            found = measure(self.sample, list(new.values()), self.dispersion)
            self._measures |= zip(new, found, strict=True)
        return [self._measures[key] for key in keys]

    def structure(self, winner: Codes, rivals: list[Codes]) -> Structure:
        first, *others = self.measures([winner, *rivals])
        found = structure(
            first, others, self.sample.prepared, self.is_confirmed, self._options.settings
        )
        # Clusters that are each one repeated row have no spread, and nothing between them.
        is_exact = len(first.sizes) == len(winner) and first.sizes.min() >= LEAST_SIZE
        return "distinct" if is_exact and found != "none" else found

    def on_sample(self, labels: Codes) -> tuple[Codes, float]:
        """Labels of the table's rows as labels of the sample, and a penalty for the change.

        Noise and tiny clusters join the nearest cluster. Copies take their commonest label.
        """
        sample, kept = self.sample, without_outliers(labels)
        rows = np.flatnonzero(sample.places >= 0)
        weights = np.ones(len(labels)) if self._options.weights is None else self._options.weights
        pairs = sample.places[rows] * (int(kept.max()) + 2) + kept[rows] + 1
        firsts, inverse = np.unique(pairs, return_index=True, return_inverse=True)[1:]
        commonest_last = rows[
            firsts[np.argsort(np.bincount(inverse, weights[rows]), kind="stable")]
        ]
        found = np.empty(len(sample.rows), np.int32)
        found[sample.places[commonest_last]] = kept[commonest_last]
        found = filled(found, sample.points, self._options.n_jobs)
        moved = np.average(found[sample.places[rows]] != kept[rows], weights=weights[rows])
        tiny = np.count_nonzero(sizes_of(labels)) - kept.max() - 1
        return by_size(found, sample.weights)[0], _MOVED_PENALTY * moved + _TINY_PENALTY * np.sqrt(
            tiny
        )

    def _communities(self, ks: Sequence[int] | None) -> list[Candidate]:
        """Leiden's: ever finer until the evidence falls off, and then around the best."""
        settings, scores, made = resolutions(self.sample), dict[int, float](), list[Candidate]()

        def add(places: Iterable[int]) -> None:
            new = [at for at in places if 0 <= at < len(settings) and at not in scores]
            found = self._fitter.make([ModelSpec("Leiden", settings[at]) for at in new])
            split = {
                at: c.labels
                for at, c in zip(new, found, strict=True)
                if c.labels is not None and c.k > 1
            }
            scores.update(dict.fromkeys(new, -np.inf))
            if ks is None and len(split) == 2 and found[1].k > _COSTLY_K:
                [scores[new[0]]] = self.evidence([split[new[0]]])
                if scores[new[0]] < max(scores.values()) / 2:
                    del found[1], split[new[1]]
            made.extend(found)
            scores.update(zip(split, self.evidence(list(split.values())), strict=True))

        if len(self.sample.rows) > _MANY_ROWS:
            self._fitter.start([ModelSpec("Leiden", setting) for setting in settings])
        # Two at a time, so that two threads have work.
        for start in range(0, len(settings), 4):
            add([start, start + 2])
            best = max(scores, key=scores.__getitem__)
            has_fallen = scores[best] - scores[max(scores)] > _FALL and best + 4 <= max(scores)
            if has_fallen and (ks is None or made[-1].k >= ks[-1]):
                break
        if scores:
            # Nothing lies between two resolutions that do equally well.
            add(best + step for step in (-1, 1) if scores.get(best + 2 * step, 0) != scores[best])
        if scores and ks is None and self.sample.prepared.is_wide:
            # The resolutions skip values of k, and here no other method tries them.
            best = max(scores, key=scores.__getitem__)
            k = next(c.k for c in made if c.spec.setting == settings[best])
            near = [c for c in made if c.k <= min(2 * k, _MOST_KS)]
            made += self._fitter.make(merged_specs(near, [k - 1, k + 1]))
        return made

    def _possible(self, ks: Sequence[int]) -> list[int]:
        distinct = len(self.sample.rows)
        most = min(distinct, max(round(self.sample.n_rows / LEAST_SIZE), ks[0]))
        possible = [k for k in ks if k <= most]
        if not possible:
            raise ValueError(
                f"X has only {distinct} different rows, too few for k = {ks[0]}; "
                "ask for fewer clusters"
            )
        if len(possible) > _MOST_KS:
            places = np.geomspace(_MOST_KS // 2, len(possible), _MOST_KS // 2).astype(int) - 1
            possible = sorted({*possible[: _MOST_KS // 2], *(possible[at] for at in places)})
        return possible


def _digest(labels: Codes) -> bytes:
    return sha1(np.ascontiguousarray(labels, np.int32).data, usedforsecurity=False).digest()
