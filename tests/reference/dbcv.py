import numpy as np

from .geometry import prim, squared_distances


def core_distances(dissimilarity, columns):
    positive = np.where(dissimilarity > 0, dissimilarity, np.inf)
    least = positive.min(axis=1)
    if np.isinf(least).any():
        return np.zeros(len(least))
    sums = np.sum((least[:, None] / positive) ** columns, axis=1)
    return least * (sums / (len(least) - 1)) ** (-1 / columns)


def dbcv(X, labels, squared=True):
    """For the rows in the order given."""
    dissimilarity = squared_distances(X) if squared else np.sqrt(squared_distances(X))
    clusters = [np.flatnonzero(labels == label) for label in np.unique(labels[labels != -1])]
    clusters = [rows for rows in clusters if len(rows) > 1]
    if len(clusters) < 2:
        return 0.0
    core = np.zeros(len(X))
    for rows in clusters:
        core[rows] = core_distances(dissimilarity[np.ix_(rows, rows)], X.shape[1])
    reach = np.maximum(dissimilarity, np.maximum.outer(core, core))

    sparseness, interiors = [], []
    for rows in clusters:
        edges = prim(reach[np.ix_(rows, rows)])
        internal = np.bincount([end for edge in edges for end in edge[1:]]) > 1
        inner = [edge for edge in edges if internal[edge[1]] and internal[edge[2]]]
        sparseness.append(max(inner or edges)[0])
        interiors.append(rows[internal] if internal.any() else rows)
    total = 0
    for rows, within, own in zip(clusters, sparseness, interiors, strict=True):
        between = min(reach[np.ix_(own, other)].min() for other in interiors if other is not own)
        total += len(rows) * (between - within) / max(between, within) if between != within else 0
    return total / len(X)
