from math import comb, log

import numpy as np


def contingency(a, b):
    return np.array([[np.sum((a == i) & (b == j)) for j in np.unique(b)] for i in np.unique(a)])


def pair_confusion(a, b):
    others = ~np.eye(len(a), dtype=bool)
    return contingency(
        np.append((a[:, None] == a)[others], [0, 1]), np.append((b[:, None] == b)[others], [0, 1])
    ) - np.eye(2, dtype=int)


def mutual_information(a, b):
    shares = contingency(a, b) / len(a)
    independent = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    return np.sum(shares[shares > 0] * np.log((shares / independent)[shares > 0]))


def expected_information(a, b):
    """With exact binomial coefficients."""
    table, total = contingency(a, b), len(a)
    return sum(
        comb(i, n) * comb(total - i, j - n) / comb(total, j) * n / total * log(total * n / (i * j))
        for i in table.sum(axis=1).tolist()
        for j in table.sum(axis=0).tolist()
        for n in range(1, min(i, j) + 1)
    )
