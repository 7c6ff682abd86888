"""The registry: one entry for each index."""

import copyreg
from math import inf

from .._indices.calinski_harabasz import calinski_harabasz, calinski_harabasz_score
from .._indices.cdr import cdr_score
from .._indices.csp import csp_score
from .._indices.cubage import cubage_score
from .._indices.cvnn import cvnn_scores
from .._indices.davies_bouldin import davies_bouldin, davies_bouldin_score
from .._indices.dbcv import dbcv_score
from .._indices.dcvi import dcvi_score
from .._indices.disco import disco_score
from .._indices.dunn import dunn_score
from .._indices.lccv import lccv_score
from .._indices.modularity import modularity_score
from .._indices.silhouette import silhouette_score
from .._indices.sledge import sledge_score
from .._table import check_choice
from .._table.metrics import METRICS
from . import _sharing as sharing
from ._classical import ENTRIES as CLASSICAL
from ._index import Index

_ENTRIES = [
    Index(
        "silhouette",
        "Silhouette",
        silhouette_score,
        sharing.silhouette,
        higher_is_better=True,
        bounds=(-1, 1),
        metrics=None,
        takes_weights=True,
        citation="Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and "
        "validation of cluster analysis. Computational and Applied Mathematics 20.",
    ),
    Index(
        "calinski_harabasz",
        "Calinski-Harabasz",
        calinski_harabasz_score,
        sharing.from_sources(calinski_harabasz),
        higher_is_better=True,
        bounds=(0, inf),
        metrics=("euclidean",),
        takes_weights=True,
        citation="Calinski and Harabasz (1974). A dendrite method for cluster analysis. "
        "Communications in Statistics.",
    ),
    Index(
        "davies_bouldin",
        "Davies-Bouldin",
        davies_bouldin_score,
        sharing.from_sources(davies_bouldin),
        higher_is_better=False,
        bounds=(0, inf),
        metrics=("euclidean",),
        takes_weights=True,
        citation="Davies and Bouldin (1979). A cluster separation measure. IEEE Transactions on "
        "Pattern Analysis and Machine Intelligence 1.",
    ),
    Index(
        "dunn",
        "Dunn",
        dunn_score,
        sharing.on_distances(dunn_score),
        higher_is_better=True,
        bounds=(0, inf),
        takes_weights=True,
        metrics=METRICS,
        citation="Dunn (1974)",
    ),
    Index(
        "dcvi",
        "DCVI",
        dcvi_score,
        sharing.dcvi,
        higher_is_better=False,
        bounds=(0, inf),
        metrics=METRICS,
        citation="Xie et al. (2020). A new internal index based on density core for clustering "
        "validation. Information Sciences 506.",
    ),
    Index(
        "disco",
        "DISCO",
        disco_score,
        sharing.disco,
        higher_is_better=True,
        bounds=(-1, 1),
        metrics=METRICS,
        min_clusters=0,
        counts_noise=True,
        citation="Beer, Krieger, Weber, Ritzert, Assent and Plant (2026)",
    ),
    Index(
        "dbcv",
        "DBCV",
        dbcv_score,
        sharing.on_distances(dbcv_score, euclidean="sqeuclidean"),
        higher_is_better=True,
        bounds=(-1, 1),
        metrics=("sqeuclidean", *METRICS),
        counts_noise=True,
        citation="Moulavi et al. (2014)",
    ),
    Index(
        "csp",
        "CSP",
        csp_score,
        sharing.on_distances(csp_score),
        higher_is_better=True,
        bounds=(-1, 1),
        metrics=METRICS,
        citation="Zhou, Xu and Liu (2017)",
    ),
    Index(
        "cvnn",
        "CVNN",
        cvnn_scores,
        sharing.cvnn,
        higher_is_better=False,
        bounds=(0, 2),
        relative=True,
        citation="Liu et al. (2013)",
    ),
    Index(
        "lccv",
        "LCCV",
        lccv_score,
        sharing.lccv,
        higher_is_better=True,
        bounds=(-1, 1),
        citation="Cheng et al. (2019)",
    ),
    Index(
        "cdr",
        "CDR",
        cdr_score,
        sharing.on_points(cdr_score),
        higher_is_better=False,
        bounds=(0, inf),
        min_clusters=1,
        picks_by="ratio",
        citation="Rojas-Thomas and Santos (2021)",
    ),
    Index(
        "modularity",
        "Modularity",
        modularity_score,
        sharing.modularity,
        higher_is_better=True,
        bounds=(-0.5, 1),
        citation="Newman and Girvan (2004). Finding and evaluating community structure in "
        "networks. Physical Review E 69.",
    ),
    Index(
        "sledge",
        "SLEDge",
        sledge_score,
        sharing.on_features(sledge_score),
        higher_is_better=True,
        bounds=(0, 1),
        data="categorical",
        metrics=None,
        takes_weights=True,
        citation="Aquino, Curtis and Verri (2023). A clustering validation index based on semantic "
        "description. BRACIS.",
    ),
    Index(
        "cubage",
        "CUBAGE",
        cubage_score,
        sharing.on_features(cubage_score, takes_codes=True),
        higher_is_better=True,
        bounds=(0, inf),
        data="categorical",
        metrics=None,
        takes_weights=True,
        citation="Gao and Yang (2018)",
    ),
]

INDICES: dict[str, Index] = {index.name: index for index in _ENTRIES + CLASSICAL}
"""Every index that scores given labels, by name."""


def get_index(name: str) -> Index:
    """The entry of `INDICES` with this name, or an error that suggests or lists names."""
    if isinstance(name, str) and name not in INDICES:
        from difflib import get_close_matches

        spellings = {
            spelling: index.name
            for index in INDICES.values()
            for spelling in (index.title.lower(), index.name)
        }
        if close := get_close_matches(name.lower().removesuffix("_score"), spellings, 1, 0.8):
            raise ValueError(f"there is no index {name!r}; did you mean {spellings[close[0]]!r}?")
    check_choice("index", name, INDICES)
    return INDICES[name]


# Pickled by name, as functions are, so that results that hold an index can be saved.
copyreg.pickle(Index, lambda index: (get_index, (index.name,)))
