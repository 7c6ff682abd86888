"""Which columns repeat another, and which are related to no other.

Clusters show either in one column's own distribution or in a dependence between columns. So a
column with neither is noise. One that only repeats another would pass for such a dependence.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._imputation import Floats

FALSE_ALARMS = 0.003
"""The chance, for each of three tests, that it finds a dependence among independent columns."""

_SAME = 0.98
"""A column repeats another that tells this much of it."""
_SAME_RANKS = 0.999
_ROWS_A_LEVEL = 5


class Screened(NamedTuple):
    originals: NDArray[np.intp]
    """For each column, the one that it repeats, or -1."""
    is_related: NDArray[np.bool_]


def group_dummies(marks: NDArray[np.bool_], weights: Floats) -> list[list[int]]:
    """Groups the flags, given as columns of `marks`, that are never set together.

    One-hot encoding leaves such columns, and they are one answer however many they are.
    """
    together = (marks.T * weights) @ marks
    counts = together.diagonal()
    families = _families(together - np.outer(counts, counts) / weights.sum())
    groups: list[list[int]] = []
    members = np.zeros(together.shape)
    for flag in np.argsort(-counts.round(6), kind="stable").tolist():
        known = members[: len(groups)]
        expected = (known @ counts) * (known @ together[flag] == 0) * counts[flag] / weights.sum()
        expected *= families[[group[0] for group in groups]] == families[flag]
        # Outside a family, only a lack of overlap that chance would not explain is a sign.
        is_sign = expected.max(initial=0) > (families[flag] < 0)
        place = int(expected.argmax()) if is_sign else len(groups)
        if place == len(groups):
            groups.append([])
        groups[place].append(flag)
        members[place, flag] = 1
    return groups


def _families(scatter: Floats) -> NDArray[np.intp]:
    """A number shared by flags that add up to a constant, or -1 for one in no such sum.

    Such sums tell a full set of dummies from flags that just belong to different clusters.
    """
    values, vectors = np.linalg.eigh(scatter)
    constant = vectors[:, values < 1e-9 * values.max(initial=0)]
    is_linked = np.abs(constant @ constant.T) > 1e-6
    return (
        np.where(is_linked.any(axis=1), is_linked.argmax(axis=1), -1)
        if len(values)
        else np.empty(0, np.intp)
    )


def bin_count(n_rows: float) -> int:
    """How many classes of equal frequency a number is cut into, so that a table's cells hold 12."""
    return int(np.clip(np.sqrt(n_rows / 12), 2, 6))


def screen(
    codes: NDArray[np.intp], ranks: Floats, is_number: NDArray[np.bool_], weights: Floats
) -> Screened:
    """`codes` and `ranks` are columns by rows, with -1 and NaN for gaps.

    A number's codes are its classes. Unordered categories have no ranks at all.
    """
    n_columns, widths = len(codes), codes.max(axis=1).clip(0) + 1
    starts, owners = widths.cumsum() - widths, np.arange(n_columns).repeat(widths)
    indicators = codes[owners] == (np.arange(len(owners)) - starts[owners])[:, None]
    has_rank = ranks == ranks
    terms = np.concatenate([indicators, np.where(has_rank, ranks - 0.5, 0)], dtype=np.float32)
    terms *= np.sqrt(weights, dtype=np.float32)
    products = (terms @ terms.T).astype(np.float64)
    counts, rank_sums = np.split(products[: len(owners)], [len(owners)], axis=1)
    rank_products = products[len(owners) :, len(owners) :]

    def by_column(table: Floats, axis: int) -> Floats:
        return np.asarray(np.add.reduceat(table, starts, axis=axis))

    margins = by_column(counts, 1)
    totals = by_column(margins, 0).clip(1e-9)
    sizes = counts.diagonal()
    levels = by_column(1.0 * (sizes > 0), 0)
    rank_squares = rank_products.diagonal().clip(1e-9)
    spearman = rank_products / np.sqrt(np.outer(rank_squares, rank_squares))

    # Whether the row's column tells the other: by Goodman and Kruskal's lambda, by the correlation
    # ratio of a number's ranks against the most that classes of these sizes allow, or by ranks.
    modes = np.maximum.reduceat(margins, starts, axis=0).T
    hits = by_column(np.maximum.reduceat(counts, starts, axis=1), 0)
    tells = (hits - modes > _SAME * (totals - modes) + 1e-3) & (
        totals > _ROWS_A_LEVEL * levels[:, None]
    )
    ratios = by_column(rank_sums**2 / sizes.clip(1e-9)[:, None], 0).T / rank_squares[:, None]
    most = 1 - by_column((sizes / totals.diagonal()[owners]) ** 3, 0)
    tells = np.where(is_number[:, None], ratios > _SAME * most, tells) & ~is_number
    tells |= np.abs(spearman) > _SAME_RANKS
    # What is told in a few rows only is not repeated.
    tells &= 2 * totals > totals.diagonal()
    originals = np.full(n_columns, -1)
    finest_first = np.lexsort([~has_rank.any(axis=1), -levels, ~is_number])
    for column in finest_first[tells[finest_first].sum(axis=1) > 0]:
        if originals[column] < 0:
            copies = tells[column] & (originals < 0) & (np.arange(n_columns) != column)
            originals[copies | np.isin(originals, np.flatnonzero(copies))] = column

    kept = originals < 0
    pairs = np.outer(kept, kept) & ~np.eye(n_columns, dtype=bool)
    expected = margins[:, owners] * margins[:, owners].T / totals[owners][:, owners]
    chi_square = by_column(by_column((counts - expected) ** 2 / expected.clip(1), 1), 0) * pairs
    freedom = np.outer(levels - 1, levels - 1).clip(1) * pairs
    count = int(kept.sum())
    for_pairs = -NormalDist().inv_cdf(FALSE_ALARMS / max(count * (count - 1), 1))
    is_related = (_normal_score(chi_square, freedom) > for_pairs).any(axis=1)
    is_related |= (np.abs(spearman) * pairs * np.sqrt(totals) > for_pairs).any(axis=1)
    # Weak ties to many columns add up, but columns that go together repeat one chance tie.
    shared = (chi_square - freedom).clip(0) / totals.clip(1) / np.sqrt(freedom.clip(1))
    repeats = 1 + shared.sum() / count
    overall = _normal_score(chi_square.sum(axis=1) / repeats, freedom.sum(axis=1) / repeats)
    return Screened(originals, is_related | (overall > -NormalDist().inv_cdf(FALSE_ALARMS / count)))


def _normal_score(chi_square: Floats, freedom: Floats) -> Floats:
    """By Wilson and Hilferty's approximation."""
    variance = 2 / 9 / freedom.clip(1)
    return np.asarray((np.cbrt(chi_square / freedom.clip(1)) - 1 + variance) / np.sqrt(variance))
