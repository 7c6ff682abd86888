from typing import Any, final

import numpy as np
from numpy.typing import NDArray

__version__: str

# agreement.rs
@final
class Contingency:
    def __new__(
        cls,
        left: NDArray[np.int64],
        right: NDArray[np.int64],
        rows: NDArray[np.int64],
        shape: tuple[int, int],
    ) -> Contingency: ...
    def cells(self) -> list[NDArray[np.int64]]: ...
    def pair_counts(self) -> list[int]: ...
    def adjusted_rand(self) -> float: ...
    def information(self) -> list[float]: ...
    def expected_information(self, n_jobs: int | None) -> float: ...

def contingency(left: Partition, right: Partition, n_jobs: int | None) -> Contingency: ...
def contingency_of_numbers(
    left: NDArray[Any], right: NDArray[Any], n_jobs: int | None
) -> Contingency | None: ...
def adjusted_rand_table(labelings: list[Partition], n_jobs: int | None) -> NDArray[np.float64]: ...

# bins.rs
BINS: int

def summarise_columns(x: NDArray[Any], size: int, n_jobs: int | None) -> NDArray[np.float64]: ...
def find_bins(
    x: NDArray[Any], edges: NDArray[np.float64], n_jobs: int | None
) -> NDArray[np.uint8]: ...

# call.rs
def thread_count(n_jobs: int | None) -> int: ...
def simd_levels() -> list[str]: ...
def force(
    *, simd: str | None = None, path: str | None = None, eager_threads: bool = False
) -> None: ...

# centroids.rs
_Floats = NDArray[np.float64]
_Sparse = tuple[NDArray[Any], NDArray[Any], NDArray[Any], int]
_Rows = NDArray[Any] | _Sparse
_Stream = _Rows | tuple[list[list[NDArray[Any]]], Any]
_Units = tuple[bool, float | None]
_Centres = tuple[_Floats, _Floats]

def largest_magnitude(x: _Stream, n_jobs: int | None) -> float: ...
def cluster_moments(
    x: _Stream, units: _Units, labels: Partition, n_jobs: int | None
) -> list[_Floats]: ...
def around_centres(
    name: str, x: _Stream, units: _Units, labels: Partition, centres: _Centres, n_jobs: int | None
) -> _Floats: ...
def radius_ratio_sums(
    x: _Stream,
    units: _Units,
    labels: Partition,
    places: NDArray[np.int32],
    centres: _Centres,
    n_jobs: int | None,
) -> _Floats: ...
def density_between(
    x: _Stream,
    units: _Units,
    labels: Partition,
    centres: _Centres,
    radius: float,
    n_jobs: int | None,
) -> float: ...
def centre_gaps(centres: _Centres, n_jobs: int | None) -> list[float]: ...
def log_determinant(matrix: _Floats) -> float: ...
def davies_bouldin(centres: _Centres, radii: _Floats, n_jobs: int | None) -> float: ...

# pairs.rs
_Measured = tuple[NDArray[Any], str]
TOP_EXPONENT: int

def check_distances(x: NDArray[Any], n_jobs: int | None) -> None: ...
def dunn_terms(x: _Measured, labels: Partition, n_jobs: int | None) -> list[float]: ...
def cluster_pairs(
    x: _Measured, labels: Partition, n_jobs: int | None
) -> tuple[_Floats, list[float]]: ...
def concordance(x: _Measured, labels: Partition, n_jobs: int | None) -> list[int]: ...
def within_sum_and_bounds(x: _Measured, labels: Partition, n_jobs: int | None) -> list[float]: ...

# silhouette.rs
_Placed = tuple[Partition, NDArray[np.int32]]

def silhouettes_from_pairs(
    x: _Rows, metric: str, labelings: list[Partition], n_jobs: int | None
) -> list[_Floats]: ...
def silhouette_from_tiles(x: _Measured, labels: Partition, n_jobs: int | None) -> _Floats: ...
def silhouettes_from_columns(
    x: NDArray[Any], numbers: int, labelings: list[Partition], n_jobs: int | None
) -> list[_Floats]: ...
def silhouette_from_moments(
    x: _Stream,
    units: _Units,
    labels: _Placed,
    clusters: tuple[_Centres, _Floats, _Floats, _Floats],
    n_jobs: int | None,
) -> _Floats: ...
def silhouette_from_counts(
    features: _Rows, labels: _Placed, counts: _Sparse, sizes: _Floats, n_jobs: int | None
) -> _Floats: ...
def silhouette_from_distances(
    distances: NDArray[Any], first_row: int, labels: Partition, n_jobs: int | None
) -> _Floats: ...
def sums_between(
    x: NDArray[Any],
    others: NDArray[Any],
    labels: Partition,
    metric: str,
    largest: float,
    n_jobs: int | None,
) -> _Floats: ...
def silhouette_of_rows(
    x: tuple[NDArray[Any], str], labels: Partition, rows: NDArray[np.uint32], n_jobs: int | None
) -> _Floats: ...
def silhouette_from_sums(
    sums: _Floats, labels: _Placed, sizes: _Floats, first_row: int
) -> _Floats: ...
def number_values(
    x: NDArray[Any], n_jobs: int | None
) -> tuple[NDArray[np.uint32], NDArray[np.uintp], list[int]]: ...

# clustering.rs
def kmeans(
    x: NDArray[Any],
    cosine: bool,
    weights: _Floats | None,
    ks: list[int],
    options: tuple[int, int, float, int],
    n_jobs: int | None,
) -> list[tuple[NDArray[np.uint32], _Floats, float]]: ...
def nearest_known(
    x: NDArray[Any], known: NDArray[Any], cosine: bool, n_jobs: int | None
) -> NDArray[np.uint32]: ...
def nearest_centres(
    x: NDArray[Any], centres: NDArray[Any], n_jobs: int | None
) -> NDArray[np.uint32]: ...

# codes.rs
def factorize_rows(rows: NDArray[np.uint8]) -> tuple[NDArray[np.uint32], NDArray[np.uintp]]: ...
def used_codes(x: NDArray[Any], count: int) -> NDArray[np.bool_]: ...
def whole_range(x: NDArray[Any], skip_nan: bool, n_jobs: int | None) -> tuple[int, int] | None: ...

# counts.rs
class NotBinary(ValueError): ...

def count_features(
    cells: Any, labels: Partition, n_jobs: int | None
) -> tuple[NDArray[np.uint32], NDArray[np.uint32] | None]: ...
def weigh_features(
    cells: Any, labels: Partition, n_jobs: int | None
) -> tuple[_Floats, _Floats | None]: ...
def particularize(supports: NDArray[Any], threshold: float) -> NDArray[np.float64]: ...
def sledge(
    counts: _Rows,
    sizes: NDArray[Any],
    bounds: tuple[float, float | None],
    weights: tuple[float, ...],
    aggregation: str | None,
    n_jobs: int | None,
) -> NDArray[np.float64]: ...
def cubage(
    present: _Rows,
    missing: NDArray[Any] | None,
    sizes: NDArray[Any],
    widths: NDArray[np.uintp],
    n_jobs: int | None,
) -> float: ...

# patterns.rs
@final
class Bitsets:
    def __new__(
        cls, cells: Any, labels: Partition, items: NDArray[np.uint32], n_jobs: int | None
    ) -> Bitsets: ...
    def count(
        self,
        items: NDArray[np.uint32],
        masks: NDArray[np.uint64],
        cluster_numbers: list[int],
        n_jobs: int | None,
    ) -> NDArray[Any]: ...

def frequent_in(
    counts: NDArray[Any], sizes: NDArray[Any], min_support: float
) -> NDArray[np.uint64]: ...
def next_candidates(
    items: NDArray[np.uint32], masks: NDArray[np.uint64], limit: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint64]] | None: ...
def name_sets(tables: list[NDArray[np.uint32]], names: list[Any]) -> NDArray[np.object_]: ...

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

# graph.rs
_Lists = tuple[NDArray[np.uint32], _Floats]

def neighbour_lists(
    x: _Rows, cosine: bool, k: int, seed: int | None, n_jobs: int | None
) -> _Lists: ...
def neighbour_modularity(
    x: _Rows,
    cosine: bool,
    labelings: list[Partition],
    k: int,
    resolution: float,
    n_jobs: int | None,
) -> list[float]: ...

@final
class Graph:
    @staticmethod
    def from_lists(lists: NDArray[np.uint32], weights: _Floats | None) -> Graph: ...
    @staticmethod
    def from_similarities(matrix: _Sparse) -> Graph: ...
    def __len__(self) -> int: ...
    def arrays(self) -> tuple[_Floats, NDArray[np.uint32], NDArray[np.uintp]]: ...
    def leiden(
        self, resolutions: list[float], iterations: int, seed: int, n_jobs: int | None
    ) -> list[NDArray[np.uint32]]: ...
    def modularity(
        self, labelings: list[NDArray[np.uint32]], resolution: float, n_jobs: int | None
    ) -> list[float]: ...

# partition.rs
@final
class Partition:
    def __len__(self) -> int: ...
    @property
    def codes(self) -> NDArray[np.int32]: ...
    @property
    def sizes(self) -> NDArray[np.int64]: ...
    @property
    def weights(self) -> _Floats | None: ...
    @property
    def masses(self) -> NDArray[Any]: ...
    def weighted(self, weights: _Floats) -> tuple[Partition, NDArray[np.uintp]]: ...

def encode_labels(
    labels: NDArray[Any], noise: int | None
) -> tuple[Partition, NDArray[np.int64]]: ...

# dcvi.rs
_Cores = tuple[int, NDArray[np.bool_], NDArray[np.int64]]

def density_cores(x: _Measured, n_jobs: int | None) -> _Cores: ...
def dcvi(
    x: _Measured,
    is_core: NDArray[np.bool_],
    representatives: NDArray[np.int64],
    labels: Partition,
    n_jobs: int | None,
) -> float: ...
def mst_dcvi(
    x: NDArray[Any],
    metric: str,
    least_rows: int | None,
    n_jobs: int | None,
    constants: dict[str, float] | None = None,
) -> tuple[_Cores, NDArray[np.int64], NDArray[np.int64], list[tuple[int, float]]]: ...
def mst_dcvi_constants() -> list[tuple[str, float]]: ...

# neighbour_indices.rs
def csp(x: _Measured, labels: Partition, n_jobs: int | None) -> float: ...
def disco(
    x: _Measured, labelings: list[Partition], min_points: int, n_jobs: int | None
) -> list[_Floats]: ...
def cdr(
    x: NDArray[Any], cosine: bool, labels: Partition, averaged: bool, n_jobs: int | None
) -> float: ...
def dbcv(
    x: _Measured, labels: Partition, squared: bool, dims: int, n_jobs: int | None
) -> float: ...
def cvnn(
    x: NDArray[Any],
    cosine: bool,
    labelings: list[Partition],
    n_neighbors: int,
    pooled: bool,
    n_jobs: int | None,
) -> list[list[float]]: ...
def lccv(
    x: NDArray[Any], cosine: bool, labelings: list[Partition], n_jobs: int | None
) -> list[float]: ...

# mixture.rs
_Terms = tuple[NDArray[np.float32], NDArray[np.int8], list[int], str]

def fit_mixtures(
    rows: _Terms,
    weights: NDArray[Any],
    noise: NDArray[Any],
    starts: list[NDArray[np.uint32]],
    options: tuple[int, float],
    n_jobs: int | None,
) -> list[tuple[NDArray[np.float32], float]]: ...
def mixture_labels(
    rows: _Terms, mixtures: list[NDArray[np.float32]], n_jobs: int | None
) -> list[NDArray[np.uint32]]: ...
def mixture_probabilities(
    rows: _Terms, mixture: NDArray[np.float32], n_jobs: int | None
) -> NDArray[np.float32]: ...

# separation.rs
def measure_separation(
    points: NDArray[np.float32],
    weights: NDArray[Any],
    noise: NDArray[Any],
    links: tuple[NDArray[np.uintp], NDArray[np.uint32], NDArray[np.float32]],
    labelings: list[NDArray[np.uint32]],
    n_jobs: int | None,
) -> list[tuple[_Floats, _Floats]]: ...
def column_valleys(
    columns: NDArray[Any], weights: NDArray[Any], windows: list[list[float]]
) -> list[float]: ...
