"""The stages of one set, each cached, and the k that each index picks from their results."""

import numpy as np

import fastcvi
from fastcvi.registry import get_index, score_labelings

from .cache import cached
from .grid import K_TRIED
from .partitions import CLUSTERERS, partitions

INDICES = {
    "SLEDge": "sledge",
    "Silhouette": "silhouette",
    "Davies-Bouldin": "davies_bouldin",
    "Calinski-Harabasz": "calinski_harabasz",
    "CUBAGE": "cubage",
}
SELECTORS = {"select_k": {}, "CNAK": {"indices": ["cnak"], "scale": False}}
"""These make their own partitions, so they pick once for a set. The values are their options."""


def scores(X, labelings, indices):
    """For each index, its values by clusterer and k."""
    values = score_labelings(X, list(labelings.reshape(-1, len(X))), indices)
    return {name: np.array(values[name], float).reshape(len(labelings), -1) for name in indices}


def cdr_scores(X, labelings):
    """By clusterer and k, from k = 1, which the ratio rule needs."""
    whole = fastcvi.cdr_score(X, np.zeros(len(X), int))
    return np.insert(scores(X, labelings, ["cdr"])["cdr"], 0, whole, axis=1)


def consensus_scores(labelings):
    """By k: how well the clusterers agree."""
    return [fastcvi.consensus_score(list(same_k)) for same_k in labelings.swapaxes(0, 1)]


def picks(setting, folder, starts, selectors):
    """One record for each index and clusterer."""
    X = setting.data()

    def stage(name, compute):
        return cached(folder / name / f"{setting.name}.npz", compute)

    labelings = stage(
        f"partitions-{starts}", lambda: {"labels": partitions(X, setting.seed, starts)}
    )["labels"]
    values = stage(
        f"scores-{starts}",
        lambda: {
            **scores(X, labelings, list(INDICES.values())),
            "consensus": consensus_scores(labelings),
        },
    )
    cdr = stage(f"cdr-{starts}", lambda: {"cdr": cdr_scores(X, labelings)})["cdr"]

    picked = {}
    for place, clusterer in enumerate(CLUSTERERS):
        for title, name in INDICES.items():
            picked[title, clusterer] = get_index(name).pick(K_TRIED, values[name][place])
        picked["CDR", clusterer] = K_TRIED[cdr[place, 1:].argmin()]
        picked["CDR, ratio rule", clusterer] = get_index("cdr").pick([1, *K_TRIED], cdr[place])
    picked["Consensus", None] = K_TRIED[values["consensus"].argmax()]
    for name in selectors:

        def select(options=SELECTORS[name]):
            return {"k": fastcvi.select_k(X, K_TRIED, **options).best_k}

        picked[name, None] = int(stage(name, select)["k"])
    facts = {"set": setting.name, **setting._asdict()}
    return [
        {**facts, "index": index, "clusterer": clusterer, "picked": k}
        for (index, clusterer), k in picked.items()
    ]
