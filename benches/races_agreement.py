"""The functions that compare two labelings."""

from functools import partial

import numpy as np

from benches.race import Race
from benches.races_pairwise import against_scikit_learn


def two_labelings(n_rows, clusters):
    rng = np.random.default_rng(0)
    a, b = rng.integers(clusters, size=(2, n_rows))
    return a, np.where(rng.random(n_rows) < 0.7, a, b)


RACES = [
    Race(
        f"{name}, {n_rows:,} rows, k = {k:,}",
        target,
        partial(against_scikit_learn, name, partial(two_labelings, n_rows, k)),
    )
    for name, n_rows, k, target in [
        ("adjusted_rand_score", 1_000_000, 10, 30),
        ("adjusted_mutual_info_score", 1_000_000, 10, 100),
        ("adjusted_mutual_info_score", 100_000, 1000, 100),
    ]
]
