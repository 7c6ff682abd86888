"""The rule's fitted constants. `python -m benches.fit_rule` fits them, and leaves each one out."""

from typing import NamedTuple


class Settings(NamedTuple):
    most_skew: float = 1.0
    """A number that is more skewed is straightened until it is not."""
    same_unit: float = 0.01
    """A few numbers keep their geometry unless that parts neighbours by this much more."""
    screens: bool = True
    """Whether repeated and unrelated columns are set aside."""
    balance: float = 0.34
    """The reward for the share of pairs of rows that the clusters tell apart."""
    least_balance: float = 0.2
    """The silhouette fades below this share, since splitting off strays always gives a high one."""
    cut: float = 0.32
    """The price of the share of links to near neighbours that they cut."""
    valley: float = 1.25
    """The reward for pairs that a valley or a gap tells apart."""
    gap: float = 2.0
    """The further reward where it is a gap."""
    weak_border: float = 0.1
    """The price of a cluster whose weakest border has neither."""
    weak_power: float = 0.7
    """The price of several grows as this power of their number."""
    depth_power: float = 0.6
    """A valley counts as this power of its depth."""
    most_contact: float = 0.19
    """A border with more contact than this is no gap."""
    gap_columns: float = 2
    """In more numeric columns than this, gaps count less and less."""
    valley_columns: float = 16
    """The same for valleys."""
    likelihood: float = 2.0
    """The reward for each nat a row that latent classes gain, in a table of categories alone."""
    parameters: float = 0.55
    """The share of BIC's charge that is taken off that gain."""
    entropy: float = 0.45
    """The share of the labels' entropy that is taken off it too, where classes leave more dependence."""
    fair_dispersion: float = 0.7
    """What ample classes leave of a latent class table. Twice as much counts in full."""


SETTINGS = Settings()
