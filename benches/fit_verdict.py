"""Fits the thresholds of select_k's verdict, and leaves each out: `python -m benches.fit_verdict`.

The aim is to find structure in labelled sets, and seldom in one group. The search sees two thirds
of each real family and the first seeds of the simulated ones; the ablation sees the rest.
"""

import argparse

import numpy as np

from benches.fitting import coordinate_ascent, print_header, print_row
from benches.selection_data import REAL, cases
from fastcvi._table.schema import read_table
from fastcvi.selection._rule.default_rule import DefaultRule
from fastcvi.selection._rule.sample import Options
from fastcvi.selection._rule.settings import SETTINGS, THRESHOLDS
from fastcvi.selection._rule.structure import structure

CLUSTERED = ["tables", "more tables", "parts of tables", "shapes", "drawn shapes"]
NULL_SEEDS = 8
"""Of a hundred tables each, for the search and again for the ablation."""
FALSE_STRUCTURE, FALSE_DISTINCT = 3, 3
"""The cost of each claim on one group, where missing a structure costs 1."""
OFF = {
    "z": 0,
    "shallow_z": 0,
    "least_depth": 0,
    "valley_contact": np.inf,
    "crowding": np.inf,
    "crowding_columns": np.inf,
    "gap_contact": 0,
    "gap_links": 0,
    "far_apart": 1,
    "confirmed_shallow_z": THRESHOLDS.shallow_z,
    "confirmed_crowding": THRESHOLDS.crowding,
    "confirmed_gap_contact": THRESHOLDS.gap_contact,
}


def measured(case):
    """The arguments of `structure` that do not depend on the thresholds."""
    rule = DefaultRule(read_table(case.X), Options())
    labelings = list({c.labels.tobytes(): c.labels for c in rule.propose(None, 0)}.values())
    measures, winner = rule.measures(labelings), np.argmax(rule.evidence(labelings))
    return measures.pop(winner), measures, rule.sample.prepared, rule.is_confirmed, SETTINGS


def gather(is_held_out):
    found = {
        family: [
            measured(case)
            for case, is_held in cases(family, 0 if family in REAL else int(is_held_out))
            if is_held == is_held_out
        ]
        for family in CLUSTERED
    }
    seeds = np.arange(NULL_SEEDS) + NULL_SEEDS * is_held_out
    found["one group"] = [measured(case) for seed in seeds for case, _ in cases("one group", seed)]
    return {family: sets for family, sets in found.items() if sets}


def rates(data, thresholds):
    """For each family, the shares that are called structured and distinct."""
    found = {}
    for family, sets in data.items():
        verdicts = np.array([structure(*each, thresholds) for each in sets])
        found[family] = np.array([np.mean(verdicts != "none"), np.mean(verdicts == "distinct")])
    return found


def fit(data):
    def objective(constants):
        found = rates(data, THRESHOLDS._replace(**constants))
        cost = found.pop("one group") @ [FALSE_STRUCTURE, FALSE_DISTINCT]
        return np.mean([structured for structured, _ in found.values()]) - cost

    print(coordinate_ascent(objective, THRESHOLDS._asdict(), OFF, 1.12, 0.008))


def ablate(data):
    print_header("Held out", *data)
    for name in [None, *OFF]:
        found = rates(data, THRESHOLDS._replace(**{name: OFF[name]} if name else {}))
        title = f"Without `{name}`" if name else "The whole test"
        print_row(title, *(f"{shares[0]:.1%} ({shares[1]:.1%})" for shares in found.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="search, instead of leaving out")
    if parser.parse_args().fit:
        fit(gather(False))
    else:
        ablate(gather(True))


if __name__ == "__main__":
    main()
