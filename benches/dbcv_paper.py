"""DBCV on its authors' four data sets, beside their values: `python -m benches.dbcv_paper`."""

import os
from pathlib import Path

import numpy as np

import fastcvi
from tests.reference.dbcv import dbcv

PUBLISHED = {"dbcv1": 0.8576, "dbcv2": 0.8103, "dbcv3": 0.6319, "dbcv4": 0.8688}
"""From the authors' MATLAB code, github.com/pajaskowiak/dbcv."""
SHUFFLES = 20


def read(folder, name):
    table = np.loadtxt(Path(folder, "dbcv", f"{name}.txt"))
    return table[:, :2], table[:, 2].astype(int)


def main():
    random = np.random.default_rng(0)
    print(
        "| Set | Rows | Authors | Reference, in file order | Reference, shuffled | `dbcv_score` |"
    )
    print("|---" * 6 + "|")
    for name, published in PUBLISHED.items():
        X, labels = read(os.environ["FASTCVI_DATA"], name)
        orders = [random.permutation(len(X)) for _ in range(SHUFFLES)]
        shuffled = [dbcv(X[order], labels[order]) for order in orders]
        print(
            f"| {name} | {len(X):,} | {published} | {dbcv(X, labels):.4f} "
            f"| {min(shuffled):.3f} to {max(shuffled):.3f} | {fastcvi.dbcv_score(X, labels):.4f} |"
        )


if __name__ == "__main__":
    main()
