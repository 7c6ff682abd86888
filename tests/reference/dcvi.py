"""Density cores, DCVI and the published MST-DCVI."""

from types import SimpleNamespace

import numpy as np

from .geometry import (
    natural_neighbours,
    neighbour_order,
    prim,
    rounded,
    squared_distances,
    tree_lengths,
)


def neighbourhoods(X):
    """Everything about the distinct rows, which are numbered in lexicographic order."""
    points, first_rows, of_row = np.unique(X + 0.0, axis=0, return_index=True, return_inverse=True)
    squared = squared_distances(points)
    order = neighbour_order(squared)
    rounds, counts = natural_neighbours(order)
    everyone = np.arange(len(points))
    squared_radii = rounded(squared[everyone, order[:, rounds - 1]]) if rounds else np.zeros(1)

    reached = everyone.copy()
    if len(points) >= 3:
        radii = np.sqrt(squared_radii)
        noise = (counts < 2) | (radii > (radii.mean() + 2 * radii.std(ddof=1)) * (1 + 1e-9))
        if not noise.all():
            steps = {}
            for x in np.flatnonzero(~noise):
                near = order[x, :rounds]
                members = [x, *near[~noise[near] & (rounded(squared[x, near]) < squared_radii[x])]]
                offsets = points[members] - points[x]
                misses = np.sum((offsets - offsets.mean(axis=0)) ** 2, axis=1)
                steps[x] = members[np.argmax(misses <= misses.min() + 1e-9 * squared_radii[x])]
            reached = np.array([-1 if noise[x] else _follow(x, steps, radii) for x in everyone])
    return SimpleNamespace(
        points=points,
        first_rows=first_rows,
        of_row=of_row.ravel(),
        squared=squared,
        order=order,
        rounds=rounds,
        squared_radii=squared_radii,
        reached=reached,
        cores=np.flatnonzero(reached == everyone),
    )


def _follow(x, steps, radii):
    path = []
    while x not in path:
        path.append(x)
        x = steps[x]
    return min(path[path.index(x) :], key=lambda member: (radii[member], member))


def density_cores(X):
    """Lambda, and for each row whether it is a core and its representative."""
    found = neighbourhoods(X)
    reached = found.reached[found.of_row]
    representative = np.where(reached < 0, -1, found.first_rows[reached])
    return found.rounds, reached == found.of_row, representative


def index_of(points, labels):
    """The index, with every one of `points` taken as a core."""
    distances = np.sqrt(squared_distances(points))
    clusters = [labels == label for label in np.unique(labels)]
    if len(clusters) < 2:
        return np.inf
    compactness = np.array([tree_lengths(distances, inside).max(initial=0) for inside in clusters])
    separation = np.array([distances[np.ix_(inside, ~inside)].min() for inside in clusters])
    if not compactness.any() or not separation.all():
        return np.inf
    compactness[compactness == 0] = compactness[compactness > 0].min()
    return np.mean(compactness / separation)


def dcvi(X, labels):
    kept = density_cores(X)[1] & (labels != -1)
    return index_of(X[kept], labels[kept])


def published_clustering(X):
    """The labels, and the index of each number of clusters tried."""
    found = neighbourhoods(X)
    cores = found.points[found.cores]
    edges = prim(np.sqrt(squared_distances(cores)))
    lengths = [*sorted((length for length, _, _ in edges), reverse=True), 0]
    scores, cuts = {}, {1: np.zeros(len(cores), int)}
    for k in range(2, int(np.ceil(np.sqrt(len(cores)))) + 1):
        if lengths[k - 1] < lengths[k - 2] * (1 - 1e-9):
            cuts[k] = np.zeros(len(cores), int)
            for length, parent, child in edges:
                cuts[k][child] = child if length >= lengths[k - 2] else cuts[k][parent]
            if np.isfinite(score := index_of(cores, cuts[k])):
                scores[k] = score
    of_core = dict(zip(found.cores, cuts[min(scores, key=scores.get, default=1)], strict=True))
    return number_by_first_row([of_core.get(core) for core in found.reached[found.of_row]]), scores


def number_by_first_row(labels):
    """None is noise."""
    numbers = {None: -1}
    return np.array([numbers.setdefault(label, len(numbers) - 1) for label in labels])
