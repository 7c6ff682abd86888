"""Mixtures of the model's clusters for each k, by expectation-maximisation.

scikit-learn's mixtures take neither categories nor missing answers.
"""

import numpy as np

from ._evidence import Evidence
from ._model import Floats, Model, posterior
from ._strays import Codes, renumbered

_MAX_ROUNDS = 25
_MAX_RESTARTS = 3
_LEAST_SPLIT_ROWS = 20
_TOLERANCE = 1e-3
"""A round that gains fewer nats a row than this is the last."""


def refine(model: Model, labels: Codes) -> Codes:
    """The likeliest cluster of each row, in the mixture that grows from `labels`."""
    sums, reached = model.sums(labels), -np.inf
    for _ in range(_MAX_ROUNDS):
        shares, likelihood = posterior(model.log_joint(sums, model.terms))
        if likelihood - reached < _TOLERANCE * model.n_rows:
            break
        sums, reached = model.terms.summed(shares), likelihood
    return renumbered(shares.argmax(axis=0))


def merged(model: Model, labels: Codes, k: int) -> Codes:
    """`labels` with the two clusters joined whose difference says least, until `k` are left."""
    sums = model.sums(labels)
    places = np.arange(len(sums.moments))
    for count in range(len(places), k, -1):
        first, second = np.triu_indices(count, 1)
        cheapest = model.joining_costs(sums, first, second).argmin()
        step = np.insert(np.arange(count - 1), second[cheapest], first[cheapest])
        sums, places = sums.summed(np.eye(count - 1)[:, step]), step[places]
    return renumbered(places[labels])


def split_all(model: Model, points: Floats, labels: Codes) -> Codes:
    """Each cluster in three: the tenth of its rows that fit worst, and two halves of the rest."""
    fits = model.log_joint(model.sums(labels), model.terms)
    parts = 3 * labels
    for cluster in np.flatnonzero(np.bincount(labels) >= _LEAST_SPLIT_ROWS):
        rows = np.flatnonzero(labels == cluster)
        centred = points[rows] - points[rows].mean(axis=0)
        # A few steps of the power method come near enough to the longest axis.
        along = centred @ centred[0]
        for _ in range(6):
            along = centred @ (along / (np.abs(along).max() or 1) @ centred)
        parts[rows] += along > 0
        parts[rows[np.argsort(fits[cluster, rows])[: len(rows) // 10]]] = 3 * cluster + 2
    return renumbered(parts)


def mixtures(evidence: Evidence, starts: list[Codes], ks: list[int]) -> dict[int, Codes]:
    """The best mixture found for each k in the span of `ks`.

    EM stops at the nearest optimum, where a large cluster is often cut and two small ones are
    joined. So each mixture also starts the next smaller one, and the best of all is split up and
    joined again for as long as that helps.
    """
    model = evidence.model
    found: dict[int, tuple[float, Codes]] = {}

    def grown(start: Codes) -> tuple[float, Codes]:
        labels = refine(model, start)
        # A run that loses a cluster counts for the k that it ends with.
        k, outcome = int(labels.max()) + 1, (evidence.of_bells(labels), labels)
        if k not in found or outcome[0] > found[k][0]:
            found[k] = outcome
        return outcome

    def descend(labels: Codes, least: int, rivals: dict[int, Codes]) -> None:
        for k in range(min(int(labels.max()), ks[-1]), least - 1, -1):
            tried = [merged(model, labels, k), *([rivals[k]] if k in rivals else [])]
            labels = max(map(grown, tried), key=lambda outcome: outcome[0])[1]

    def best() -> tuple[float, Codes]:
        allowed = [outcome for k, outcome in found.items() if ks[0] <= k <= ks[-1]]
        return max(allowed, key=lambda outcome: outcome[0], default=(-np.inf, starts[0]))

    starts = sorted(starts, key=lambda labels: model.fit(model.sums(labels)))
    best_starts = {int(labels.max()) + 1: labels for labels in starts}
    descend(grown(best_starts[max(best_starts)])[1], ks[0], best_starts)
    for _ in range(_MAX_RESTARTS):
        reached, labels = best()
        _, finer = grown(split_all(model, evidence.sample.points, labels))
        descend(finer, max(ks[0], labels.max()), {})
        if best()[0] < reached + _TOLERANCE:
            break
    return {k: labels for k, (_, labels) in sorted(found.items())}
