"""How good a clustering is, how many clusters the data has, and what each cluster means."""

from ._core import __version__
from .generators import canard, catbird, get_rate

__all__ = [
    "__version__",
    "canard",
    "catbird",
    "get_rate",
]
