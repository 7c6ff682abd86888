"""The silhouette, Calinski-Harabasz, Davies-Bouldin and Dunn, from differences of rows."""

import numpy as np

from .geometry import squared_distances


def gower(table):
    """Of a pandas frame."""
    gaps = []
    for _, column in table.items():
        known = column.notna().to_numpy()
        if column.dtype.kind in "biuf" or getattr(column.dtype, "ordered", False):
            values = np.asarray(column if column.dtype.kind in "biuf" else column.cat.codes, float)
            gap = np.abs(values[:, None] - values) / (np.ptp(values[known]) or 1)
        else:
            gap = column.factorize()[0][:, None] != column.factorize()[0]
        gaps.append(np.where(known[:, None] & known, gap, np.nan))
    return np.nanmean(gaps, axis=0)


def distances(X, metric):
    if metric == "hamming":
        return (X[:, None] != X).mean(axis=2)
    X = np.asarray(X, float)
    if metric == "haversine":
        north, east = np.sin((X[:, None] - X) / 2).transpose(2, 0, 1) ** 2
        return 2 * np.arcsin(np.sqrt(north + np.outer(np.cos(X[:, 0]), np.cos(X[:, 0])) * east))
    if metric == "jaccard":
        bits = X != 0
        either = (bits[:, None] | bits).sum(axis=2)
        return (bits[:, None] != bits).sum(axis=2) / np.maximum(either, 1)
    if metric == "cosine":
        # Half the squared chord is 1 - cos, without its cancellation.
        lengths = np.sqrt((X**2).sum(axis=1))
        found = squared_distances(X / np.where(lengths == 0, 1, lengths)[:, None]) / 2
        found[found < 1e-30] = 0
        found[lengths == 0], found[:, lengths == 0] = 1, 1
        np.fill_diagonal(found, 0)
        return found
    if metric in ("manhattan", "chebyshev"):
        gaps = np.abs(X[:, None] - X)
        return gaps.sum(axis=2) if metric == "manhattan" else gaps.max(axis=2)
    return squared_distances(X) ** {"euclidean": 0.5, "sqeuclidean": 1}[metric]


def silhouette_samples(X, labels, metric="euclidean"):
    """The label -1 is noise, here and below."""
    between = distances(X, metric)
    clusters = np.unique(labels[labels != -1])
    scores = np.full(len(X), np.nan)
    for row in np.flatnonzero(labels != -1):
        own = labels == labels[row]
        a = between[row, own].sum() / max(own.sum() - 1, 1)
        b = min(between[row, labels == other].mean() for other in clusters if other != labels[row])
        scores[row] = 0 if own.sum() == 1 or a == b else (b - a) / max(a, b)
    return scores


def _clusters(X, labels):
    return [np.asarray(X[labels == label], float) for label in np.unique(labels[labels != -1])]


def _radii(rows):
    return np.linalg.norm((rows[:, None] - rows).mean(axis=1), axis=1)


def _between_centres(one, other):
    return np.linalg.norm((one[:, None] - other).mean(axis=(0, 1)))


def calinski_harabasz(X, labels):
    clusters = _clusters(X, labels)
    everything = np.vstack(clusters)
    within = sum((_radii(rows) ** 2).sum() for rows in clusters)
    between = sum(len(rows) * _between_centres(rows, everything) ** 2 for rows in clusters)
    if within == 0:
        return 1.0
    return between / within * (len(everything) - len(clusters)) / (len(clusters) - 1)


def davies_bouldin(X, labels):
    clusters = _clusters(X, labels)
    radii = np.array([_radii(rows).mean() for rows in clusters])
    gaps = np.array([[_between_centres(one, other) for other in clusters] for one in clusters])
    reach = radii[:, None] + radii
    gaps[gaps <= 1e-12 * reach] = np.inf
    return (reach / gaps).max(axis=1).mean()


def dunn(X, labels):
    X, labels = X[labels != -1], labels[labels != -1]
    between, same = distances(X, "euclidean"), labels[:, None] == labels
    gap, diameter = between[~same].min(), between[same].max()
    return 0 if gap == 0 else np.inf if diameter == 0 else gap / diameter
