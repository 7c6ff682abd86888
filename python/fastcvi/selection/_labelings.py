"""Labels for every row of the table, from labels for the sample."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._candidates import Candidate
from ._evidence import Evidence
from ._strays import Codes, nearest_rows, renumbered

_ROWS_AT_ONCE = 8192


def extended(labels: Codes, evidence: Evidence, n_rows: int) -> Codes:
    """Other rows join their likeliest cluster, or for free-form clusters their nearest row's."""
    sample, model = evidence.sample, evidence.model
    result = np.full(n_rows, -1)
    result[sample.rows] = labels
    others = np.flatnonzero(result < 0)
    if not len(others):
        return result
    if sample.is_whole or evidence.of_gaps(labels) > evidence.of_bells(labels):
        result[others] = labels[nearest_rows(sample.numbers, sample.numbers_of(others))]
    else:
        sums = model.sums(labels)
        for chunk in np.split(others, range(_ROWS_AT_ONCE, len(others), _ROWS_AT_ONCE)):
            result[chunk] = model.log_joint(sums, sample.terms_of(chunk)).argmax(axis=0)
    return renumbered(result)


class Labelings(Mapping[Any, Codes]):
    """Each candidate's labels for all rows, extended from the sample when they are asked for."""

    def __init__(self, candidates: list[Candidate], sampled: Evidence | None, n_rows: int) -> None:
        self._labels = {c.name: c.labels for c in candidates if c.labels is not None}
        self._sampled, self._n_rows = sampled, n_rows

    def __getitem__(self, name: Any) -> Codes:
        labels = self._labels[name]
        if self._sampled is None:
            return labels.astype(np.int64)
        return extended(labels, self._sampled, self._n_rows)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def __repr__(self) -> str:
        return f"Labelings({list(self)})"
