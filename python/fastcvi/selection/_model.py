"""A description of each cluster: a Gaussian for its numbers, frequencies for its categories."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

CATEGORY_WEIGHT = 0.68
"""Answers overlap even within a cluster, so taken as independent they overstate their evidence."""


class Terms(NamedTuple):
    """Rows, or sums of rows, in the terms that a cluster's log-likelihood is linear in."""

    moments: Floats
    """1, the numbers, and the products of each pair of them."""
    flags: Floats
    """An indicator for each value of each categorical variable."""

    @classmethod
    def of(cls, numbers: Floats, flags: Floats) -> "Terms":
        first, second = np.triu_indices(numbers.shape[1])
        products = numbers[:, first] * numbers[:, second]
        return cls(np.hstack([np.ones((len(numbers), 1)), numbers, products]), flags)

    def summed(self, memberships: Floats) -> "Terms":
        """The sums by cluster, given each cluster's share of each row."""
        flags = memberships.astype(self.flags.dtype, copy=False) @ self.flags
        return Terms(memberships @ self.moments, flags.astype(np.float64))


class Model:
    """Fits clusters to the rows of `terms`. Log-likelihoods are in nats, up to a constant."""

    def __init__(self, terms: Terms, n_numbers: int, n_values: NDArray[np.intp]) -> None:
        self.terms, self.n_rows, self.width = terms, len(terms.moments), n_numbers
        self._pairs = np.triu_indices(n_numbers)
        self._starts, self._n_values = np.cumsum(n_values) - n_values, n_values
        whole = terms.summed(np.ones((1, self.n_rows)))
        # No cluster counts as narrower than the step between evenly spread rows.
        self._ridge = self._scatters(whole)[1][0] * np.eye(n_numbers) / self.n_rows**3
        # One imagined row for each value of a variable, shared out as in the whole table.
        counts = whole.flags + 0.5
        self._prior = counts * np.repeat(n_values / self._by_variable(counts), n_values, axis=1)

    def category_fits(self, sums: Terms) -> Floats:
        """Each cluster's weighted log-probability of its categories, frequencies integrated out."""
        values = gammaln(sums.flags + self._prior) - gammaln(self._prior)
        answers = gammaln(self._by_variable(sums.flags) + self._n_values) - gammaln(self._n_values)
        return np.asarray(CATEGORY_WEIGHT * (values.sum(axis=1) - answers.sum(axis=1)))

    def number_fit(self, sums: Terms) -> tuple[float, Floats, Floats]:
        """The log-likelihood of the numbers less BIC's charge, the means and the covariances.

        Covariances are full or diagonal, and shared or not, whichever does best.
        """
        sizes, width = sums.moments[:, 0], self.width
        means, scatters = self._scatters(sums)
        if not width:
            return 0.0, means, scatters
        shared = scatters.sum(axis=0) / self.n_rows + self._ridge
        # A few imagined rows of the shared shape keep a small cluster from collapsing.
        own = (scatters + shared) / (sizes + 1)[:, None, None] + self._ridge
        own[sizes < 2 * width + 2] = shared
        full = np.stack([np.broadcast_to(shared, own.shape), own])
        forms = np.concatenate([full, full * np.eye(width)])
        spread = np.einsum("fcij,cij->f", np.linalg.inv(forms), scatters)
        fits = -(np.linalg.slogdet(forms)[1] @ sizes + spread) / 2
        shapes = np.outer([len(self._pairs[0]), width], [1, len(sizes)]).ravel()
        # As in the corrected AIC, means cost more when there are few rows to each.
        places = means.size * (1 + means.size / self.n_rows)
        fits -= (shapes + places) * np.log(self.n_rows) / 2
        return float(fits.max()), means, forms[fits.argmax()]

    def label_fit(self, sums: Terms) -> float:
        """The log-probability of the labels themselves."""
        sizes = sums.moments[:, 0]
        shares = sizes @ np.log(sizes / self.n_rows)
        return float(shares - (len(sizes) - 1) * np.log(self.n_rows) / 2)

    def fit(self, sums: Terms) -> float:
        """The log-probability of the labels and of the rows given them."""
        return (
            self.label_fit(sums) + self.number_fit(sums)[0] + float(self.category_fits(sums).sum())
        )

    def joining_costs(self, sums: Terms, first: Indices, second: Indices) -> Floats:
        """Roughly what `fit` loses by joining each cluster of `first` with that of `second`."""
        shared = self._scatters(sums)[1].sum(axis=0) / self.n_rows + self._ridge

        def fits(clusters: Terms) -> Floats:
            sizes = clusters.moments[:, 0]
            # As many imagined rows as columns make small and large clusters comparable.
            shapes = self._scatters(clusters)[1] + self.width * shared
            volumes = np.linalg.slogdet(shapes / (sizes + self.width)[:, None, None])[1]
            return np.asarray(sizes * (np.log(sizes) - volumes / 2) + self.category_fits(clusters))

        apart = fits(sums)
        joined = fits(Terms(*(part[first] + part[second] for part in sums)))
        return apart[first] + apart[second] - joined

    def log_joint(self, sums: Terms, terms: Terms) -> Floats:
        """The log-probability of each cluster together with each row of `terms`."""
        weights = np.log(sums.moments[:, :1] / self.n_rows)
        if self.width:
            _, means, covariances = self.number_fit(sums)
            precisions = np.linalg.inv(covariances)
            linear = np.einsum("cij,cj->ci", precisions, means)
            constant = (linear * means).sum(axis=1) + np.linalg.slogdet(covariances)[1]
            quadratic = (precisions * (np.eye(self.width) / 2 - 1))[(slice(None), *self._pairs)]
            weights = np.hstack([weights - constant[:, None] / 2, linear, quadratic])
        joint = weights @ terms.moments.T
        if len(self._n_values):
            counts = sums.flags + self._prior
            chances = counts / np.repeat(self._by_variable(counts), self._n_values, axis=1)
            joint += np.log(chances, dtype=terms.flags.dtype) @ terms.flags.T
        return np.asarray(joint)

    def sums(self, labels: NDArray[np.integer[Any]]) -> Terms:
        """The sums of the clusters 0..k-1, none of which may be empty."""
        return self.terms.summed((labels == np.arange(labels.max() + 1)[:, None]).astype(float))

    def _scatters(self, sums: Terms) -> tuple[Floats, Floats]:
        sizes, totals, products = np.split(sums.moments, [1, 1 + self.width], axis=1)
        first, second = self._pairs
        means = totals / sizes
        scatters = np.empty((len(sizes), self.width, self.width))
        centred = products - totals[:, first] * means[:, second]
        scatters[:, first, second] = scatters[:, second, first] = centred
        return means, scatters

    def _by_variable(self, counts: Floats) -> Floats:
        return np.asarray(np.add.reduceat(counts, self._starts, axis=1))


def posterior(log_joint: Floats) -> tuple[Floats, float]:
    """Each cluster's share of each row, and the log-likelihood of the rows."""
    top = log_joint.max(axis=0)
    # The floor keeps out subnormal numbers, which are slow.
    shares = np.exp(np.maximum(log_joint - top, -60))
    totals = shares.sum(axis=0)
    shares /= totals
    return shares, float((top + np.log(totals)).sum())
