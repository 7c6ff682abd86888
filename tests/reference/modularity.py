"""Modularity, from the whole matrix."""

import numpy as np

from .geometry import neighbour_order, sorted_without_noise, squared_distances


def neighbour_matrix(X, k):
    A = np.zeros((len(X), len(X)))
    np.put_along_axis(A, neighbour_order(squared_distances(X))[:, :k], 1, axis=1)
    return A


def of_matrix(A, labels, resolution=1):
    kept = labels >= 0
    W, labels = (A + A.T)[np.ix_(kept, kept)], labels[kept]
    expected = np.outer(W.sum(axis=0), W.sum(axis=0)) / W.sum()
    return ((W - resolution * expected) * (labels[:, None] == labels)).sum() / W.sum()


def modularity(X, labels, k=15):
    X, labels = sorted_without_noise(X, labels)
    return of_matrix(neighbour_matrix(X, k), labels)
