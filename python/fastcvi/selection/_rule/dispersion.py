"""How far a table's categories depend on one another within latent classes.

The likelihood of latent classes assumes that they do not. Where they do, every further class gains
some, so each must pay more.
"""

import numpy as np

from .._models import Mixture
from .sample import Sample


def dispersion(sample: Sample, classes: Mixture) -> float:
    """The mean squared z of the residual covariances between levels of different variables.

    It is at most about 1 if the `classes` explain all dependence.
    """
    _, codes, levels = sample.features
    weights = sample.weights.astype(np.float32)
    posteriors = classes.probabilities(sample.features, sample.options.n_jobs)
    owners = np.arange(len(levels)).repeat(levels)
    chances = np.exp(classes.coefficients[:, -len(owners) :])
    is_known = codes >= 0
    answers = codes[:, owners] == np.concatenate([np.arange(count) for count in levels])
    residuals = (answers - posteriors @ chances) * is_known[:, owners]
    residuals *= np.sqrt(weights[:, None])

    sizes = weights @ posteriors
    both_known = ((is_known.T * weights) @ is_known / weights.sum())[owners][:, owners]
    # Residuals from a row's mean over the classes lack the part that its unsure class gives.
    unsure = np.diag(sizes) - (posteriors.T * weights) @ posteriors
    covariances = residuals.T @ residuals + both_known * (chances.T @ unsure @ chances)
    spreads = chances * (1 - chances)
    variances = both_known * ((spreads.T * sizes) @ spreads)
    is_pair = (owners[:, None] != owners) & (variances > 0)
    return float(np.mean(covariances[is_pair] ** 2 / variances[is_pair])) if is_pair.any() else 0
