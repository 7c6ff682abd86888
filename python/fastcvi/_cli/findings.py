"""What a command found, and how it is printed as text or JSON."""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._describe.description import percent, word_size
from .._table import read_labels
from .._table.schema import Table
from .._text import printable

DISSOLVES = 0.5
"""A cluster whose mean Jaccard similarity under resampling is at most this (Hennig 2007)."""

_MOST_DRIVERS = 8


@dataclass
class Findings:
    table: Table
    notes: list[str]
    """What was done in reading the file."""
    result: Any = None
    """A `Selection`, a `Comparison`, or None for `describe`."""
    description: Any = None
    labels: Any = None
    noise_label: object = -1
    jaccard: pd.Series | None = None
    """The stability of each cluster."""
    medoids: pd.DataFrame | None = None
    """In place of a description, if the table holds distances."""

    @property
    def sizes(self) -> pd.Series | None:
        """Of the clusters that are described, if any are."""
        if self.medoids is not None:
            return self.medoids["size"]
        return None if self.description is None else self.description.sizes

    @property
    def structure(self) -> str | None:
        return self.result.structure if hasattr(self.result, "best_k") else None

    def encoding(self) -> Any:
        """None if no column has numbers to place the rows by."""
        if self.result is not None:
            return self.result.encoding
        from ..selection import Encoding

        return Encoding(self.table) if len(self.table.schema.places()) else None

    def codes(self) -> NDArray[np.int32]:
        """Each row's place among the described clusters, or -1."""
        container = self.table.source.container
        partition, names = read_labels(self.labels, None, self.noise_label, X=container)
        assert self.sizes is not None
        places = self.sizes.index.get_indexer(names)
        return np.asarray(np.append(places, -1)[partition.codes], np.int32)

    def clusters(self) -> list[dict[str, Any]]:
        if (sizes := self.sizes) is None:
            return []
        clusters = {
            cluster: {"cluster": cluster, "size": size, "descriptors": []}
            for cluster, size in sizes.items()
        }
        if self.medoids is not None:
            for cluster, medoid in self.medoids["medoid"].items():
                clusters[cluster]["medoid"] = medoid
        else:
            fields = ["cluster", "descriptor", "support_inside", "support_outside"]
            for record in _records(self.description.table[fields]):
                clusters[record.pop("cluster")]["descriptors"].append(record)
        for cluster, jaccard in {} if self.jaccard is None else self.jaccard.items():
            if cluster in clusters:
                clusters[cluster]["jaccard"] = _plain(jaccard)
        return list(clusters.values())

    def drivers(self) -> dict[str, float]:
        """The used columns that tell most about the clusters, with their importance."""
        if self.description is None:
            return {}
        schema, importance = self.table.schema, self.description.importance
        if self.result is not None:
            importance = importance[
                importance.index.isin([schema.names[p] for p in schema.places()])
            ]
        return dict(importance[importance >= 0.01][:_MOST_DRIVERS].items())

    def alternatives(self) -> list[dict[str, Any]]:
        """Of a selection, with the sizes of their clusters."""
        names = self.result.alternatives
        sizes = (pd.Series(self.result.labelings[name]).value_counts() for name in names)
        return [
            {"name": name, "k": int(self.result.table["k"][name]), "sizes": counts.tolist()}
            for name, counts in zip(names, sizes, strict=True)
        ]

    def columns(self) -> list[dict[str, Any]]:
        if self.result is not None and self.result.encoding.distances is not None:
            return []
        if self.result is not None:
            return _records(self.result.encoding.columns)
        return _records(self.description.columns)

    def left_out(self) -> dict[str, str]:
        return dict(self.result.encoding.left_out if self.result else self.description.left_out)

    def as_json(self) -> str:
        result, facts = self.result, dict[str, Any]()
        if self.structure:
            facts |= {"best_k": result.best_k, "has_structure": result.has_structure}
        if result is not None:
            facts |= {"best": result.best, "verdict": result.verdict}
            facts |= {"structure": result.structure, "alternatives": result.alternatives}
            facts |= {"votes": result.votes} if result.votes else {}
            facts["candidates"] = _records(result.table.reset_index(names="name"))
        if self.description is not None and (self.structure or result is None):
            profile = self.description.profile
            facts |= {"clusters": self.clusters(), "drivers": self.drivers()}
            facts["profile"] = [
                {"column": name, "clusters": list(map(_plain, row)), "total": _plain(total)}
                for name, (*row, total) in zip(
                    profile.index, profile.to_numpy().tolist(), strict=True
                )
            ]
        elif self.structure:
            facts["clusters"] = self.clusters()
        if result is None:
            facts["noise_rows"] = self.description.n_noise
        facts |= {"columns": self.columns(), "left_out": self.left_out()}
        facts |= {"rows": self.table.n_rows, "notes": self.notes}
        return json.dumps(facts, indent=2, allow_nan=False)

    def as_text(self) -> str:
        parts, lines = [] if self.result is None else [str(self.result)], []
        if self.structure and self.medoids is not None:
            parts.append("\n".join(map(_medoid_line, self.clusters())))
        elif self.structure or self.result is None:
            parts.append(str(self.description))
            if drivers := self.drivers():
                shares = ", ".join(f"{name} ({percent(share)})" for name, share in drivers.items())
                lines.append(f"The columns that tell most about the clusters: {shares}.")
        if self.jaccard is not None:
            figures = ", ".join(f"{name}: {value:.2f}" for name, value in self.jaccard.items())
            lines.append(f"Stability by cluster ({DISSOLVES} or less dissolves): {figures}.")
        lines += [f"Read {self.table.n_rows:,} rows.", *self.notes]
        return "\n\n".join([*parts, "\n".join(map(printable, lines))])


def _medoid_line(cluster: dict[str, Any]) -> str:
    size, medoid = word_size(cluster["size"]), cluster["medoid"]
    return printable(
        f"Cluster {cluster['cluster']}: {size}, of which {medoid!r} is the most central"
    )


def _plain(cell: Any) -> Any:
    """JSON has no NaN or infinity, so those become null."""
    return None if pd.isna(cell) or cell in (math.inf, -math.inf) else cell


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [{key: _plain(cell) for key, cell in row.items()} for row in frame.to_dict("records")]
