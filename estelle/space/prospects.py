"""What can still happen from each node: a return to the start, the taking of a head, a move of an instance.

The search need not keep its edges for this. It keeps two for each node, the one that first reached it and
the one to its lowest-numbered successor, and those mostly suffice to show a way back to the start, from where
everything can happen. Only the nodes that are left over are expanded again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.components import ELSEWHERE, Condensation
from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.jit import compiled_bare
from estelle.runtime.instances import Instance, Kind, Place
from estelle.runtime.start import known_instances, runs
from estelle.runtime.steps import Firing
from estelle.space.exploration import Exploration
from estelle.space.kernel.encoding import CUT, FAILED
from estelle.space.returns import returns
from estelle.space.space import NodeId

_BITS_A_PASS = 62
_MAX_SWEEPS = 48
_CHUNK = 1 << 15
_SLICE = 1 << 17


class Reception(NamedTuple):
    """The nodes from which no path takes a queue's head."""

    queue: Place
    nodes: Int64s


class Stuck(NamedTuple):
    """An instance that can never move again, in a state that has transitions, while others run on."""

    instance: Instance
    nearest: NodeId
    is_bounded: bool
    """A step that was cut lies ahead, and beyond that it might move."""


class Prospects(NamedTuple):
    no_return: NodeId | None
    """The nearest node from which no initial configuration can be reached."""
    receptions: list[Reception]
    stuck: list[Stuck]


def prospects(exploration: Exploration) -> Prospects:
    """The frontier of a partial search gets the benefit of the doubt."""
    space, layout = exploration.space, exploration.space.layout
    queues = sorted((p for p in {*layout.baseline, *layout.changing()} if p.kind is Kind.QUEUE), key=repr)
    running = [
        each for each in known_instances(space.program) if each.body.transitions and runs(each, space.program)
    ]
    running = running if len(running) > 1 else []
    exits = space.nodes.exits[: exploration.expanded]
    is_start_entered = exits.view(np.uint32).min(initial=space.initial_count) < space.initial_count
    like_start = cache(lambda: returns(space, exploration.node_count)[0])
    if not (queues or running or exploration.is_partial or is_start_entered or len(like_start())):
        return Prospects(
            space.initial_count if exploration.node_count > space.initial_count else None, [], []
        )
    space.watch.announce("looking for ways back to the start")
    rest = _Remainder(exploration, with_start=space.initial_count == 1 or not (queues or running))
    is_initial = (rest.nodes < space.initial_count).astype(np.int64)
    if len(rest.nodes):
        is_initial[np.isin(rest.nodes, like_start(), kind="table")] = 1
    lost = rest.nodes[
        rest.graph.reachable(is_initial, np.zeros(len(space.steps), np.int64), elsewhere=1) == 0
    ]
    return Prospects(
        int(lost[0]) if len(lost) else None,
        list(rest.receptions(queues)),
        list(rest.stuck(running)) if running else [],
    )


def _settled(exploration: Exploration, with_start: bool) -> Flags:
    """Nodes that are shown to reach the frontier, or an initial one."""
    space, expanded = exploration.space, exploration.expanded
    parents, exits = space.nodes.parents, space.nodes.exits[:expanded]
    settled = np.zeros(exploration.node_count, np.bool_)
    settled[expanded:] = True
    settled[: space.initial_count] |= with_start
    # Exits lead down to a few nodes that have no way further down. Those are given other exits.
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
        nodes = start + np.flatnonzero(~settled[start : min(start + _SLICE, len(exits))]).astype(np.int32)
        found.append(nodes[exits[nodes] > nodes])
    return np.concatenate(found)


def _spread(exploration: Exploration, settled: Flags, parents: Int32s, exits: Int32s) -> int:
    """Sweep for as long as that pays. Gives how many are settled."""
    space, count, gained = exploration.space, int(np.count_nonzero(settled)), 0
    sweep = partial(_sweep, settled.view(np.uint8), parents, exits)
    onward = [(first, min(first + _SLICE, len(exits))) for first in range(0, len(exits), _SLICE)]
    back = [
        (end, max(end - _SLICE, space.initial_count))
        for end in range(len(settled), space.initial_count, -_SLICE)
    ]
    with ThreadPoolExecutor(space.watch.cores) as threads:
        for _ in range(_MAX_SWEEPS):
            space.watch.poll()
            for slices in (
                onward,
                back,
            ):  # Threads may miss each other's marks, which only leaves more to do.
                list((threads.map if len(slices) > 1 else map)(lambda ends: sweep(*ends), slices))
            before, gained = gained, int(np.count_nonzero(settled)) - count
            count += gained
            if count == len(settled) or (gained <= before and gained * 64 <= len(settled)):
                break
    return count


@compiled_bare
def _sweep(settled: NDArray[np.uint8], parents: Int32s, exits: Int32s, start: int, stop: int) -> None:
    """Upwards along exits, or downwards to parents. It has no branches, since none could be predicted."""
    for node in range(start, stop):
        settled[node] |= settled[exits[node] if exits[node] >= 0 else node]
    for node in range(start - 1, stop - 1, -1):
        settled[parents[node]] |= settled[node]


class _Remainder:
    """The nodes that are not settled, with all their steps."""

    def __init__(self, exploration: Exploration, with_start: bool) -> None:
        self._exploration, self._space = exploration, exploration.space
        self._settled = _settled(exploration, with_start)
        self.nodes = nodes = np.flatnonzero(~self._settled).astype(np.int32)
        self._offsets, targets, steps = self._space.successors(nodes)
        positions = np.full(exploration.node_count if len(nodes) else 0, ELSEWHERE, np.int32)
        positions[nodes] = np.arange(len(nodes))
        self._targets = np.where(targets >= 0, positions[np.maximum(targets, 0)], targets)
        self.graph = Condensation(self._offsets, self._targets, steps)

    def _never_again[Thing: (Place, Instance)](
        self,
        things: Sequence[Thing],
        done_by: Callable[[Firing], Iterable[Thing]],
        ends: Callable[[Thing, Int32s], Flags] | None = None,
    ) -> Iterator[tuple[Thing, Flags, bool]]:
        """For each thing: which of the nodes lead to no firing that does it, and whether the settled do not.

        A step that is cut or fails counts. So does reaching a node where `ends` says that the thing is over.
        """
        exploration = self._exploration
        for start in range(0, len(things), _BITS_A_PASS):
            bit = {thing: 1 << n for n, thing in enumerate(things[start : start + _BITS_A_PASS])}
            bits_of = {
                step: sum({bit.get(each, 0) for f in step for each in done_by(f)})
                for step in self._space.steps
            }
            ever, own = -1 if exploration.is_partial else 0, np.zeros(len(self.nodes), np.int64)
            for step, _ in (use for fate in (0, CUT, FAILED) for use in exploration.first_uses(fate)):
                ever |= bits_of[step]
            for thing in bit if ends else ():
                assert ends
                own[ends(thing, self.nodes)] |= bit[thing]
                if (
                    not ever & bit[thing]
                    and ends(thing, np.arange(exploration.node_count, dtype=np.int32)).any()
                ):
                    ever |= bit[thing]
            step_bits = np.array([bits_of[step] for step in self._space.steps], np.int64)
            reached = self.graph.reachable(own, step_bits, elsewhere=ever)
            yield from ((thing, reached & bit[thing] == 0, not ever & bit[thing]) for thing in bit)

    def receptions(self, queues: list[Place]) -> Iterator[Reception]:
        for queue, is_left, is_always in self._never_again(queues, lambda firing: firing.relieved):
            nodes = self.nodes[is_left].astype(np.int64)
            nodes = np.sort(np.append(nodes, np.flatnonzero(self._settled))) if is_always else nodes
            slot = self._space.layout.slot(queue)
            codes = slot.extract(self._space.nodes.rows[nodes])
            distinct, which = np.unique(codes, return_inverse=True)
            nodes = nodes[np.array([bool(slot.decode(code)) for code in distinct.tolist()], np.bool_)[which]]
            if len(nodes):
                yield Reception(queue, nodes)

    def stuck(self, instances: list[Instance]) -> Iterator[Stuck]:
        def movers(firing: Firing) -> list[Instance]:
            return [] if firing.environment else [firing.instance, *(child for child, _ in firing.born)]

        runs_on, is_cut, does_start_run_on = self._futures()
        if not does_start_run_on:
            return
        for instance, is_idle, is_always in self._never_again(instances, movers, self._has_ended):
            found = [Stuck(instance, 0, self._exploration.is_cut)] if is_always and self._settled[0] else []
            for is_bounded in (False, True):
                nearest = self.nodes[is_idle & runs_on & (is_cut == is_bounded)][:1].tolist()
                found += [Stuck(instance, node, is_bounded) for node in nearest]
            yield from sorted(found, key=lambda stuck: (stuck.is_bounded, stuck.nearest))[:1]

    def _futures(self) -> tuple[Flags, Flags, bool]:
        """Whether each node leads to a cycle, and to a cut step; and whether the start leads to a cycle."""
        to_cycle, to_cut, space = 1, 2, self._space
        own = np.zeros(len(self.nodes), np.int64)
        own[np.searchsorted(self._offsets, np.flatnonzero(self._targets == CUT), side="right") - 1] = to_cut
        settled = to_cycle | to_cut * self._exploration.is_cut
        bits = self.graph.reachable(
            own, np.zeros(len(space.steps), np.int64), elsewhere=settled, cycle=to_cycle
        )
        firsts = space.successors(range(min(1, self._exploration.expanded))).targets
        is_entered = self._settled[firsts[firsts >= 0]].any()
        return bits & to_cycle != 0, bits & to_cut != 0, bool(is_entered or (bits & to_cycle).any())

    def _has_ended(self, instance: Instance, nodes: Int32s) -> Flags:
        """Whether it is not alive, or in a control state that no transition leaves."""
        slot = self._space.layout.slot(instance.state)
        live = {slot.encode(state) for each in instance.body.transitions for state, _ in each.moves()}
        return np.isin(slot.extract(self._space.nodes.rows[nodes]), list(live), invert=True)
