"""Choosing k by a vote of many indices, as R's NbClust does."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from ._classical import ENTRIES
from ._entries import get_index

CATALOGUE = (
    "silhouette",
    "calinski_harabasz",
    "davies_bouldin",
    "dunn",
    # The generalised Dunn indices vote once, or they would outvote all others.
    *(each.name for each in ENTRIES if each.name == "gdi33" or not each.name.startswith("gdi")),
)
"""The names of the indices that vote."""


class Vote(NamedTuple):
    """The result of `vote`."""

    k: int | None
    """The k with most votes, the smaller of equals. None if no index could pick."""
    votes: dict[int, int]
    """For each k that has any, from most to fewest."""
    picks: dict[str, int | None]
    """Each index's own choice."""


def vote(
    ks: Iterable[int],
    scores: Mapping[str, Iterable[float | ValueError]],
    *,
    among: Container[int] | None = None,
) -> Vote:
    """Let each index pick k by its own rule, and count the picks.

    Parameters
    ----------
    ks : iterable of int
        The number of clusters of each labeling. The rules that read a curve need k = 1 and one k
        beyond the last of interest.
    scores : dict
        A result of `score_labelings`. An error in place of a score is passed over.
    among : range or set of int, optional
        The k that may be picked; the others only serve as their neighbours. By default, all.
    """
    ks = list(ks)
    picks = {name: get_index(name).pick(ks, values, among) for name, values in scores.items()}
    counts = Counter(sorted(k for k in picks.values() if k is not None))
    return Vote(
        max(counts, key=counts.__getitem__, default=None), dict(counts.most_common()), picks
    )
