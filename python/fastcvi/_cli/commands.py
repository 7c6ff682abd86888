"""The commands and their options."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from .. import __version__
from .._kinds import KINDS
from .generate import generate

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_COUNT = click.IntRange(min=1)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _repeatable(name: str, metavar: str, text: str) -> Decorator:
    return click.option(name, multiple=True, metavar=metavar, help=f"{text} Repeatable.")


def _one_character(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    text = "\t" if text in ("tab", r"\t") else text
    if text is not None and (len(text.encode()) != 1 or text in '"\r\n'):
        raise click.BadParameter("give one ASCII character, or 'tab'")
    return text


def _column_kinds(
    context: click.Context, option: click.Parameter, entries: tuple[str, ...]
) -> list[tuple[str, Any]]:
    kinds = []
    for entry in entries:
        name, _, kind = entry.rpartition("=")
        if not name or not (kind in KINDS or "<" in kind):
            raise click.BadParameter(
                f"give COLUMN=KIND with one of {', '.join(KINDS)}, or an order: 'size=S<M<L'"
            )
        kinds.append((name, kind if kind in KINDS else [part.strip() for part in kind.split("<")]))
    return kinds


def _rows_or_share(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None or text.isdecimal():
        return text and int(text)
    with suppress(ValueError):
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 < share < 1:
            return share
    raise click.BadParameter("give a number of rows, or a share such as 5% or 0.05")


def _file_option(name: str, text: str) -> Decorator:
    return click.option(*name.split(), type=Path, metavar="FILE", help=text)


_file_options = _together(
    click.argument("file"),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of text."),
    click.option(
        "--jobs", type=_COUNT, metavar="N", help="Threads; by default, one for each core."
    ),
    _repeatable("--ignore", "A,B", "Leave out these columns."),
    _repeatable("--missing", "TEXT", "Another way in which the file says 'no value'."),
    click.option(
        "--header-row",
        type=click.IntRange(min=0),
        metavar="N",
        help="The row of column names, or 0 for none; found by default.",
    ),
    click.option(
        "--delimiter",
        callback=_one_character,
        metavar="CHAR",
        help="Found by default among comma, semicolon, tab and bar.",
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark; found by default."
    ),
    click.option(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="Such as cp1252 or utf-16; UTF-8 by default.",
    ),
    click.option("--sheet", metavar="NAME", help="The worksheet; the largest visible by default."),
)
_column_options = _together(
    _repeatable("--columns", "A,B", "Use only these columns."),
    _repeatable("--categorical", "A,B", "Read the numbers in these columns as categories."),
    click.option(
        "--kind",
        multiple=True,
        callback=_column_kinds,
        metavar="A,B=KIND",
        help=f"Say what columns are: {', '.join(KINDS)}, or an order such as 'S<M<L'. Repeatable.",
    ),
    click.option(
        "--weight", metavar="COLUMN", help="The column of survey weights, or of counts of rows."
    ),
)
_scoring_options = _together(
    _repeatable(
        "--index", "NAME", "Judge by this index, such as silhouette or dcvi; all holds a vote."
    ),
    click.option(
        "--metric", metavar="NAME", help="The distance; chosen by default to suit the columns."
    ),
    click.option(
        "--scale/--no-scale",
        default=None,
        help="Standardise the number columns, or leave them; decided by default from the data.",
    ),
)
_top_option = click.option(
    "--top", type=_COUNT, default=5, metavar="N", help="Descriptors for each cluster; 5 by default."
)
_report_option = _file_option("--report", "Write a self-contained HTML page.")
_profile_option = _file_option(
    "--profile", "Write every column's mean or shares by cluster, as .xlsx, .csv, .tsv or .parquet."
)
_output_option = _file_option(
    "--output -o", "Write the rows with their cluster, as .csv, .tsv, .parquet or .xlsx."
)
_K = click.IntRange(min=2)
_noise_option = click.option(
    "--noise-label",
    default="-1",
    metavar="LABEL",
    help="Leave out the rows with this label; -1 by default, '' for none.",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="fastcvi")
def commands() -> None:
    """How many clusters a table has, how good they are, and what each one means.

    FILE is CSV, TSV, Parquet, Feather, xlsx, SPSS, Stata or SAS, or - for standard input.
    """


@commands.command()
@_output_option
@_report_option
@_profile_option
@_file_option("--save", "Save the clusters as JSON, for 'assign' and fastcvi.load.")
@click.option("--k", "-k", type=_K, metavar="K", help="Make exactly this many clusters.")
@click.option("--min-k", type=_K, metavar="K", help="The fewest clusters to try; 2 by default.")
@click.option("--max-k", type=_K, metavar="K", help="The most clusters to try; open by default.")
@click.option(
    "--min-size",
    callback=_rows_or_share,
    metavar="SIZE",
    help="The smallest cluster, in rows or as a share such as 5%.",
)
@_repeatable("--by", "A,B", "Cluster by these columns alone; the others still describe.")
@click.option(
    "--stability/--no-stability",
    default=None,
    help="Test each cluster by resampling; by default only for a report.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="For all that is random; 0 by default.",
)
@_scoring_options
@_top_option
@_column_options
@_file_options
def select(**options: Any) -> None:
    """Find the number of clusters, and describe each."""
    from .analyses import run_select

    run_select(**options)


@commands.command()
@click.option(
    "--labels",
    multiple=True,
    required=True,
    metavar="COLUMN",
    help="A column that holds a clustering. Repeat it to compare several.",
)
@_noise_option
@_report_option
@_scoring_options
@_column_options
@_file_options
def score(**options: Any) -> None:
    """Score or compare clusterings that the table holds."""
    from .analyses import run_score

    run_score(**options)


@commands.command()
@click.option(
    "--labels", required=True, metavar="COLUMN", help="The column that holds the clustering."
)
@_noise_option
@_report_option
@_profile_option
@_top_option
@click.option(
    "--max-len",
    type=_COUNT,
    default=3,
    metavar="N",
    help="Conditions in one descriptor; 3 by default.",
)
@_column_options
@_file_options
def describe(**options: Any) -> None:
    """Say what sets each cluster apart."""
    from .analyses import run_describe

    run_describe(**options)


@commands.command()
@click.argument("model")
@_output_option
@click.option("--probability", is_flag=True, help="Add how likely each row's cluster is.")
@_file_options
def assign(**options: Any) -> None:
    """Give new rows the clusters that 'select --save' found.

    Without --output, the rows go to standard output as CSV.
    """
    from .assigning import run_assign

    run_assign(**options)


commands.add_command(generate)
