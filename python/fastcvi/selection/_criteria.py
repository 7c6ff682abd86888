"""What candidates can be ranked by: the evidence, an index of the registry, or a resampling."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..registry import INDICES, Index
from ._cnak import CNAK
from ._consensus import Consensus
from ._encoding import Encoding
from ._gap import Gap


class EvidenceCriterion(NamedTuple):
    name: str = "evidence"
    title: str = "Evidence"
    higher_is_better: bool = True


EVIDENCE = EvidenceCriterion()

Resampling = Gap | CNAK | Consensus
Criterion = Index | EvidenceCriterion | Resampling


def read_criteria(indices: Any) -> dict[str, Criterion]:
    """One name or criterion, or several."""
    known: dict[str, Criterion] = {each.name: each for each in (Gap(), CNAK(), Consensus())}
    known = {EVIDENCE.name: EVIDENCE, **INDICES, **known}
    is_one = isinstance(indices, (str, Criterion)) or not isinstance(indices, Iterable)
    criteria = {}
    for each in [indices] if is_one else indices:
        criterion = known.get(each) if isinstance(each, str) else each
        if not isinstance(criterion, Criterion):
            raise ValueError(f"indices holds {each!r}; choose among {', '.join(map(repr, known))}")
        criteria[criterion.name] = criterion
    if not criteria:
        raise ValueError("indices is empty; name at least one, or pass None for the default rule")
    return criteria


def default_criteria(encoding: Encoding, graph: Any) -> dict[str, Criterion]:
    """The evidence, which decides, and the indices that suit the data, as second opinions."""
    if encoding.is_categorical:
        names = ["sledge", "cubage"]
    elif encoding.metric == "cosine" or encoding.is_wide or graph is not None:
        names = ["modularity"]
    else:
        has_variables = bool(encoding.schema.variables)
        names = ["calinski_harabasz", "davies_bouldin", *([] if has_variables else ["dcvi"])]
    return read_criteria([EVIDENCE, "silhouette", *names])
