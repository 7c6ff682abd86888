"""What sets each cluster apart, in words."""

from .description import Description
from .steps import describe

__all__ = ["Description", "describe"]
