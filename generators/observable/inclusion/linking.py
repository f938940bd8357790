"""Writing a space's steps as labelled edges. A step with several labels is a chain through odd nodes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Int32s, Int64s
from estelle.jit import compiled_bare, helper, wide
from estelle.runtime.steps import Step, is_due, is_firm
from estelle.space.kernel.encoding import CUT
from estelle.space.space import Successors
from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.quiescence import LEAVES, is_unprompted

FIRM, UNPROMPTED, DUE, ENDS_VISIBLY, SHORTENS = (1 << bit for bit in range(5))
"""The kinds of steps. One that SHORTENS takes more from queues than it adds, so a cycle needs others."""
EDGES, ODD, WAYS, RECURRING = range(4)


class Steps(NamedTuple):
    """Step n has `labels[starts[n] : starts[n + 1]]`."""

    starts: Int64s
    labels: Int64s
    kinds: NDArray[np.int8]


NO_STEPS = Steps(np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int8))


def kind_of(step: Step) -> int:
    taken = sum(bool(firing.taken and not firing.input) for firing in step)
    return (
        FIRM * is_firm(step)
        | UNPROMPTED * is_unprompted(step)
        | DUE * (bool(step) and all(map(is_due, step)))
        | SHORTENS * (taken > sum(bool(sent.receiver) for firing in step for sent in firing.outputs))
    )


class Ledger(NamedTuple):
    """What is kept beside the kernel's graph."""

    counts: Int64s
    """Of edges, the next odd node, of ways, and of hidden ways that do not shorten the queues."""
    edge_steps: Int32s
    """-1 inside a chain."""
    way_sources: Int32s
    """A way is a step that is UNPROMPTED or DUE, and so may lie on a cycle that matters."""
    way_targets: Int32s
    way_kinds: NDArray[np.int8]


@helper
def _label(table: Steps, step: int, position: int, tag: int) -> int:
    """The tag goes into the step's last."""
    return wide(table.labels[position] ^ (tag if position + 1 == table.starts[step + 1] else 0))


@helper
def _chain(graph: k.Nodes, ledger: Ledger, table: Steps, edge: int, step: int, target: int, tag: int) -> int:
    """Write the step's edges, and give the last. A step that was cut has only one."""
    counts, start = ledger.counts, table.starts[step]
    graph.labels[edge], ledger.edge_steps[edge] = _label(table, step, start, tag), step
    for position in range(start + 1, start if target == CUT else table.starts[step + 1]):
        graph.targets[edge] = odd = counts[ODD]
        edge = counts[EDGES]
        graph.labels[edge], ledger.edge_steps[edge] = _label(table, step, position, tag), -1
        graph.first[odd], graph.last[odd], graph.flags[odd] = edge, edge + 1, k.EXPANDED
        graph.middle[odd] = edge + (graph.labels[edge] & k.KIND == k.HIDDEN)
        counts[ODD] += 2
        counts[EDGES] += 1
    graph.targets[edge] = 2 * target if target >= 0 else -1 if target == CUT else k.WRECK
    return edge


@compiled_bare
def link(
    graph: k.Nodes,
    ledger: Ledger,
    table: Steps,
    sources: Int32s,
    source_count: int,
    found: Successors,
    tags: Int64s,
    tag_mask: int,
    waits_out: bool,
) -> None:
    """Expand the sources. There must be room. `tags` has one for each step, or with a mask of 0 for all."""
    counts, (offsets, targets, steps) = ledger.counts, found
    first = counts[EDGES]
    counts[EDGES] += offsets[source_count]
    for place in range(source_count):
        kinds, node, hidden = 0, 2 * sources[place], first + offsets[place]
        shown = graph.first[node] = hidden
        for each in range(offsets[place], offsets[place + 1]):
            kinds |= table.kinds[steps[each]]
            shown += (
                _label(table, steps[each], table.starts[steps[each]], tags[each & tag_mask]) & k.KIND
                == k.HIDDEN
            )
        has_ended = not kinds & DUE if waits_out else offsets[place] == offsets[place + 1]
        flags = (0 if kinds & FIRM else k.STABLE | k.QUIESCENT) | (k.DEADLOCKED if has_ended else 0)
        graph.flags[node] = flags | k.EXPANDED | k.CONFIGURATION
        graph.middle[node], graph.last[node] = shown, first + offsets[place + 1]
        for each in range(offsets[place], offsets[place + 1]):
            step, target, tag = steps[each], targets[each], tags[each & tag_mask]
            kind, is_hidden = (
                table.kinds[step] | 0,
                _label(table, step, table.starts[step], tag) & k.KIND == k.HIDDEN,
            )
            last = _chain(graph, ledger, table, hidden if is_hidden else shown, step, target, tag)
            hidden, shown = hidden + is_hidden, shown + (not is_hidden)
            # A timer that only overfills a queue is no way out.
            if not waits_out or (target == CUT and kinds & ~kind & FIRM):
                kind &= ~DUE
            if kind & (UNPROMPTED | DUE):
                way, stays = counts[WAYS], is_hidden & (target >= 0)
                ledger.way_sources[way], ledger.way_targets[way] = sources[place], target if stays else LEAVES
                ledger.way_kinds[way] = kind | (
                    0 if graph.labels[last] & k.KIND == k.HIDDEN else ENDS_VISIBLY
                )
                counts[WAYS] += 1
                counts[RECURRING] += stays & (kind & SHORTENS == 0)
