"""The frequent itemsets of a table."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._chunks import ALL_ROWS
from ._counting import count_table, mine_features, reader
from ._table import check_count, check_fraction
from ._table.features import Categorical

if TYPE_CHECKING:
    import pandas as pd


def frequent_itemsets(
    X: Any,
    min_support: float = 0.5,
    use_colnames: bool = True,
    max_len: int | None = None,
    *,
    categorical: Categorical = False,
    n_jobs: int | None = None,
) -> "pd.DataFrame":
    """The sets of features that at least a share `min_support` of the rows have, by Apriori.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Columns of 0 and 1, text or categories; dense, sparse or Dask. A missing cell is absent.
    min_support : float from 0 to 1
        An itemset that no row has is never frequent.
    use_colnames : bool, default True
        If False, items are the positions of their columns, as mlxtend's are by default.
    max_len : int, optional
        The most features in an itemset.
    categorical : bool or list of column names
        Take the numbers in all columns, or in these, as codes for categories.
    n_jobs : int, optional
        The number of threads; by default, all that the process may use.

    Returns
    -------
    DataFrame
        With the columns and order of mlxtend's `apriori(X, use_colnames=True)`: `support`, and
        `itemsets`, frozensets of column names (positions for an array). A category is named
        "column=value", and a name that repeats becomes `(name, position)`.

    Raises
    ------
    ValueError
        If there are more than 2,000,000 frequent itemsets, or 10,000,000 candidates of one length.
    """
    import pandas as pd

    min_support = check_fraction("min_support", min_support)
    if max_len is not None:
        check_count("max_len", max_len)
    read = reader(categorical, stored_zeros=True)
    counted = count_table(X, ALL_ROWS, read, None, n_jobs)
    features, levels = mine_features(counted, min_support, max_len)
    layout = counted.counts.layout
    if not use_colnames:
        layout = layout._replace(names=range(len(layout.names)))
    names = layout.feature_names(features)
    if len(set(names)) < len(names):
        # Sets would merge features of the same name.
        columns = [column for column, _ in layout.explain(features)]
        uses = Counter(names)
        pairs = zip(names, columns, strict=True)
        names = [name if uses[name] == 1 else (name, column) for name, column in pairs]
    singles = np.arange(len(features), dtype=np.uint32)[:, None]
    sets = _core.name_sets([singles, *(level.itemsets for level in levels)], names)
    counts = [counted.counts.present[0, features], *(level.counts[0] for level in levels)]
    support = np.concatenate(counts) / counted.counts.n_rows
    return pd.DataFrame({"support": support, "itemsets": sets}, copy=False)
