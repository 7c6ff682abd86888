"""Seeded point sets with known clusters, and clouds that are one group.

Each family takes a generator and returns a list of arrays: one for each cluster. Those that add
background noise return it last, and are listed in `WITH_BACKGROUND`.
"""

import zlib

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import special_ortho_group

from benches.datasets import Case


def _between(rng, low, high):
    """A whole number, uniform on the log scale."""
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def _turned(rng, X):
    return X @ special_ortho_group.rvs(X.shape[1], random_state=rng) if X.shape[1] > 1 else X


def _directions(rng, rows, columns):
    X = rng.normal(size=(rows, columns))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def _ball(rng, rows, columns=2):
    return _directions(rng, rows, columns) * rng.random((rows, 1)) ** (1 / columns)


def _arc(rng, rows, radius, noise, turns=1.0, phase=0.0):
    angles = phase + 2 * np.pi * turns * rng.random(rows)
    return radius * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, noise, (rows, 2))


def _packed(rng, radii, columns, slack):
    """Centres of balls, each of which lies within `slack` of touching an earlier one."""
    centres = np.zeros((1, columns))
    while (count := len(centres)) < len(radii):
        other = rng.integers(count)
        reach = (radii[other] + radii[count]) * rng.uniform(1, slack)
        centre = centres[other] + reach * _directions(rng, 1, columns)
        if np.all(np.linalg.norm(centres - centre, axis=1) >= radii[:count] + radii[count]):
            centres = np.vstack([centres, centre])
    return centres


def _gaussians(rng, centres, sizes, spreads=1.0):
    sizes, spreads = np.broadcast_to(sizes, len(centres)), np.broadcast_to(spreads, len(centres))
    parts = zip(centres, sizes, spreads, strict=True)
    return [rng.normal(centre, spread, (size, len(centre))) for centre, size, spread in parts]


def _curve(rng, length, bend):
    """Points 0.1 apart along a smooth random path."""
    steps = int(10 * length)
    turning = np.interp(np.arange(steps), np.linspace(0, steps, 5), rng.normal(0, bend, 5))
    angles = rng.uniform(0, 2 * np.pi) + np.cumsum(turning) / 10
    path = np.cumsum(np.c_[np.cos(angles), np.sin(angles)], axis=0) / 10
    return path - path.mean(axis=0)


def _fill_bands(rng, X, count, gap):
    """The points of X that lie in each of `count` thick curves, which are `gap` apart."""
    bands, side = [], X.max()
    for _ in range(300):
        path = _curve(rng, rng.uniform(1, side), 0.2) + rng.uniform(0.15, 0.85, 2) * side
        width = rng.uniform(0.7, 2)
        is_clear = all(tree.query(path)[0].min() > width + other + gap for tree, other in bands)
        if is_clear and path.min() > width and path.max() < side - width and len(bands) < count:
            bands.append((KDTree(path), width))
    return [X[tree.query(X, distance_upper_bound=width)[0] < width] for tree, width in bands]


def touching_in_a_grid(rng):
    shape = [(2, 2), (2, 2), (2, 3), (3, 3)][rng.integers(4)]
    centres = np.indices(shape).reshape(2, -1).T * rng.uniform(3, 4.5)
    return _gaussians(rng, centres, _between(rng, 50, 250))


def touching(rng):
    radii = np.full(rng.integers(2, 10), rng.uniform(1.6, 2.2))
    return _gaussians(rng, _packed(rng, radii, rng.choice([2, 2, 3]), 1.2), _between(rng, 50, 400))


def many_round(rng):
    radii = np.full(rng.integers(10, 41), rng.uniform(1.8, 3))
    return _gaussians(rng, _packed(rng, radii, 2, 1.4), _between(rng, 25, 150))


def unequal_sizes(rng):
    count = rng.integers(2, 7)
    sizes = [_between(rng, 300, 1000), *(_between(rng, 30, 300) for _ in range(count - 1))]
    return _gaussians(rng, _packed(rng, np.full(count, rng.uniform(2.2, 3.2)), 2, 1.3), sizes)


def unequal_spreads(rng):
    spreads = np.exp(rng.uniform(0, 1.8, rng.integers(2, 8)))
    centres = _packed(rng, spreads * rng.uniform(2.2, 3.2), rng.choice([2, 2, 3]), 1.4)
    return _gaussians(rng, centres, [_between(rng, 50, 400) for _ in spreads], spreads)


def ellipses(rng):
    columns = rng.choice([2, 2, 3])
    axes = np.exp(rng.uniform(0, 1.5, (rng.integers(2, 11), columns)))
    centres = _packed(rng, axes.max(axis=1) * rng.uniform(1.7, 2.6), columns, 1.3)
    draws = [rng.normal(size=(_between(rng, 50, 500), columns)) * scale for scale in axes]
    return [_turned(rng, X) + centre for X, centre in zip(draws, centres, strict=True)]


def few_rows(rng):
    radii = np.full(rng.integers(2, 7), rng.uniform(2.7, 5))
    return _gaussians(rng, _packed(rng, radii, rng.choice([2, 3]), 1.4), _between(rng, 10, 40))


def parallel_lines(rng):
    rows, length, step = _between(rng, 100, 600), rng.uniform(15, 60), rng.uniform(5, 9)
    along = rng.choice([lambda: rng.normal(0, 0.25, rows), lambda: rng.random(rows)])
    lines = range(rng.integers(2, 5))
    return [np.c_[length * along(), rng.normal(step * line, 1, rows)] for line in lines]


def discs(rng):
    radii = rng.uniform(1, 2, rng.integers(2, 9))
    centres, density = _packed(rng, radii * rng.uniform(1, 1.15), 2, 1.1), _between(rng, 40, 200)
    parts = zip(radii, centres, strict=True)
    return [_ball(rng, int(density * radius**2)) * radius + centre for radius, centre in parts]


def diamonds(rng):
    rows, shape = _between(rng, 100, 400), [(1, 2), (2, 2), (3, 3)][rng.integers(3)]
    centres = np.indices(shape).reshape(2, -1).T * rng.uniform(1.9, 2.1)
    return [(rng.random((rows, 2)) - 0.5) @ [[1, 1], [1, -1]] + centre for centre in centres]


def bridged(rng):
    rows, distance = _between(rng, 150, 800), rng.uniform(2.4, 3.5)
    along = np.linspace(1, distance - 1, int(np.sqrt(rows) * (distance - 2)))
    halves = np.array_split(np.c_[along, rng.normal(0, 0.02, len(along))], 2)
    return [
        np.vstack([_ball(rng, rows) + np.r_[distance * side, 0], halves[side]]) for side in (0, 1)
    ]


def moons(rng):
    rows, noise = _between(rng, 100, 1500), rng.uniform(0.03, 0.11)
    angles = np.linspace(0, np.pi, rows)
    arc = np.c_[np.cos(angles), np.sin(angles)]
    return [rng.normal(moon, noise) for moon in (arc, [1, 0.5] - arc)]


def rings(rng):
    rows, noise = _between(rng, 200, 800), rng.uniform(0.03, 0.13)
    outer = [_arc(rng, rows * radius, radius, noise) for radius in range(1, rng.integers(2, 5))]
    return [rng.normal(0, 0.15, (rows // 2, 2)), *outer]


def spirals(rng):
    arms, rows, turns = rng.integers(2, 4), _between(rng, 100, 800), rng.uniform(1, 2)
    along = np.linspace(0.1, 1, rows) ** rng.uniform(0.5, 1)
    noise = rng.uniform(0.01, 0.08) * min(1, rows / 300) / (arms * turns)
    angles = [2 * np.pi * (turns * along + arm / arms) for arm in range(arms)]
    return [rng.normal(along[:, None] * np.c_[np.cos(a), np.sin(a)], noise) for a in angles]


def ring_around_blobs(rng):
    rows = _between(rng, 60, 300)
    ring = _arc(rng, 2 * rows, rng.uniform(7, 9), 0.35, rng.choice([0.75, 1]))
    return [*_gaussians(rng, np.array([[-2.5, 0], [2.5, 0]]), rows), ring]


def linked_rings(rng):
    rows, noise = _between(rng, 200, 1000), rng.uniform(0.03, 0.13)
    a, b = (np.c_[_arc(rng, rows, 1, noise), rng.normal(0, noise, rows)] for _ in range(2))
    return [a, b[:, [0, 2, 1]] + [1, 0, 0]]


def core_and_shell(rng):
    rows = _between(rng, 200, 1000)
    shell = _directions(rng, rows, 3) * rng.normal(1, 0.05, (rows, 1))
    return [rng.normal(0, rng.uniform(0.05, 0.17), (rows, 3)), shell]


def bands(rng):
    X = rng.random((_between(rng, 3000, 12_000), 2)) * 30
    return _fill_bands(rng, X, rng.integers(3, 8), rng.uniform(2, 4) * 30 / np.sqrt(len(X)) + 0.3)


def evenly_spaced_bands(rng):
    step = rng.uniform(0.4, 0.7)
    X = np.indices((int(30 / step),) * 2).reshape(2, -1).T * step
    X = X + rng.normal(0, step * rng.choice([0, 0.15, 0.3]), X.shape)
    return _fill_bands(rng, X, rng.integers(2, 7), 1.7 * step)


def bands_in_background(rng):
    clusters = _fill_bands(rng, rng.random((_between(rng, 6000, 16_000), 2)) * 30, 7, 1)
    return [*clusters, rng.random((int(sum(map(len, clusters)) * rng.uniform(0.05, 0.25)), 2)) * 30]


def blobs_in_background(rng):
    radii = np.full(rng.integers(2, 9), rng.uniform(2.5, 4))
    clusters = _gaussians(rng, _packed(rng, radii, 2, 1.6), _between(rng, 60, 400))
    X = np.vstack(clusters)
    shape = int(len(X) * rng.uniform(0.05, 0.4)), 2
    return [*clusters, rng.uniform(X.min(axis=0) - 4, X.max(axis=0) + 4, shape)]


def rounded_blobs(rng):
    radii, step = np.full(rng.integers(2, 6), rng.uniform(2.3, 3.5)), rng.uniform(0.15, 0.5)
    clusters = _gaussians(rng, _packed(rng, radii, 2, 1.3), _between(rng, 100, 1000))
    return [np.round(X / step) for X in clusters]


def several_columns(rng):
    radii = np.full(rng.integers(2, 9), rng.uniform(2.2, 3.5))
    return _gaussians(rng, _packed(rng, radii, _between(rng, 4, 20), 1.2), _between(rng, 50, 300))


def in_one_column(rng):
    centres = np.cumsum(rng.uniform(4.5, 9, (rng.integers(2, 6), 1)), axis=0)
    return _gaussians(rng, centres, _between(rng, 30, 500))


def small_in_many_columns(rng):
    """Like embeddings: the variance falls off over the columns, between clusters and within."""
    columns, count = _between(rng, 50, 384), _between(rng, 8, 50)
    scale = np.arange(1, columns + 1) ** -0.4
    centres = rng.normal(0, rng.uniform(0.7, 1.2), (count, columns))
    spreads = rng.uniform(0.8, 1.2, count)
    return [X * scale for X in _gaussians(rng, centres, rng.integers(20, 41, count), spreads)]


def _shape(rng):
    columns = rng.choice([1, 2, 2, 2, 3, 3, 5, 10, 30, 100, 384])
    return _between(rng, 30, 5000 if columns < 30 else 1000), columns


def _stretched(rng, X):
    return X * np.exp(rng.uniform(0, rng.choice([0, 1, 2]), X.shape[1]))


def gaussian(rng):
    return [_stretched(rng, rng.normal(size=_shape(rng)))]


def uniform(rng):
    return [_stretched(rng, rng.random(_shape(rng)))]


def skewed(rng):
    draw = rng.choice([rng.exponential, rng.lognormal])
    return [_stretched(rng, draw(size=_shape(rng)))]


def heavy_tailed(rng):
    rows, columns = _shape(rng)
    shared = rng.chisquare(3, (rows, rng.choice([1, columns])))
    return [rng.normal(size=(rows, columns)) / np.sqrt(shared)]


def one_column(rng):
    draw = rng.choice([rng.normal, rng.uniform, rng.exponential])
    return [draw(size=(_between(rng, 15, 3000), 1))]


def small_sample(rng):
    draw = rng.choice([rng.normal, rng.uniform, rng.exponential])
    return [draw(size=(_between(rng, 15, 100), rng.integers(2, 6)))]


def thin_arc(rng):
    return [_arc(rng, _between(rng, 100, 3000), 1, rng.uniform(0.002, 0.06), 0.5)]


def curved(rng):
    rows = _between(rng, 100, 3000)
    along = rng.normal(size=rows) if rng.random() < 0.5 else rng.uniform(-2, 2, rows)
    X = np.c_[along, rng.uniform(0.3, 1) * along**2, np.zeros((rows, rng.choice([0, 0, 1, 8])))]
    return [rng.normal(X, rng.uniform(0.1, 0.4))]


def arc(rng):
    return [_arc(rng, _between(rng, 100, 3000), 1, rng.uniform(0.02, 0.2), rng.choice([0.5, 1]))]


def band(rng):
    return _fill_bands(rng, rng.random((_between(rng, 3000, 20_000), 2)) * 30, 1, 0)


def polygon(rng):
    X = rng.random((_between(rng, 100, 5000), 2))
    return [X[X @ rng.random(2) < 0.8] * [rng.uniform(1, 4), 1]]


def letter(rng):
    """Strokes of about one width and density, each at a right angle to the one before."""
    X = rng.uniform(-8, 8, (_between(rng, 1500, 12_000), 2))
    is_inside, start = np.zeros(len(X), bool), np.zeros(2)
    for stroke in range(rng.integers(2, 6)):
        step = np.eye(2)[stroke % 2] * rng.uniform(4, 8) * (-1 if start[stroke % 2] > 0 else 1)
        is_near = abs(X - start - step / 2) < abs(step / 2) + rng.uniform(0.7, 1)
        is_inside |= is_near.all(axis=1) & (rng.random(len(X)) < rng.uniform(0.75, 1))
        start = start + step * rng.choice([0.5, 1])
    return [X[is_inside]]


def few_factors(rng):
    rows, factors, columns = _between(rng, 100, 1500), rng.integers(2, 12), _between(rng, 20, 200)
    X = rng.normal(size=(rows, factors)) @ rng.normal(size=(factors, columns))
    return [rng.normal(X, rng.uniform(0.1, 2))]


def sphere(rng):
    return [_directions(rng, _between(rng, 100, 1500), _between(rng, 3, 384))]


def rounded_cloud(rng):
    X = rng.normal(size=(_between(rng, 100, 5000), rng.integers(1, 5)))
    return [np.round(X * rng.uniform(1, 8))]


CLUSTERED = [
    *(touching_in_a_grid, touching, many_round, unequal_sizes, unequal_spreads, ellipses),
    *(few_rows, parallel_lines, discs, diamonds, bridged, moons, rings, spirals),
    *(ring_around_blobs, linked_rings, core_and_shell, bands, evenly_spaced_bands),
    *(bands_in_background, blobs_in_background, rounded_blobs),
    *(in_one_column, several_columns, small_in_many_columns),
]
ONE_GROUP = [
    *(
        gaussian,
        uniform,
        skewed,
        heavy_tailed,
        one_column,
        small_sample,
        curved,
        arc,
        thin_arc,
        band,
    ),
    *(polygon, letter, few_factors, sphere, rounded_cloud),
]
WITH_BACKGROUND = [bands_in_background, blobs_in_background]


def draw(family, seed):
    parts = family(np.random.default_rng([zlib.crc32(family.__name__.encode()), seed]))
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    if family in WITH_BACKGROUND:
        labels[labels == len(parts) - 1] = -1
    return Case(family.__name__, np.vstack(parts), [labels])
