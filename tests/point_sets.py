"""Points that are hard for a neighbour search: ties, copies, adjacent floats, awkward sizes."""

import numpy as np
from hypothesis import strategies as st

SEARCH_PATHS = ("narrow", "wide", "products", "prim")
TIE_FREE = ("gaussian", "blobs", "tight and far", "outlier", "copies")
TIED = ("lattice", "jittered lattice", "decimals", "adjacent floats", "binary")


def make_points(kind, rng, shape):
    X = rng.standard_normal(shape)
    centres = rng.standard_normal((3, shape[1]))[rng.integers(3, size=shape[0])]
    grid = rng.integers(6, size=shape)
    return {
        "gaussian": X,
        "blobs": X + 8 * centres,
        "tight and far": X + 1e8 * centres,
        "outlier": np.vstack([X[1:], 1e40 * X[:1]]),
        "copies": X[rng.integers(1 + shape[0] // 2, size=shape[0])],
        "lattice": grid * rng.choice([-1.0, 1.0], shape),
        "jittered lattice": grid + 3e-8 * X,
        "decimals": np.round(X, 1),
        "adjacent floats": 0.3 + grid * np.spacing(0.3),
        "binary": grid % 2.0,
    }[kind]


@st.composite
def labelled_points(draw, kinds=TIE_FREE + TIED):
    """Rows, and labels of two or more clusters, in bands or at random, perhaps with noise."""
    around_widths = st.sampled_from([7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129])
    rows = draw(st.integers(2, 160) | around_widths)
    columns = draw(st.sampled_from([1, 2, 2, 3, 4, 5, 7, 8, 9, 16, 17, 40]))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    X = make_points(draw(st.sampled_from(kinds)), rng, (rows, columns))
    clusters = draw(st.integers(2, 6))
    if draw(st.booleans()):
        labels = np.searchsorted(np.sort(X[:, 0]), X[:, 0]) * clusters // rows
    else:
        labels = rng.integers(clusters, size=rows)
    labels[rng.random(rows) < draw(st.sampled_from([0, 0.2]))] = -1
    if len(set(labels) - {-1}) < 2:
        labels[:2] = 0, 1
    return X, labels


def three_gaussians():
    """The tie-free set T of the golden values, and its labelings by name."""
    centres = np.repeat([[0, 0], [5, 0], [0, 6]], [40, 30, 20], axis=0)
    X = np.random.RandomState(0).standard_normal((90, 2)) + centres
    y3 = np.repeat([0, 1, 2], [40, 30, 20])
    y4, yn = y3.copy(), y3.copy()
    y4[20:40], yn[::10] = 3, -1
    return X, {"y2": np.minimum(y3, 1), "y3": y3, "y4": y4, "yn": yn}
