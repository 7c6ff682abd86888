"""The comparison indices that rest on neighbours and spanning trees."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist

import fastcvi
from benches.race import Race, Runners, blobs


def dbcv(n_rows, n_columns, centers):
    from hdbscan.validity import validity_index

    X, y = blobs(n_rows, n_columns, centers)

    def check(ours, theirs):
        # Equally short spanning trees differ, and hdbscan takes another than the authors' code.
        assert abs(ours - theirs) < 0.1

    peers = {"hdbscan": lambda: validity_index(X, y)}
    return Runners(lambda: fastcvi.dbcv_score(X, y, metric="euclidean"), peers, check)


def csp(n_rows, n_columns):
    from quitefastmst import mst_euclid

    X, y = blobs(n_rows, n_columns)

    def peer():
        # The shortest edge that leaves a cluster is in the spanning tree of all rows.
        lengths, ends = mst_euclid(X)
        crossing = y[ends[:, 0]] != y[ends[:, 1]]
        gap = np.full(y.max() + 1, np.inf)
        np.minimum.at(gap, y[ends[crossing]], lengths[crossing, None])
        step = np.array([mst_euclid(X[y == label])[0].mean() for label in np.unique(y)])
        return np.mean((gap - step) / (gap + step))

    return Runners(lambda: fastcvi.csp_score(X, y), {"quitefastmst": peer})


def nearest(X, k):
    return [found[:, 1:] for found in cKDTree(X).query(X, k + 1, workers=-1)]


def cdr(n_rows, n_columns):
    X, y = blobs(n_rows, n_columns)

    def peer():
        spacings = [nearest(X[y == label], 1)[0] for label in np.unique(y)]
        return sum(len(s) * np.abs(s - s.mean()).sum() / s.mean() for s in spacings) / len(X)

    return Runners(lambda: fastcvi.cdr_score(X, y), {"SciPy": peer})


def cvnn(n_rows, n_columns):
    X, y = blobs(n_rows, n_columns)
    labelings = [y, y // 2, y % 3]

    def peer():
        neighbours = nearest(X, 10)[1]
        terms = []
        for labels in labelings:
            strangers = np.mean(labels[neighbours] != labels[:, None], axis=1)
            separation = np.max(np.bincount(labels, strangers) / np.bincount(labels))
            terms.append([separation, sum(pdist(X[labels == c]).mean() for c in set(labels))])
        largest = np.max(terms, axis=0)
        return np.sum(terms / np.where(largest > 0, largest, 1), axis=1)

    return Runners(lambda: fastcvi.cvnn_scores(X, labelings), {"SciPy": peer})


def lccv_with_scipy(X, y):
    rows = np.arange(len(X))
    distances, neighbours = nearest(X, 16)
    named, unnamed, rounds = np.zeros(len(X), int), [len(X)], 0
    while unnamed[-1] and unnamed[-1] not in unnamed[:-1]:
        if rounds == neighbours.shape[1]:
            distances, neighbours = nearest(X, 4 * rounds)
        named += np.bincount(neighbours[:, rounds], minlength=len(X))
        unnamed.append(np.sum(named == 0))
        rounds += 1
    if named.max() > neighbours.shape[1]:
        distances, neighbours = nearest(X, named.max())
    sparseness = distances[:, : named.max()].sum(axis=1)
    representative, held_at = np.full(len(X), -1), np.full(len(X), np.inf)
    for row in np.argsort(sparseness):
        members = np.append(row, neighbours[row, : named[row]])
        densest = members[sparseness[members].argmin()]
        core = densest if representative[densest] < 0 else representative[densest]
        to_core = np.sum((X[members] - X[core]) ** 2, axis=1)
        nearer = to_core < held_at[members]
        representative[members[nearer]], held_at[members[nearer]] = core, to_core[nearer]
    cores, weights = np.unique(representative, return_counts=True)
    arcs = distances[:, :rounds].ravel(), (rows.repeat(rounds), neighbours[:, :rounds].ravel())
    paths = dijkstra(csr_array(arcs, shape=(len(X), len(X))), False, cores)[:, cores]
    paths[np.isinf(paths)] = paths[np.isfinite(paths)].max()
    inside = y[cores, None] == np.unique(y[cores])
    sizes, sums = inside.sum(axis=0), paths @ inside
    others = np.where(inside, np.inf, sums / sizes).min(axis=1)
    mates = inside @ sizes - 1
    own = np.where(mates > 0, sums[inside] / np.maximum(mates, 1), others)
    return weights @ ((others - own) / np.maximum(own, others)) / len(X)


def lccv(n_rows, n_columns):
    X, y = blobs(n_rows, n_columns)
    return Runners(lambda: fastcvi.lccv_score(X, y), {"SciPy": lambda: lccv_with_scipy(X, y)})


RACES = [
    Race("dbcv_score, 6,000 x 10, k = 3", 20, partial(dbcv, 6_000, 10, 3)),
    Race("dbcv_score, 6,000 x 2, k = 60", 10, partial(dbcv, 6_000, 2, 60)),
    Race("dbcv_score, 6,000 x 128, k = 3", 10, partial(dbcv, 6_000, 128, 3)),
    *(
        Race(f"{name}, 20,000 x {n_columns}", 10, partial(prepare, 20_000, n_columns))
        for name, prepare in [
            ("csp_score", csp),
            ("cdr_score", cdr),
            ("cvnn_scores", cvnn),
            ("lccv_score", lccv),
        ]
        for n_columns in (2, 16)
    ),
]
