"""The races under pytest-benchmark, for its statistics and saved runs: `pytest benches`."""

import pytest

from benches.race import Unavailable, all_races


@pytest.mark.parametrize("race", all_races(), ids=lambda race: race.name)
@pytest.mark.parametrize("side", ["fastcvi", "peer"])
def test_race(benchmark, race, side):
    try:
        runners = race.prepare()
    except (Unavailable, ImportError) as reason:
        pytest.skip(str(reason))
    benchmark.group = race.name
    ours, peer = runners.ours, next(iter(runners.peers.values()))
    if side == "fastcvi":
        runners.check(benchmark(ours), peer())
    else:
        runners.check(ours(), benchmark.pedantic(peer, rounds=3))
