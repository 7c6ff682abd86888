"""Running a check on every code path that this machine has."""

from itertools import product

from fastcvi import _core


def on_every_path(compute, paths=(None,)):
    """The results of `compute(n_jobs)` on each instruction set and path, serial and threaded."""
    try:
        results = []
        for simd, path, n_jobs in product(_core.simd_levels(), paths, (1, 3)):
            _core.force(simd=simd, path=path, eager_threads=True)
            results.append(compute(n_jobs))
        return results
    finally:
        _core.force()
