"""Agreement as the information that one labeling gives about the other, in nats."""

from collections.abc import Callable
from math import inf, sqrt
from numbers import Real
from typing import Any

from ..._table import check_choice
from .contingency import from_matrix, read_contingency

_MEANS: dict[str, Callable[[float, float], float]] = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: sqrt(a * b),
    "min": min,
    "max": max,
}


def mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    contingency: Any = None,
    noise_label: object = None,
    n_jobs: int | None = None,
) -> float:
    """The mutual information of two labelings, in nats.

    A drop-in for scikit-learn's function. The parameters are those of `adjusted_rand_score`.
    With a `contingency` table of counts, the labels are not read.
    """
    if contingency is not None:
        return from_matrix(contingency).information()[2]
    return read_contingency(labels_true, labels_pred, noise_label, n_jobs).information()[2]


def normalized_mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    average_method: str = "arithmetic",
    noise_label: object = None,
    n_jobs: int | None = None,
) -> float:
    """The mutual information over a mean of the two entropies, from 0 to 1.

    A drop-in for scikit-learn's function. The parameters are those of `adjusted_rand_score`.
    `average_method` is "arithmetic", "geometric", "min" or "max".
    """
    check_choice("average_method", average_method, _MEANS)
    true, pred, shared = read_contingency(
        labels_true, labels_pred, noise_label, n_jobs
    ).information()
    if true == 0 or pred == 0:
        return float(true == pred)
    return min(shared / _MEANS[average_method](true, pred), 1.0)


def adjusted_mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    average_method: str = "arithmetic",
    noise_label: object = None,
    n_jobs: int | None = None,
) -> float:
    """The mutual information corrected for chance (Vinh, Epps and Bailey 2010), at most 1.

    A drop-in for scikit-learn's function, with the exact expectation. The parameters are those of
    `normalized_mutual_info_score`.
    """
    check_choice("average_method", average_method, _MEANS)
    table = read_contingency(labels_true, labels_pred, noise_label, n_jobs)
    pairs, in_true, in_pred, in_both = table.pair_counts()
    if in_true == in_pred == in_both:
        return 1.0
    # Beside one cluster, or only singletons, every shuffle has the same information.
    if {in_true, in_pred} & {0, pairs}:
        return 0.0
    (true, pred, shared), expected = table.information(), table.expected_information(n_jobs)
    return min((shared - expected) / (_MEANS[average_method](true, pred) - expected), 1.0)


def expected_mutual_information(
    contingency: Any, n_samples: int, *, n_jobs: int | None = None
) -> float:
    """The mean mutual information of random labelings with the margins of this table of counts.

    A drop-in for scikit-learn's function. `n_samples` is the sum of the table.
    """
    table = from_matrix(contingency)
    if (total := int(table.cells()[2].sum())) != n_samples:
        raise ValueError(f"n_samples is {n_samples}, but the table counts {total} rows")
    return table.expected_information(n_jobs)


def homogeneity_completeness_v_measure(
    labels_true: Any,
    labels_pred: Any,
    *,
    beta: float = 1.0,
    noise_label: object = None,
    n_jobs: int | None = None,
) -> tuple[float, float, float]:
    """Homogeneity, completeness and their harmonic mean (Rosenberg and Hirschberg 2007).

    A drop-in for scikit-learn's function. The parameters are those of `adjusted_rand_score`.
    A `beta` above 1 gives completeness more weight.
    """
    if not (isinstance(beta, (float, Real)) and 0 <= beta < inf):
        raise ValueError(f"beta must be a number of at least 0; got {beta!r}")
    true, pred, shared = read_contingency(
        labels_true, labels_pred, noise_label, n_jobs
    ).information()
    homogeneity, completeness = (min(shared / each, 1.0) if each else 1.0 for each in (true, pred))
    weighted = beta * homogeneity + completeness
    v_measure = (1 + beta) * homogeneity * completeness / weighted if weighted else 0.0
    return homogeneity, completeness, float(v_measure)


def homogeneity_score(
    labels_true: Any, labels_pred: Any, *, noise_label: object = None, n_jobs: int | None = None
) -> float:
    """How far each cluster holds one class only, from 0 to 1.

    A drop-in for scikit-learn's function. The parameters are those of `adjusted_rand_score`.
    """
    return homogeneity_completeness_v_measure(
        labels_true, labels_pred, noise_label=noise_label, n_jobs=n_jobs
    )[0]


def completeness_score(
    labels_true: Any, labels_pred: Any, *, noise_label: object = None, n_jobs: int | None = None
) -> float:
    """How far each class lies in one cluster only, from 0 to 1.

    A drop-in for scikit-learn's function. The parameters are those of `adjusted_rand_score`.
    """
    return homogeneity_completeness_v_measure(
        labels_true, labels_pred, noise_label=noise_label, n_jobs=n_jobs
    )[1]


def v_measure_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    beta: float = 1.0,
    noise_label: object = None,
    n_jobs: int | None = None,
) -> float:
    """The harmonic mean of homogeneity and completeness, from 0 to 1.

    A drop-in for scikit-learn's function. The parameters are those of
    `homogeneity_completeness_v_measure`.
    """
    return homogeneity_completeness_v_measure(
        labels_true, labels_pred, beta=beta, noise_label=noise_label, n_jobs=n_jobs
    )[2]
