"""The chunks of X and its labels on one task graph, so that their rows stay paired."""

import re
from itertools import combinations
from typing import Any
from uuid import uuid4

import dask.array as da
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.utils import ensure_dict, key_split

from .._table.arrays import is_dask

_MOVES_ROWS = re.compile("shuffle|join|merge|sort")
_ORDERS_BY_ARRIVAL = re.compile("diskshuffle|(shuffle|hash-join)-transfer")
"""The names of the tasks that leave rows in another order each time that they run."""


def paired_parts(*collections: Any) -> list[list[Any]]:
    """The full-width row chunks of X, its labels and its weights. What is in memory is one chunk.

    Dask optimises each collection on its own. Two cuts of one table then get a shuffle each, of
    the columns that they need, and their rows no longer pair up. So whatever moves rows for both
    is left as the user wrote it, and runs once.
    """
    lazy = [collection for collection in collections if is_dask(collection)]
    parts = [_parts(collection, optimise=len(lazy) == 1) for collection in lazy]
    if _keys(parts[0], _ORDERS_BY_ARRIVAL) and (
        len(lazy) < len(collections) or not all(_keys(own, _ORDERS_BY_ARRIVAL) for own in parts)
    ):
        raise ValueError(
            "X comes from a shuffle (merge, set_index, sort_values or shuffle), which may order "
            "its rows differently at each run, but the labels or weights do not; cut them "
            "from the same DataFrame, or persist() X before you compute them"
        )
    shares_a_move = False
    for one, other in combinations(range(len(lazy)), 2):
        if isinstance(lazy[one], da.Array) or isinstance(lazy[other], da.Array):
            _check_one_shuffle(parts[one], parts[other])
        shares_a_move |= bool(_keys(parts[one], _MOVES_ROWS) & _keys(parts[other], _MOVES_ROWS))
    if len(lazy) > 1 and not shares_a_move:
        parts = [
            own if isinstance(collection, da.Array) else _parts(collection, optimise=True)
            for collection, own in zip(lazy, parts, strict=True)
        ]
    joined = iter(_on_one_graph(*parts))
    return [next(joined) if is_dask(collection) else [collection] for collection in collections]


def _check_one_shuffle(rows: list[Any], labels: list[Any]) -> None:
    """An array that is made from a DataFrame has been optimised by the time that we see it."""
    ours, theirs = _keys(rows, _ORDERS_BY_ARRIVAL), _keys(labels, _ORDERS_BY_ARRIVAL)
    if ours - theirs and theirs - ours:
        raise ValueError(
            "X and labels each come from a shuffle of their own (merge, set_index, sort_values or "
            "shuffle), which leaves their rows in different orders; pass columns of the Dask "
            "DataFrame and not arrays made from them, or persist() the DataFrame before you cut it"
        )


def _parts(collection: Any, optimise: bool) -> list[Any]:
    """Unfused, so that X and labels with a common source compute it once."""
    if not isinstance(collection, da.Array):
        frame = collection.optimize(fuse=False) if optimise else collection
        return list(frame.to_delayed(optimize_graph=False))
    if collection.ndim == 2 and collection.numblocks[1] > 1:
        collection = collection.rechunk({1: -1})
    return list(collection.to_delayed(optimize_graph=False).ravel())


def _keys(parts: list[Any], names: re.Pattern[str]) -> set[Any]:
    """The names, with their tokens, of the matching steps that lead to these chunks."""
    steps = {key[0] if isinstance(key, tuple) else key for key in parts[0].dask}
    return {step for step in steps if names.search(key_split(step))}


def _on_one_graph(*collections: list[Any]) -> list[list[Any]]:
    """The same chunks on a graph of one layer. Each use of a chunk copies the list of layers, and
    a concatenation has several for each chunk."""
    if any(is_annotated(parts[0]) for parts in collections):
        return list(collections)
    graph = {key: step for parts in collections for key, step in ensure_dict(parts[0].dask).items()}
    name = f"fastcvi-input-{uuid4().hex}"
    layered = HighLevelGraph.from_collections(name, graph, dependencies=())
    return [[Delayed(part.key, layered, layer=name) for part in parts] for parts in collections]


def is_annotated(value: Any) -> bool:
    """Annotations, such as the resources that a step needs, live in layers and would be lost."""
    return any(layer.annotations for layer in getattr(value.dask, "layers", {}).values())
