"""The outcome in one or two sentences."""

from typing import Any

from ._printing import listed
from ._rule.structure import Structure

_MEANINGS = {
    "distinct": "natural groups, each separated from the others by a gap or a valley in density",
    "overlapping": "useful segments with soft borders",
}


def of_selection(k: int, structure: Structure, basis: str, alternative_ks: list[int]) -> str:
    """`basis` names the indices that chose, if the default rule did not."""
    if structure == "none":
        cut = f" Use the split into {k} only as a cut, and do not trust it."
        return "No clear clusters: the rows form one group." + cut * (k > 1)
    sentence = (
        f"{k} {structure} clusters{f', chosen {basis}' * bool(basis)}: {_MEANINGS[structure]}."
    )
    splits = [
        f"a {'coarser' if other < k else 'finer' if other > k else 'different'} split into {other}"
        for other in dict.fromkeys(alternative_ks)
    ]
    if not splits:
        return sentence
    others = _nearly_as_good(splits)
    return f"{sentence} {others[0].upper()}{others[1:]}"


def of_comparison(best: Any, basis: str, beats_chance: bool, alternatives: list[Any]) -> str:
    if best is None:
        return "No candidate can win; the table gives the reason for each."
    sentence = f"The best clustering is {best}, {basis or 'by the evidence'}"
    if not beats_chance:
        return f"{sentence}. Even so, one group describes the table better than any candidate."
    return f"{sentence}; {_nearly_as_good(alternatives)}" if alternatives else f"{sentence}."


def _nearly_as_good(names: list[Any]) -> str:
    return f"{listed(names)} {'is' if len(names) == 1 else 'are'} nearly as good."
