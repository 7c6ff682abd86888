"""DCVI and MST-DCVI."""

from functools import partial

import numpy as np
from sklearn.neighbors import NearestNeighbors

import fastcvi
from benches.race import Race, Runners, blobs


def dcvi_against_building_blocks(make_data, max_brute_rows=50_000):
    """No package computes DCVI, so the peer is its two heavy steps, told lambda and the cores."""
    import quitefastmst

    X, y = make_data()
    n_rows, n_columns = X.shape
    cores = fastcvi.density_cores(X)
    core_points = X[cores.is_core]

    def blocks(search):
        return search(), quitefastmst.mst_euclid(core_points)

    def check(_, theirs):
        (distances, neighbours), _ = theirs
        radii = distances[:, -1]
        is_noise = (np.bincount(neighbours.ravel(), minlength=n_rows) < 2) | (
            radii > radii.mean() + 2 * radii.std(ddof=1)
        )
        # Distances that tie once rounded to 24 bits may be ordered otherwise.
        assert np.mean(is_noise != cores.is_noise) < 1e-4

    searches = {}
    if n_columns <= 20:
        searches["quitefastmst"] = lambda: quitefastmst.knn_euclid(X, cores.n_neighbors)
    if n_rows <= max_brute_rows:
        brute = NearestNeighbors(n_neighbors=cores.n_neighbors, algorithm="brute")
        searches["scikit-learn + quitefastmst"] = lambda: brute.fit(X).kneighbors()
    peers = {name: partial(blocks, search) for name, search in searches.items()}
    return Runners(lambda: fastcvi.dcvi_score(X, y), peers, check)


def dcvi_with_cores_reused(n_rows, n_columns):
    X, y = blobs(n_rows, n_columns)
    cores = fastcvi.density_cores(X)
    peers = {"our whole call": lambda: fastcvi.dcvi_score(X, y)}
    return Runners(lambda: fastcvi.dcvi_score(X, y, cores=cores), peers)


def dcvi_growth():
    small, large = blobs(1_000_000, 2), blobs(10_000_000, 2)
    peers = {"13 times our call on 1,000,000": lambda: fastcvi.dcvi_score(*small)}
    return Runners(lambda: fastcvi.dcvi_score(*large), peers, both_finite, 13)


def disco_against_mstdcvi():
    X, y = blobs(1_000_000, 2)
    peers = {"3 times MSTDCVI().fit": lambda: fastcvi.MSTDCVI().fit(X).n_clusters_}
    return Runners(lambda: fastcvi.disco_score(X, y), peers, both_finite, 3)


def both_finite(ours, theirs):
    assert np.isfinite([ours, theirs]).all()


def mstdcvi_against_hdbscan():
    from fast_hdbscan import HDBSCAN
    from fast_plscan import PLSCAN

    X, _ = blobs(1_000_000, 2)
    HDBSCAN().fit(X[:2000])  # Compiles it.

    def check(ours, theirs):
        # The methods differ, so they can only agree on the form of the answer.
        assert ours.labels_.shape == theirs.labels_.shape

    peers = {"fast_hdbscan": lambda: HDBSCAN().fit(X), "fast-plscan": lambda: PLSCAN().fit(X)}
    return Runners(lambda: fastcvi.MSTDCVI().fit(X), peers, check)


RACES = [
    *(
        Race(
            f"dcvi_score, {n:,} x {d}",
            target,
            partial(dcvi_against_building_blocks, partial(blobs, n, d)),
        )
        for n, d, target in [
            (10_000, 2, 2),
            (1_000_000, 2, 2),
            (100_000, 5, 2),
            (30_000, 16, 3),
            (20_000, 128, 3),
        ]
    ),
    Race("dcvi_score with cores=, 1,000,000 x 2", 3, partial(dcvi_with_cores_reused, 1_000_000, 2)),
    Race("dcvi_score, 10,000,000 x 2", 1, dcvi_growth),
    Race("disco_score, 1,000,000 x 2", 1, disco_against_mstdcvi),
    Race("MSTDCVI().fit, 1,000,000 x 2", 12, mstdcvi_against_hdbscan),
]
