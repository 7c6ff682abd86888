"""Time the `fastcvi` command from start to exit: `python -m benches.command_line`."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

import fastcvi
from benches.race import blobs
from benches.ratios import best_time, duration
from fastcvi._cli.writing import write_table

ANSWERS = pa.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
SHAPES = {"survey.csv": (5000, 50, 0), "million.csv": (10**6, 6, 6), "wide.csv": (1000, 1, 5000)}
COMMANDS = (
    "--help",
    "select survey.csv",
    "select survey.csv --report out.html --output out.csv",
    "describe million.csv --labels segment",
    "select million.csv --ignore segment --report out.html --output out.csv",
    "select million.csv --ignore segment --save segments.json",
    "assign segments.json million.csv --output out.csv",
    "select wide.csv --ignore segment",
)


def table(rows, questions, measurements):
    codes, segments = fastcvi.canard(questions, len(ANSWERS), [rows // 4] * 4, random_state=1)
    columns = {"id": np.char.add("R", np.arange(rows).astype(str))}
    columns |= {f"Q{place}": ANSWERS.take(column) for place, column in enumerate(codes.T)}
    if measurements:
        points, groups = blobs(rows, measurements, centers=4)
        points = points[np.argsort(groups)].round(3)
        columns |= {f"m{place}": column for place, column in enumerate(points.T)}
        columns["segment"] = segments
    return pa.table(columns)


def main():
    print("survey.csv: 5,000 rows of an ID and 50 answers in words.")
    print("million.csv: 1,000,000 rows of an ID, 6 answers, 6 numbers and a label.")
    print("wide.csv: 1,000 rows of an ID, 1 answer, 5,000 numbers and a label.\n")
    print("| Command | Time |\n|---|---|")
    with TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            with Path(folder, name).open("wb") as file:
                write_table(table(*shape), file, ".csv")
        for command in COMMANDS:
            line = [sys.executable, "-m", "fastcvi", *command.split()]
            run = partial(subprocess.run, line, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            print(f"| `fastcvi {command}` | {duration(best_time(run, 1)[1])} |", flush=True)


if __name__ == "__main__":
    main()
