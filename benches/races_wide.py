"""Real embeddings and pixels, many clusters, and the algorithms that propose clusterings."""

import os
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

import fastcvi
from benches.race import Race, Runners, Unavailable, blobs
from benches.races_density import dcvi_against_building_blocks
from benches.races_pairwise import against_scikit_learn
from fastcvi import _clustering


def embeddings(name):
    path = Path(os.environ.get("FASTCVI_DATA", ""), "embeddings", f"{name}.npz")
    if not path.exists():
        raise Unavailable(f"FASTCVI_DATA has no embeddings/{name}.npz")
    with np.load(path) as arrays:
        return arrays["X"].astype(np.float32), arrays["y"]


def without_copies(name):
    """DCVI counts a repeated row once, and its building blocks would not."""
    X, y = embeddings(name)
    rows = np.sort(np.unique(X, axis=0, return_index=True)[1])
    return X[rows], y[rows]


def many_clusters(n_rows, n_columns):
    X, y = blobs(n_rows, n_columns, centers=2000)
    return X.astype(np.float32), y


def near(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


def in_float32(name, make_data, **options):
    runners = against_scikit_learn(name, make_data, **options)
    return Runners(runners.ours, runners.peers, near)


def estimate(n_rows, n_columns, step=1):
    """The exact time is taken on every `step`-th row, and extrapolated quadratically."""
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=n_rows)
    X = rng.standard_normal((n_rows, n_columns), np.float32)
    X += rng.uniform(-10, 10, (10, n_columns)).astype(np.float32)[y]

    def check(ours, exact):
        assert ours.low <= exact <= ours.high

    name = "our exact silhouette" + (", extrapolated" if step > 1 else "")
    peers = {name: partial(fastcvi.silhouette_score, X[::step].copy(), y[::step])}
    return Runners(lambda: fastcvi.silhouette_estimate(X, y), peers, check, step**2)


def neighbours(make_data, exact):
    X, _ = make_data()
    brute = NearestNeighbors(n_neighbors=15, algorithm="brute")

    def check(ours, theirs):
        assert np.mean(ours.distances <= theirs[0][:, -1:] * 1.001) > (0.999 if exact else 0.98)

    peers = {"scikit-learn": lambda: brute.fit(X).kneighbors()}
    return Runners(lambda: _clustering.nearest_neighbours(X, exact=exact), peers, check)


def kmeans(n_rows, n_columns):
    X, ks = blobs(n_rows, n_columns)[0], range(2, 31)

    def check(ours, theirs):
        assert np.mean([a.inertia / b.inertia_ for a, b in zip(ours, theirs, strict=True)]) < 1.01

    peers = {"scikit-learn": lambda: [KMeans(k, n_init=3, random_state=0).fit(X) for k in ks]}
    return Runners(lambda: _clustering.kmeans(X, ks), peers, check)


def leiden(name):
    import igraph

    graph = _clustering.neighbour_graph(_clustering.nearest_neighbours(embeddings(name)[0]).indices)
    edges, resolutions = sparse.triu(sparse.csr_array(graph.arrays())), np.geomspace(0.1, 10, 12)
    theirs = igraph.Graph(len(graph), np.c_[edges.row, edges.col])
    find = partial(theirs.community_leiden, "modularity", edges.data)

    def check(ours, theirs):
        for resolution, *both in zip(resolutions, ours, theirs, strict=True):
            found, expected = _clustering.modularities(graph, both, resolution=resolution)
            assert found > expected - 0.003

    peers = {"igraph": lambda: [find(resolution=value).membership for value in resolutions]}
    return Runners(lambda: _clustering.leiden(graph, resolutions), peers, check)


RACES = [
    *(
        Race(f"dcvi_score, {name}", target, partial(dcvi_against_building_blocks, data, 70_000))
        for name, target in {
            "clinc150": 4,
            "banking77": 4,
            "mnist10k": 6,
            "mnist70k_pca50": 6,
        }.items()
        for data in [partial(without_copies, name)]
    ),
    *(
        Race(f"silhouette_score, {name}", target, partial(in_float32, "silhouette_score", data))
        for name, target in [("clinc150", 4), ("banking77", 4), ("mnist10k", 3)]
        for data in [partial(embeddings, name)]
    ),
    *(
        Race(
            f"{title}, 2,000 clusters, 6,000 x 768",
            3,
            partial(in_float32, name, partial(many_clusters, 6000, 768), **options),
        )
        for title, name, options in [
            ("silhouette_score, cosine", "silhouette_score", {"metric": "cosine"}),
            ("davies_bouldin_score", "davies_bouldin_score", {}),
        ]
    ),
    Race("silhouette_estimate, 60,000 x 300", 25, partial(estimate, 60_000, 300)),
    Race("silhouette_estimate, 1,000,000 x 384", 400, partial(estimate, 1_000_000, 384, 25)),
    Race(
        "15 approximate neighbours, mnist70k_pca50",
        10,
        partial(neighbours, partial(embeddings, "mnist70k_pca50"), False),
    ),
    Race("k-means for k = 2..30, 10,000 x 12", 5, partial(kmeans, 10_000, 12)),
    Race("Leiden at 12 resolutions, mnist70k_pca50", 5, partial(leiden, "mnist70k_pca50")),
]
