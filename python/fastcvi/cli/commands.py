"""The commands and their options."""

import click

from .. import __version__
from .generate import generate


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="fastcvi")
def commands() -> None:
    """How many clusters a table has, how good they are, and what each one means."""


commands.add_command(generate)
