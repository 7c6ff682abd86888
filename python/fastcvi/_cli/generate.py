"""`fastcvi generate`."""

import sys
from pathlib import Path
from typing import Any

import click

_COUNT = click.IntRange(min=1)
_SHARE = click.FloatRange(0, 1)


@click.command(context_settings={"show_default": True})
@click.argument("kind", type=click.Choice(["catbird", "canard"]), default="catbird")
@click.option("--rows", type=_COUNT, default=1000, help="Shared equally among the clusters.")
@click.option("--clusters", "-k", type=_COUNT, default=3)
@click.option(
    "--size",
    "sizes",
    type=_COUNT,
    multiple=True,
    help="One cluster's rows; repeat it in place of --rows and --clusters.",
)
@click.option("--columns", type=_COUNT, default=30)
@click.option(
    "--own-columns",
    type=_COUNT,
    show_default="two thirds",
    help="catbird: correlated columns in each cluster.",
)
@click.option("--categories", type=_COUNT, show_default="4", help="canard: values in each column.")
@click.option(
    "--lmbd", type=float, show_default="catbird 0.8, canard 10", help="How marked the clusters are."
)
@click.option(
    "--eps", type=_SHARE, show_default="catbird 0.2, canard 0.3", help="The amount of noise."
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
@click.option(
    "--labels/--no-labels", default=True, help="Add the true cluster, as the column 'label'."
)
@click.option(
    "--output",
    "-o",
    type=Path,
    metavar="FILE",
    help="A .csv, .tsv, .parquet or .xlsx file, in place of CSV on standard output.",
)
def generate(
    kind: str,
    rows: int,
    clusters: int,
    sizes: tuple[int, ...],
    columns: int,
    own_columns: int | None,
    categories: int | None,
    seed: int,
    labels: bool,
    output: Path | None,
    **shape: Any,
) -> None:
    """Make a table with known clusters.

    catbird has 0/1 columns; canard has many-valued ones.
    """
    import numpy as np
    import pyarrow as pa

    from .._files import replacing
    from .._generators import canard, catbird
    from .writing import check_destinations, write_table

    check_destinations([], output=output)
    if not sizes and rows < clusters:
        raise ValueError(f"{rows} rows cannot fill {clusters} clusters")
    rate = sizes or [(rows + place) // clusters for place in reversed(range(clusters))]
    options = {name: value for name, value in shape.items() if value is not None}
    options |= {"random_state": seed, "dtype": np.min_scalar_type(categories or 1)}
    if kind == "catbird":
        if categories:
            raise ValueError("--categories is for canard; catbird's columns are 0 or 1")
        own = own_columns or max(2 * columns // 3, 1)
        if own > columns:
            raise ValueError(f"--own-columns cannot exceed --columns, which is {columns}")
        X, y = catbird(columns, [own] * len(rate), rate, **options)
    else:
        if own_columns:
            raise ValueError("--own-columns is for catbird; canard takes their share from --eps")
        X, y = canard(columns, categories or 4, rate, **options)

    named = {f"x{place}": column for place, column in enumerate(X.T)}
    table = pa.table(named | ({"label": y} if labels else {}))
    if output is None:
        write_table(table, sys.stdout.buffer, ".csv")
    else:
        with replacing(output) as file:
            write_table(table, file, output.suffix)
