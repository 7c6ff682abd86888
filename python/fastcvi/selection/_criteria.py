"""What candidates can be ranked by: the evidence, an index, a resampling, or their vote."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..registry import CATALOGUE, INDICES, Index
from ._cnak import CNAK
from ._consensus import Consensus
from ._encoding import Encoding
from ._gap import Gap


class EvidenceCriterion(NamedTuple):
    name: str = "evidence"
    title: str = "Evidence"
    higher_is_better: bool = True


EVIDENCE = EvidenceCriterion()


class VoteCriterion(NamedTuple):
    name: str = "votes"
    title: str = "Votes"
    higher_is_better: bool = True


VOTES = VoteCriterion()

Resampling = Gap | CNAK | Consensus
Criterion = Index | EvidenceCriterion | VoteCriterion | Resampling


def read_criteria(
    indices: Any, metric: Any = None, has_weights: bool = False
) -> dict[str, Criterion]:
    """One name or criterion, or several. "all" is the catalogue, as far as it takes the options."""
    known: dict[str, Criterion] = {each.name: each for each in (Gap(), CNAK(), Consensus())}
    known = {EVIDENCE.name: EVIDENCE, **INDICES, **known}
    is_one = isinstance(indices, (str, Criterion)) or not isinstance(indices, Iterable)
    criteria: dict[str, Criterion] = {}
    for each in [indices] if is_one else indices:
        if isinstance(each, str) and each == "all":
            voters = {name: INDICES[name] for name in _taking(CATALOGUE, metric, has_weights)}
            criteria = {VOTES.name: VOTES, **criteria, **voters}
            continue
        criterion = known.get(each) if isinstance(each, str) else each
        if not isinstance(criterion, Criterion):
            names = ", ".join(map(repr, ["all", *known]))
            raise ValueError(f"indices holds {each!r}; choose among {names}")
        criteria[criterion.name] = criterion
    if not criteria:
        raise ValueError("indices is empty; name at least one, or pass None for the default rule")
    return criteria


def deciding_criteria(criteria: dict[str, Criterion], is_named: bool) -> list[str]:
    if not is_named:
        return [EVIDENCE.name]
    return [VOTES.name] if VOTES.name in criteria else list(criteria)


def needs_neighbours(criteria: dict[str, Criterion]) -> bool:
    """Whether some index judges each k by k - 1 and k + 1. CDR's rule needs only the range."""
    return any(isinstance(c, Index) and c.reads_curve and not c.by_ratio for c in criteria.values())


def default_criteria(encoding: Encoding, graph: Any, metric: Any) -> dict[str, Criterion]:
    """The evidence, which decides, and the indices that suit the data, as second opinions."""
    if encoding.is_categorical:
        names = ["sledge", "cubage"]
    elif encoding.metric == "cosine" or encoding.is_wide or graph is not None:
        names = ["modularity"]
    else:
        has_variables = bool(encoding.schema.variables)
        names = ["calinski_harabasz", "davies_bouldin", *([] if has_variables else ["dcvi"])]
    suited = names if graph is not None else _taking(names, metric, False)
    return read_criteria([EVIDENCE, "silhouette", *suited])


def _taking(names: Iterable[str], metric: Any, has_weights: bool) -> list[str]:
    """The indices that take the user's metric and weights, if there are any."""
    return [
        index.name
        for index in map(INDICES.__getitem__, names)
        if (metric is None or index.metrics is None or metric in index.metrics)
        and (index.takes_weights or not has_weights)
    ]
