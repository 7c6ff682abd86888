"""`compare`: which of several clusterings of a table is best."""

from typing import Any

from .._table import read_labels
from .._table.labelings import name_labelings
from .._table.schema import Categorical, Kinds
from ._candidates import Candidate
from ._criteria import Resampling, default_criteria, read_criteria
from ._encoding import Encoding
from ._ranking import Ranking
from ._results import Comparison
from ._scoring import Scorer


def compare(
    X: Any,
    labelings: Any,
    *,
    indices: Any = None,
    metric: Any = None,
    categorical: Categorical = False,
    kinds: Kinds = None,
    scale: bool | str = "auto",
    noise_label: object = -1,
    n_jobs: int | None = None,
) -> Comparison:
    """Score clusterings of X with the indices that suit it, and rank them.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Numbers, text or both, with or without missing cells.
    labelings : dict of array-like of shape (n_rows,)
        The candidates by name. A list, or a data frame with one in each column, also works.
    indices : str or list of str, optional
        Names from `fastcvi.registry.INDICES`, or "evidence"; several rank by mean rank.
        By default the evidence ranks, as in `select_k`, and other indices are shown beside it.
    metric : str or callable, optional
        For the indices. The default is Hamming for categories and Euclidean for the rest.
    categorical : bool or list of column names, default False
        The numeric columns that hold codes.
    kinds : dict, optional
        What some columns are, where the guess is wrong: `{"zip": "category"}`, or the levels of a
        rating in order.
    scale : "auto" or bool, default "auto"
        Whether the indices see standardised numbers. "auto" does so if X also has text.
    noise_label : default -1
        Rows with this label are in no cluster.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    Comparison
        With `table` from best to worst, `best`, `winners`, `verdict` and `plot()`.
    """
    encoding = Encoding(X, categorical, scale, metric, True, indices is not None, kinds)
    criteria = default_criteria(encoding) if indices is None else read_criteria(indices)
    for name, criterion in criteria.items():
        if isinstance(criterion, Resampling):
            raise ValueError(f"{name!r} clusters the data itself, so it works only in select_k")
    candidates = [
        _read_candidate(name, labels, encoding.n_rows, noise_label)
        for name, labels in name_labelings(labelings)
    ]
    if not candidates:
        raise ValueError('labelings is empty; pass one or more clusterings, as {"name": labels}')
    scorer = Scorer(encoding, metric is not None, 0, n_jobs)
    ranking = Ranking(candidates, scorer, indices is not None)
    deciding = ranking.add_all(criteria, {})
    table = ranking.table(list(criteria), deciding).drop(columns="method").sort_values("rank")
    best = table.index[0] if ranking.can_win else None
    return Comparison(table, best, ranking.winners, criteria, encoding, ranking.n_scored, deciding)


def _read_candidate(name: Any, labels: Any, n_rows: int, noise_label: object) -> Candidate:
    try:
        return Candidate(name, read_labels(labels, n_rows, noise_label, 0).partition.codes)
    except ValueError as error:
        return Candidate(name, None, problem=str(error))
