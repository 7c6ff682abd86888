"""Rows that defeat a tree or a filter: ties, copies, few long rows, and extreme scales."""

from functools import partial

import numpy as np

from benches.race import Race, blobs
from benches.races_wide import in_float32, neighbours


def labelled(X):
    return X, np.arange(len(X)) % 5


def one_hot(n_rows, n_variables, n_levels):
    levels = np.random.default_rng(0).integers(n_levels, size=(n_rows, n_variables))
    return labelled(np.eye(n_levels)[levels].reshape(n_rows, -1))


def orthonormal(n_rows):
    return labelled(np.linalg.qr(np.random.default_rng(0).normal(size=(n_rows, n_rows)))[0])


def mostly_copies(n_rows, n_columns):
    X, y = blobs(n_rows, n_columns)
    X[n_rows // 10 :] = X[0]
    return X, y


def far_apart(n_rows, n_columns):
    """Any farther, and scikit-learn's distances within a cluster are too wrong to compare with."""
    X, y = blobs(n_rows, n_columns)
    return X + 1e4 * np.random.default_rng(0).normal(size=(10, n_columns))[y], y


DATA = {
    "eye(3000)": lambda: labelled(np.eye(3000)),
    "2,000 orthonormal rows": partial(orthonormal, 2000),
    "one-hot, 10,000 x 200": partial(one_hot, 10_000, 4, 50),
    "200 x 50,000": partial(blobs, 200, 50_000),
    "9,000 copies of a row, 10,000 x 64": partial(mostly_copies, 10_000, 64),
    "tight clusters far apart, 10,000 x 64": partial(far_apart, 10_000, 64),
}

RACES = [
    race
    for name, data in DATA.items()
    for race in [
        Race(f"15 neighbours, {name}", 1, partial(neighbours, data, True)),
        Race(f"silhouette_score, {name}", 1, partial(in_float32, "silhouette_score", data)),
    ]
]
