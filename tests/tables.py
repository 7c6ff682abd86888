"""Hypothesis strategies for tables of flags and codes, at sizes around word and vector widths."""

import numpy as np
from hypothesis import strategies as st

ROWS = st.sampled_from([2, 3, 7, 8, 9, 63, 64, 65, 129, 257, 600, 1100])
WIDTHS = st.sampled_from([1, 2, 7, 8, 9, 63, 64, 65, 100, 129])


@st.composite
def labelled_tables(draw, widths=WIDTHS, n_values=2):
    """Floats from 0 to `n_values` - 1, perhaps with NaN, and labels, perhaps with noise."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows, n_columns = draw(ROWS), draw(widths)
    labels = rng.integers(-draw(st.booleans()), draw(st.sampled_from([2, 3, 5, 70])), n_rows)
    labels[:2] = 0, 1
    if draw(st.booleans()):
        labels.sort()
    chances = rng.choice([0, 0.1, 0.5, 0.9, 1], (71, n_columns))
    X = rng.binomial(n_values - 1, chances[labels]).astype(float)
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0, 0.2]))] = np.nan
    return X, labels


def chunk_lengths(n_rows, max_cuts=10):
    """Chunk lengths, some of them 0."""
    return st.lists(st.integers(0, n_rows), max_size=max_cuts).map(
        lambda ends: tuple(np.diff([0, *sorted(ends), n_rows]).tolist())
    )


def without_noise(X, labels):
    return X[labels != -1], labels[labels != -1]
