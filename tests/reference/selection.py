"""The parts of the selection rules, straight from their definitions."""

from itertools import combinations, permutations
from math import log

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


def category_log_probability(codes, labels, n_values):
    """Predicts each cell from the cells above it in its cluster; -1 is no answer."""
    total = 0.0
    for column, count in zip(codes.T, n_values, strict=True):
        overall = np.bincount(column[column >= 0], minlength=count) + 0.5
        seen = {label: overall * count / overall.sum() for label in labels}
        for value, label in zip(column, labels, strict=True):
            if value >= 0:
                total += log(seen[label][value] / seen[label].sum())
                seen[label][value] += 1
    return total
