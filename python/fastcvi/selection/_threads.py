"""Limits on the threads of BLAS and OpenMP."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import Lock
from typing import Any

from .. import _core

_IS_LIMITED = Lock()


def limited_threads(n_jobs: int | None) -> AbstractContextManager[Any]:
    """Holds BLAS and OpenMP to `n_jobs` threads, if it is given."""
    if n_jobs is None:
        return nullcontext()
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[Any] = threadpool_limits(_core.thread_count(n_jobs))
    return limit


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For products just before work in the core, from which BLAS's idle threads would take cores.

    OpenBLAS has them spin for a tenth of a second after each call.
    """
    # Of two overlapping limits, the later would restore the earlier one for good.
    if not _IS_LIMITED.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _IS_LIMITED.release()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
