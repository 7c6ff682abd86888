"""`select_k` against the loops over k that users write with scikit-learn, and against EVoC."""

from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture

import fastcvi
from benches.datasets import embeddings
from benches.race import Race, Runners, Unavailable, blobs


def silhouette_loop():
    X, _ = blobs(20_000, 30)
    ks = range(2, 11)

    def ours():
        result = fastcvi.select_k(X, ks, estimator=KMeans(random_state=0), indices="silhouette")
        return result.best_k, *result.table["silhouette"]

    def theirs():
        scores = [silhouette_score(X, KMeans(k, random_state=0).fit_predict(X)) for k in ks]
        return ks[np.argmax(scores)], *scores

    return Runners(ours, {"scikit-learn": theirs})


def default_call(X):
    result = fastcvi.select_k(X)
    assert result.verdict
    return result.labels


def about_as_right(truth, ours, theirs):
    agreements = [fastcvi.adjusted_rand_score(truth, labels) for labels in (ours, theirs)]
    assert agreements[0] > agreements[1] - 0.1, agreements


def mixture_loop(n_rows, n_columns):
    X, y = blobs(n_rows, n_columns, centers=5)

    def theirs():
        forms = "full", "tied", "diag", "spherical"
        models = [
            GaussianMixture(k, covariance_type=form, random_state=0).fit(X)
            for k in range(1, 11)
            for form in forms
        ]
        return min(models, key=lambda model: model.bic(X)).predict(X)

    return Runners(
        partial(default_call, X), {"GaussianMixture": theirs}, partial(about_as_right, y)
    )


def beside_evoc(*names):
    from evoc_rs import EVoC

    cases = [case for case in embeddings(np.inf) if case.name in names]
    if not cases:
        raise Unavailable("FASTCVI_DATA is not set")
    X = np.vstack([case.X for case in cases])
    y = np.concatenate([case.references[0] + 1000 * at for at, case in enumerate(cases)])
    peers = {"evoc-rs": lambda: EVoC().fit_predict(X)}
    return Runners(partial(default_call, X), peers, partial(about_as_right, y))


RACES = [
    Race("select_k, 2,000 x 10", 10, partial(mixture_loop, 2000, 10)),
    Race("select_k, 10,000 x 12", 10, partial(mixture_loop, 10_000, 12)),
    Race(
        "select_k, sentences, 9,080 x 384",
        1,
        partial(beside_evoc, "banking77", "clinc150", "clinc20"),
    ),
    Race("select_k, MNIST, 70,000 x 50", 2, partial(beside_evoc, "mnist70k_pca50")),
    Race("select_k, k-means and silhouette, 20k x 30, k = 2..10", 8, silhouette_loop),
]
