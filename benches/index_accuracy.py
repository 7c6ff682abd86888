"""How well each index picks a clustering: `python -m benches.index_accuracy`.

Each set of `FASTCVI_DATA` gets candidates from k-means, Ward and HDBSCAN. An index picks one, by
its own rule within each method and then by its value, and is judged by that candidate's adjusted
Rand index against the published classes.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.preprocessing import normalize, scale

from fastcvi import INDICES, adjusted_rand_score, score_labelings
from fastcvi.registry import CATALOGUE, vote

MAX_ROWS = 1000
MAX_CLASSES = 20
NAMES = [name for name, index in INDICES.items() if index.data == "numeric"]
NAMES = [name for name in NAMES if name in CATALOGUE or not name.startswith("gdi")]


def tables(folder):
    for path in sorted(folder.glob("tables/*.csv.gz")):
        table = pd.read_csv(path).dropna()
        X = table.drop(columns="class")
        if all(dtype.kind in "if" for dtype in X.dtypes):
            yield scale(X.loc[:, X.nunique() > 1]), table["class"].factorize()[0]


def shapes(folder):
    for path in sorted(folder.glob("shapes/*.csv.gz")):
        table = pd.read_csv(path)
        if (X := table.filter(regex="^x")).shape[1] <= 3:
            yield X.to_numpy(float), table["labels0"].to_numpy() - 1


def embeddings(folder):
    """Two draws of classes from each, since there are few."""
    rng = np.random.default_rng(0)
    for path in sorted(folder.glob("embeddings/*.npz")):
        with np.load(path) as arrays:
            X, y = arrays["X"], pd.factorize(arrays["y"])[0]
        for classes in 5, 10:
            kept = np.isin(y, rng.permutation(y.max() + 1)[:classes])
            yield normalize(X[kept].astype(np.float32)), y[kept]


def judge(X, y):
    """The adjusted Rand index of each index's pick; NaN if it makes none."""
    rows = np.random.default_rng(0).permutation(len(X))[:MAX_ROWS]
    X, y = X[rows], y[rows]
    allowed = range(2, max(10, 2 * len(set(y) - {-1})) + 1)
    ks, tree = range(1, allowed.stop + 1), linkage(X, "ward")
    sweeps = [
        [KMeans(k, n_init=2, random_state=0).fit_predict(X) for k in ks],
        [fcluster(tree, k, "maxclust") for k in ks],
    ]
    dense = [HDBSCAN(size, min_samples=5, copy=True).fit_predict(X) for size in (10, 30, 80)]
    dense = [each for each in dense if each.max() + 1 in allowed and np.mean(each < 0) < 0.5]

    def agreement(labels):
        return adjusted_rand_score(y[y >= 0], labels[y >= 0])

    candidates = [*sweeps[0], *sweeps[1], *dense]
    scores = pd.DataFrame(score_labelings(X, candidates, NAMES))
    scores = scores.map(lambda score: np.nan if isinstance(score, ValueError) else score)
    agreements = np.array([agreement(labels) for labels in candidates])
    places = [np.arange(len(ks)), len(ks) + np.arange(len(ks))]
    others = list(range(2 * len(ks), len(candidates)))
    found = {}
    for name in NAMES:
        index, values = INDICES[name], scores[name].to_numpy(float)
        picks = [(own, index.pick(ks, values[own], allowed)) for own in places]
        finalists = [own[k - 1] for own, k in picks if k]
        finalists += [at for at in others if index.picks_by == "best" and not np.isnan(values[at])]
        better = max if index.higher_is_better else min
        found[name] = agreements[better(finalists, key=values.__getitem__)] if finalists else np.nan
    elected = vote(ks, {name: scores[name][places[0]] for name in CATALOGUE}, among=allowed).k
    eligible = agreements[[*places[0][1:-1], *places[1][1:-1], *others]]
    return found | {
        "the vote, on k-means": agreements[elected - 1],
        "a random candidate": eligible.mean(),
        "the best candidate": eligible.max(),
    }


def main():
    kinds = {kind.__name__: kind for kind in (tables, shapes, embeddings)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(kinds), help=", ".join(kinds))
    columns = {}
    for kind in parser.parse_args().kinds:
        sets = kinds[kind](Path(os.environ["FASTCVI_DATA"]))
        found = pd.DataFrame([judge(X, y) for X, y in sets if len(set(y)) <= MAX_CLASSES])
        # Where an index is undefined, its user is left to chance.
        means = found.T.fillna(found["a random candidate"]).mean(axis=1).map("{:.2f}".format)
        missed = found.isna().sum().map(lambda count: f" ({count})" if count else "")
        columns[f"{len(found)} {kind}"] = means + missed
    print("| Index |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name, row in pd.DataFrame(columns).iterrows():
        print("|", f"`{name}`" if name in INDICES else name, "|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
