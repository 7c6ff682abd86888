"""The graph of one pass over the chunks, with as few tasks as keep every thread busy.

Dask fuses only straight chains, and X and its labels usually fork from one source and meet again.
Left apart, each step waits for the scheduler about as long as a chunk takes to count, and the
chunk stays in the worker's memory meanwhile.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any
from uuid import uuid4

from dask.base import get_scheduler
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.optimization import cull
from dask.task_spec import Alias, DataNode, Task, TaskRef
from dask.utils import ensure_dict

from .graphs import is_annotated
from .tasks import FAN_IN, Sealed, merge_results, run

MAX_FUSED = 12
"""More steps than this may be worth running in parallel."""
_TASKS_PER_THREAD = 4
"""Chunks share a task only if every thread still gets this many."""


def reduction(
    chunks: Iterable[tuple[Any, Any]], work: Callable[..., Any], merge: Callable[[Any, Any], Any]
) -> Any:
    """The delayed merge of `work(rows, labels)`, where either of those may be delayed.

    Tasks are made directly, since `delayed` takes longer for each than a worker does to start it.
    """
    # Tasks of one name are spread over the workers, not sent to the one that has the function.
    token, inputs = uuid4().hex, []
    name, shared = f"fastcvi-{token}", f"work-{token}"
    graph: dict[Any, Any] = {shared: DataNode(shared, Sealed(work))}
    for number, chunk in enumerate(chunks):
        inputs += [part for part in chunk if isinstance(part, Delayed)]
        parts = [TaskRef(part.key) if isinstance(part, Delayed) else part for part in chunk]
        graph[name, number] = Task((name, number), run, TaskRef(shared), number, *parts)
    levels = [list(graph)[1:]]
    while len(below := levels[-1]) > 1:
        levels.append([])
        for start in range(0, len(below), FAN_IN):
            levels[-1].append(key := (f"merge{len(levels)}-{token}", start))
            graph[key] = Task(key, merge_results, merge, *map(TaskRef, below[start:][:FAN_IN]))
    (last,) = levels[-1]
    sources = {id(part.dask): part for part in inputs}.values()
    if any(map(is_annotated, sources)):
        return Delayed(last, HighLevelGraph.from_collections(name, graph, inputs), layer=name)
    layers = {key: layer for part in sources for key, layer in part.dask.layers.items()}
    for layer in layers.values():
        graph |= ensure_dict(layer)
    return Delayed(last, _fused(graph, last, levels))


def _fused(graph: dict[Any, Any], last: Any, levels: list[list[Any]]) -> dict[Any, Any]:
    """Each chunk's task runs the steps that only it needs. If chunks are many and need nothing
    from elsewhere, their merge runs them."""
    graph, dependencies = cull(graph, [last])
    dependents = defaultdict(set)
    for key, earlier in dependencies.items():
        for each in earlier:
            dependents[each].add(key)

    def own_steps(key: Any) -> list[Any]:
        """From the first that runs to the last."""
        group, steps = [key], [graph[key]]
        for later in group:
            for earlier in dependencies[later]:
                is_own = earlier not in group and dependents[earlier].issubset(group)
                step = _fusible(earlier, graph, dependencies) if is_own else None
                if step is not None and len(group) < MAX_FUSED:
                    group.append(earlier)
                    steps.append(step)
                    del graph[earlier]
        return steps[::-1]

    chains = {key: own_steps(key) for key in levels[0]}
    graph |= {key: _as_task(key, steps) for key, steps in chains.items()}
    merges = levels[1] if len(levels) > 1 else []
    if len(merges) >= _TASKS_PER_THREAD and 0 < _TASKS_PER_THREAD * _threads() <= len(merges):
        for number, key in enumerate(merges):
            chunks = levels[0][number * FAN_IN :][:FAN_IN]
            # All that they may need is the function that every chunk runs.
            if len({each for chunk in chunks for each in graph[chunk].dependencies}) <= 1:
                graph[key] = _as_task(key, [*map(graph.pop, chunks), graph[key]])
    return graph


def _fusible(key: Any, graph: dict[Any, Any], dependencies: dict[Any, Any]) -> Any:
    step = graph.get(key)
    if isinstance(step, (Task, Alias)):
        return None if step.block_fusion else step
    return Alias(key, step) if key in graph and dependencies[key] == [step] else None


class _Steps:
    """Tasks that run in turn. `Task.fuse` would sort them anew each time."""

    def __init__(self, steps: list[Any], inputs: list[Any]) -> None:
        self.steps, self.inputs = steps, inputs

    def __call__(self, *given: Any) -> Any:
        values = dict(zip(self.inputs, given, strict=True))
        last_uses = {key: step.key for step in self.steps for key in step.dependencies}
        for step in self.steps:
            values[step.key] = step(values)
            for key in step.dependencies:
                if last_uses[key] == step.key:
                    del values[key]
        return values[self.steps[-1].key]


def _as_task(key: Any, steps: list[Any]) -> Any:
    if len(steps) == 1:
        return steps[0]
    inputs = [*{each for step in steps for each in step.dependencies} - {s.key for s in steps}]
    return Task(key, _Steps(steps, inputs), *map(TaskRef, inputs))


def _threads() -> int:
    client: Any = getattr(get_scheduler(), "__self__", None)
    return sum(client.nthreads().values()) if hasattr(client, "nthreads") else os.cpu_count() or 1
