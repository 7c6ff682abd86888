"""The ways in: data frames beside the same numbers in an array, and the command line beside Python.

The peer is fastcvi itself, so a ratio of 1 would mean that the way in costs nothing.
"""

import io
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

import fastcvi
from benches.command_line import table
from benches.race import Race, Runners, blobs
from fastcvi._cli import main
from fastcvi._cli.writing import write_table


def columns_of(X):
    return {f"c{place}": np.ascontiguousarray(column) for place, column in enumerate(X.T)}


def as_polars(X):
    import polars

    return polars.DataFrame(columns_of(X))


FRAMES = {
    "pandas": lambda X: pd.DataFrame(np.asfortranarray(X)),
    "pandas in 32 blocks": lambda X: pd.DataFrame(columns_of(X), copy=False),
    "polars": as_polars,
    "Arrow": lambda X: pa.table(columns_of(X)),
}


def beside_array(name, container, data):
    X, labels = data()
    score, frame = getattr(fastcvi, name), FRAMES[container](X)
    return Runners(partial(score, frame, labels), {"our array": partial(score, X, labels)})


def flags():
    rng = np.random.default_rng(0)
    return rng.integers(0, 2, (10**6, 100), bool), rng.integers(0, 10, 10**6)


def many_sparse_clusters():
    rng = np.random.default_rng(0)
    X = sparse.random(100_000, 50_000, 20 / 50_000, "csr", random_state=rng) > 0
    labels = rng.integers(0, 15_000, X.shape[0])

    def product():
        return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels))))) @ X

    ours = partial(fastcvi.sledge_score, X, labels)
    return Runners(ours, {"SciPy, counts only": product}, lambda *_: None)


def in_python(command, path):
    """What the command prints, from `read_csv` and the library."""
    frame = pd.read_csv(path)
    labels = frame.pop("segment")
    if command == "score":
        return [fastcvi.compare(frame, {"segment": labels})]
    if command == "describe":
        return [fastcvi.describe(frame, labels)]
    selection = fastcvi.select_k(frame)
    return [selection, fastcvi.describe(frame, selection.labels)]


def command_line(command, shape):
    """In this process, and so without the start-up, which `command_line.py` times."""
    folder = TemporaryDirectory()
    with Path(folder.name, "wide.csv").open("wb") as file:
        write_table(table(*shape), file, ".csv")

    def ours():
        option = "--ignore" if command == "select" else "--labels"
        with redirect_stdout(io.StringIO()) as printed:
            main([command, f"{folder.name}/wide.csv", option, "segment"])
        return printed.getvalue()

    def theirs():
        return [str(result) for result in in_python(command, f"{folder.name}/wide.csv")]

    def check(printed, results):
        assert all(result.splitlines()[0] in printed for result in results)

    return Runners(ours, {"read_csv and the library": theirs}, check)


RACES = [
    *(
        Race(
            f"{name}, 1,000,000 x 32, {container}",
            0.77,
            partial(beside_array, name, container, partial(blobs, 10**6, 32)),
        )
        for name in ("calinski_harabasz_score", "davies_bouldin_score")
        for container in FRAMES
    ),
    *(
        Race(
            f"sledge_score, 1M x 100 bool, {container}",
            0.77,
            partial(beside_array, "sledge_score", container, flags),
        )
        for container in ("pandas", "polars", "Arrow")
    ),
    Race("sledge_score, sparse, 15,000 clusters, 100,000 x 50,000", 0.3, many_sparse_clusters),
    *(
        Race(f"fastcvi {command}, {title}", 0.5, partial(command_line, command, shape))
        for title, shape in [
            ("1,000 x 5,000 numbers", (1000, 1, 5000)),
            ("1,000 x 2,000 answers", (1000, 2000, 1)),
        ]
        for command in ("select", "score", "describe")
    ),
]
