"""How each kind of column becomes features to count, the same in every chunk."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._table.arrays import borrowable
from .._table.columns import Column
from .._table.features import Block, Features, from_blocks
from .._table.layout import Layout, Span
from .._table.schema import Field, Schema, Table
from .._table.schema.decoding import decode_numbers, has_numeric_levels, without_codes
from .._table.schema.summary import SAMPLE_SIZE, Numbers, Summary
from .._table.schema.textual import sorted_levels
from .._table.sparse import read_sparse
from .ranges import find_edges


class Kind(IntEnum):
    FLAG = 0
    CATEGORY = 1
    BINS = 2
    ORDERED = 3
    """An ordinal scale in words, with a bin for each level."""


class Plan(NamedTuple):
    """Its columns are those that are described, with one for each of several answers."""

    schema: Schema
    """With no categories pooled, and left out only what cannot describe a cluster."""
    places: NDArray[np.intp]
    """Where the table has each column."""
    kinds: NDArray[np.int_]
    samples: NDArray[np.float64]
    """For each column of bins in turn: distinct values in ascending order, then NaN."""
    edges: NDArray[np.float64]
    """For each column of bins in turn: where each bin but the first starts, then NaN."""
    n_bins: int
    is_sparse: bool
    has_keywords: bool

    def field(self, column: int) -> Field:
        return self.schema.fields[int(self.places[column])]

    @property
    def binned(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.kinds == Kind.BINS)

    @property
    def left_out(self) -> dict[Any, str]:
        return dict(self.schema.left_out)


def make_plan(
    schema: Schema, summary: Summary, has_keywords: bool, label_places: list[int]
) -> Plan:
    described = {field: _as_described(field) for field in schema.groups}
    fields = list(described.values()) * len(schema.fields) if len(described) == 1 else []
    fields = fields or [described[field] for field in schema.fields]
    for place in label_places:
        fields[place] = fields[place]._replace(left_out="it holds the labels")
    schema = Schema(schema.names, fields)
    kinds, repeats = np.zeros((2, len(schema.fields)), np.intp)
    n_levels = 1
    for field, places in schema.groups.items():
        kinds[places] = kind = Kind.FLAG if summary.is_sparse else _kind(field)
        repeats[places] = 0 if field.left_out else len(field.levels) if field.separator else 1
        n_levels = max(n_levels, len(field.levels) * (kind == Kind.ORDERED))
    places, kinds = np.arange(len(kinds)).repeat(repeats), kinds.repeat(repeats)
    binned = places[kinds == Kind.BINS]
    samples = _samples(schema, summary, binned)
    edges = find_edges(samples, np.array([bool(schema.fields[p].time) for p in binned], bool))
    n_bins = max(n_levels, 1 + int((edges == edges).sum(axis=1).max(initial=0)))
    return Plan(schema, places, kinds, samples, edges, n_bins, summary.is_sparse, has_keywords)


def _as_described(field: Field) -> Field:
    if field.kind == "vector":
        return field._replace(left_out="a vector, whose single numbers mean little")
    if field.levels or field.time or field.kind == "number":
        levels = sorted_levels(field.levels + field.rare) if field.rare else field.levels
        return field._replace(levels=levels, rare=(), left_out="")
    return field


def _kind(field: Field) -> Kind:
    if field.separator or field.is_tick or (field.kind == "flag" and field.levels == (0, 1)):
        return Kind.FLAG
    if field.kind in ("number", "date"):
        return Kind.BINS
    if field.kind != "rating" or len(field.levels) > _core.BINS:
        return Kind.CATEGORY
    is_ascending = has_numeric_levels(field) and field.levels == sorted_levels(field.levels)
    return Kind.BINS if is_ascending else Kind.ORDERED


def _samples(schema: Schema, summary: Summary, places: NDArray[np.intp]) -> NDArray[np.float64]:
    samples = np.full((len(places), min(SAMPLE_SIZE, summary.n_rows)), np.nan)
    for row, place in zip(samples, places.tolist(), strict=True):
        field = schema.fields[place]
        if place in summary.texts and place not in summary.times:
            texts = np.fromiter(summary.texts[place].counts, object)
            parsed = decode_numbers(Column(None, np.arange(len(texts)), texts), field)
            values = Numbers.of(parsed).values[0]
        else:
            values = without_codes(summary.numbers.values[place], field)
        row[: len(values)] = values
    return samples


def read_by_plan(plan: Plan, table: Table, n_jobs: int | None) -> Features:
    table = Table(plan.schema, table.source if plan.is_sparse else table.source.dense())
    if plan.is_sparse:
        rows = read_sparse(table.source.block)
        flags = np.where(rows.values == rows.values, rows.values != 0, np.float32("nan"))
        layout = Layout(range(rows.n_columns), [Span(rows.n_columns, None)])
        return Features(table.n_rows, layout, (rows._replace(values=flags), False))
    blocks, n_binned = [], 0
    for kind, field, cells in _runs(plan.schema, table):
        if kind == Kind.BINS:
            edges = plan.edges[n_binned : n_binned + cells.shape[1]]
            cells, n_binned = (
                _core.find_bins(borrowable(cells), edges, n_jobs).T,
                n_binned + len(edges),
            )
        n_codes = len(field.levels) if kind == Kind.CATEGORY else plan.n_bins
        blocks.append(Block(cells, None if kind == Kind.FLAG else np.arange(n_codes)))
    # With nothing to describe, the clusters are still counted.
    blocks = blocks or [Block(np.zeros((table.n_rows, 1), np.uint8))]
    return from_blocks(table.n_rows, range(max(1, len(plan.places))), blocks)


def _runs(schema: Schema, table: Table) -> Iterator[tuple[Kind, Field, NDArray[Any]]]:
    """Neighbouring columns, as numbers if they are to be binned, and else as flags or codes."""
    block, stop = table.source.block, 0
    for field, run in groupby(schema.fields):
        start, stop, kind = stop, stop + len(list(run)), _kind(field)
        if field.left_out:
            continue
        is_as_given = field.levels == tuple(range(len(field.levels))) and not field.is_tick
        if block is not None and (kind == Kind.BINS or (is_as_given and not field.separator)):
            yield kind, field, without_codes(block[:, start:stop], field)
            continue
        for place in range(start, stop):
            cells = table.numbers_of(place) if kind == Kind.BINS else table.codes_of(place)
            has_missing = kind == Kind.FLAG and cells.min() < 0
            yield (
                kind,
                field,
                np.where(cells < 0, np.float32("nan"), cells) if has_missing else cells,
            )
