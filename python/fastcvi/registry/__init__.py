"""What is known about each index, and ways to use any of them by name."""

from .entries import INDICES, get_index
from .index import Index
from .many import score_labelings
from .scorer import make_scorer

__all__ = ["INDICES", "Index", "get_index", "make_scorer", "score_labelings"]
