"""What `compare` and `select_k` return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _printing as printing
from ._criteria import EVIDENCE, Criterion
from ._encoding import Encoding


@dataclass(eq=False, repr=False)
class Comparison:
    """Clusterings of one table, scored and ranked.

    Attributes
    ----------
    table : DataFrame
        A row for each candidate: its `k`, its share of `noise`, a column for each index, its
        `rank`, and any `problem` that kept it from being scored or from winning.
    best
        The name of the candidate with rank 1; None if no candidate can win.
    winners : dict
        Each index's own favourite.
    indices : dict
        Each index by column name, with its `title` and `higher_is_better`.
    encoding : Encoding
        How each column was treated.
    n_scored : int
        The number of rows that the scores in `table` rest on.
    """

    table: pd.DataFrame
    best: Any
    winners: dict[str, Any]
    indices: dict[str, Criterion]
    encoding: Encoding
    n_scored: int
    _deciding: list[str]

    @property
    def verdict(self) -> str:
        """The outcome in a few sentences."""
        if self.best is None:
            return "No candidate can win; the table gives the reason for each."
        sentences = [f"The best clustering is {self.best}, {self._ground()}."]
        if EVIDENCE.name in self.indices and self.table[EVIDENCE.name].max() <= 0:
            sentences.append("Even so, one group describes the table better than any candidate.")
        return " ".join(sentences + self._dissent())

    def plot(self, **options: Any) -> Any:
        """A matplotlib figure of each index's scores; see `fastcvi.plot.plot_scores`."""
        from ..plot import plot_scores

        return plot_scores(self, **options)

    def _ground(self) -> str:
        if self._deciding == [EVIDENCE.name]:
            return "by the evidence"
        titles = [self.indices[name].title for name in self._deciding]
        return (
            f"by {titles[0]}" if len(titles) == 1 else f"by mean rank on {printing.listed(titles)}"
        )

    def _favourite(self, name: Any) -> str:
        return str(name)

    def _dissent(self) -> list[str]:
        backers: dict[str, list[str]] = {}
        for index, name in self.winners.items():
            backers.setdefault(self._favourite(name), []).append(self.indices[index].title)
        backers.pop(self._favourite(self.best), None)
        if not backers:
            return ["All indices agree."] if len(self.winners) > 1 else []
        clauses = [
            f"{printing.listed(titles)} {'prefers' if len(titles) == 1 else 'prefer'} {favourite}"
            for favourite, titles in backers.items()
        ]
        return ["; ".join(clauses) + "."]

    def _digest(self) -> pd.DataFrame:
        return self.table

    def __repr__(self) -> str:
        return printing.as_text(self.verdict, self._digest(), self._notes())

    def _repr_html_(self) -> str:
        return printing.as_html(self.verdict, self._digest(), self._notes())

    def _notes(self) -> list[str]:
        notes = printing.encoding_notes(self.encoding)
        if self.n_scored < self.encoding.n_rows:
            notes.insert(0, f"Scored on {self.n_scored:,} of the {self.encoding.n_rows:,} rows.")
        return notes


@dataclass(eq=False, repr=False)
class Selection(Comparison):
    """The number of clusters in a table. It has everything that a `Comparison` has, and more.

    Attributes
    ----------
    best_k : int
        When `has_structure` is False this is still the best split.
    labels : ndarray of shape (n_rows,)
    labelings : mapping
        The labels of every candidate in `table`, by name.
    curves : dict
        For Gap, CNAK and Consensus: by (index, method), a DataFrame of the scores by k.
    """

    best_k: int
    labels: NDArray[np.int64]
    labelings: Mapping[Any, NDArray[Any]]
    curves: dict[tuple[str, str], pd.DataFrame]
    _last_k: int
    _test_structure: Callable[[], bool]

    @cached_property
    def has_structure(self) -> bool:
        """Whether some candidate describes the table clearly better than a single group does."""
        return self._test_structure()

    @property
    def verdict(self) -> str:
        """The outcome in a few sentences."""
        if not self.has_structure:
            split = f" The best split has k={self.best_k}, but do not trust it."
            return "No clear clusters: the rows look like one group." + split * (self.best_k > 1)
        method = self.table["method"][self.best]
        sentences = [f"{self.best_k} clusters, found by {method} and chosen {self._ground()}."]
        if self.best_k == self._last_k and (self.table["method"] == method).sum() > 1:
            sentences.append("No larger k was tried; widen k_range to rule one out.")
        return " ".join(sentences + self._dissent())

    def _favourite(self, name: Any) -> str:
        return f"k={self.table['k'][name]}"

    def _digest(self) -> pd.DataFrame:
        """The best candidate for each k."""
        best = self.table.sort_values("rank").drop_duplicates("k").sort_values("k")
        return best.drop(columns=["method", "k"])
