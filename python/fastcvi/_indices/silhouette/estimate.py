"""The mean silhouette to a tolerance, from sampled rows that are each scored against all rows."""

import operator
from collections.abc import Callable
from math import ceil, hypot, sqrt
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._chunks import read_source
from ..._table import Labels, read_rows, read_stream
from ..._table.schema.overrides import Categorical
from .equivalents import with_equivalent_metric
from .routes import mean_coefficient, native_name, silhouettes, squared_coefficients
from .sampling import Sampler, sampler_for

PILOT_ROWS = 48
"""Scored only to learn the variance. Leaving them out keeps the sample size from causing a bias."""
VARIANCE_MARGIN = 1.5
"""How far the variance may exceed the pilot's before a second sample is needed."""
UNSEEN_ERROR, UNSEEN_ERROR_WITH_CONTROL = 1.5, 0.3
"""A sample of m rows can miss a group of 3 in every m. The interval allows for such a group whose
coefficients are this far from what the rest, or the control variate, would suggest."""
EXACT_SHARE = 1 / 3
"""The exact route measures each pair once, so it is no slower than sampling this share of rows."""


class SilhouetteEstimate(NamedTuple):
    """An estimate of the mean silhouette.

    Attributes
    ----------
    value : float
    low, high : float
        A 95% confidence interval. Both equal `value` if that is exact.
    """

    value: float
    low: float
    high: float


def silhouette_estimate(
    X: Any,
    labels: Any,
    *,
    tolerance: float = 0.005,
    random_state: Any = 0,
    metric: str | Callable[..., float] = "euclidean",
    categorical: Categorical = False,
    noise_label: object = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> SilhouetteEstimate:
    """The mean silhouette with a 95% interval, in time linear in the number of rows.

    Some hundreds of random rows are scored against all rows. Unlike `sample_size`, that is unbiased
    and sees the smallest clusters. Where the exact value is about as quick, it is returned.

    Parameters
    ----------
    X, labels, metric, categorical, noise_label, n_jobs, **kwds
        As for `silhouette_score`.
    tolerance : float, default 0.005
        The interval reaches at most this far to either side of the value.
    random_state : int, Generator, RandomState or None, default 0
    """
    if isinstance(tolerance, bool) or not isinstance(tolerance, (float, Real)) or not tolerance > 0:
        raise ValueError(f"tolerance must be a number above 0; got {tolerance!r}")
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    rng, source = np.random.default_rng(random_state), read_source(X, labels, noise_label, n_jobs)
    if categorical is False:
        [source], metric = with_equivalent_metric([source], metric, native_name(metric, kwds))
    name = native_name(metric, kwds)
    has_control = name in ("euclidean", "manhattan")
    unseen = 3 * (UNSEEN_ERROR_WITH_CONTROL if has_control else UNSEEN_ERROR)

    sampler = sampler_for(source, (X, labels, noise_label), metric, categorical, kwds)
    n_rows = int(source.sizes.sum()) if sampler else 0
    if sampler and _sample_size(0, unseen, tolerance) <= EXACT_SHARE * n_rows:
        known, control = 0.0, None
        if has_control:
            control = _control_variate(squared_coefficients(source, False))
            known = source.reduce(
                read_stream, lambda *part: np.nansum(control(*part)), operator.add
            )
        variance = _residuals(sampler, control, PILOT_ROWS, rng).var()
        residuals = np.empty(0)
        while (size := _sample_size(variance, unseen, tolerance)) <= EXACT_SHARE * n_rows:
            more = max(size - len(residuals), PILOT_ROWS)
            residuals = np.append(residuals, _residuals(sampler, control, more, rng))
            variance, value = residuals.var(ddof=1), float(known / n_rows + residuals.mean())
            reach = hypot(2 * sqrt(variance / len(residuals)), unseen / len(residuals))
            if reach <= tolerance:
                return SilhouetteEstimate(value, max(value - reach, -1), min(value + reach, 1))
    exact = mean_coefficient(silhouettes([source], metric, categorical, kwds)[0], source)
    return SilhouetteEstimate(exact, exact, exact)


Coefficients = Callable[[Any, Labels], NDArray[np.float64]]


def _control_variate(squared: Coefficients) -> Coefficients:
    """The coefficient with root mean squares in place of mean distances, in linear time."""

    def coefficients(x: Any, labels: Labels) -> NDArray[np.float64]:
        found = squared(x, labels)
        return np.asarray(np.sign(found) * (1 - np.sqrt(np.maximum(1 - np.abs(found), 0))))

    return coefficients


def _residuals(
    sampler: Sampler, control: Coefficients | None, size: int, rng: "np.random.Generator"
) -> NDArray[np.float64]:
    exact, rows, labels = sampler(size, rng)
    residuals = exact if control is None else exact - control(read_rows(rows), labels)
    return np.asarray(residuals[labels.partition.codes >= 0])


def _sample_size(variance: float, unseen: float, tolerance: float) -> int:
    """The m at which 4 variance / m + (unseen / m)² is the tolerance squared, with a margin."""
    # Any smaller tolerance asks for the exact value as well, and its square could underflow.
    spread, tolerance = 2 * VARIANCE_MARGIN * variance, min(max(tolerance, 1e-30), 1)
    return max(ceil((spread + hypot(spread, unseen * tolerance)) / tolerance**2), PILOT_ROWS)
