"""One file for each stage and set, so that a stopped run goes on where it was."""

import numpy as np


def cached(path, compute):
    """The dict of arrays that `compute()` returns, read from `path` if it was saved there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part.npz")
        np.savez_compressed(unfinished, **compute())
        unfinished.replace(path)
    with np.load(path) as arrays:
        return dict(arrays)
