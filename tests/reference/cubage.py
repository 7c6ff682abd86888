import numpy as np


def entropy(rows):
    total = 0.0
    for column in rows.T:
        counts = np.unique(column[column == column], return_counts=True)[1]
        shares = counts / counts.sum()
        total -= (shares * np.log(shares)).sum()
    return total


def cubage(X, labels):
    within, gains = 0.0, []
    for label in np.unique(labels):
        inside = labels == label
        share = inside.mean()
        within += share * entropy(X[inside])
        gains.append(entropy(X) - share * entropy(X[inside]) - (1 - share) * entropy(X[~inside]))
    if within == 0:
        return np.inf if any(gains) else 0.0
    return max(np.mean(gains), 0) / within
