"""Fits the constants of select_k's rule, and leaves each out: `python -m benches.fit_rule`.

The search sees two thirds of each real family and the tables simulated with seed 0. The ablation is
on the other third and on seed 1.
"""

import argparse

import numpy as np

from benches.fitting import coordinate_ascent, print_header, print_row
from benches.selection_accuracy import ari
from benches.selection_data import REAL, cases
from fastcvi._clustering import nearest_centres
from fastcvi._table.schema import read_table
from fastcvi.selection._rule.default_rule import DefaultRule
from fastcvi.selection._rule.evidence import evidence
from fastcvi.selection._rule.sample import Options
from fastcvi.selection._rule.settings import SETTINGS

WEIGHTS = {
    "tables": 2,
    "more tables": 1.5,
    "parts of tables": 4,
    "shapes": 2,
    "embeddings": 1.5,
    "parts of embeddings": 1,
    "drawn shapes": 3,
    "rare groups": 1,
    "rare wide groups": 1,
    "catbird": 1.5,
    "latent classes": 1.5,
    "textbook": 2,
}
PREPARATION = {"most_skew": np.inf, "same_unit": -np.inf, "screens": False}
"""The values that switch these off. They change the candidates, so they are only left out."""
SCORE = dict.fromkeys(SETTINGS._fields[len(PREPARATION) :], 0) | {
    "weak_power": 1,
    "depth_power": 1,
    "least_balance": 1e-9,
    "most_contact": 1e-9,
    "gap_ramp": 1e-9,
    "most_cut": np.inf,
    "rare_cut": np.inf,
    "fair_dispersion": 1e-9,
    "gap_columns": np.inf,
    "valley_columns": np.inf,
}
_LEAST_GAIN = 0.002
"""A smaller one is the luck of a set or two."""
_SOFTNESS = 0.02
"""Near ties count in part, so that the search prefers a margin."""


def measured(case, family, settings):
    """The measures of each distinct candidate, and how good it is."""
    rule = DefaultRule(read_table(case.X), Options(settings=settings))
    labelings = list({c.labels.tobytes(): c.labels for c in rule.make(None, 0)}.values())
    sample, places = rule.sample, rule.sample.places.copy()
    if len(others := np.flatnonzero(places < 0)):
        points = sample.prepared.coordinates.of(sample.table, others)
        places[others] = nearest_centres(points, sample.points)
    ks = [len(set(y) - {-1}) for y in case.references]
    # Where the truth is sure, the right k counts too.
    share = 1 if family == "textbook" else 0 if family in REAL or "embeddings" in family else 0.3
    merits = [
        share * (each.max() + 1 in ks) + (1 - share) * ari(case, each[places]) for each in labelings
    ]
    return rule.measures(labelings), np.array(merits)


def gather(families, is_held_out, settings=SETTINGS):
    found = {}
    for family in families:
        wanted = (
            case for case, is_held in cases(family, int(is_held_out)) if is_held == is_held_out
        )
        found[family] = [measured(case, family, settings) for case in wanted]
    return {family: sets for family, sets in found.items() if sets}


def merits(data, settings, softness=1e-9):
    def merit(measures, values):
        scores = np.array([evidence(each, settings) for each in measures])
        return np.average(values, weights=np.exp((scores - scores.max()) / softness))

    return {family: np.mean([merit(*each) for each in sets]) for family, sets in data.items()}


def fit(data):
    def objective(constants):
        found = merits(data, SETTINGS._replace(**constants), _SOFTNESS)
        return np.average(list(found.values()), weights=[WEIGHTS[family] for family in found])

    print(coordinate_ascent(objective, SETTINGS._asdict(), SCORE, 1.3, _LEAST_GAIN))


def ablate(data):
    def show(title, found):
        print_row(title, *(f"{found[family]:.3f}" if family in found else "" for family in data))

    print_header("Held out", *data)
    show("The whole rule", merits(data, SETTINGS))
    for name, off in SCORE.items():
        show(f"Without `{name}`", merits(data, SETTINGS._replace(**{name: off})))
    for name, off in PREPARATION.items():
        changed = gather(list(WEIGHTS)[:4], True, SETTINGS._replace(**{name: off}))
        show(f"Without `{name}`", merits(changed, SETTINGS))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="search, instead of leaving out")
    if parser.parse_args().fit:
        fit(gather(WEIGHTS, False))
    else:
        ablate(gather(list(WEIGHTS)[:-1], True))


if __name__ == "__main__":
    main()
