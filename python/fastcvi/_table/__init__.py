"""The one input layer: any container in, checked arrays out, the caller's data untouched."""

from .columns import Column
from .labels import Labels, read_labels
from .options import check_choice, check_count, check_fraction, is_cosine
from .points import read_points, read_rows
from .sparse import Csr, as_scipy_sparse, read_sparse
from .streams import read_stream
from .tables import read_columns

__all__ = [
    "Column",
    "Csr",
    "Labels",
    "as_scipy_sparse",
    "check_choice",
    "check_count",
    "check_fraction",
    "is_cosine",
    "read_columns",
    "read_labels",
    "read_points",
    "read_rows",
    "read_sparse",
    "read_stream",
]
