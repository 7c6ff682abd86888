import numpy as np

from .geometry import sorted_without_noise, squared_distances


def cdr(X, labels, averaged=False):
    X, labels = sorted_without_noise(X, labels)
    total = 0
    for label in np.unique(labels):
        distances = np.sqrt(squared_distances(X[labels == label]))
        np.fill_diagonal(distances, np.inf)
        spacing = distances.min(axis=1)
        if len(spacing) > 1 and spacing.any():
            unevenness = np.abs(spacing - spacing.mean()).sum() / spacing.mean()
            total += unevenness * (1 if averaged else len(spacing))
    return total / len(X)
