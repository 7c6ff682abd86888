"""The SLEDge paper's experiment, against the scores that its authors published."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import fastcvi
from benches.sledge_paper.grid import K_TRIED, SEEDS, Setting, settings
from benches.sledge_paper.partitions import cuts, distances
from benches.sledge_paper.picks import scores

THEIR_NAMES = {
    "sledge": "SLEDge",
    "silhouette": "Silhouette",
    "calinski_harabasz": "CH",
    "davies_bouldin": "DB",
    "cubage": "CUBAGE",
}


def test_the_grid_has_3600_different_sets():
    assert len({setting.name for setting in settings(SEEDS)}) == 3600


@pytest.mark.parametrize("n_feat", [4, 40], ids=["tied merges", "distinct merges"])
@pytest.mark.parametrize("method", ["ward", "average"])
def test_the_shortcuts_equal_scipy(n_feat, method):
    X = fastcvi.catbird(n_feat, [3, 3], [100, 50], random_state=0, dtype=np.uint8)[0]
    assert_array_equal(distances(X), pdist(X))
    tree = linkage(pdist(X), method)
    for ours, theirs in zip(cuts(tree), cut_tree(tree, K_TRIED).T, strict=True):
        assert adjusted_rand_score(ours, theirs) == 1


@pytest.mark.parametrize(
    "setting",
    [
        Setting(1031, 30, 3, "balanced", 0.8, 0.2),
        Setting(1031, 50, 7, "unbalanced", 0.9, 0.1),
        Setting(1031, 100, 5, "unbalanced", 0.8, 0.1),
    ],
    ids=lambda setting: setting.name,
)
def test_scores_equal_the_authors(data_dir, setting):
    published = pd.read_csv(data_dir / "sledge_paper" / "scores_seed_1031.csv.gz")
    for key in ("n_feat", "lmbd", "eps", "rate"):
        published = published[published[key].astype(str) == str(getattr(setting, key))]
    published = published.pivot(index=["score", "alg"], columns="k_test", values="value")
    X, methods = setting.data(), ["ward", "average"]
    labelings = np.array([cuts(linkage(distances(X), method)) for method in methods])
    for name, ours in scores(X, labelings, list(THEIR_NAMES)).items():
        theirs = published.loc[THEIR_NAMES[name]].loc[methods, list(K_TRIED)]
        assert_allclose(-ours if name == "davies_bouldin" else ours, theirs, 1e-7, err_msg=name)
