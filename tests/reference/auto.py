"""MSTDCVI's default rule, with every sum taken afresh from full matrices."""

from functools import cache
from itertools import combinations
from types import SimpleNamespace

import numpy as np

from .dcvi import neighbourhoods, number_by_first_row
from .geometry import rounded


class Cluster:
    """A node of the dendrogram."""

    def __init__(self, members, compactness, conductance=0.7, merges=()):
        self.members, self.compactness = members, compactness
        self.conductance = conductance
        self.merges = merges
        """Each merge inside it, as its time and the three clusters: the two sides, and both."""


def auto_clustering(X, least_rows=6):
    found = neighbourhoods(X)
    copies = np.bincount(found.of_row)
    if are_point_masses(found.points, is_repeated := copies >= max(least_rows, 6)):
        return number_by_first_row([x if is_repeated[x] else None for x in found.of_row])
    if len(found.points) < 3:
        return np.zeros(len(X), int)
    graph = neighbour_graph(found, copies)

    def is_large(cluster):
        rows = copies[cluster.members].sum()
        return len(cluster.members) >= min(least_rows, 6) and rows >= least_rows

    merged = agglomerate(basins(graph), graph, is_large)
    clusters = [part for cluster in merged for part in best_level(cluster, graph, is_large)]
    labels = [None] * len(copies)
    for number, members in enumerate(cluster.members for cluster in clusters):
        radii = found.squared_radii[members]
        is_remote = radii > 4 * np.sort(radii)[len(radii) // 4]
        kept = members[~(is_remote & (found.reached[members] < 0))]
        chosen = next((part for part in (kept, members) if copies[part].sum() >= least_rows), [])
        for point in chosen:
            labels[point] = number
    if all(label is None for label in labels):
        return np.zeros(len(X), int)
    return number_by_first_row([labels[point] for point in found.of_row])


def are_point_masses(points, is_repeated):
    if len(points) >= 12 or is_repeated.sum() < 2:
        return False
    return len(points) <= 3 or not any(
        np.sum((a + b - 2 * middle) ** 2) < 1e-9 * np.sum((a - b) ** 2)
        for a, b in combinations(points, 2)
        for middle in points
    )


def neighbour_graph(found, copies):
    n, columns = found.points.shape
    neighbours = found.order[:, : np.clip(int(np.ceil(np.sqrt(n))), 8, 16)]
    lengths = np.take_along_axis(found.squared, neighbours, axis=1)
    share = np.mean(lengths[:, :-1] / lengths[:, -1:])
    dimension = np.clip(2 * share / (1 - share), 1, columns) if share < 1 else columns
    mass = np.exp(np.log(np.c_[copies, copies[neighbours]]).mean(axis=1) * 2 / dimension)
    density = mass / lengths.mean(axis=1)
    taper = np.zeros((n, n))
    np.put_along_axis(taper, neighbours, np.linspace(1, 0.5, lengths.shape[1], False), axis=1)
    with np.errstate(divide="ignore"):
        between = np.minimum.outer(mass, mass) / found.squared
        affinity = taper * np.clip(lengths[:, -1] / found.squared, 1e-3, 1) ** 2
    return SimpleNamespace(
        points=found.points,
        squared=found.squared,
        copies=copies,
        neighbours=neighbours,
        dimension=dimension,
        mass=mass,
        density=density,
        affinity=affinity,
        edge_density=np.minimum(np.minimum.outer(density, density), between),
    )


def basins(graph):
    basin, density = np.arange(len(graph.points)), rounded(graph.density)
    steps = graph.squared[basin, graph.neighbours[:, 0]]
    candidates = max(4, round(np.log(len(basin)) / 2))
    for x, neighbours in enumerate(graph.neighbours):
        denser = [y for y in neighbours[:candidates] if (density[y], -y) > (density[x], -x)]
        if denser and rounded(graph.mass[x] / graph.squared[x, denser[0]]) >= density[x]:
            basin[basin == basin[x]] = basin[denser[0]]
            steps[x] = graph.squared[x, denser[0]]
    return [
        Cluster(members, steps[members].max())
        for members in (np.flatnonzero(basin == number) for number in np.unique(basin))
    ]


def agglomerate(clusters, graph, is_large):
    border_of = cache(lambda a, b: border(a, b, graph))
    while True:
        clusters.sort(key=lambda cluster: cluster.members[0])
        borders = (border_of(a, b) for a, b in adjacent_pairs(clusters, graph))
        failing = [one for one in borders if not (one.separates and all(map(is_large, one.sides)))]
        if not failing:
            return clusters
        gone = max(failing, key=lambda one: np.float32(one.normalized_cut))
        a, b = gone.sides
        both = Cluster(
            np.union1d(a.members, b.members),
            max(gone.separation, a.compactness, b.compactness),
            min(gone.conductance, a.conductance, b.conductance),
        )
        both.merges = sorted([*a.merges, *b.merges, (-len(clusters), a, b, both)])
        if gone.separates:
            larger = max(b, a, key=lambda side: graph.copies[side.members].sum())
            both.conductance = larger.conductance
        clusters = [both, *(other for other in clusters if other not in gone.sides)]


def adjacent_pairs(clusters, graph):
    labels = np.empty(len(graph.points), int)
    for number, cluster in enumerate(clusters):
        labels[cluster.members] = number
    is_adjacent = np.zeros((len(clusters),) * 2, bool)
    is_adjacent[labels[:, None], labels[graph.neighbours]] = True
    pairs = np.argwhere(np.triu(is_adjacent | is_adjacent.T, 1))
    return [(clusters[a], clusters[b]) for a, b in pairs.tolist()]


def border(a, b, graph):
    """None if no edge joins the two clusters."""
    ways = [np.ix_(a.members, b.members), np.ix_(b.members, a.members)]
    affinity, density, squared = (
        np.concatenate([values[way][graph.affinity[way] > 0] for way in ways])
        for values in (graph.affinity, graph.edge_density, graph.squared)
    )
    if not len(affinity):
        return None
    volumes = np.array([graph.affinity[side.members].sum() for side in (a, b)])
    inside = [graph.density[side.members] for side in (a, b)]
    lower = min(np.average(np.log(side), weights=side) for side in inside)
    on_border = np.average(np.log(density), weights=affinity * density)

    depth = max(0, graph.dimension / 2 * (lower - on_border))
    neck = max(0, np.log(np.min(volumes * [a.conductance, b.conductance]) / affinity.sum()))
    smaller = min(map(len, inside))
    needed = (
        0.95
        + 1.1 * max(1, 1.5 / graph.dimension) / np.sqrt(1 + len(affinity) / 16)
        + 0.35 * np.log(len(graph.points) / smaller) / np.sqrt(smaller)
    )
    is_gap = squared.min() > 1.75**2 * max(a.compactness, b.compactness)
    return SimpleNamespace(
        sides=(a, b),
        separation=squared.min(),
        weight=affinity @ density,
        conductance=np.sum(affinity.sum() / volumes),
        normalized_cut=sum(affinity @ density / side.sum() for side in inside),
        separates=is_gap or np.hypot(depth, 0.58 * neck) > needed,
    )


def best_level(cluster, graph, is_large):
    border_of = cache(lambda a, b: border(a, b, graph))

    @cache
    def z_of(a, b):
        sizes = len(a.members), len(b.members)
        is_testable = is_large(a) and is_large(b) and max(sizes) <= 16 * min(sizes)
        return z_score(a.members, b.members, graph) if is_testable else 0

    def gain(part, parts):
        adjacent = [other for other in parts if other is not part and border_of(part, other)]
        adjacent.sort(key=lambda other: (-rounded(border_of(part, other).weight), other.members[0]))
        weights = [border_of(part, other).weight for other in adjacent[:4]]
        return np.average([z_of(part, other) for other in adjacent[:4]], weights=weights) ** 2 - 2.0

    parts = best = [cluster]
    best_score = 7.0
    for _, a, b, both in cluster.merges[::-1][: 64 * graph.points.shape[1]]:
        parts = [a, b, *(part for part in parts if part is not both)]
        score = sum(gain(part, parts) for part in parts) * (1 - 1 / len(parts))
        if score > best_score:
            best, best_score = parts, score
    return best


def sample(members, size):
    return members[members * 0x9E3779B9 % 2**32 * size < 1024 * 2**32]


def z_score(a, b, graph):
    samples = [sample(side, len(side)) for side in (a, b)]
    centres = [graph.points[side].mean(axis=0) for side in samples]
    axis = centres[1] - centres[0]
    if not axis.any():
        return 0
    positions, roundness = [], []
    for side, centre, inwards in zip(samples, centres, (1, -1), strict=True):
        squared = np.sum((graph.points[side] - centre) ** 2, axis=1)
        density = graph.density[side]
        nearness = -squared / np.average(squared, weights=density)
        (xx, xy), (_, yy) = np.cov(nearness, np.log(density), aweights=density, ddof=0)
        roundness.append(xy / np.sqrt(xx * yy) if min(xx, yy) > 1e-12 else 0)
        along = (graph.points[side] - centres[0]) @ axis + inwards * squared / (len(side) - 1)
        positions.extend(along[np.isin(side, sample(side, max(len(a), len(b))))] / (axis @ axis))
    offsets = np.subtract.outer([0, 1, 5 / 12, 6 / 12, 7 / 12], positions)
    roots = np.sqrt(np.maximum(0, 1 - (4 * offsets) ** 2).sum(axis=1))
    discount = np.interp(np.mean(roundness), [0.25, 0.7], [0, 1])
    return np.clip(discount * (roots[:2].min() - roots[2:].min()) / np.sqrt(0.4), 0, 4)
