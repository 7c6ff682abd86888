"""How good a clustering is, how many clusters the data has, and what each cluster means."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name loads on first use, so that the command line answers `--help` without NumPy.
_MODULES = {
    "._core": ("__version__",),
    "._describe": ("Description", "describe"),
    "._generators": ("canard", "catbird", "get_rate"),
    "._indices.agreement.contingency": ("contingency_matrix",),
    "._indices.agreement.information": (
        "adjusted_mutual_info_score",
        "completeness_score",
        "expected_mutual_information",
        "homogeneity_completeness_v_measure",
        "homogeneity_score",
        "mutual_info_score",
        "normalized_mutual_info_score",
        "v_measure_score",
    ),
    "._indices.agreement.pairs": (
        "adjusted_rand_score",
        "fowlkes_mallows_score",
        "pair_confusion_matrix",
        "rand_score",
    ),
    "._indices.calinski_harabasz": ("calinski_harabasz_score",),
    "._indices.cdr": ("cdr_score",),
    "._indices.consensus": ("consensus_score",),
    "._indices.csp": ("csp_score",),
    "._indices.cubage": ("cubage_score",),
    "._indices.cvnn": ("cvnn_scores", "cvnn_terms"),
    "._indices.davies_bouldin": ("davies_bouldin_score",),
    "._indices.dbcv": ("dbcv_score",),
    "._indices.dcvi": ("DensityCores", "dcvi_score", "density_cores"),
    "._indices.disco": ("disco_samples", "disco_score"),
    "._indices.dunn": ("dunn_score",),
    "._indices.lccv": ("lccv_score",),
    "._indices.modularity": ("modularity_score",),
    "._indices.silhouette": ("silhouette_samples", "silhouette_score"),
    "._indices.silhouette.estimate": ("SilhouetteEstimate", "silhouette_estimate"),
    "._indices.sledge": ("sledge_score", "sledge_score_clusters"),
    "._itemsets": ("frequent_itemsets",),
    "._mstdcvi": ("MSTDCVI",),
    "._select_k_estimator": ("SelectK",),
    ".registry": ("INDICES", "Index", "make_scorer", "score", "score_labelings"),
    ".selection": (
        "Comparison",
        "Segments",
        "Selection",
        "compare",
        "load",
        "select_k",
        "stability",
    ),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if TYPE_CHECKING:
    from . import compat as compat
    from ._core import __version__
    from ._describe import Description, describe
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
    from ._mstdcvi import MSTDCVI
    from ._select_k_estimator import SelectK
    from .registry import INDICES, Index, make_scorer, score, score_labelings
    from .selection import Comparison, Segments, Selection, compare, load, select_k, stability
else:

    def __getattr__(name: str) -> object:
        if name in ("compat", "registry", "selection"):
            return import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'fastcvi' has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
        return found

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
