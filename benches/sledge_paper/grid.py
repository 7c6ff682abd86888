"""The paper's 3,600 catbird sets, listed seed by seed so that a part of the list is balanced."""

from itertools import product
from typing import NamedTuple

import numpy as np

import fastcvi

SEEDS = (
    *(158, 164, 417, 419, 603, 707, 751, 758, 873, 939, 980, 1031, 1063, 1155, 1244, 1839, 2476),
    *(2655, 2909, 3271, 3397, 3539, 3969, 4090, 4141, 4282, 4853, 4910, 4939, 6003, 6164, 6337),
    *(6541, 6717, 7006, 7083, 7384, 7420, 7507, 7533, 7600, 8110, 8521, 8624, 9089, 9266, 9585),
    *(9612, 9822, 9852),
)
DEPENDENT_FEATURES = {30: 20, 50: 33, 100: 66}
BALANCES = ("balanced", "unbalanced")
K_TRIED = range(2, 11)


class Setting(NamedTuple):
    seed: int
    n_feat: int
    k: int
    balance: str
    lmbd: float
    eps: float

    @property
    def name(self):
        return "-".join(map(str, self))

    @property
    def rate(self):
        return fastcvi.get_rate(5000, self.k, 1)[BALANCES.index(self.balance)]

    def data(self):
        feat_sig = [DEPENDENT_FEATURES[self.n_feat]] * self.k
        arguments = self.n_feat, feat_sig, self.rate, self.lmbd, self.eps, self.seed
        return fastcvi.catbird(*arguments, dtype=np.uint8)[0]


def settings(seeds):
    grid = product(seeds, DEPENDENT_FEATURES, (3, 5, 7), BALANCES, (0.8, 0.9), (0.1, 0.2))
    return [Setting(*values) for values in grid]
