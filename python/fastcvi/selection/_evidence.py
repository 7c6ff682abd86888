"""The default rule: how much shorter a clustering makes the description of the table."""

from functools import cached_property

import numpy as np
from scipy.special import digamma, gammaln

from .._indices.consensus import adjusted_rand_matrix
from .._mstdcvi import MSTDCVI
from ._model import Model, Terms, posterior
from ._sample import Sample
from ._strays import Codes, filled, renumbered

DOUBT_WEIGHT = 0.5
"""A cut through even density gains as much as its labels cost; the doubt at the cut tips it."""

FREE_FORM_PRICE = 0.1
"""Nats a number. Even on touching Gaussians, a free-form density seems to gain nearly this much."""

_DENSITY_NEIGHBOURS = 3


class Evidence:
    """Scores labelings of a sample's rows, in nats a row saved over treating them as one group."""

    def __init__(self, sample: Sample, n_jobs: int | None) -> None:
        self.sample, self._n_jobs = sample, n_jobs
        terms = Terms.of(sample.numbers, sample.flags)
        self.model = Model(terms, sample.numbers.shape[1], sample.n_values)
        self._whole = self.model.sums(np.zeros(len(sample.rows), np.intp))

    def of(self, labels: Codes) -> float:
        """The better of the two descriptions. Every row must be in one of the clusters 0..k-1."""
        return max(self.of_bells(labels), self.of_gaps(labels))

    def of_bells(self, labels: Codes) -> float:
        """The saving when each cluster's numbers are described by a Gaussian."""
        model = self.model
        sums = model.sums(labels)
        shares, _ = posterior(model.log_joint(sums, model.terms))
        doubt = -float(np.vdot(shares, np.log(shares)))
        return (model.fit(sums) - model.fit(self._whole) - DOUBT_WEIGHT * doubt) / model.n_rows

    def of_gaps(self, labels: Codes) -> float:
        """The saving when clusters take any shape, as far as their borders run along the gaps."""
        if not self.parted.any():
            return -np.inf
        model = self.model
        agreement = adjusted_rand_matrix([labels, self.parted], n_jobs=self._n_jobs)[0, 1]
        if agreement <= 0:
            return -np.inf
        categories = model.category_fits(model.sums(labels)).sum()
        categories -= model.category_fits(self._whole)[0]
        # Each cluster pays for a share and a place, as a Gaussian would.
        clusters = (labels.max() + 1) * (model.width + 1) * np.log(model.n_rows) / 2
        numbers = agreement * self._free_form_saving - FREE_FORM_PRICE * model.width
        return float(numbers + (categories - clusters) / model.n_rows)

    @cached_property
    def parted(self) -> Codes:
        """The clusters that gaps in the density of the numbers set apart."""
        numbers = self.sample.numbers
        if not numbers.size:
            return np.zeros(len(numbers), np.intp)
        return renumbered(filled(MSTDCVI(n_jobs=self._n_jobs).fit(numbers).labels_, numbers))

    @cached_property
    def _free_form_saving(self) -> float:
        """One Gaussian's code length less the entropy, by Kozachenko and Leonenko's estimate."""
        rows, width = self.sample.numbers.shape
        radii = self.sample.radii[:, :_DENSITY_NEIGHBOURS]
        # The unit ball's volume, less the constant that the model's Gaussians leave out.
        ball = -width / 2 * np.log(2) - gammaln(width / 2 + 1)
        spacing = width * np.log(radii[:, -1].clip(1e-12)).mean()
        entropy = digamma(rows) - digamma(radii.shape[1]) + ball + spacing
        return float(-self.model.number_fit(self._whole)[0] / rows - entropy)
