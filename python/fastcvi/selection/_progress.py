"""Running many fits through joblib, with a progress bar once they take a while."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from ._threads import limited_threads

T = TypeVar("T")

_QUIET_SECONDS = 2
_TASKS_A_WORKER = 4


class Runner(NamedTuple):
    n_jobs: int | None
    progress: bool | str

    @property
    def threads(self) -> int | None:
        """For each task. A given `n_jobs` is spent on running tasks side by side."""
        return None if self.n_jobs is None else 1

    def run(self, title: str, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """The results in order. `joblib.parallel_config` chooses where the tasks run."""
        from joblib import Parallel, delayed, effective_n_jobs
        from tqdm import tqdm

        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        is_shown = self.progress is True or (self.progress and is_watched)
        delay = 0 if self.progress is True else _QUIET_SECONDS
        # Not every backend can yield results as they come, so the bar moves between batches.
        workers = effective_n_jobs(self.n_jobs)
        step = (_TASKS_A_WORKER * workers if workers > 1 else 1) if is_shown else len(tasks) or 1
        results: list[T] = []
        # Clusterers release the GIL, and processes would take longer to start than most fits.
        with (
            limited_threads(self.threads),
            Parallel(self.n_jobs, prefer="threads") as parallel,
            tqdm(None, title, len(tasks), leave=False, delay=delay, disable=not is_shown) as bar,
        ):
            for start in range(0, len(tasks), step):
                batch = tasks[start : start + step]
                results += parallel(delayed(_run)(task, self.threads) for task in batch)
                bar.update(len(batch))
        return results


def _run(task: Callable[[], T], threads: int | None) -> T:
    # OpenMP's limit holds only for the thread that sets it.
    with limited_threads(threads):
        return task()
