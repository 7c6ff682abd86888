"""catbird and canard, one draw at a time from a `RandomState`."""

import numpy as np
from scipy.special import ndtr


def catbird(n_feat, feat_sig, rate, lmbd, eps, random):
    rows = []
    for m, size in zip(feat_sig, rate, strict=True):
        mixing = random.standard_normal((m, m))
        chosen = random.choice(n_feat, m, replace=False)
        for _ in range(size):
            latent = random.standard_normal(m)
            row = random.binomial(1, eps, n_feat)
            row[chosen] = ndtr(latent @ mixing / np.sqrt(m)) < lmbd
            rows.append(row)
    return np.array(rows), np.repeat(np.arange(len(rate)), rate)


def canard(n_feat, n_cat, rate, lmbd, eps, random):
    blocks = []
    for size in rate:
        shapes = np.ones((n_feat, 2))
        chosen = random.choice(n_feat, int(n_feat * (1 - eps)), replace=False)
        shapes[chosen] += lmbd * random.random_sample((len(chosen), 2))
        draws = random.beta(*shapes.T, size=(size, n_feat))
        blocks.append(np.searchsorted(np.arange(1, n_cat) / n_cat, draws))
    return np.vstack(blocks), np.repeat(np.arange(len(rate)), rate)
