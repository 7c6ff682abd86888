"""Print each ratio against its fastest peer, from one run: `python -m benches.ratios [WORD...]`."""

import argparse
import time

from benches.race import Unavailable, all_races
from fastcvi import _core


def best_time(function, seconds):
    """The result, and the shortest of as many calls as start within `seconds`."""
    times = []
    while sum(times) < seconds:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, min(times)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def table_row(race, seconds):
    try:
        runners = race.prepare()
    except (Unavailable, ImportError) as reason:
        return f"| {race.name} | skipped: {reason} | | | |"
    ours, our_time = best_time(runners.ours, seconds)
    peer_times = {}
    for name, peer in runners.peers.items():
        theirs, peer_times[name] = best_time(peer, seconds)
        peer_times[name] *= runners.peer_factor
        runners.check(ours, theirs)
    peer = min(peer_times, key=peer_times.get)
    ratio = peer_times[peer] / our_time
    target = f"{race.target:g}x" + ("" if ratio >= race.target else ", missed")
    return (
        f"| {race.name} | {duration(our_time)} | {peer}, {duration(peer_times[peer])} "
        f"| {ratio:,.1f}x | {target} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the races whose name has one of these")
    parser.add_argument("--simd", choices=_core.simd_levels(), help="force an instruction set")
    parser.add_argument("--seconds", type=float, default=1.0, help="time spent on each runner")
    options = parser.parse_args()
    _core.force(simd=options.simd)
    print("| Work | fastcvi | Fastest peer | Ratio | Target |\n|---|---|---|---|---|")
    for race in all_races():
        if not options.words or any(word in race.name for word in options.words):
            print(table_row(race, options.seconds), flush=True)


if __name__ == "__main__":
    main()
