"""Counting features and patterns in each cluster, in memory or over the chunks of a Dask table."""

from .census import Census, reader, take_census
from .counts import Counts
from .patterns import mine_features, mine_patterns

__all__ = [
    "Census",
    "Counts",
    "mine_features",
    "mine_patterns",
    "reader",
    "take_census",
]
