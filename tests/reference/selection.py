"""The parts of the selection rules, straight from their definitions."""

from itertools import combinations, permutations

import numpy as np


def dispersion(X, labels, power):
    clusters = [X[labels == label] for label in np.unique(labels)]
    return sum(
        sum(np.linalg.norm(a - b) ** power for a, b in combinations(rows, 2)) / len(rows)
        for rows in clusters
    )


def matching_distance(first, second):
    orders = permutations(range(len(second)))
    return min(np.linalg.norm(first - second[list(order)], axis=1).mean() for order in orders)
