"""How good a clustering is, how many clusters the data has, and what each cluster means."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import __version__
from ._generators import canard, catbird, get_rate
from ._indices.agreement.contingency import contingency_matrix
from ._indices.agreement.information import (
    adjusted_mutual_info_score,
    completeness_score,
    expected_mutual_information,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    mutual_info_score,
    normalized_mutual_info_score,
    v_measure_score,
)
from ._indices.agreement.pairs import (
    adjusted_rand_score,
    fowlkes_mallows_score,
    pair_confusion_matrix,
    rand_score,
)
from ._indices.calinski_harabasz import calinski_harabasz_score
from ._indices.cdr import cdr_score
from ._indices.consensus import consensus_score
from ._indices.csp import csp_score
from ._indices.cubage import cubage_score
from ._indices.cvnn import cvnn_scores, cvnn_terms
from ._indices.davies_bouldin import davies_bouldin_score
from ._indices.dbcv import dbcv_score
from ._indices.dcvi import DensityCores, dcvi_score, density_cores
from ._indices.disco import disco_samples, disco_score
from ._indices.dunn import dunn_score
from ._indices.lccv import lccv_score
from ._indices.modularity import modularity_score
from ._indices.silhouette import silhouette_samples, silhouette_score
from ._indices.silhouette.estimate import SilhouetteEstimate, silhouette_estimate
from ._indices.sledge import sledge_score, sledge_score_clusters
from ._itemsets import frequent_itemsets
from .registry import INDICES, Index, make_scorer, score, score_labelings

# Names whose modules are slow to import, and so load on first use.
_LAZY = {
    "Description": "._describe",
    "describe": "._describe",
    "MSTDCVI": "._mstdcvi",
    "compare": ".selection",
    "select_k": ".selection",
    "SelectK": "._select_k_estimator",
    "Segments": ".selection",
    "load": ".selection",
    "stability": ".selection",
    "Comparison": ".selection",
    "Selection": ".selection",
}

if TYPE_CHECKING:
    from . import compat as compat
    from ._describe import Description, describe
    from ._mstdcvi import MSTDCVI
    from ._select_k_estimator import SelectK
    from .selection import Comparison, Segments, Selection, compare, load, select_k, stability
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
    "INDICES",
    "MSTDCVI",
    "Comparison",
    "DensityCores",
    "Description",
    "Index",
    "Segments",
    "SelectK",
    "Selection",
    "SilhouetteEstimate",
    "__version__",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "canard",
    "catbird",
    "cdr_score",
    "compare",
    "completeness_score",
    "consensus_score",
    "contingency_matrix",
    "csp_score",
    "cubage_score",
    "cvnn_scores",
    "cvnn_terms",
    "davies_bouldin_score",
    "dbcv_score",
    "dcvi_score",
    "density_cores",
    "describe",
    "disco_samples",
    "disco_score",
    "dunn_score",
    "expected_mutual_information",
    "fowlkes_mallows_score",
    "frequent_itemsets",
    "get_rate",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "lccv_score",
    "load",
    "make_scorer",
    "modularity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "rand_score",
    "score",
    "score_labelings",
    "select_k",
    "silhouette_estimate",
    "silhouette_samples",
    "silhouette_score",
    "sledge_score",
    "sledge_score_clusters",
    "stability",
    "v_measure_score",
]
