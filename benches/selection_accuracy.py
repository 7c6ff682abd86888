"""How often the default `select_k` is right: `python -m benches.selection_accuracy [FAMILY ...]`.

Every run draws new data unless `--seed` is given. The shapes need `FASTCVI_DATA`.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import fastcvi
from benches.datasets import Case, shapes
from benches.sledge_paper.grid import settings


def catbird_grid(random):
    """One seed of the SLEDge paper's grid for each of its 72 settings."""
    for setting in settings([0]):
        setting = setting._replace(seed=int(random.integers(2**31)))
        yield Case(setting.name, setting.data(), [np.repeat(range(setting.k), setting.rate)])


def latent_classes(random):
    """One-hot tables of 1,500 rows, 2 to 8 classes, and 10 to 29 columns of 2 to 5 values."""
    for _ in range(60):
        k, width, concentration = random.integers(2, 9), random.integers(10, 30), (0.4, 0.8)
        concentration = random.choice(concentration)
        classes = random.choice(k, 1500, p=random.dirichlet([4] * k))
        chances = [random.dirichlet([concentration] * v, k) for v in random.integers(2, 6, width)]
        X = np.hstack([random.multinomial(1, column[classes]) for column in chances])
        yield Case(f"{k} classes, {width} columns, a={concentration}", X, [classes])


def one_group(draw, widths):
    def cases(random):
        for n, width, _ in product((100, 500, 2000), widths, range(2)):
            yield Case(f"{n} x {width}", draw(random, (n, width)), [np.zeros(n, int)])

    return cases


FAMILIES = {
    "catbird": catbird_grid,
    "latent-class": latent_classes,
    "shapes": lambda random: shapes(),
    "gaussian": one_group(lambda random, size: random.normal(size=size), (2, 3, 5, 10, 30)),
    "uniform": one_group(lambda random, size: random.random(size), (2, 3, 5, 10, 30)),
    "coin-flips": one_group(
        lambda random, size: random.random(size) < random.uniform(0.1, 0.9, size[1]),
        (5, 10, 20, 50, 100),
    ),
}


def judge(case):
    result = fastcvi.select_k(case.X)
    ks = [int(labels.max()) + 1 for labels in case.references]
    return {
        "name": case.name,
        "true k": ks,
        "chosen": result.best,
        "hit": (result.best_k if result.has_structure or ks != [1] else 1) in ks,
        "ARI": max(adjusted_rand_score(y[y >= 0], result.labels[y >= 0]) for y in case.references),
        "has_structure": result.has_structure,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", help=", ".join(FAMILIES))
    parser.add_argument("--seed", type=int, default=int(np.random.default_rng().integers(10**6)))
    parser.add_argument("--repeats", type=int, default=1, help="draws of each generated family")
    parser.add_argument("--misses", action="store_true", help="list the sets with the wrong k")
    options = parser.parse_args()
    print(f"seed {options.seed}\n\n| Data | Sets | Right k | Mean ARI | `has_structure` |")
    print("|---|---|---|---|---|")
    for family in options.families or FAMILIES:
        random = np.random.default_rng([options.seed, list(FAMILIES).index(family)])
        draws = range(1 if family == "shapes" else options.repeats)
        rows = pd.DataFrame([judge(case) for _ in draws for case in FAMILIES[family](random)])
        if rows.empty:
            print(f"| {family} | skipped: FASTCVI_DATA is not set | | | |")
            continue
        hits, ari, structure = rows[["hit", "ARI", "has_structure"]].mean()
        shown_ari = f"{ari:.3f}" if rows["true k"][0] != [1] else ""
        print(
            f"| {family} | {len(rows)} | {hits:.1%} | {shown_ari} | {structure:.1%} |", flush=True
        )
        if options.misses and hits < 1:
            print(rows[~rows["hit"]].drop(columns="hit").round(2).to_string(index=False))


if __name__ == "__main__":
    main()
