"""Fits and ablates the constants of MSTDCVI's default rule: `python -m benches.mstdcvi_constants`.

The fit uses generated sets with seeds from 0 and, if `FASTCVI_DATA` is set, two in three of the
public shapes and tables, the DCVI authors' sets and four sets of embeddings. The ablation uses
generated sets with seeds from 1,000, the other shapes and tables, and Banking77.
"""

import argparse
import math
from collections import defaultdict

import numpy as np

from benches import datasets, generated_shapes
from benches.fitting import coordinate_ascent, print_header, print_row
from benches.selection_data import cases as selection_cases
from fastcvi import _core

ABLATIONS = {
    "The rule": {},
    "No projection test": {"split_penalty": math.inf},
    "No discount for shape": {"least_roundness": -2, "full_roundness": -1},
    "No penalty for a split": {"split_penalty": 0},
    "No penalty for a cluster": {"cluster_penalty": 0},
    "No gaps": {"gap": math.inf},
    "No necks": {"neck_weight": 0},
    "No conductance assumed in a basin": {"basin_conductance": math.inf},
    "No base threshold": {"base": 0},
    "No allowance for sampling": {"sampling": 0},
    "No allowance for multiplicity": {"multiplicity": 0},
}
# The objective's weights on the mean ARI, and on the share of sets with the right k.
WEIGHTS = {
    "generated": (1, 0.4),
    "one group": (0, 1.5),
    "shapes": (0.35, 0.1),
    "authors'": (0, 0.25),
    "embeddings": (0.12, 0),
    "tables": (0.2, 0),
}
STEP = 1.15
LEAST_GAIN = 0.003


def standardised(case):
    """The table's numeric columns, as a scaler before MSTDCVI would leave them."""
    X = case.X.select_dtypes("number")
    return case._replace(X=np.ascontiguousarray(((X - X.mean()) / X.std()).fillna(0), float))


def collections(is_held_out, draws):
    first = 1000 * is_held_out

    def drawn(families, count):
        return [generated_shapes.draw(one, first + i) for one in families for i in range(count)]

    def chosen(cases):
        return [case for case in cases if (case.name in datasets.HELD_OUT) == is_held_out]

    found = {
        "generated": drawn(generated_shapes.CLUSTERED, draws),
        "one group": drawn(generated_shapes.ONE_GROUP, 3 * draws),
        "shapes": chosen(datasets.shapes()),
        # Only their k is known, so any labels with that k will do.
        "authors'": chosen(
            datasets.Case(name, X, [np.arange(len(X)) % k]) for name, X, k in datasets.dcvi_paper()
        ),
        "embeddings": chosen(datasets.embeddings(most_rows=5000)),
        "tables": [
            standardised(case)
            for case, is_held in selection_cases("tables", 0)
            if is_held == is_held_out and case.X.select_dtypes("number").shape[1] > 1
        ],
    }
    return {name: cases for name, cases in found.items() if cases}


def measure(sets, constants):
    """The mean ARI and the share with the right k, for each collection."""
    scores = defaultdict(list)
    for name, cases in sets.items():
        for case in cases:
            labels = _core.mst_dcvi(case.X, "euclidean", None, None, constants)[1]
            is_one = name == "one group"
            scores[name].append((0, labels.max() == 0) if is_one else datasets.judge(case, labels))
    return {name: np.mean(pairs, axis=0) for name, pairs in scores.items()}


def fit(sets, names):
    def objective(constants):
        return sum(pair @ WEIGHTS[name] for name, pair in measure(sets, constants).items())

    constants = dict(_core.mst_dcvi_constants())
    print(coordinate_ascent(objective, constants, names or constants, STEP, LEAST_GAIN))


def ablate(sets):
    print_header("", *(f"{name}, {len(cases)}" for name, cases in sets.items()))
    for title, constants in ABLATIONS.items():
        cells = [
            f"{hits:.1%}" if name == "one group" else f"{ari:.3f} ({hits:.0%})"
            for name, (ari, hits) in measure(sets, constants).items()
        ]
        print_row(title, *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", nargs="*", metavar="NAME", help="fit these constants, or all")
    parser.add_argument("--draws", type=int, default=20, help="sets from each generated family")
    options = parser.parse_args()
    if options.fit is None:
        ablate(collections(True, options.draws))
    else:
        fit(collections(False, options.draws), options.fit)


if __name__ == "__main__":
    main()
