"""The rule's score of a clustering, as in docs/selection-rule.md."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from .._imputation import Floats
from .._labels import Codes
from .._models import Form
from .sample import Sample
from .settings import THRESHOLDS, Settings

_RARE = 0.2
"""A group is rare below this share of the size of the average row's cluster."""


class Measures(NamedTuple):
    """What the score needs to know of one clustering."""

    sizes: Floats
    silhouettes: Floats
    cuts: Floats
    pairs: NDArray[np.intp]
    """The two clusters at each border. The next five have an entry for each border too."""
    depths: Floats
    zs: Floats
    contacts: Floats
    section_links: Floats
    crowdings: Floats
    gain: float
    """In nats a row: the categories' log-likelihood as latent classes, less that as one class."""
    penalty: float
    """BIC's, for the further classes, in the same unit."""
    dispersion: float
    """Of the table, whatever the clustering."""
    n_numbers: int
    n_categories: int

    @property
    def shares(self) -> Floats:
        return np.asarray(self.sizes / self.sizes.sum())

    @property
    def categorical_share(self) -> float:
        return self.n_categories / (self.n_categories + self.n_numbers)

    def weakest(self, strengths: Floats) -> Floats:
        """For each cluster, the least of its borders' `strengths`."""
        least = np.ones(len(self.sizes))
        np.minimum.at(least, self.pairs.ravel(), strengths.repeat(2))
        return least

    def gaps(self, settings: Settings) -> Floats:
        """From 0 to 1 for each border. Categories leave gaps everywhere, so there none counts."""
        # Slices of a thin curve are often separated by a near gap, and compact clusters seldom are.
        contacts = self.contacts * (1 - self.silhouettes[self.pairs].min(axis=1).clip(0))
        contacts += settings.chance_links / self.section_links.clip(1e-9)
        thinness = ((1 - contacts / settings.most_contact) / settings.gap_ramp).clip(0, 1)
        closure = (2 - 2 * self.cuts[self.pairs].max(axis=1) / settings.most_cut).clip(0, 1)
        return np.asarray(thinness * closure * (1 - self.categorical_share) ** 4)


def measure(sample: Sample, labelings: list[Codes], dispersion: float) -> list[Measures]:
    """Each labeling puts all of the sample's rows in two or more clusters, none of them empty."""
    n_jobs, weights, levels = sample.options.n_jobs, sample.weights, sample.features.levels
    codes = [np.ascontiguousarray(labels, np.int32).view(np.uint32) for labels in labelings]
    noise = sample.prepared.noise
    tables = _core.measure_separation(sample.points, weights, noise, sample.links, codes, n_jobs)
    total, fits = weights.sum(), np.zeros(len(codes) + 1)
    if levels:
        rows = Form("diagonal", 0, True).read(sample.features)
        starts = [np.zeros(len(weights), np.uint32), *codes]
        fits[:] = [
            fit for _, fit in _core.fit_mixtures(rows, weights, np.empty(0), starts, (0, 0), n_jobs)
        ]
    penalty = (sum(levels) - len(levels) + 1) * np.log(max(total, 1)) / 2 / total
    return [
        Measures(
            clusters[:, 0],
            clusters[:, 1],
            clusters[:, 2],
            borders[:, :2].astype(np.intp),
            borders[:, 2],
            borders[:, 3],
            borders[:, 4],
            borders[:, 5],
            borders[:, 6],
            (fit - fits[0]) / total,
            (len(clusters) - 1) * penalty,
            dispersion,
            sample.prepared.n_measurements,
            len(levels),
        )
        for (clusters, borders), fit in zip(tables, fits[1:], strict=True)
    ]


def evidence(found: Measures, settings: Settings) -> float:
    shares, apart = found.shares, 1 - found.shares
    gaps = found.gaps(settings)
    separation = found.weakest(np.maximum(found.depths**settings.depth_power, gaps))
    # Densities are ever harder to estimate in more columns.
    of_valleys, of_gaps = (
        min(1, columns / max(found.n_numbers, 1)) ** 2
        for columns in (settings.valley_columns, settings.gap_columns)
    )
    balance = float(shares @ apart) / settings.least_balance
    # A clump in a tail is often separated by chance, so a minority's valley must be significant.
    significance = found.weakest((found.zs - THRESHOLDS.z).clip(0, 1))
    minority = settings.minority * of_valleys * separation * max(0, 1 - balance / 2) * significance
    rewards = (
        ((1 - of_valleys * separation) * min(1, balance) + minority) * found.silhouettes
        + settings.balance * apart
        - (settings.cut + settings.separated_cut * of_valleys * separation) * found.cuts
        + settings.valley * of_valleys * separation * apart
        + settings.gap * of_gaps * found.weakest(gaps) * apart
    )
    weak = settings.weak_border * of_valleys * (1 - separation).sum() ** settings.weak_power
    # A rare group earns little by its share, and lowers the silhouettes of the large ones near it.
    rarity = (2 - 2 * shares / (shares @ shares * _RARE)).clip(0, 1)
    isolation = (2 - 2 * found.cuts / settings.rare_cut).clip(0, 1)
    rare = settings.rare_group * (1 - of_valleys) * (rarity * isolation * significance).max()
    excess = min(max(found.dispersion / settings.fair_dispersion - 1, 0), 1)
    gain = found.gain - settings.parameters * found.penalty
    gain += settings.entropy * excess * shares @ np.log(shares)
    gain *= settings.likelihood * found.categorical_share**4
    return float(shares @ rewards - weak + rare + gain)
