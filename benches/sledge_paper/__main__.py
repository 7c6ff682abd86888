"""Run the SLEDge paper's experiment and print its tables. A stopped run goes on where it was."""

import argparse
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from .grid import SEEDS, settings
from .picks import picks
from .tables import report


def main():
    parser = argparse.ArgumentParser(prog="python -m benches.sledge_paper", description=__doc__)
    add = parser.add_argument
    add("--seeds", type=int, default=len(SEEDS), help="how many of the 50 seeds, 72 sets each")
    add("--starts", type=int, default=10, help="of each k-means; fewer are faster and worse")
    add("--select-seeds", type=int, default=2, help="how many seeds select_k runs on")
    add("--cnak-seeds", type=int, default=1, help="how many seeds CNAK runs on")
    add("--jobs", type=int, default=-1, help="processes; the default is one for each core")
    add("--cache", type=Path, default=Path(".cache/sledge_paper"), help="where stages are kept")
    options = parser.parse_args()

    limits = {"select_k": options.select_seeds, "CNAK": options.cnak_seeds}
    tasks = [
        delayed(picks)(
            setting, options.cache, options.starts, [s for s in limits if place < limits[s]]
        )
        for place, seed in enumerate(SEEDS[: options.seeds])
        for setting in settings([seed])
    ]
    results = Parallel(options.jobs, verbose=1)(tasks)
    print(report(pd.DataFrame(row for rows in results for row in rows)))


if __name__ == "__main__":
    main()
