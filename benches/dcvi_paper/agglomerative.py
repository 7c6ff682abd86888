"""Agglomerative clustering, with k chosen by each index that the paper compares with."""

from functools import lru_cache

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

import fastcvi
from fastcvi.registry import INDICES, score_labelings
from fastcvi.selection import Gap

KS = range(2, 11)
NAMES = ["davies_bouldin", "silhouette", "calinski_harabasz", "csp", "cvnn", "lccv"]
GAP_REFERENCES = 10


def tree_of(X, method):
    return _tree(X.tobytes(), X.shape, method)


@lru_cache(maxsize=8)
def _tree(cells, shape, method):
    return linkage(np.frombuffer(cells).reshape(shape), method)


def choices(X, method):
    """The labels that each index chooses, by the index's title."""

    def cut(X, k):
        return fcluster(tree_of(X, method), k, "maxclust")

    scores = score_labelings(X, [cut(X, k) for k in KS], NAMES)
    picks = {INDICES[name].title: INDICES[name].pick(KS, scores[name]) for name in NAMES}
    gap = Gap(n_references=GAP_REFERENCES)
    [curve] = fastcvi.select_k(X, KS, estimator=cut, indices=[gap], progress=False).curves.values()
    picks[gap.title] = gap.pick(curve)
    return {title: cut(X, k) for title, k in picks.items()}
