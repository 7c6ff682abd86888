"""`select_k` against the loop over k that users write with scikit-learn."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

import fastcvi
from benches.race import Race, Runners, blobs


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


RACES = [Race("select_k, k-means and silhouette, 20k x 30, k = 2..10", 8, silhouette_loop)]
