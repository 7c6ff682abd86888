"""A tour of fastcvi on data that needs no download."""

from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import adjusted_rand_score

import fastcvi


def score_candidates():
    print("Clusterings of scikit-learn's handwritten digits (SLEDge sees each pixel as on or off)")
    X, digits = load_digits(return_X_y=True)
    candidates = {
        "k-means, k = 4": KMeans(4, n_init=3, random_state=0).fit_predict(X),
        "k-means, k = 10": KMeans(10, n_init=3, random_state=0).fit_predict(X),
        "Ward, k = 10": AgglomerativeClustering(10).fit_predict(X),
        "MST-DCVI": fastcvi.MSTDCVI().fit(X).predict(X),
        "the true digits": digits,
    }
    cores = fastcvi.density_cores(X)
    print(f"{'':18}{'SLEDge (high)':>15}{'DCVI (low)':>12}{'ARI with the digits':>21}")
    for name, labels in candidates.items():
        sledge = fastcvi.sledge_score(X > 7, labels)
        dcvi = fastcvi.dcvi_score(X, labels, cores=cores)
        print(f"{name:18}{sledge:15.3f}{dcvi:12.3f}{adjusted_rand_score(digits, labels):21.2f}")


def recover_k():
    sizes = [500, 400, 400, 300, 300]
    X, _ = fastcvi.catbird(50, [33] * len(sizes), sizes, lmbd=0.9, eps=0.1, random_state=0)
    found = fastcvi.select_k(X, estimator=AgglomerativeClustering(), indices="sledge")
    print(f"\nA catbird set has {len(sizes)} clusters. With Ward, SLEDge picks k = {found.best_k}.")


def explain_a_table():
    print("\nThe wine table, from raw columns to words")
    wine = load_wine(as_frame=True).data
    found = fastcvi.select_k(wine)
    print(found.verdict, fastcvi.describe(wine, found.labels, top=3), sep="\n\n")


if __name__ == "__main__":
    score_candidates()
    recover_k()
    explain_a_table()
