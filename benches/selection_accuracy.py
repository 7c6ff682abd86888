"""How often `select_k` is right, beside its peers: `python -m benches.selection_accuracy`.

Every run draws new data unless `--seed` is given. The real sets need `FASTCVI_DATA`.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.neighbors import kneighbors_graph

import fastcvi
from benches.datasets import embeddings, without_noise
from benches.fitting import print_header, print_row
from benches.selection_data import DRAWN, REAL, cases


def ari(case, labels):
    return max(fastcvi.adjusted_rand_score(y[y >= 0], labels[y >= 0]) for y in case.references)


def k_means_loop(table):
    X = pd.get_dummies(table).astype(float)
    X = ((X - X.mean()) / X.std()).fillna(0).to_numpy()
    labelings = [KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in range(2, 11)]
    return max(
        labelings, key=lambda labels: silhouette_score(X, labels, sample_size=3000, random_state=0)
    )


def hdbscan(X, size=15):
    return without_noise(X, HDBSCAN(min_cluster_size=size, copy=True).fit_predict(X))


def leiden(X, resolutions=(1,)):
    import igraph

    links = kneighbors_graph(X, 15).tocoo()
    graph = igraph.Graph(len(X), np.c_[links.row, links.col]).simplify()
    return [
        np.array(graph.community_leiden("modularity", resolution=each).membership)
        for each in resolutions
    ]


def evoc(X):
    from evoc_rs import EVoC

    return without_noise(X, np.asarray(EVoC().fit_predict(X)))


PEERS = {
    "tables": {"k-means loop": k_means_loop},
    "more tables": {"k-means loop": k_means_loop},
    "shapes": {"HDBSCAN": hdbscan},
    "drawn shapes": {"HDBSCAN": hdbscan},
    "embeddings": {"Leiden": lambda X: leiden(X)[0], "EVoC": evoc},
}


def judge(case, peers=(), random_state=0):
    result = fastcvi.select_k(case.X, random_state=random_state)
    others = [result.labelings[name] for name in result.alternatives]
    return {
        "name": case.name,
        "chosen": result.best,
        "structure": result.structure,
        "right k": result.best_k in [len(set(y) - {-1}) for y in case.references],
        "ARI": ari(case, result.labels),
        "with alternatives": max(ari(case, labels) for labels in [result.labels, *others]),
        **{name: ari(case, peer(case.X)) for name, peer in dict(peers).items()},
    }


def summary(family, rows, peers):
    """The cells of one line of the table."""
    verdicts = rows["structure"]
    claimed = f"{(verdicts != 'none').mean():.1%} ({(verdicts == 'distinct').mean():.1%})"
    if family in ("one group", "textbook"):
        return [
            len(rows),
            "",
            "",
            f"{rows['right k'].mean():.0%}" * (family == "textbook"),
            claimed,
            "",
        ]
    means = rows.mean(numeric_only=True)
    others = "; ".join(f"{name} {means[name]:.3f}" for name in peers)
    return [
        len(rows),
        f"{means['ARI']:.3f}",
        f"{means['with alternatives']:.3f}",
        f"{means['right k']:.0%}",
        claimed,
        others,
    ]


def regret_of_compare(case):
    """How far the pick among 30 candidates of four methods falls short of the best of them."""
    X = PCA(50, random_state=0).fit_transform(case.X)
    ks = [2, 5, 10, 20, 40, 80, 150]
    labelings = leiden(case.X, 0.05 * 1.8 ** np.arange(12))
    labelings += [KMeans(k, random_state=0).fit_predict(X) for k in ks]
    labelings += [AgglomerativeClustering(k).fit_predict(X) for k in ks]
    labelings += [
        HDBSCAN(min_cluster_size=size, copy=True).fit_predict(X) for size in (5, 10, 20, 50)
    ]
    scores = [ari(case, without_noise(X, labels)) for labels in labelings]
    return max(scores) - scores[fastcvi.compare(case.X, labelings).best]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", help=", ".join([*REAL, *DRAWN, "compare"]))
    parser.add_argument("--seed", type=int, default=int(np.random.default_rng().integers(1, 10**6)))
    parser.add_argument("--random-state", type=int, default=0, help="that of select_k")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--each", action="store_true", help="list every set")
    options = parser.parse_args()
    print(f"seed {options.seed}\n")
    print_header(
        "Data", "Sets", "ARI", "With alternatives", "Right k", "Structured (distinct)", "Peers' ARI"
    )
    for family in options.families or [*REAL, *DRAWN, "compare"]:
        if family == "compare":
            regrets = [regret_of_compare(case) for case in embeddings(4000)]
            print(f"\ncompare falls short of the best candidate by {np.round(regrets, 2)}")
            continue
        peers = {} if options.no_peers else PEERS.get(family, {})
        found = [
            judge(case, peers, options.random_state) | {"held out": is_held}
            for case, is_held in cases(family, options.seed)
        ]
        if not found:
            print_row(family, "skipped: the data is not here")
            continue
        rows = pd.DataFrame(found)
        print_row(family, *summary(family, rows, peers))
        if family in REAL:
            print_row(f"{family}, held out", *summary(family, rows[rows["held out"]], peers))
        if options.each:
            print(rows.round(2).to_string(index=False))


if __name__ == "__main__":
    main()
