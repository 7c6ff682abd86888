"""How good a clustering is, how many clusters the data has, and what each cluster means."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import __version__
from .generators import canard, catbird, get_rate
from .indices.cdr import cdr_score
from .indices.consensus import consensus_score
from .indices.csp import csp_score
from .indices.cubage import cubage_score
from .indices.dbcv import dbcv_score
from .indices.dcvi import DensityCores, dcvi_score, density_cores
from .indices.lccv import lccv_score
from .indices.sledge import sledge_score, sledge_score_clusters
from .itemsets import frequent_itemsets

# Names whose modules are slow to import, and so load on first use.
_LAZY = {
    "Description": ".describing",
    "describe": ".describing",
    "MSTDCVI": ".mstdcvi",
}

if TYPE_CHECKING:
    from . import compat as compat
    from .describing import Description, describe
    from .mstdcvi import MSTDCVI
else:

    def __getattr__(name: str) -> object:
        if name == "compat":
            return import_module(".compat", __name__)
        if name not in _LAZY:
            raise AttributeError(f"module 'fastcvi' has no attribute {name!r}")
        return getattr(import_module(_LAZY[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "MSTDCVI",
    "DensityCores",
    "Description",
    "__version__",
    "canard",
    "catbird",
    "cdr_score",
    "consensus_score",
    "csp_score",
    "cubage_score",
    "dbcv_score",
    "dcvi_score",
    "density_cores",
    "describe",
    "frequent_itemsets",
    "get_rate",
    "lccv_score",
    "sledge_score",
    "sledge_score_clusters",
]
