"""Whether clusters are distinct, overlap or are absent, judged at their borders."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .evidence import Measures
from .preparation import Prepared
from .settings import THRESHOLDS, Settings, Thresholds

Structure = Literal["distinct", "overlapping", "none"]

_WINNER_Z = 2.0
"""Once there is structure, the winner's borders are tested at the usual level."""


def structure(
    winner: Measures,
    rivals: list[Measures],
    prepared: Prepared,
    is_confirmed: bool,
    settings: Settings,
    thresholds: Thresholds = THRESHOLDS,
) -> Structure:
    """`is_confirmed` says whether MST-DCVI finds more than one cluster."""
    lenient = thresholds._replace(
        shallow_z=thresholds.confirmed_shallow_z,
        crowding=thresholds.confirmed_crowding,
        gap_contact=thresholds.confirmed_gap_contact,
    )
    needed = lenient if is_confirmed else thresholds
    splits = (_has_split(each, needed, settings) for each in [winner, *rivals])
    # Unrelated categories cut any table into pieces, between which some valley will show.
    if prepared.is_lattice or not (prepared.has_related_categories or any(splits)):
        return "none"
    needed = lenient._replace(z=_WINNER_Z, shallow_z=0, crowding=1)
    return "distinct" if _is_separated(winner, needed, settings).all() else "overlapping"


def _has_split(found: Measures, needed: Thresholds, settings: Settings) -> bool:
    """Whether the clusters form two sets with a valley or a gap at each border between them."""
    groups = np.arange(len(found.sizes))
    # Each further cluster is one more chance to be separated by luck.
    z = np.sqrt(needed.z**2 + 2 * np.log(len(groups) / 2))
    joined = found.pairs[~_is_separated(found, needed._replace(z=z), settings)]
    while (groups[joined[:, 0]] != groups[joined[:, 1]]).any():
        np.minimum.at(groups, joined.ravel(), groups[joined].min(axis=1).repeat(2))
        groups = groups[groups]
    return bool(groups.any())


def _is_separated(found: Measures, needed: Thresholds, settings: Settings) -> NDArray[np.bool_]:
    is_valley = found.zs >= needed.z + needed.shallow_z * (1 - found.depths)
    is_valley &= found.depths >= needed.least_depth
    if not found.n_categories:
        is_valley &= found.contacts < needed.valley_contact
        if found.n_numbers <= needed.crowding_columns:
            is_valley &= found.crowdings < needed.crowding
    is_far = (found.silhouettes > needed.far_apart) & (found.sizes > 1)
    contacts = found.contacts + needed.gap_links / found.section_links.clip(1e-9)
    is_gap = (contacts < needed.gap_contact) & (found.gaps(settings) == 1)
    return np.asarray(is_valley | is_gap | is_far[found.pairs].all(axis=1))
