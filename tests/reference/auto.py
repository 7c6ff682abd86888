"""The default MST-DCVI, with every sum taken afresh from full matrices."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np

from .dcvi import landscape, number_by_first_row
from .geometry import prim, rounded


def auto_clustering(X, least_rows=6):
    found = landscape(X)
    if len(found.points) < 3:
        return np.zeros(len(X), int)
    copies = np.bincount(found.of_row)
    least_points = min(least_rows, 6)
    land = relief(found, copies)

    def is_large(members):
        return len(members) >= least_points and copies[members].sum() >= least_rows

    clusters = dissolve(pieces(found, land, least_points), land, copies, is_large)
    labels = [None] * len(copies)
    for number, members in enumerate(clusters):
        radii = found.squared_radii[members]
        is_remote = radii > 4 * np.sort(radii)[len(radii) // 4]
        kept = members[~(is_remote & (found.reached[members] < 0))]
        chosen = next((part for part in (kept, members) if copies[part].sum() >= least_rows), [])
        for point in chosen:
            labels[point] = number
    if all(label is None for label in labels):
        return np.zeros(len(X), int)
    return number_by_first_row([labels[point] for point in found.of_row])


def relief(found, copies):
    n, columns = found.points.shape
    neighbours = found.order[:, : min(16, int(np.ceil(np.sqrt(n))))]
    lengths = np.take_along_axis(found.squared, neighbours, axis=1)
    share = np.mean(lengths[:, :-1] / lengths[:, -1:])
    dimension = np.clip(2 * share / (1 - share), 1, columns) if share < 1 else columns
    crowding = np.exp(np.log(np.c_[copies, copies[neighbours]]).mean(axis=1) * 2 / dimension)
    heights = crowding / lengths.mean(axis=1)
    is_link = np.zeros((n, n), bool)
    np.put_along_axis(is_link, neighbours, True, axis=1)
    with np.errstate(divide="ignore"):
        across = np.minimum.outer(crowding, crowding) / found.squared
        strengths = is_link * np.minimum(1, lengths[:, -1] / found.squared) ** 2
    return SimpleNamespace(
        neighbours=neighbours,
        dimension=dimension,
        heights=heights,
        is_link=is_link,
        strengths=strengths,
        passes=np.minimum(np.minimum.outer(heights, heights), across),
    )


def pieces(found, land, least_points):
    piece, branch = np.arange(len(found.points)), found.reached.copy()

    def join(sets, a, b):
        sets[sets == sets[a]] = sets[b]

    heights = rounded(land.heights)
    is_gap = rounded(land.passes) < np.minimum.outer(heights, heights)
    for x, core in enumerate(found.reached):
        higher = [y for y in land.neighbours[x] if heights[y] > heights[x]]
        if core >= 0:
            join(piece, x, core)
        elif higher and not is_gap[x, higher[0]]:
            join(piece, x, higher[0])

    tree = prim(found.squared[np.ix_(found.cores, found.cores)])
    edges = [tuple(sorted(found.cores[[a, b]])) for _, a, b in tree]
    edges.sort(key=lambda edge: (-rounded(land.passes[edge]), rounded(found.squared[edge]), edge))
    for a, b in edges:
        smaller = min(np.sum(branch == branch[a]), np.sum(branch == branch[b]))
        if smaller < least_points and not is_gap[a, b]:
            join(piece, a, b)
        join(branch, a, b)
    return [np.flatnonzero(piece == number) for number in np.unique(piece)]


def dissolve(pieces, land, copies, is_large):
    clusters = [SimpleNamespace(members=piece, conductance=0.7, depth=0) for piece in pieces]
    while True:
        clusters.sort(key=lambda cluster: cluster.members[0])
        borders = [border(a, b, land) for a, b in combinations(clusters, 2)]
        failing = [
            found
            for found in borders
            if found and not (found.is_real and all(is_large(side.members) for side in found.sides))
        ]
        if not failing:
            return [cluster.members for cluster in clusters]
        gone = max(failing, key=lambda found: rounded(found.openness))
        a, b = gone.sides
        united = SimpleNamespace(
            members=np.union1d(a.members, b.members),
            conductance=min(gone.conductance, a.conductance, b.conductance),
            depth=max(min(gone.depth, 1), a.depth, b.depth),
        )
        if gone.is_real:
            larger = max(b, a, key=lambda side: copies[side.members].sum())
            united.conductance, united.depth = larger.conductance, larger.depth
        clusters = [united, *(other for other in clusters if other is not a and other is not b)]


def border(a, b, land):
    """None if no link joins the two clusters."""
    ways = [np.ix_(a.members, b.members), np.ix_(b.members, a.members)]
    passes = np.concatenate([land.passes[way][land.is_link[way]] for way in ways])
    if not len(passes):
        return None
    strength = sum(land.strengths[way].sum() for way in ways)
    volumes = np.array([land.strengths[side.members].sum() for side in (a, b)])
    heights = [land.heights[side.members] for side in (a, b)]

    depth = max(0, land.dimension / 2 * (min(map(level, heights)) - level(passes)))
    with np.errstate(divide="ignore"):
        neck = max(0, np.log(np.min(volumes * [a.conductance, b.conductance]) / strength))
    chance = 0.9 * max(1, 1.5 / land.dimension) / np.sqrt(1 + len(passes) / 16)
    clumping = 0.5 * np.log(max(1, len(land.heights) / 10_000)) / np.sqrt(min(map(len, heights)))
    needed = 0.77 + chance + clumping + 0.3 * max(a.depth, b.depth)
    return SimpleNamespace(
        sides=(a, b),
        depth=depth,
        conductance=np.sum(strength / volumes),
        openness=sum(passes.sum() / side.sum() for side in heights),
        is_real=np.hypot(depth, neck / 2) > needed,
    )


def level(heights):
    return np.average(np.log(heights), weights=heights)
