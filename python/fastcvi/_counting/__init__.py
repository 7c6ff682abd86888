"""Counting features and patterns in each cluster, in memory or over the chunks of a Dask table."""

from .census import ALL_ROWS, Census, reader, take_census
from .counts import Counts
from .patterns import mine_features, mine_patterns

__all__ = [
    "ALL_ROWS",
    "Census",
    "Counts",
    "mine_features",
    "mine_patterns",
    "reader",
    "take_census",
]
