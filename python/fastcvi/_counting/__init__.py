"""Counting features and patterns in each cluster, in memory or over the chunks of a Dask table."""

from .counted import CountedTable, count_table, reader
from .counts import Counts
from .patterns import mine_features, mine_patterns

__all__ = [
    "CountedTable",
    "Counts",
    "count_table",
    "mine_features",
    "mine_patterns",
    "reader",
]
