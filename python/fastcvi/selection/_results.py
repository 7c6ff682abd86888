"""What `compare` and `select_k` return."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _printing as printing
from . import _verdict as verdicts
from ._criteria import EVIDENCE, VOTES, Resampling
from ._labels import Candidate
from ._predictors import Predictor, labels_of, predictor_of
from ._ranking import Curves, Ranking
from ._rule.structure import Structure
from ._stability import of_candidate


class Comparison:
    """Clusterings of one table, scored and ranked.

    The indices that only give a second opinion are computed when `table`, `winners` or the printed
    form is first asked for.

    Attributes
    ----------
    table : DataFrame
        A row for each candidate: its `k`, its share of `noise`, a column for each index, its
        `rank`, and any `problem` that kept it from being scored or from winning.
    best
        The name of the candidate with rank 1; None if no candidate can win.
    alternatives : list
        The names of up to two candidates that are nearly as good, and really different.
    structure : {"distinct", "overlapping", "none"}
        Whether valleys or gaps part all of the best clusters; the rows are no single group but
        some borders are soft; or the rows look like one group.
    winners : dict
        Each index's own favourite.
    votes : dict
        With indices="all", how many indices favour each candidate, or in a `Selection` each k; from
        most to fewest. Otherwise it is empty.
    indices : dict
        Each index by column name, with its `title` and `higher_is_better`.
    encoding : Encoding
        How each column was treated.
    n_scored : int
        The number of rows that the indices in `table` rest on. The silhouette may rest on all.
    """

    def __init__(self, ranking: Ranking) -> None:
        self._ranking, self._place = ranking, int(ranking.order[0])
        self.best: Any = self._winner.name if ranking.can_win.any() else None
        self.indices, self.encoding = ranking.criteria, ranking.pool.encoding
        self.votes = ranking.votes

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._ranking.table().drop(columns="method").sort_values("rank")

    @property
    def winners(self) -> dict[str, Any]:
        return self._ranking.winners

    @property
    def alternatives(self) -> list[Any]:
        return list(self._ranking.alternatives)

    @property
    def n_scored(self) -> int:
        return self._ranking.pool.n_scored

    @cached_property
    def structure(self) -> Structure:
        return self._ranking.pool.structure(self._place)

    @property
    def has_structure(self) -> bool:
        """Whether `structure` is other than "none"."""
        return self.structure != "none"

    @property
    def verdict(self) -> str:
        """The outcome in one or two sentences."""
        score = None if self._basis else self._ranking.pool.evidence.get(self._place)
        beats_chance = not isinstance(score, float) or score > 0
        return verdicts.of_comparison(self.best, self._basis, beats_chance, self.alternatives)

    def plot(self, **options: Any) -> Any:
        """A matplotlib figure of each index's scores; see `fastcvi.plot.plot_scores`."""
        from ..plot import plot_scores

        return plot_scores(self, **options)

    @property
    def _winner(self) -> Candidate:
        return self._ranking.candidates[self._place]

    @property
    def _basis(self) -> str:
        titles = [self.indices[name].title for name in self._ranking.deciding]
        if self._ranking.deciding == [EVIDENCE.name]:
            return ""
        if self.votes:
            return f"by {max(self.votes.values())} of {sum(self.votes.values())} votes"
        return (
            f"by {titles[0]}" if len(titles) == 1 else f"by mean rank on {printing.listed(titles)}"
        )

    def _favourite(self, name: Any) -> str:
        return str(name)

    def _disagreements(self) -> list[str]:
        backers: dict[str, list[str]] = {}
        for index, name in self.winners.items():
            backers.setdefault(self._favourite(name), []).append(self.indices[index].title)
        if self.best is not None:
            backers.pop(self._favourite(self.best), None)
        clauses = [
            f"{printing.listed(titles)} {'prefers' if len(titles) == 1 else 'prefer'} {favourite}"
            for favourite, titles in backers.items()
        ]
        return ["; ".join(clauses) + "."] if clauses else []

    def _vote_notes(self) -> list[str]:
        """Who voted for what, and why the others did not vote."""
        winners, voters = self.winners, self._ranking.voters
        cast: dict[str, list[str]] = {}
        withheld: dict[str, list[str]] = {}
        for name in voters:
            if name in winners:
                cast.setdefault(self._favourite(winners[name]), []).append(name)
            elif self.votes:
                reason = self._ranking.reasons.get(name, "its values tell no candidates apart")
                withheld.setdefault(reason, []).append(name)
        ranked = sorted(cast.items(), key=lambda item: -len(item[1]))
        return [f"Votes for {choice}: {', '.join(names)}." for choice, names in ranked] + [
            f"No vote from {', '.join(names)}: {reason}." for reason, names in withheld.items()
        ]

    def _printed_table(self) -> pd.DataFrame:
        """Of a vote, only the counts: the voters' own columns would not fit on a page."""
        if not self.votes:
            return self.table
        pool, table = self._ranking.pool, self.table.drop(columns=self._ranking.voters)
        exclusions = {
            c.name: exclusion for c, exclusion in zip(pool.candidates, pool.exclusions, strict=True)
        }
        table["problem"] = [exclusions[name] for name in table.index]
        return table.fillna({VOTES.name: 0}).astype({VOTES.name: int})

    def __repr__(self) -> str:
        return printing.as_text(self.verdict, self._printed_table(), self._notes())

    def _repr_html_(self) -> str:
        return printing.as_html(self.verdict, self._printed_table(), self._notes())

    def _notes(self) -> list[str]:
        notes = self._vote_notes() or self._disagreements()
        if self.n_scored < self.encoding.n_rows:
            indices = "indices"
            if self._ranking.pool.estimates_silhouette:
                indices = "silhouette is estimated on all rows. The other indices"
            notes.append(
                f"The {indices} saw {self.n_scored:,} of the {self.encoding.n_rows:,} rows."
            )
        return notes + printing.encoding_notes(self.encoding)


class Labelings(Mapping[Any, NDArray[np.int64]]):
    """Each candidate's labels for all rows, made when they are asked for."""

    def __init__(self, ranking: Ranking) -> None:
        self._pool = ranking.pool
        self._candidates = {c.name: c for c in ranking.candidates if c.labels is not None}

    def __getitem__(self, name: Any) -> NDArray[np.int64]:
        return labels_of(self._candidates[name], self._pool).astype(np.int64)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._candidates)

    def __len__(self) -> int:
        return len(self._candidates)

    def __repr__(self) -> str:
        return f"Labelings({list(self)})"


class Selection(Comparison):
    """The number of clusters in a table. It has everything that a `Comparison` has, and more.

    Attributes
    ----------
    best_k : int
        When `structure` is "none" this is still the most useful split.
    labels : ndarray of shape (n_rows,)
        For Dask input, a lazy Dask array or series.
    labelings : mapping
        The labels of every candidate in `table`, by name.
    curves : dict
        For Gap, CNAK, Consensus and the indices that read a curve: by (index, method), a DataFrame
        of the scores by k.
    """

    def __init__(self, ranking: Ranking, curves: Curves, last_k: int | None) -> None:
        super().__init__(ranking)
        self.best, self.best_k = self._winner.name, self._winner.k
        self.labelings: Mapping[Any, NDArray[np.int64]] = Labelings(ranking)
        self.labels: Any = self.labelings[self.best]
        self.curves, self._last_k = curves, last_k

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._ranking.table()

    @cached_property
    def structure(self) -> Structure:
        # Gap and CNAK can answer "one cluster" themselves.
        picks = [
            criterion.pick(curve)
            for (name, _), curve in self.curves.items()
            if isinstance(criterion := self.indices[name], Resampling) and 1 in curve.index
        ]
        if picks and max(picks) == 1:
            return "none"
        found = self._ranking.pool.structure(self._place)
        return "overlapping" if picks and found == "none" else found

    @property
    def verdict(self) -> str:
        """The outcome in one or two sentences."""
        ks = {c.name: c.k for c in self._ranking.candidates}
        others = [ks[name] for name in self.alternatives]
        return verdicts.of_selection(self.best_k, self.structure, self._basis, others)

    def predict(self, X: Any) -> Any:
        """The cluster of each row of X. On the fitted rows this is `labels`.

        Columns are matched by name, in any order. A missing cell or an unseen category is no
        answer. For a Dask table the result is lazy. Your own estimator is asked to predict.
        """
        return self._predictor.predict(X)

    def predict_proba(self, X: Any) -> Any:
        """For each row of X, the probability of each cluster: an array (n_rows, best_k)."""
        return self._predictor.predict_proba(X)

    def save(self, path: str | PathLike[str]) -> None:
        """Write what `predict` needs to one JSON file, which `fastcvi.load` reads."""
        self._predictor.save(path)

    def stability(self, n_resamples: int = 20, *, random_state: Any = 0) -> pd.DataFrame:
        """How well each cluster comes back when resamples are clustered in the winner's way.

        See `fastcvi.stability` for the result.
        """
        return of_candidate(self._winner, self._ranking.pool, n_resamples, random_state)

    @cached_property
    def _predictor(self) -> Predictor:
        if self.encoding.distances is not None:
            raise ValueError(
                "these clusters come from a matrix of distances, so they have no columns to assign "
                "new rows by; give each new row the label of its nearest row"
            )
        return predictor_of(self._winner, self._ranking.pool)

    def _favourite(self, name: Any) -> str:
        return f"k={self.table['k'][name]}"

    def _printed_table(self) -> pd.DataFrame:
        """The best candidate for each k, and the alternatives."""
        ranked = super()._printed_table().sort_values("rank")
        is_shown = ~ranked["k"].duplicated() | ranked.index.isin(self.alternatives)
        return ranked[is_shown].sort_values("k", kind="stable").drop(columns=["method", "k"])

    def _notes(self) -> list[str]:
        is_last = self.best_k == self._last_k and self.table["k"].nunique() > 1
        return ["No larger k was tried, so one may be better."] * is_last + super()._notes()
