"""Making one task of all the work on a chunk.

Dask fuses only straight chains, and X and its labels usually fork from one source and meet again.
Left apart, each step waits for the scheduler about as long as a chunk takes to count, and the
chunk stays in the worker's memory meanwhile.
"""

from typing import Any

from dask._task_spec import Alias, Task, convert_legacy_graph
from dask.core import get_deps
from dask.delayed import Delayed
from dask.optimization import cull
from dask.utils import ensure_dict

MAX_FUSED = 12
"""More steps than this may be worth running in parallel."""


def fused(result: Any, chunk_tasks: list[Any]) -> Any:
    """`result`, with each of `chunk_tasks` running the steps that only it needs."""
    if _is_annotated(result):
        return result
    graph = cull(ensure_dict(result.dask), [result.key])[0]
    steps = {
        key: step
        for key, step in convert_legacy_graph(graph).items()
        if isinstance(step, (Task, Alias)) and not step.block_fusion
    }
    dependents = get_deps(graph)[1]
    for task in chunk_tasks:
        group = [task.key]
        for key in group:
            for earlier in steps[key].dependencies:
                is_own = earlier in steps and dependents[earlier].issubset(group)
                if is_own and earlier not in group and len(group) < MAX_FUSED:
                    group.append(earlier)
                    del graph[earlier]
        graph[task.key] = Task.fuse(*(steps[key] for key in group), key=task.key)
    return Delayed(result.key, graph)


def flattened(parts: list[Any]) -> list[Any]:
    """The chunks of one collection on a graph of one layer. Each use of a chunk copies the list
    of layers, and a concatenation has several for each chunk."""
    if _is_annotated(parts[0]):
        return parts
    graph = ensure_dict(parts[0].dask)
    return [Delayed(part.key, graph) for part in parts]


def _is_annotated(value: Any) -> bool:
    """Annotations, such as the resources that a step needs, live in layers and would be lost."""
    return any(layer.annotations for layer in getattr(value.dask, "layers", {}).values())
