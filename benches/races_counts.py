"""The indices that count, and the itemset miner."""

import os
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import xlogy

import fastcvi
from benches.race import Race, Runners, Unavailable


def paper_table():
    return fastcvi.catbird(100, [66] * 5, fastcvi.get_rate(5000, 5, 1)[1], random_state=0)


def million_rows(dtype):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 10, 1_000_000)
    chances = rng.integers(0, 256, (10, 100), dtype=np.uint8)
    X = rng.integers(0, 256, (len(labels), 100), dtype=np.uint8) < chances[labels]
    return X.astype(dtype), labels


def counts_by_product(X, labels):
    rows = np.arange(len(labels) + 1)
    return sparse.csc_array((np.ones(len(labels), np.int64), labels, rows)) @ X


def sledge(make):
    from sledgehammer import sledgehammer_score

    X, labels = make()
    peer = partial(sledgehammer_score, X, labels, [1, 1, 1, 1])
    return Runners(partial(fastcvi.sledge_score, X, labels), {"sledgehammer": peer})


def sledge_beside_product():
    X, labels = million_rows(np.int64)

    def check(ours, counts):
        supports = counts / np.bincount(labels)[:, None]
        np.testing.assert_allclose(ours[:, 0], supports.sum(axis=1) / (supports > 0).sum(axis=1))

    ours = partial(fastcvi.sledge_score_clusters, X, labels, aggregation=None)
    return Runners(ours, {"SciPy, counts only": partial(counts_by_product, X, labels)}, check)


def cubage_by_numpy(X, labels):
    sizes, width = np.bincount(labels), X.max() + 1
    offsets = labels * width
    columns = [np.bincount(offsets + column, minlength=len(sizes) * width) for column in X.T]
    counts = np.reshape(columns, (-1, len(sizes), width))

    def entropy(counts):
        shares = counts / counts.sum(axis=2, keepdims=True)
        return -xlogy(shares, shares).sum(axis=(0, 2))

    totals, shares = counts.sum(axis=1, keepdims=True), sizes / len(X)
    inside = shares * entropy(counts)
    return (
        np.mean(entropy(totals) - inside - (1 - shares) * entropy(totals - counts)) / inside.sum()
    )


def random_codes():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 10, 1_000_000)
    return rng.integers(0, 4, (len(labels), 20)) + labels[:, None] % 3, labels


def cubage(make):
    data = make()
    return Runners(partial(fastcvi.cubage_score, *data), {"NumPy": partial(cubage_by_numpy, *data)})


def consensus():
    from sklearn.metrics import adjusted_rand_score

    rng = np.random.default_rng(0)
    truth = rng.integers(0, 8, 20_000)
    labelings = [
        np.where(rng.random(len(truth)) < 0.2, rng.permutation(truth), truth) for _ in range(20)
    ]

    def peer():
        return np.mean([adjusted_rand_score(*pair) for pair in combinations(labelings, 2)])

    return Runners(partial(fastcvi.consensus_score, labelings), {"scikit-learn": peer})


def mushroom_itemsets(make_peer):
    import pandas as pd

    if "FASTCVI_DATA" not in os.environ:
        raise Unavailable("FASTCVI_DATA does not name the folder of third-party data sets")
    table = pd.read_csv(Path(os.environ["FASTCVI_DATA"], "categorical", "mushroom.csv"))
    X = pd.get_dummies(table.drop(columns="y"))
    return make_peer(X, partial(fastcvi.frequent_itemsets, X, 0.1, max_len=4))


def beside_mlxtend(X, ours):
    from mlxtend.frequent_patterns import apriori
    from pandas.testing import assert_frame_equal

    peer = partial(apriori, X, 0.1, use_colnames=True, max_len=4)
    return Runners(ours, {"mlxtend": peer}, assert_frame_equal)


def beside_pyfim(X, ours):
    import fim

    baskets = [list(X.columns[row]) for row in X.to_numpy()]

    def check(table, found):
        # pyfim leaves out the itemsets that every row has.
        ours = {items: round(share * len(X)) for share, items in table.to_numpy() if share < 1}
        assert ours == {frozenset(items): count for items, count in found if count < len(X)}

    peers = {
        f"pyfim {miner.__name__}": partial(miner, baskets, supp=10, zmax=4)
        for miner in (fim.eclat, fim.fpgrowth)
    }
    return Runners(ours, peers, check)


RACES = [
    Race("sledge_score, 4,165 x 100 int64", 60, partial(sledge, paper_table)),
    Race("sledge_score, 1M x 100 bool", 100, partial(sledge, partial(million_rows, bool))),
    Race("sledge_score, 1M x 100 int64", 50, partial(sledge, partial(million_rows, np.int64))),
    Race("sledge_score, 1M x 100 int64, beside a one-hot product", 1, sledge_beside_product),
    Race("cubage_score, 4,165 x 100 of 0/1", 10, partial(cubage, paper_table)),
    Race("cubage_score, 1M x 20 codes", 10, partial(cubage, random_codes)),
    Race("consensus_score, 20 labelings of 20k rows", 10, consensus),
    Race(
        "frequent_itemsets, mushroom, beside mlxtend",
        100,
        partial(mushroom_itemsets, beside_mlxtend),
    ),
    Race("frequent_itemsets, mushroom, beside pyfim", 2, partial(mushroom_itemsets, beside_pyfim)),
]
