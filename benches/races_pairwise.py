"""The silhouette, Calinski-Harabasz, Davies-Bouldin and Dunn."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics

import fastcvi
from benches.race import Race, Runners, blobs


def against_scikit_learn(name, make_data, **options):
    X, y = make_data()
    ours, theirs = (
        partial(getattr(module, name), X, y, **options) for module in (fastcvi, metrics)
    )
    return Runners(ours, {"scikit-learn": theirs})


def flags(n_rows, n_columns, clusters):
    rng = np.random.default_rng(0)
    y = rng.integers(clusters, size=n_rows)
    return (rng.random((n_rows, n_columns)) < rng.random((clusters, n_columns))[y]).astype(int), y


def codes(n_rows, n_columns):
    X, y = blobs(n_rows, n_columns)
    return np.round(X / 3).astype(int), y


def documents(n_rows, n_words, words_per_row=80):
    """Sparse rows whose columns are used as unevenly as words are."""
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(n_rows), words_per_row)
    words = (n_words ** rng.random(len(rows))).astype(int)
    X = sparse.csr_array((rng.random(len(rows)), (rows, words)), (n_rows, n_words))
    return X, rng.integers(10, size=n_rows)


def dunn(n_rows, n_columns):
    from genieclust.cluster_validity import generalised_dunn_index

    X, y = blobs(n_rows, n_columns)

    def with_scipy():
        clusters = [X[y == label] for label in np.unique(y)]
        gap = min(cdist(a, b).min() for i, a in enumerate(clusters) for b in clusters[:i])
        return gap / max(pdist(rows).max() for rows in clusters)

    peers = {"genieclust": lambda: generalised_dunn_index(X, y, 1, 1), "SciPy": with_scipy}
    return Runners(lambda: fastcvi.dunn_score(X, y), peers)


def silhouette(data, target, make_data, metric="euclidean"):
    prepare = partial(against_scikit_learn, "silhouette_score", make_data, metric=metric)
    return Race(f"silhouette_score, {metric}, {data}", target, prepare)


RACES = [
    *(
        silhouette(f"20,000 x {d}", target, partial(blobs, 20_000, d))
        for d, target in [(2, 25), (32, 10), (384, 3)]
    ),
    silhouette("0/1 data, 4,165 x 100", 30, partial(flags, 4165, 100, 5)),
    silhouette(
        "0/1 data, 4,165 x 100",
        30,
        lambda: (flags(4165, 100, 5)[0] > 0, flags(4165, 100, 5)[1]),
        "jaccard",
    ),
    silhouette("sparse, 10,000 x 50,000", 10, partial(documents, 10_000, 50_000)),
    *(
        silhouette("20,000 x 32", target, partial(blobs, 20_000, 32), metric)
        for metric, target in [
            ("cosine", 100),
            ("sqeuclidean", 100),
            ("correlation", 100),
            ("manhattan", 200),
            ("chebyshev", 10),
        ]
    ),
    silhouette("codes, 20,000 x 32", 100, partial(codes, 20_000, 32), "hamming"),
    *(
        Race(
            f"{name}, 1,000,000 x 32",
            target,
            partial(against_scikit_learn, name, partial(blobs, 1_000_000, 32)),
        )
        for name, target in [("calinski_harabasz_score", 12), ("davies_bouldin_score", 8)]
    ),
    *(Race(f"dunn_score, 10,000 x {d}", 10, partial(dunn, 10_000, d)) for d in (2, 32)),
]
