"""`compare`: which of several clusterings of a table is best."""

from collections.abc import Iterable
from typing import Any

from .._table import read_labels
from .._table.labelings import name_labelings
from .._table.schema import Categorical, Kinds
from ._arguments import read_sample_weight
from ._criteria import Resampling, deciding_criteria, default_criteria, read_criteria
from ._encoding import Encoding
from ._labels import Candidate
from ._pool import CandidatePool, options_for, rows_seen
from ._ranking import Ranking
from ._results import Comparison
from ._rule.default_rule import DefaultRule
from ._rule.sample import Options
from ._threads import limited_threads


def compare(
    X: Any,
    labelings: Any,
    *,
    indices: Any = None,
    metric: Any = None,
    graph: Any = None,
    categorical: Categorical = False,
    kinds: Kinds = None,
    columns: Iterable[Any] | None = None,
    scale: bool | str = "auto",
    sample_weight: Any = None,
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> Comparison:
    """Score clusterings of X with the indices that suit it, and rank them.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Numbers, text or both, with or without missing cells. With metric="precomputed", distances.
    labelings : dict of array-like of shape (n_rows,)
        The candidates by name. A list, or a data frame with one in each column, also works.
    indices : str or list of str, optional
        Names from `fastcvi.registry.INDICES`, or "evidence"; several rank by mean rank. With "all",
        each classical index votes for a candidate.
        By default the evidence ranks, as in `select_k`, and other indices are shown beside it.
    metric, graph, categorical, kinds, columns, sample_weight
        As in `select_k`.
    scale : "auto" or bool, default "auto"
        Whether the indices see standardised numbers. "auto" does so if X also has text.
    noise_label : default -1
        Rows with this label are in no cluster.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    Comparison
        With `table` from best to worst, `best`, `alternatives`, `winners`, `verdict` and `plot()`.
    """
    with limited_threads(n_jobs):
        encoding = Encoding(
            X, categorical, scale, metric, True, indices is not None, kinds, columns, n_jobs
        )
        criteria = (
            default_criteria(encoding, graph, metric)
            if indices is None
            else read_criteria(indices, metric, sample_weight is not None)
        )
        for name, criterion in criteria.items():
            if isinstance(criterion, Resampling):
                raise ValueError(f"{name!r} clusters the data itself, so it works only in select_k")
        candidates = [
            _read_candidate(name, labels, encoding, noise_label)
            for name, labels in name_labelings(labelings)
        ]
        if not candidates:
            raise ValueError(
                'labelings is empty; pass one or more clusterings, as {"name": labels}'
            )
        weights = read_sample_weight(sample_weight, encoding.n_rows)
        options = options_for(encoding, Options(scale, metric, graph, weights, 0, n_jobs))
        deciding = deciding_criteria(criteria, indices is not None)
        pool = CandidatePool(
            candidates,
            encoding,
            DefaultRule(encoding.table, options),
            options,
            most_rows=rows_seen(deciding, indices is not None),
        )
        return Comparison(Ranking(pool, criteria, deciding, {}))


def _read_candidate(name: Any, labels: Any, encoding: Encoding, noise_label: object) -> Candidate:
    try:
        found = read_labels(
            labels, encoding.n_rows, noise_label, 0, X=encoding.table.source.container
        )
    except ValueError as error:
        return Candidate(name, None, problem=str(error))
    return Candidate(name, found.partition.codes)
