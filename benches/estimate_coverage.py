"""How often the interval of `silhouette_estimate` holds the exact value."""

import numpy as np

import fastcvi
from benches.race import blobs

ROWS, SEEDS = 6000, 200


def cases():
    rng = np.random.default_rng(0)
    X, y = blobs(ROWS, 8)
    rare = rng.random(ROWS) < 0.004
    yield "blobs", X, y
    yield "0.4% mislabelled", X, np.where(rare, (y + 1) % 10, y)
    yield "a tiny cluster inside another", X, np.where(rare & (y == 0), 10, y)
    yield "heavy tails", X + rng.standard_t(1.5, X.shape), y
    line = rng.normal(size=(ROWS, 1))
    yield "a cut through one column", line, np.digitize(line[:, 0], [-1, 0, 2])


def main():
    print("| Data | Metric | Coverage | Mean width | Bias | Its standard error |")
    print("|---|---|---|---|---|---|")
    for name, X, y in cases():
        for metric, tolerance in (("euclidean", 0.005), ("chebyshev", 0.02)):
            exact = fastcvi.silhouette_score(X, y, metric=metric)
            options = {"metric": metric, "tolerance": tolerance}
            value, low, high = np.transpose(
                [fastcvi.silhouette_estimate(X, y, random_state=s, **options) for s in range(SEEDS)]
            )
            print(
                f"| {name} | {metric} | {np.mean((low <= exact) & (exact <= high)):.1%} "
                f"| {np.mean(high - low):.4f} | {value.mean() - exact:.5f} "
                f"| {value.std() / SEEDS**0.5:.5f} |"
            )


if __name__ == "__main__":
    main()
