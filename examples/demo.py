"""A tour of fastcvi on data that needs no download."""

from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import load_digits, load_wine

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
    print(" " * 18, "Silhouette (high)", "SLEDge (high)", "DCVI (low)", "ARI with digits", sep="  ")
    for name, labels in candidates.items():
        silhouette = fastcvi.silhouette_score(X, labels)
        sledge = fastcvi.sledge_score(X > 7, labels)
        dcvi = fastcvi.dcvi_score(X, labels, cores=cores)
        agreement = fastcvi.adjusted_rand_score(digits, labels)
        print(f"{name:18}{silhouette:19.3f}{sledge:15.3f}{dcvi:12.3f}{agreement:17.2f}")


def recover_k():
    sizes = [500, 400, 400, 300, 300]
    X, _ = fastcvi.catbird(50, [33] * len(sizes), sizes, lmbd=0.9, eps=0.1, random_state=0)
    found = fastcvi.select_k(X, estimator=AgglomerativeClustering(), indices="sledge")
    print(f"\nA generated 0/1 table has {len(sizes)} clusters.")
    print(f"Among Ward's clusterings, SLEDge picks k = {found.best_k}.")


def explain_a_table():
    print("\nThe wine table, from raw columns to words")
    wine = load_wine(as_frame=True).data
    found = fastcvi.select_k(wine)
    print(found.verdict, fastcvi.describe(wine, found.labels, top=3), sep="\n\n")


if __name__ == "__main__":
    score_candidates()
    recover_k()
    explain_a_table()
