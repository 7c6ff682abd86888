import numpy as np

from .geometry import natural_neighbours, neighbour_order, rounded, squared_distances

MOST_COPIES = 64


def local_cores(squared, order, counts):
    """Each row's representative."""
    nearest = np.take_along_axis(squared, order[:, : counts.max()], axis=1)
    sparseness = np.cumsum(np.sqrt(nearest), axis=1)[:, -1]
    representative = np.full(len(order), -1)
    for row in np.argsort(sparseness, kind="stable"):
        members = [row, *order[row, : counts[row]]]
        densest = members[np.argmin(sparseness[members])]
        if representative[densest] < 0:
            representative[densest] = densest
        core = representative[densest]
        for x in members:
            held_by = representative[x]
            if held_by < 0 or rounded(squared[x, core]) < rounded(squared[x, held_by]):
                representative[x] = core
    return representative


def lccv(X, labels, directed=False):
    """For the rows in the order given, none of them noise."""
    n_rows, copy_of = len(X), np.unique(X + 0.0, axis=0, return_inverse=True)[1].ravel()
    stands_for = np.ones(n_rows, int)
    for copies in (np.flatnonzero(copy_of == row) for row in np.unique(copy_of)):
        stands_for[copies[:MOST_COPIES][-1]] += len(copies[MOST_COPIES:])
        stands_for[copies[MOST_COPIES:]] = 0
    X, labels, stands_for = (values[stands_for > 0] for values in (X, labels, stands_for))
    squared = squared_distances(X)
    order = neighbour_order(squared)
    rounds, counts = natural_neighbours(order, stop_when_none_is_0=True)
    cores, weights = np.unique(
        local_cores(squared, order, counts).repeat(stands_for), return_counts=True
    )

    is_arc = np.eye(len(X), dtype=bool)
    np.put_along_axis(is_arc, order[:, :rounds], True, axis=1)
    paths = np.where(is_arc if directed else is_arc | is_arc.T, np.sqrt(squared), np.inf)
    for via in range(len(X)):
        paths = np.minimum(paths, paths[:, via, None] + paths[via])
    paths = np.triu(paths[np.ix_(cores, cores)])
    paths = paths + paths.T
    paths[np.isinf(paths)] = paths[np.isfinite(paths)].max()

    labels, total = labels[cores], 0
    for lengths, label, weight in zip(paths, labels, weights, strict=True):
        others = [lengths[labels == other].mean() for other in set(labels) - {label}]
        if others and np.sum(labels == label) > 1:
            own, other = lengths[labels == label].sum() / (np.sum(labels == label) - 1), min(others)
            total += weight * (other - own) / max(own, other) if own != other else 0
    return total / n_rows
