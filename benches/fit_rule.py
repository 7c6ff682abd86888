"""Fits the constants of select_k's rule, and leaves each out: `python -m benches.fit_rule`.

The search starts from the present values and moves one at a time. It sees two thirds of each real
family and the tables drawn with seed 0; the ablation is on the other third and on seed 1.
"""

import argparse
import pickle
from itertools import islice
from pathlib import Path

import numpy as np

from benches.selection_accuracy import ari
from benches.selection_data import REAL, cases
from fastcvi._clustering import nearest_centres
from fastcvi._table.schema import read_table
from fastcvi.selection._rule.evidence import evidence
from fastcvi.selection._rule.judge import Judge
from fastcvi.selection._rule.sample import Options
from fastcvi.selection._rule.settings import SETTINGS

WEIGHTS = {
    "tables": 3,
    "more tables": 2,
    "shapes": 2,
    "embeddings": 1.5,
    "parts of embeddings": 1,
    "drawn shapes": 3,
    "catbird": 0.5,
    "latent classes": 1,
    "textbook": 2,
}
PREPARATION = {"most_skew": np.inf, "same_unit": 1, "screens": False}
"""The values that switch these off. They change the candidates, so they are only left out."""
SCORE = dict.fromkeys(SETTINGS._fields[len(PREPARATION) :], 0) | {
    "weak_power": 1,
    "depth_power": 1,
    "most_contact": 1e-9,
    "gap_columns": np.inf,
    "valley_columns": np.inf,
}
_SOFTNESS = 0.02
"""Near ties count in part, so that the search prefers a margin."""


def measured(case, family, settings):
    """The measures of each distinct candidate, and how good it is."""
    judge = Judge(read_table(case.X), Options(settings=settings))
    labelings = list({c.labels.tobytes(): c.labels for c in judge.make(None, 0)}.values())
    sample, places = judge.sample, judge.sample.places.copy()
    if len(others := np.flatnonzero(places < 0)):
        points = sample.prepared.coordinates.of(sample.table, others)
        places[others] = nearest_centres(points, sample.points)
    ks = [len(set(y) - {-1}) for y in case.references]
    # Where the truth is sure, the right k counts too.
    share = 1 if family == "textbook" else 0 if family in REAL or "embeddings" in family else 0.3
    merits = [
        share * (each.max() + 1 in ks) + (1 - share) * ari(case, each[places]) for each in labelings
    ]
    return judge.measures(labelings), np.array(merits)


def gather(families, is_aside, settings=SETTINGS):
    found = {}
    for family in families:
        wanted = (case for case, aside in cases(family, int(is_aside)) if aside == is_aside)
        # These families are large, and vary little.
        step = {"catbird": 5, "latent classes": 2}.get(family, 1)
        found[family] = [measured(case, family, settings) for case in islice(wanted, 0, None, step)]
    return {family: sets for family, sets in found.items() if sets}


def merits(data, settings, softness=1e-9):
    def merit(measures, values):
        scores = np.array([evidence(each, settings) for each in measures])
        return np.average(values, weights=np.exp((scores - scores.max()) / softness))

    return {family: np.mean([merit(*each) for each in sets]) for family, sets in data.items()}


def fitted(data, rounds):
    def objective(settings):
        found = merits(data, settings, _SOFTNESS)
        return np.average(list(found.values()), weights=[WEIGHTS[family] for family in found])

    settings, best = SETTINGS, objective(SETTINGS)
    for name in list(SCORE) * rounds:
        for factor in 1.3, 1 / 1.3:
            tried = settings._replace(**{name: float(f"{getattr(settings, name) * factor:.2g}")})
            # A smaller gain is noise.
            if (value := objective(tried)) > best + 0.001:
                settings, best = tried, value
                break
    return settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="0 only leaves constants out")
    parser.add_argument("--cache", type=Path, help="a file that keeps the measures between runs")
    options = parser.parse_args()
    if options.cache and options.cache.exists():
        fitting, aside = pickle.loads(options.cache.read_bytes())
    else:
        fitting, aside = gather(WEIGHTS, False), gather(list(WEIGHTS)[:-1], True)
        if options.cache:
            options.cache.write_bytes(pickle.dumps((fitting, aside)))
    settings = fitted(fitting, options.rounds)
    print(settings, "\n\n| Set aside |", " | ".join(aside), "|\n|" + "---|" * (len(aside) + 1))

    def show(title, found):
        print(
            f"| {title} |",
            " | ".join(f"{found[f]:.3f}" if f in found else "" for f in aside),
            "|",
            flush=True,
        )

    show("The whole rule", merits(aside, settings))
    for name, off in SCORE.items():
        show(f"Without `{name}`", merits(aside, settings._replace(**{name: off})))
    for name, off in PREPARATION.items():
        changed = gather(list(REAL)[:3], True, settings._replace(**{name: off}))
        show(f"Without `{name}`", merits(changed, settings))


if __name__ == "__main__":
    main()
