"""How good a clustering is, how many clusters the data has, and what each cluster means."""

from ._core import __version__

__all__ = [
    "__version__",
]
