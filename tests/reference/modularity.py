"""Modularity, from the whole matrix."""

import numpy as np


def neighbour_matrix(X, k):
    """Ties in the squared distance, taken to 24 bits, go to the earlier row."""
    digits, exponents = np.frexp(((X[:, None] - X[None]) ** 2).sum(axis=2))
    squared = np.ldexp(digits.astype(np.float32).astype(float), exponents)
    np.fill_diagonal(squared, np.inf)
    A = np.zeros(squared.shape)
    np.put_along_axis(A, np.argsort(squared, kind="stable")[:, : min(k, len(X) - 1)], 1, axis=1)
    return A


def of_matrix(A, labels, resolution=1):
    kept = labels >= 0
    W, labels = (A + A.T)[np.ix_(kept, kept)], labels[kept]
    expected = np.outer(W.sum(axis=0), W.sum(axis=0)) / W.sum()
    return ((W - resolution * expected) * (labels[:, None] == labels)).sum() / W.sum()


def modularity(X, labels, k=15):
    X, labels = X[labels >= 0], labels[labels >= 0]
    order = np.lexsort(X.T[::-1])
    return of_matrix(neighbour_matrix(X[order], k), labels[order])
