import numpy as np

from .geometry import sorted_without_noise, squared_distances, tree_lengths


def csp(X, labels):
    X, labels = sorted_without_noise(X, labels)
    distances = np.sqrt(squared_distances(X))
    scores = []
    for label in np.unique(labels):
        inside = labels == label
        gap = distances[np.ix_(inside, ~inside)].min()
        step = tree_lengths(distances, inside).mean() if inside.sum() > 1 else gap
        scores.append((gap - step) / (gap + step) if gap != step else 0)
    return np.mean(scores)
