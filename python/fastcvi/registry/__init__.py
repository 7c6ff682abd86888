"""What is known about each index, and ways to use any of them by name."""

from ._entries import INDICES, get_index
from ._index import Index
from ._many import score, score_labelings
from ._scorer import make_scorer
from ._voting import CATALOGUE, Vote, vote

__all__ = [
    "CATALOGUE",
    "INDICES",
    "Index",
    "Vote",
    "get_index",
    "make_scorer",
    "score",
    "score_labelings",
    "vote",
]
