"""The classical indices, DISCO and Gower. The races with R need `Rscript` and its packages."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn import metrics

import fastcvi
from benches.race import Race, Runners, Unavailable, blobs
from fastcvi.registry import CATALOGUE, vote


def in_r(package, code, X, y):
    """A peer that runs `code` on X and y. Its time includes the fraction of a second to start R."""
    command = ["Rscript", "-e", f"library({package})"]
    if not shutil.which("Rscript") or subprocess.run(command, capture_output=True).returncode:
        raise Unavailable(f"needs R with {package}")

    def run():
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(Path(folder, "rows"), np.column_stack([y + 1, X]))
            read = 'X = as.matrix(read.table("rows")); y = as.integer(X[, 1]); X = X[, -1]'
            script = f'{read}; out = capture.output(value <- {code}); cat(sprintf("%.15g", value))'
            return float(subprocess.check_output([*command, "-e", script], cwd=folder))

    return run


def catalogue():
    X, y = blobs(1000, 10, centers=5)

    def ours():
        ks = range(1, 12)
        tree = linkage(X, "ward")
        labelings = [fcluster(tree, k, "maxclust") for k in ks]
        return vote(ks, fastcvi.score_labelings(X, labelings, CATALOGUE)).k

    code = 'max(NbClust(X, min.nc = 2, max.nc = 10, method = "ward.D2")$Best.partition)'
    return Runners(ours, {"NbClust": in_r("NbClust", code, X, y)})


def c_index():
    X, _ = blobs(5000, 10)
    y = np.argsort(np.argsort(X[:, 0])) // 500
    peer = in_r("clusterCrit", 'intCriteria(X, y, "C_index")[[1]]', X, y)
    return Runners(lambda: fastcvi.score(X, y, "c_index"), {"clusterCrit": peer})


def disco():
    from clustpy.metrics.internal import disco_score

    X, y = blobs(10_000, 2)
    y[::20] = -1
    return Runners(lambda: fastcvi.disco_score(X, y), {"clustpy": lambda: disco_score(X, y)})


def gower_silhouette():
    from gower import gower_matrix

    X, y = blobs(5000, 14)
    table = pd.DataFrame(X[:, :6]).add_prefix("number ")
    for column in range(6, 14):
        table[f"category {column}"] = pd.Series(
            np.round(X[:, column] / 4).astype(str), dtype=object
        )

    def theirs():
        return metrics.silhouette_score(gower_matrix(table), y, metric="precomputed")

    ours = partial(fastcvi.silhouette_score, table, y, metric="gower")
    # It computes in float32.
    return Runners(ours, {"gower": theirs}, partial(np.testing.assert_allclose, rtol=1e-5))


RACES = [
    Race("the vote of the catalogue with Ward, k = 2..10, 1,000 x 10", 100, catalogue),
    Race("c_index, 5,000 x 10", 30, c_index),
    Race("disco_score, 10,000 x 2", 300, disco),
    Race("silhouette_score, gower, 5,000 x 14", 1000, gower_silhouette),
]
