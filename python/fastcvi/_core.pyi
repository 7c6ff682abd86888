from typing import Any, final

import numpy as np
from numpy.typing import NDArray

__version__: str

# call.rs
def thread_count(n_jobs: int | None) -> int: ...
def simd_levels() -> list[str]: ...
def force(
    *, simd: str | None = None, path: str | None = None, eager_threads: bool = False
) -> None: ...

# generate.rs
def catbird(
    parameters: tuple[int, list[int], float, float],
    sizes: list[int],
    out: NDArray[Any],
    state: tuple[NDArray[np.uint32], int, float | None],
    n_jobs: int | None,
) -> tuple[NDArray[np.uint32], int, float | None]: ...
def canard(
    parameters: tuple[int, int, int, float],
    sizes: list[int],
    out: NDArray[Any],
    state: tuple[NDArray[np.uint32], int, float | None],
) -> tuple[NDArray[np.uint32], int, float | None]: ...

# partition.rs
@final
class Partition:
    @property
    def codes(self) -> NDArray[np.int32]: ...
    @property
    def sizes(self) -> NDArray[np.int64]: ...

def encode_labels(
    labels: NDArray[Any], noise: int | None
) -> tuple[Partition, NDArray[np.int64]]: ...
