"""The `fastcvi` command. Whatever is slow to import loads after the arguments are parsed."""

import atexit
import gc
import io
import sys
from importlib.util import find_spec
from typing import NoReturn

from .._text import printable

_NEEDED = (
    "click",
    "jinja2",
    "matplotlib",
    "pyarrow",
    "pyreadstat",
    "python_calamine",
    "xlsxwriter",
)


def main(arguments: list[str] | None = None) -> None:
    if not all(map(find_spec, _NEEDED)):
        _fail('the command line needs its extra: pip install "fastcvi[cli]"')
    if arguments is None:
        _spare_the_collector()
    import click

    from .commands import commands

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands.main(arguments, "fastcvi", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        sys.exit(130)
    except OSError as error:
        _fail(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except (ValueError, MemoryError) as error:
        _fail(str(error) or "there is not enough memory")
    except Exception as error:
        _fail(f"unexpected {type(error).__name__}: {error}")


def _spare_the_collector() -> None:
    """Searching the imported libraries for garbage, as they load and at exit, would take a fifth
    of a short run."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def _fail(message: str, status: int = 1) -> NoReturn:
    print("fastcvi:", printable(" ".join(message.split())), file=sys.stderr)
    sys.exit(status)
