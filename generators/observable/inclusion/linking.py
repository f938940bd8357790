"""Writing a space's steps as labelled edges. A step with several labels is a chain through odd nodes."""

from typing import NamedTuple

from numpy import int8
from numpy.typing import NDArray

from estelle.graph.digraph import Int32s, Int64s
from estelle.jit import compiled, helper
from estelle.space.kernel.encoding import CUT
from estelle.space.space import Successors
from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.quiescence import LEAVES

FIRM, UNPROMPTED, DUE, ENDS_VISIBLY = (1 << bit for bit in range(4))
EDGES, ODD, WAYS = range(3)


class Steps(NamedTuple):
    """Step n has `labels[starts[n] : starts[n + 1]]`."""

    starts: Int64s
    labels: Int64s
    kinds: NDArray[int8]


class Ledger(NamedTuple):
    """What is kept beside the kernel's graph."""

    counts: Int64s
    """Of edges, the next odd node, and of ways."""
    edge_steps: Int32s
    """-1 inside a chain."""
    way_sources: Int32s
    """A way is a step that is UNPROMPTED or DUE, and so may lie on a cycle that matters."""
    way_targets: Int32s
    way_kinds: NDArray[int8]


@helper
def _chain(graph: k.Nodes, ledger: Ledger, table: Steps, edge: int, step: int, target: int) -> int:
    """Write the step's edges, and give the last. A step that was cut has only one."""
    counts, end = ledger.counts, table.starts[step] + 1 if target == CUT else table.starts[step + 1]
    graph.labels[edge], ledger.edge_steps[edge] = table.labels[table.starts[step]], step
    for position in range(table.starts[step] + 1, end):
        graph.targets[edge] = odd = counts[ODD]
        edge = counts[EDGES]
        graph.first[odd], graph.last[odd], graph.flags[odd] = edge, edge + 1, k.EXPANDED
        graph.labels[edge], ledger.edge_steps[edge] = table.labels[position], -1
        counts[ODD] += 2
        counts[EDGES] += 1
    graph.targets[edge] = 2 * target if target >= 0 else -1 if target == CUT else k.WRECK
    return edge


@compiled
def link(
    graph: k.Nodes,
    ledger: Ledger,
    table: Steps,
    sources: Int32s,
    found: Successors,
    tags: Int64s,
    waits_out: bool,
) -> None:
    """Expand the sources. There must be room. `tags`, unless it is empty, go into each step's last label."""
    counts, (offsets, targets, steps) = ledger.counts, found
    first = counts[EDGES]
    counts[EDGES] += len(steps)
    for place in range(len(sources)):
        kinds, node = 0, 2 * sources[place]
        for each in range(offsets[place], offsets[place + 1]):
            kinds |= table.kinds[steps[each]]
        has_ended = not kinds & DUE if waits_out else offsets[place] == offsets[place + 1]
        flags = (0 if kinds & FIRM else k.STABLE | k.QUIESCENT) | (k.DEADLOCKED if has_ended else 0)
        graph.flags[node] = flags | k.EXPANDED | k.CONFIGURATION
        graph.first[node], graph.last[node] = first + offsets[place], first + offsets[place + 1]
        for each in range(offsets[place], offsets[place + 1]):
            target, kind = targets[each], table.kinds[steps[each]] | 0
            last = _chain(graph, ledger, table, first + each, steps[each], target)
            if len(tags):
                graph.labels[last] ^= tags[each]
            # A timer that only overfills a queue is no way out.
            if not waits_out or (target == CUT and kinds & ~kind & FIRM):
                kind &= ~DUE
            if kind & (UNPROMPTED | DUE):
                way, is_hidden = counts[WAYS], target >= 0 and graph.labels[first + each] & k.KIND == k.HIDDEN
                ledger.way_sources[way], ledger.way_targets[way] = (
                    sources[place],
                    target if is_hidden else LEAVES,
                )
                ledger.way_kinds[way] = kind | (
                    0 if graph.labels[last] & k.KIND == k.HIDDEN else ENDS_VISIBLY
                )
                counts[WAYS] += 1
