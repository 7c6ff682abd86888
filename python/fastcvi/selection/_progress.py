"""Running many fits through joblib, with a progress bar once they take a while."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

T = TypeVar("T")

_QUIET_SECONDS = 2


class Runner(NamedTuple):
    n_jobs: int | None
    progress: bool | str

    def run(self, title: str, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """The results in order. `joblib.parallel_config` chooses where the tasks run."""
        # Clusterers release the GIL, and processes would take longer to start than most fits.
        parallel = Parallel(self.n_jobs, prefer="threads", return_as="generator")
        results = parallel(delayed(task)() for task in tasks)
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        if self.progress is True or (self.progress and is_watched):
            delay = 0 if self.progress is True else _QUIET_SECONDS
            results = tqdm(results, title, len(tasks), leave=False, delay=delay)
        return list(results)
