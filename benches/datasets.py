"""The third-party data sets under `FASTCVI_DATA`, and how a clustering of one is scored."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors


class Case(NamedTuple):
    name: str
    X: object
    references: list
    """The accepted labelings, with -1 for noise."""


HELD_OUT = {
    *("fcps_lsun", "graves_fuzzyx", "graves_zigzag", "other_chameleon_t8_8k", "sipu_a2"),
    *("sipu_jain", "sipu_s4", "uci_sonar", "wut_cross", "wut_mk3", "wut_trapped_lovers", "wut_z1"),
    "banking77",
}
"""Every third shape and one set of embeddings, on which MSTDCVI's constants are not fitted."""


def _files(folder, pattern):
    root = os.environ.get("FASTCVI_DATA")
    return sorted(Path(root, folder).glob(pattern)) if root else []


def _points(table):
    return np.ascontiguousarray(table, dtype=float)


def shapes():
    """The sets of Gagolewski et al., whose reference labelings mark noise with 0."""
    for path in _files("shapes", "*.csv.gz"):
        table = pd.read_csv(path)
        references = table.filter(regex="^labels").to_numpy().T - 1
        yield Case(path.name.split(".")[0], _points(table.filter(regex="^x")), list(references))


def dcvi_paper():
    """The name, the points and the true number of clusters of each of the DCVI authors' sets."""
    golden = json.loads((Path(__file__).parents[1] / "tests/golden/dcvi.json").read_text())
    true_k = {entry["file"]: entry["true_k"] for entry in golden["paper"]}
    for path in sorted(_files("dcvi_paper", "D*.csv"), key=lambda path: int(path.stem[1:])):
        yield path.stem, _points(pd.read_csv(path)), true_k[path.name]


def without_noise(X, labels):
    """Gives each noise row the label of the nearest row that has one."""
    is_noise, labels = labels < 0, labels.copy()
    if is_noise.any() and not is_noise.all():
        search = NearestNeighbors(n_neighbors=1).fit(X[~is_noise])
        labels[is_noise] = labels[~is_noise][search.kneighbors(X[is_noise])[1][:, 0]]
    return labels


def judge(case, labels):
    """The best ARI against a reference, its noise left out, and whether any has the same k."""
    labels = without_noise(case.X, labels)
    ari = max(adjusted_rand_score(y[y >= 0], labels[y >= 0]) for y in case.references)
    return ari, any(len(set(labels)) == len(set(y) - {-1}) for y in case.references)


def tables():
    """Real tables with raw columns, and the classes that their collectors gave."""
    for path in _files("tables", "*.csv.gz"):
        table = pd.read_csv(path)
        yield Case(
            path.name.split(".")[0], table.drop(columns="class"), [pd.factorize(table["class"])[0]]
        )


def embeddings(most_rows=10_000):
    """Sentence embeddings, pixels and single cells, with their publishers' labels."""
    for path in _files("embeddings", "*.npz"):
        with np.load(path) as data:
            if len(data["y"]) <= most_rows:
                yield Case(path.stem, data["X"].astype(np.float32), [pd.factorize(data["y"])[0]])


def textbook(name):
    """A table that has no classes, or None."""
    return next(map(pd.read_csv, _files("textbook", f"{name}.csv")), None)
