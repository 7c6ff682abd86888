import numpy as np

from .geometry import neighbour_order, sorted_without_noise, squared_distances


def terms(X, labels, n_neighbors=10, pooled=False):
    """Separation and compactness."""
    X, labels = sorted_without_noise(X, labels)
    squared = squared_distances(X)
    in_other_cluster = labels[neighbour_order(squared)[:, :n_neighbors]] != labels[:, None]
    clusters = [labels == label for label in np.unique(labels)]
    within = [np.sqrt(squared[np.ix_(c, c)][np.triu_indices(c.sum(), 1)]) for c in clusters]
    if pooled:
        within = [np.concatenate(within)]
    return max(in_other_cluster[c].mean() for c in clusters), sum(
        d.mean() for d in within if len(d)
    )


def cvnn(X, labelings, **options):
    raw = np.array([terms(X, labels, **options) for labels in labelings])
    return np.sum(raw / np.where(raw.any(axis=0), raw.max(axis=0), 1), axis=1)
