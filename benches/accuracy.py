"""MSTDCVI and its peers on labelled data: `python -m benches.accuracy [--sets]`.

Needs `FASTCVI_DATA`. No method is told the number of clusters, and no column is rescaled.
"""

import argparse
import sys

import fast_hdbscan
import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans

import fastcvi
from benches import datasets, generated_shapes


def k_means_by_silhouette(X):
    ks = range(2, min(41, len(X)))
    labelings = (KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in ks)
    return max(labelings, key=lambda labels: fastcvi.silhouette_score(X, labels))


METHODS = {
    "k-means, k from 2 to 40 by silhouette": k_means_by_silhouette,
    "HDBSCAN": HDBSCAN(copy=True).fit_predict,
    "HDBSCAN, `min_cluster_size=15`": HDBSCAN(min_cluster_size=15, copy=True).fit_predict,
    "PLSCAN": fast_hdbscan.PLSCAN().fit_predict,
    "`MSTDCVI(min_cluster_size=1)`": fastcvi.MSTDCVI(min_cluster_size=1).fit_predict,
    "`MSTDCVI()`": fastcvi.MSTDCVI().fit_predict,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", action="store_true", help="also print the ARI on each set")
    options = parser.parse_args()
    shapes, paper = list(datasets.shapes()), list(datasets.dcvi_paper())
    if not shapes:
        sys.exit("FASTCVI_DATA does not name the folder of third-party data sets")
    is_held_out = np.array([case.name in datasets.HELD_OUT for case in shapes])
    generated = [
        generated_shapes.draw(family, seed)
        for family in generated_shapes.CLUSTERED
        for seed in range(1000, 1004)
    ]

    print(
        f"| Method | {len(shapes)} shapes | The {is_held_out.sum()} held out "
        f"| {len(generated)} generated | True k of {len(paper)} |"
    )
    print("|---|---|---|---|---|")
    by_set = {}
    for name, method in METHODS.items():
        scores, fresh = (
            np.array([datasets.judge(case, method(case.X)) for case in cases])
            for cases in (shapes, generated)
        )
        by_set[name] = scores[:, 0]
        means = (part.mean(axis=0) for part in (scores, scores[is_held_out], fresh))
        cells = " | ".join(f"{ari:.3f} ({hits:.0%})" for ari, hits in means)
        true_k = sum(len(set(method(X)) - {-1}) == k for _, X, k in paper)
        print(f"| {name} | {cells} | {true_k} |", flush=True)
    if options.sets:
        print(pd.DataFrame(by_set, [case.name for case in shapes]).round(2).to_string())


if __name__ == "__main__":
    main()
