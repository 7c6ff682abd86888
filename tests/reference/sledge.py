"""SLEDge and frequent itemsets, by trying every set of features. X holds 0, 1 and NaN."""

from itertools import combinations

import numpy as np


def one_hot(codes):
    """A column for each (column, value), with NaN where the cell is."""
    return np.hstack(
        [
            np.where(np.isnan(column), np.nan, column == np.unique(column[~np.isnan(column)]))
            for column in codes.T[:, :, None].astype(float)
        ]
    )


def itemset_supports(X, min_support, max_len):
    found = {}
    for length in range(1, max_len + 1):
        for itemset in combinations(range(X.shape[1]), length):
            support = (X[:, itemset] == 1).all(axis=1).sum() / len(X)
            if support > 0 and support >= min_support:
                found[itemset] = support
    return found


def supports(X, labels, min_support=0.0, max_len=1):
    groups = [X[labels == label].astype(float) for label in np.unique(labels)]
    if max_len == 1:
        shares = [(g == 1).sum(axis=0) / np.maximum((~np.isnan(g)).sum(axis=0), 1) for g in groups]
        return np.where(np.array(shares) >= min_support, shares, 0)
    found = [itemset_supports(group, min_support, max_len) for group in groups]
    itemsets = {(feature,) for feature in range(X.shape[1])}.union(*found)
    return np.array([[shares.get(itemset, 0.0) for itemset in itemsets] for shares in found])


def indicators(X, labels, particular_threshold=None, **mining):
    s = supports(X, labels, **mining)
    if particular_threshold is not None:
        low, high = s.min(axis=0), s.max(axis=0)
        s[s < low + particular_threshold * (high - low) - 1e-12] = 0
    describes = s > 0
    z = describes.sum(axis=1)
    table = np.zeros((len(s), 4))
    for c in np.flatnonzero(z):
        table[c] = (
            s[c, describes[c]].mean(),
            1 / (1 + abs(z[c] - z[z > 0].mean())),
            (describes.sum(axis=0)[describes[c]] == 1).mean(),
            np.sqrt(np.diff(np.sort(s[c])).max(initial=0)),
        )
    return table


def aggregate(parts, aggregation):
    if aggregation == "median":
        return np.median(parts, axis=1)
    if aggregation == "geometric":
        return parts.prod(axis=1) ** 0.25
    with np.errstate(divide="ignore"):
        return 4 / (1 / parts).sum(axis=1)
