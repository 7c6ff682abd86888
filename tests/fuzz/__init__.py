"""Coverage-guided fuzzing. Each target has `seeds()`, and `check(data, path)` for any bytes."""

import traceback
from contextlib import contextmanager
from pathlib import Path

import fastcvi


@contextmanager
def refusal_allowed():
    """Suppresses a `ValueError` that fastcvi words itself, and none that escapes from a library."""
    try:
        yield
    except ValueError as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        is_ours = Path(place.filename).is_relative_to(Path(fastcvi.__file__).parent)
        if not (is_ours and (place.line.startswith("raise") or "_core." in place.line)):
            raise
