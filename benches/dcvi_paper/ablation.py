"""The published MST-DCVI with every row taken as a core, to show what the cores contribute."""

from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import fcluster

import fastcvi


def cluster_without_cores(X, single_linkage):
    """`single_linkage` is SciPy's tree of X, which is its minimum spanning tree."""
    _, first_rows, of_row = np.unique(X, axis=0, return_index=True, return_inverse=True)
    everyone = replace(
        fastcvi.density_cores(X),
        is_core=np.ones(len(X), bool),
        representative=first_rows[of_row.ravel()],
    )
    most = int(np.ceil(np.sqrt(len(first_rows))))
    cuts = [fcluster(single_linkage, k, "maxclust") for k in range(2, most + 1)]
    cuts = [labels for labels in cuts if labels.max() > 1]
    return min(cuts, key=lambda labels: fastcvi.dcvi_score(X, labels, cores=everyone))
