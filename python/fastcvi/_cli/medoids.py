"""A matrix of distances has no columns to describe clusters by, so each is shown by its medoid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._table import read_labels
from .._table.weights import with_weights


def find_medoids(
    distances: NDArray[Any], names: Sequence[str], labels: Any, noise_label: object, weights: Any
) -> pd.DataFrame:
    """For each cluster, its `size` and the name of the row that is nearest to all of its rows."""
    partition, clusters = read_labels(with_weights(labels, weights), len(distances), noise_label)
    codes, masses = partition.codes, np.ones(len(distances)) if weights is None else weights
    members = (np.flatnonzero(codes == code) for code in range(len(clusters)))
    central = [rows[(distances[np.ix_(rows, rows)] @ masses[rows]).argmin()] for rows in members]
    return pd.DataFrame({"size": partition.masses, "medoid": [names[r] for r in central]}, clusters)
