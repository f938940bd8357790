"""What can still happen from each configuration: a return to the start, and the taking of a queue's head.

The search need not keep its edges for this. It keeps two for each configuration, the one that first
reached it and the one to its lowest-numbered successor, and those mostly suffice to show a way back to c0,
from where everything can happen. Only the configurations that are left over are expanded again.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.components import components
from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.jit import compiled, compiled_bare
from estelle.runtime.instances import Kind, Place
from estelle.runtime.steps import Step
from estelle.space.exploration import Exploration
from estelle.space.kernel.encoding import CUT, FAILED
from estelle.space.space import NodeId

_QUEUES_A_PASS = 62
_MAX_SWEEPS = 48
_CHUNK = 1 << 15
_SLICE = 1 << 18
_SETTLED = -4
"""In place of a target from which the start is known to be reachable."""


class Reception(NamedTuple):
    """The configurations from which no path takes a queue's head."""

    queue: Place
    configurations: Int64s


class Prospects(NamedTuple):
    no_return: NodeId | None
    """The nearest configuration from which no initial one can be reached."""
    receptions: list[Reception]


def prospects(exploration: Exploration) -> Prospects:
    """The frontier of a partial search gets the benefit of the doubt."""
    space, count = exploration.space, exploration.node_count
    layout = space.layout
    places = {*layout.baseline, *(place for place, slot in layout.slots.items() if slot.width)}
    queues = sorted((place for place in places if place.kind is Kind.QUEUE), key=repr)
    exits = space.nodes.exits[: exploration.expanded]
    is_start_entered = exits.view(np.uint32).min(initial=space.initial_count) < space.initial_count
    if not (queues or exploration.is_partial or is_start_entered):
        return Prospects(space.initial_count if count > space.initial_count else None, [])
    space.watch.announce("looking for ways back to the start")
    settled = _settled(exploration, with_start=space.initial_count == 1 or not queues)
    rest = np.flatnonzero(~settled).astype(np.int32)
    remainder = _Remainder(exploration, rest)
    stuck = rest[
        remainder.reachable(np.zeros(len(space.steps), np.int64), rest < space.initial_count, 1) == 0
    ]
    receptions = []
    for start in range(0, len(queues), _QUEUES_A_PASS):
        receptions += _receptions(exploration, queues[start : start + _QUEUES_A_PASS], settled, remainder)
    return Prospects(int(stuck[0]) if len(stuck) else None, receptions)


def _settled(exploration: Exploration, with_start: bool) -> Flags:
    """Configurations that are shown to reach the frontier, or an initial one."""
    space, expanded = exploration.space, exploration.expanded
    parents, exits = space.nodes.parents, space.nodes.exits[:expanded]
    settled = np.zeros(exploration.node_count, np.bool_)
    settled[expanded:] = True
    settled[: space.initial_count] |= with_start
    # Exits lead down to a few configurations that have no way further down. Those are given other exits.
    lowest = np.zeros(0, np.int32)
    count, gained = 0, len(settled)
    while count < len(settled) and gained > len(lowest):
        lowest = _lowest(settled, exits) if count else lowest
        for start in range(0, len(lowest), _CHUNK):
            sources = lowest[start : start + _CHUNK]
            offsets, targets, _ = space.successors(sources)
            settled[np.repeat(sources, np.diff(offsets))[(targets >= 0) & settled[targets]]] = True
        before, count = count, _spread(exploration, settled, parents, exits)
        gained = count - before
    return settled


def _lowest(settled: Flags, exits: Int32s) -> Int32s:
    found = [np.zeros(0, np.int32)]
    for start in range(0, len(exits), _SLICE):
        nodes = np.arange(start, min(start + _SLICE, len(exits)), dtype=np.int32)
        found.append(nodes[(exits[start : start + _SLICE] > nodes) & ~settled[start : start + len(nodes)]])
    return np.concatenate(found)


def _spread(exploration: Exploration, settled: Flags, parents: Int32s, exits: Int32s) -> int:
    """Sweep for as long as that pays. Gives how many are settled."""
    count, gained = int(np.count_nonzero(settled)), 0
    for _ in range(_MAX_SWEEPS):
        exploration.space.watch.poll()
        _sweep(
            settled.view(np.uint8), parents, exits, len(settled), len(exits), exploration.space.initial_count
        )
        before, gained = gained, int(np.count_nonzero(settled)) - count
        count += gained
        if count == len(settled) or (gained <= before and gained * 64 <= len(settled)):
            break
    return count


@compiled_bare
def _sweep(
    settled: NDArray[np.uint8], parents: Int32s, exits: Int32s, count: int, expanded: int, initial: int
) -> None:
    """Written without branches, since none could be predicted."""
    for node in range(expanded):
        settled[node] |= settled[exits[node] if exits[node] >= 0 else node]
    for node in range(count - 1, initial - 1, -1):
        settled[parents[node]] |= settled[node]


class _Remainder:
    """The configurations that are not settled, with all their steps."""

    def __init__(self, exploration: Exploration, nodes: Int32s) -> None:
        self.nodes = nodes
        self._offsets, targets, self._steps = exploration.space.successors(nodes)
        positions = np.full(exploration.node_count if len(nodes) else 0, _SETTLED, np.int32)
        positions[nodes] = np.arange(len(nodes))
        self._targets = np.where(targets >= 0, positions[np.maximum(targets, 0)], targets)

    @cached_property
    def _components(self) -> tuple[Int32s, Int32s]:
        return components(self._offsets, self._targets)

    def reachable(self, step_bits: Int64s, own_bits: Flags | Int64s, settled_bits: int) -> Int64s:
        """For each node, the union of the bits of all nodes and steps that it can reach."""
        bits = np.zeros(len(self.nodes), np.int64) | own_bits
        if not len(bits):
            return bits
        _gather(self._offsets, self._targets, self._steps, *self._components, step_bits, settled_bits, bits)
        return bits[self._components[0]]


@compiled
def _gather(
    offsets: Int64s,
    targets: Int32s,
    steps: Int32s,
    component: Int32s,
    order: Int32s,
    step_bits: Int64s,
    settled_bits: int,
    bits: Int64s,
) -> None:
    """The members of a component all reach the same, so their bits are gathered at the one that names it."""
    for node in order:
        found = bits[node]
        for edge in range(offsets[node], offsets[node + 1]):
            found |= step_bits[steps[edge]]
            if targets[edge] >= 0:
                found |= bits[component[targets[edge]]]
            elif targets[edge] == _SETTLED:
                found |= settled_bits
        bits[component[node]] |= found


def _receptions(
    exploration: Exploration, queues: list[Place], settled: Flags, remainder: _Remainder
) -> list[Reception]:
    space = exploration.space
    bit = {queue: 1 << number for number, queue in enumerate(queues)}

    def taken(step: Step) -> int:
        # A step that is cut or fails still shows that the reception is specified.
        return sum({bit.get(queue, 0) for firing in step for queue in firing.relieved})

    ever = -1 if exploration.is_partial else 0
    for fate in (0, CUT, FAILED):
        for step, _ in exploration.first_uses(fate):
            ever |= taken(step)
    step_bits = np.array([taken(step) for step in space.steps], np.int64)
    bits = remainder.reachable(step_bits, np.zeros(len(remainder.nodes), np.int64), ever)
    receptions = []
    for queue in queues:
        stuck = remainder.nodes[bits & bit[queue] == 0].astype(np.int64)
        if not ever & bit[queue]:
            stuck = np.union1d(stuck, np.flatnonzero(settled))
        slot = space.layout.slot(queue)
        codes = slot.extract(space.nodes.rows[stuck])
        stuck = stuck[np.isin(codes, [code for code in np.unique(codes).tolist() if slot.decode(code)])]
        if len(stuck):
            receptions.append(Reception(queue, stuck))
    return receptions
