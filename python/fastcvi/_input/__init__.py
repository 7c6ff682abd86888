"""The one input layer: any container in, checked arrays out, the caller's data untouched."""

from .labels import Labels, read_labels
from .options import check_choice, check_count, check_fraction, is_cosine
from .points import read_points

__all__ = [
    "Labels",
    "check_choice",
    "check_count",
    "check_fraction",
    "is_cosine",
    "read_labels",
    "read_points",
]
