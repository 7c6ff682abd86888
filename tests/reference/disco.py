import numpy as np


def _gain(a, b):
    return (a - b) / max(a, b) if a != b else 0


def disco_samples(D, labels, min_points=5):
    """From a matrix of distances; -1 is noise."""
    core = np.sort(D, axis=1)[:, min_points - 1]
    paths = np.maximum(D, np.maximum(core, core[:, None]))
    for via in range(len(D)):
        paths = np.minimum(paths, np.maximum(paths[:, via, None], paths[via]))
    np.fill_diagonal(paths, 0)
    clusters = [labels == label for label in set(labels) - {-1}]
    if not clusters or clusters[0].all():
        return np.full(len(D), 0 if clusters else -1)
    scores = np.zeros(len(D))
    for row, lengths in enumerate(paths):
        if labels[row] == -1:
            scores[row] = min(
                _gain(length, core[members].max())
                for members in clusters
                for length in (core[row], lengths[members].min())
            )
        elif (own := labels == labels[row]).sum() > 1:
            others = [lengths[members].mean() for members in clusters if not members[row]]
            nearest = min(others or lengths[labels == -1])
            scores[row] = _gain(nearest, lengths[own].sum() / (own.sum() - 1))
    return scores
