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

# codes.rs
def factorize_rows(rows: NDArray[np.uint8]) -> tuple[NDArray[np.uint32], NDArray[np.uintp]]: ...
def used_codes(x: NDArray[Any], count: int) -> NDArray[np.bool_]: ...
def whole_range(x: NDArray[Any], skip_nan: bool, n_jobs: int | None) -> tuple[int, int] | None: ...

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

# dcvi.rs
_Cores = tuple[int, NDArray[np.bool_], NDArray[np.int64]]

def density_cores(x: NDArray[Any], cosine: bool, n_jobs: int | None) -> _Cores: ...
def dcvi(
    x: NDArray[Any],
    cosine: bool,
    is_core: NDArray[np.bool_],
    representatives: NDArray[np.int64],
    labels: Partition,
    n_jobs: int | None,
) -> float: ...
def mst_dcvi(
    x: NDArray[Any], cosine: bool, n_jobs: int | None
) -> tuple[_Cores, NDArray[np.int64], NDArray[np.int64], list[tuple[int, float]]]: ...
def nearest_rows(
    x: NDArray[Any], known: int, cosine: bool, n_jobs: int | None
) -> NDArray[np.int64]: ...

# neighbour_indices.rs
def csp(x: NDArray[Any], cosine: bool, labels: Partition, n_jobs: int | None) -> float: ...
def cdr(
    x: NDArray[Any], cosine: bool, labels: Partition, averaged: bool, n_jobs: int | None
) -> float: ...
def dbcv(
    x: NDArray[Any], cosine: bool, labels: Partition, squared: bool, n_jobs: int | None
) -> float: ...
def lccv(
    x: NDArray[Any], cosine: bool, labelings: list[Partition], n_jobs: int | None
) -> list[float]: ...
