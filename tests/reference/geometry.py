"""Distances, neighbours and spanning trees, from full matrices."""

import numpy as np


def squared_distances(X):
    """Summed in column order, from differences."""
    total = np.zeros((len(X), len(X)))
    for column in X.T:
        total += (column[:, None] - column) ** 2
    return total


def rounded(values):
    """To 24 significant bits, ties to even."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.rint(mantissa * 2**24), exponent - 24)


def unit_rows(X):
    return X / np.sqrt(np.cumsum(X**2, axis=1)[:, -1:])


def in_row_order(X, labels):
    order = np.lexsort(X.T[::-1])
    return X[order], labels[order]


def sorted_without_noise(X, labels):
    return in_row_order(X[labels != -1], labels[labels != -1])


def neighbour_order(squared):
    """For each row, the others from nearest to farthest; ties go to the lower row."""
    others = rounded(squared)
    np.fill_diagonal(others, -1)
    return np.argsort(others, axis=1, kind="stable")[:, 1:]


def natural_neighbours(order, stop_when_none_is_0=False):
    """The number of rounds, and how often each row is among that many nearest neighbours."""
    counts, n_zeros, rounds = np.zeros(len(order), int), None, 0
    for rounds in range(1, len(order)):
        np.add.at(counts, order[:, rounds - 1], 1)
        before, n_zeros = n_zeros, np.sum(counts == 0)
        if n_zeros == before or (stop_when_none_is_0 and n_zeros == 0):
            break
    return rounds, counts


def prim(lengths):
    """The edges (length, parent, child) of the tree grown from row 0, lowest row first on ties."""
    best, parent = lengths[0].copy(), np.zeros(len(lengths), int)
    waiting = np.arange(len(lengths)) > 0
    edges = []
    while waiting.any():
        child = np.flatnonzero(waiting)[np.argmin(best[waiting])]
        edges.append((best[child], parent[child], child))
        waiting[child] = False
        parent[lengths[child] < best] = child
        best = np.minimum(best, lengths[child])
    return edges


def tree_lengths(distances, members):
    return np.array([length for length, _, _ in prim(distances[np.ix_(members, members)])])
