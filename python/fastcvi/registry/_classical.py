"""The entries of the classical indices, by the summary that they share. Names are clusterCrit's."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import Any

from .._chunks import Data, InMemory, read_source
from .._indices.classical import centres, pairs, scatter, sweeps
from .._indices.classical.summary import Summary
from .._table import Labels
from .._table.labelings import read_labelings
from .._table.metrics import METRICS
from .._table.weights import with_weights
from ._index import Index, Task

_POSITIVE, _ANY, _SIGNED = (0, inf), (-inf, inf), (-1, 1)
_HIGHER, _LOWER = True, False
_DEFAULTS: dict[str, Any] = {"metrics": ("euclidean",), "takes_weights": True}


def _summaries(task: Task, labelings: Sequence[Labels]) -> list[Summary]:
    for labels in labelings:
        if id(labels) not in task.summaries:
            source = InMemory(task.data, labels, task.n_jobs)
            task.summaries[id(labels)] = Summary(source, task.metric, task.categorical)
    return [task.summaries[id(labels)] for labels in labelings]


def _entry(
    formula: Callable[[Summary], float],
    title: str,
    higher_is_better: bool,
    bounds: tuple[float, float],
    citation: str,
    name: str = "",
    **facts: Any,
) -> Index:
    facts = _DEFAULTS | facts

    def function(
        X: Any,
        labels: Any,
        *,
        metric: str = "euclidean",
        categorical: Any = False,
        sample_weight: Any = None,
        noise_label: object = -1,
        n_jobs: int | None = None,
    ) -> float:
        """The index of one labeling. The parameters are those of `fastcvi.score`."""
        index.check_options(metric, sample_weight is not None)
        if categorical is not False and metric != "gower":
            raise ValueError(f'categorical needs metric="gower"; got metric={metric!r}')
        labels = with_weights(labels, sample_weight)
        source = read_source(X, labels, noise_label, n_jobs, min_clusters=index.min_clusters)
        return formula(Summary(source, metric, categorical))

    def score_many(task: Task, labelings: Sequence[Labels]) -> list[float | ValueError]:
        return [sweeps.attempt(formula, summary) for summary in _summaries(task, labelings)]

    function.__name__ = function.__qualname__ = name = name or formula.__name__
    index = Index(name, title, function, score_many, higher_is_better, bounds, citation, **facts)
    return index


def _sweep_entry(
    formula: sweeps.Formula,
    title: str,
    higher_is_better: bool,
    bounds: tuple[float, float],
    citation: str,
    **facts: Any,
) -> Index:
    def function(
        X: Any,
        labelings: Any,
        *,
        sample_weight: Any = None,
        noise_label: object = -1,
        n_jobs: int | None = None,
    ) -> list[float | ValueError]:
        """Each labeling's value, or the reason why it has none, as from `score_labelings`."""
        table, found = read_labelings(labelings, noise_label, index.min_clusters, X, sample_weight)
        data = Data(table)
        return sweeps.score_sweep(
            formula, [Summary(InMemory(data, each, n_jobs)) for each in found]
        )

    def score_many(task: Task, labelings: Sequence[Labels]) -> list[float | ValueError]:
        return sweeps.score_sweep(formula, _summaries(task, labelings))

    facts = _DEFAULTS | facts | {"relative": True}
    index = Index(
        formula.__name__, title, function, score_many, higher_is_better, bounds, citation, **facts
    )
    return index


def _generalised_dunn(gap: int, diameter: int) -> Index:
    return _entry(
        partial(pairs.generalised_dunn, gap=gap, diameter=diameter),
        f"Generalised Dunn {gap}{diameter}",
        _HIGHER,
        _POSITIVE,
        "Bezdek and Pal (1998)",
        name=f"gdi{gap}{diameter}",
        metrics=METRICS if gap <= 3 and diameter <= 2 else ("euclidean",),
    )


# These improve with every further cluster, so k is read from the bend of their curve.
_curve = partial(_entry, min_clusters=1, picks_by="log elbow")
_log_curve = partial(_entry, min_clusters=1, picks_by="elbow")
_on_pairs = partial(_entry, metrics=METRICS)
_on_ranks = partial(_entry, metrics=METRICS, takes_weights=False)

ENTRIES = [
    _curve(scatter.trace_w, "Inertia", _LOWER, _POSITIVE, "Edwards and Cavalli-Sforza (1965)"),
    _curve(scatter.ball_hall, "Ball-Hall", _LOWER, _POSITIVE, "Ball and Hall (1965)"),
    _curve(scatter.ksq_detw, "k² det W", _LOWER, _POSITIVE, "Marriott (1971)"),
    _curve(scatter.det_ratio, "Det ratio", _HIGHER, (1, inf), "Scott and Symons (1971)"),
    _log_curve(
        scatter.log_det_ratio, "Log det ratio", _HIGHER, _POSITIVE, "Scott and Symons (1971)"
    ),
    _log_curve(scatter.trace_wib, "Trace W⁻¹B", _HIGHER, _POSITIVE, "Friedman and Rubin (1967)"),
    _entry(
        scatter.log_ss_ratio,
        "Log SS ratio",
        _HIGHER,
        _ANY,
        "Hartigan (1975)",
        picks_by="logit elbow",
    ),
    _entry(
        scatter.banfeld_raftery, "Banfield-Raftery", _LOWER, _ANY, "Banfield and Raftery (1993)"
    ),
    _entry(scatter.scott_symons, "Scott-Symons", _LOWER, _ANY, "Scott and Symons (1971)"),
    _entry(
        scatter.ratkowsky_lance, "Ratkowsky-Lance", _HIGHER, (0, 1), "Ratkowsky and Lance (1978)"
    ),
    _entry(scatter.ccc, "Cubic clustering criterion", _HIGHER, _ANY, "Sarle (1983)"),
    _sweep_entry(
        sweeps.krzanowski_lai,
        "Krzanowski-Lai",
        _HIGHER,
        _POSITIVE,
        "Krzanowski and Lai (1988)",
        needs_neighbours=True,
    ),
    _sweep_entry(
        sweeps.hartigan,
        "Hartigan",
        _LOWER,
        _ANY,
        "Hartigan (1975)",
        min_clusters=1,
        picks_by="drop",
        needs_neighbours=True,
    ),
    _entry(centres.pbm, "PBM", _HIGHER, _POSITIVE, "Pakhira, Bandyopadhyay and Maulik (2004)"),
    _entry(centres.ray_turi, "Ray-Turi", _LOWER, _POSITIVE, "Ray and Turi (1999)"),
    _entry(centres.xie_beni, "Xie-Beni", _LOWER, _POSITIVE, "Xie and Beni (1991)"),
    _entry(
        centres.wemmert_gancarski,
        "Wemmert-Gançarski",
        _HIGHER,
        (0, 1),
        "Wemmert, Gançarski and Korczak (2000)",
    ),
    _entry(centres.s_dbw, "S_Dbw", _LOWER, _POSITIVE, "Halkidi and Vazirgiannis (2001)"),
    _sweep_entry(sweeps.sd, "SD", _LOWER, _POSITIVE, "Halkidi, Vazirgiannis and Batistakis (2000)"),
    _on_pairs(pairs.mcclain_rao, "McClain-Rao", _LOWER, _POSITIVE, "McClain and Rao (1975)"),
    _on_pairs(pairs.point_biserial, "Point-biserial", _HIGHER, _SIGNED, "Milligan (1981)"),
    *(_generalised_dunn(gap, diameter) for gap in range(1, 6) for diameter in range(1, 4)),
    _on_ranks(pairs.c_index, "C-index", _LOWER, (0, 1), "Hubert and Levin (1976)"),
    _on_ranks(pairs.gamma, "Gamma", _HIGHER, _SIGNED, "Baker and Hubert (1975)"),
    _on_ranks(pairs.g_plus, "G+", _LOWER, (0, 1), "Rohlf (1974)"),
    _on_ranks(pairs.tau, "Tau", _HIGHER, _SIGNED, "Rohlf (1974)"),
]
