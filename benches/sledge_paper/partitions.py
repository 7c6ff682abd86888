"""Each clusterer's partition of a 0/1 table for every k tried."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, fcluster, linkage
from sklearn.cluster import KMeans

from .grid import K_TRIED

CLUSTERERS = ("k-means", "Ward", "average")
BLOCK_ROWS = 128
"""A block of dot products this tall stays in cache while it is turned into distances."""


def distances(X):
    """`pdist(X)` bit for bit: on 0/1 data the squared distances are whole, so float32 is exact."""
    n = len(X)
    counts, ones = X.sum(axis=1, dtype=np.float32), np.ones(n, np.float32)
    left = np.column_stack([X * np.float32(-2), counts, ones])
    right = np.column_stack([X, ones, counts])
    condensed = np.empty(n * (n - 1) // 2)
    end = 0
    for first in range(0, n, BLOCK_ROWS):
        for place, squares in enumerate(left[first : first + BLOCK_ROWS] @ right[first:].T, 1):
            start, end = end, end + len(squares) - place
            condensed[start:end] = squares[place:]
    return np.sqrt(condensed, out=condensed)


def cuts(tree):
    """The partitions of `cut_tree`, which is slow and needed only to order merges that tie."""
    heights = tree[-K_TRIED[-1] :, 2]
    if np.all(np.diff(heights) > 0):
        return [fcluster(tree, k, "maxclust") - 1 for k in K_TRIED]
    return cut_tree(tree, K_TRIED).T


def k_means(X, seed, starts):
    points = X.astype(np.float32)
    return [KMeans(k, n_init=starts, random_state=seed).fit_predict(points) for k in K_TRIED]


def partitions(X, seed, starts):
    """Labels, by clusterer, k and row."""
    condensed = distances(X)
    trees = [cuts(linkage(condensed, method)) for method in ("ward", "average")]
    return np.array([k_means(X, seed, starts), *trees], dtype=np.uint8)
