"""The rule's fitted constants, named as in docs/selection-rule.md.

`python -m benches.fit_rule` fits the `Settings`, and `benches.fit_verdict` the `Thresholds`.
"""

from typing import NamedTuple


class Settings(NamedTuple):
    most_skew: float = 1.0
    """A numeric column that is more skewed is transformed until it is not."""
    same_unit: float = 0.01
    """A few columns keep their geometry unless that moves neighbours apart by this share."""
    screens: bool = True
    """Whether redundant and unrelated columns are ignored."""
    balance: float = 0.34
    """The reward for the share of pairs of rows that are in different clusters."""
    least_balance: float = 0.2
    """The silhouette fades below this share, since splitting off outliers gives a high one."""
    minority: float = 0.6
    """The weight of the silhouette where a separated minority leaves few pairs to reward."""
    rare_group: float = 0.02
    """The reward for an isolated rare group, in so many columns that valleys count little."""
    rare_cut: float = 0.02
    """A group that loses this share of its links is not isolated."""
    cut: float = 0.32
    """The penalty for the share of links to near neighbours that leave a cluster."""
    separated_cut: float = 0.7
    """The further penalty where it is separated, and the silhouette no longer places its border."""
    valley: float = 1.25
    """The reward for pairs that a valley or a gap separates."""
    gap: float = 2.0
    """The further reward where it is a gap."""
    weak_border: float = 0.1
    """The penalty for a cluster whose weakest border has neither."""
    weak_power: float = 0.7
    """The penalty for several grows as this power of their number."""
    depth_power: float = 0.6
    """A valley counts as this power of its depth."""
    most_contact: float = 0.19
    """A border with more contact than this is no gap."""
    gap_ramp: float = 0.3
    """A gap counts in full once its contact is this share below that."""
    chance_links: float = 0.5
    """Added to each border, since a thin cluster may lack links by chance."""
    most_cut: float = 0.35
    """A cluster that loses this share of its links lies among others, mutual links or not."""
    gap_columns: float = 2
    """In more numeric columns than this, gaps count less and less."""
    valley_columns: float = 16
    """The same for valleys."""
    likelihood: float = 2.0
    """The reward for each nat a row that latent classes gain, in a table of categories alone."""
    parameters: float = 0.55
    """The share of BIC's penalty that is taken off that gain."""
    entropy: float = 0.45
    """The share of the labels' entropy that is taken off it too, in an overdispersed table."""
    fair_dispersion: float = 0.7
    """The dispersion of a table that latent classes fit. Twice as much is fully overdispersed."""


class Thresholds(NamedTuple):
    """What a border must show to be evidence of structure."""

    z: float = 2.85
    """For a valley that reaches 0."""
    shallow_z: float = 2.0
    """What a valley of no depth would need beyond that, since far more shallow ones are tried."""
    least_depth: float = 0.2
    valley_contact: float = 0.7
    """A border with more contact is no thinner than its clusters, whatever a projection shows."""
    crowding: float = 0.77
    """A cut through a bent group shows a valley in projection, but its border is no sparser."""
    crowding_columns: float = 4
    """In more columns the spacing of rows hardly varies with their density."""
    gap_contact: float = 0.09
    gap_links: float = 4
    """Added to a border before its gap is believed."""
    far_apart: float = 0.85
    """The silhouette of clusters that need no test. A handful of rows cannot pass one."""
    confirmed_shallow_z: float = 1.0
    """This and the next two apply where MST-DCVI, too, finds more than one cluster."""
    confirmed_crowding: float = 0.92
    confirmed_gap_contact: float = 0.2


SETTINGS, THRESHOLDS = Settings(), Thresholds()
