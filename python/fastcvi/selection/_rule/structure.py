"""Whether clusters are distinct, overlap or are absent, judged at their borders."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .evidence import Measures
from .preparation import Prepared
from .settings import Settings

Structure = Literal["distinct", "overlapping", "none"]


class Standard(NamedTuple):
    """What a border must show. These were set by the rate of false claims on one-group tables."""

    z: float
    """For a valley that reaches 0."""
    shallow_z: float
    """What a valley of no depth would need beyond that, since far more shallow ones are tried."""
    crowding: float
    """A cut through a bent group shows a valley in projection, but its border is no sparser."""
    gap_contact: float


SURE = Standard(2.85, 2.0, 0.77, 0.09)
"""For a claim of structure, which any of many candidates may make."""
BACKED = Standard(2.85, 1.0, 0.92, 0.2)
"""The same where MST-DCVI, too, finds more than one cluster."""
SEEN = Standard(2.0, 0.0, 1.0, 0.2)
"""For each border of the winner, once there is structure."""

_LEAST_DEPTH = 0.2
_FAR_APART = 0.85
_VALLEY_CONTACT = 0.7
"""A border with more contact is no thinner than its clusters, whatever a projection shows."""
_CHANCE_LINKS = 4
_CROWDING_COLUMNS = 4
"""In more columns the spacing of rows hardly varies with their density."""


def structure(
    winner: Measures,
    rivals: list[Measures],
    prepared: Prepared,
    is_backed: bool,
    settings: Settings,
) -> Structure:
    splits = (
        has_split(each, BACKED if is_backed else SURE, settings) for each in [winner, *rivals]
    )
    # Unrelated categories cut any table into pieces, between which some valley will show.
    if prepared.is_lattice or not (prepared.has_related_categories or any(splits)):
        return "none"
    return "distinct" if _is_parted(winner, SEEN, settings).all() else "overlapping"


def has_split(found: Measures, standard: Standard, settings: Settings) -> bool:
    """Whether the clusters form two sets with a valley or a gap at each border between them."""
    groups = np.arange(len(found.sizes))
    # Each further cluster is one more chance to be set apart by luck.
    z = np.sqrt(standard.z**2 + 2 * np.log(len(groups) / 2))
    joined = found.pairs[~_is_parted(found, standard._replace(z=z), settings)]
    while (groups[joined[:, 0]] != groups[joined[:, 1]]).any():
        np.minimum.at(groups, joined.ravel(), groups[joined].min(axis=1).repeat(2))
        groups = groups[groups]
    return bool(groups.any())


def _is_parted(found: Measures, standard: Standard, settings: Settings) -> NDArray[np.bool_]:
    is_valley = found.zs >= standard.z + standard.shallow_z * (1 - found.depths)
    is_valley &= found.depths >= _LEAST_DEPTH
    if not found.n_categories:
        is_valley &= found.contacts < _VALLEY_CONTACT
        is_valley &= (found.crowdings < standard.crowding) | (found.n_numbers > _CROWDING_COLUMNS)
    contacts = found.contacts + _CHANCE_LINKS / found.section_links.clip(1e-9)
    # A handful of rows cannot make a valley sure, however far apart they lie.
    is_far = (found.silhouettes > _FAR_APART) & (found.sizes > 1)
    is_valley |= is_far[found.pairs].all(axis=1)
    return np.asarray(is_valley | ((contacts < standard.gap_contact) & (found.gaps(settings) == 1)))
