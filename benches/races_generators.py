"""The generators against `rdga_4k`, which must give the same bits."""

from functools import partial

import numpy as np

import fastcvi
from benches.race import Race, Runners


def same_bits(name, *arguments):
    import rdga_4k

    ours, theirs = (
        partial(getattr(package, name), *arguments, random_state=0)
        for package in (fastcvi, rdga_4k)
    )
    return Runners(ours, {"rdga_4k": theirs}, np.testing.assert_equal)


RACES = [
    Race(
        "catbird, 4,165 x 100",
        40,
        partial(same_bits, "catbird", 100, [66] * 5, fastcvi.get_rate(5000, 5, 1)[1]),
    ),
    Race("canard, 300 x 20", 500, partial(same_bits, "canard", 20, 5, [100] * 3)),
]
