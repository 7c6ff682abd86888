"""What is known about each index, and ways to use any of them by name."""

from ._entries import INDICES, get_index
from ._index import Index
from ._many import score_labelings
from ._scorer import make_scorer

__all__ = ["INDICES", "Index", "get_index", "make_scorer", "score_labelings"]
