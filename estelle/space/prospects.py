"""What can still happen from each node: a return to the start, the taking of a head, a move of an instance.

The search need not keep its edges for this. It keeps two for each node, the one that first reached it and
the one to its lowest-numbered successor, and those mostly suffice to show a way back to the start, from where
everything can happen. Where every run ends, they show a way to empty queues. Only the nodes that are left
over are expanded again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.components import ELSEWHERE, Condensation
from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.graph.search import distances, reversal
from estelle.jit import compiled_bare, prefetch
from estelle.runtime.instances import Instance, Kind, Place
from estelle.runtime.start import known_instances, runs
from estelle.runtime.steps import Firing
from estelle.space.exploration import Exploration
from estelle.space.kernel.encoding import CUT, FAILED
from estelle.space.returns import returns
from estelle.space.space import NodeId, Space
lazy from estelle.space.termination import surely_ends

_BITS_A_PASS = 62
_MAX_SWEEPS = 48
_NODES_A_BOTTOM, _NODES_A_STRAGGLER = 4, 200
_SLICE = 1 << 17
_LOOKAHEAD = 64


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
    may_return = exploration.is_partial or is_start_entered or len(like_start())
    if not may_return and (not running or surely_ends(space)):
        first = space.initial_count if exploration.node_count > space.initial_count else None
        receptions = _Remainder(exploration, _drained(space, queues)).receptions(queues) if queues else ()
        return Prospects(first, list(receptions), [])
    space.watch.announce("looking for ways back to the start")
    goals = np.zeros(exploration.node_count, np.bool_)
    goals[exploration.expanded :] = True
    goals[: space.initial_count] |= space.initial_count == 1 or not (queues or running)
    rest = _Remainder(exploration, goals)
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


def _drained(space: Space, queues: list[Place]) -> Flags:
    """The nodes whose queues are all empty. On the way to one, every head is taken."""
    layout, rows = space.layout, space.nodes.rows
    slots = list(map(layout.slot, queues))
    if any(slot.encode(()) > slot.mask for slot in slots):
        return np.zeros(len(rows), np.bool_)
    mask, empty = layout.pack({s: s.mask for s in slots}), layout.pack({s: s.encode(()) for s in slots})
    drained = np.ones(len(rows), np.bool_)
    for word in np.flatnonzero(mask).tolist():
        drained &= rows[:, word] & mask[word] == empty[word]
    return drained


def _slices(count: int) -> list[tuple[int, int]]:
    return [(first, min(first + _SLICE, count)) for first in range(0, count, _SLICE)]


def _settle_basins(exploration: Exploration, settled: Flags, threads: Executor) -> None:
    """Exits lead down to *bottoms*, which are mostly few. Their steps make a small graph of the basins."""
    space, count = exploration.space, exploration.expanded
    exits = space.nodes.exits

    def bottoms_in(ends: tuple[int, int]) -> Int64s:
        unsigned = exits[slice(*ends)].view(np.uint32)  # The lack of an exit is then a high one.
        return ends[0] + np.flatnonzero(unsigned >= np.arange(*ends, dtype=np.uint32))

    bottoms = np.concatenate([np.zeros(0, np.int64), *threads.map(bottoms_in, _slices(count))])
    if not 0 < len(bottoms) * _NODES_A_BOTTOM <= count:
        return
    # The frontier is one more basin, and so is where FAILED and CUT point, from the end.
    basins, frontier = np.empty(exploration.node_count - FAILED, np.int32), len(bottoms)
    basins[count:], basins[FAILED:] = frontier, frontier + 1
    descent = threads.submit(_descend, exits, count, basins)
    offsets, targets, _ = threads.submit(space.successors, bottoms.astype(np.int32)).result()
    descent.result()
    ends = np.concatenate([*threads.map(basins.take, np.array_split(targets, 1 + len(targets) // _SLICE))])
    entries, _, tails = reversal(np.pad(offsets, (0, 2), "edge"), ends)
    is_settled = distances(entries, tails, np.flatnonzero(np.append(settled[bottoms], True))) >= 0
    if is_settled[:frontier].all():
        settled[:] = True
        return
    for first, end in _slices(count):
        settled[first:end] |= is_settled.take(basins[first:end])


@compiled_bare
def _descend(exits: Int32s, count: int, basins: Int32s) -> None:
    """Give each node the position of its bottom among the bottoms."""
    found = 0
    for node in range(count):
        prefetch(basins, exits[min(node + _LOOKAHEAD, count - 1)])
        goes_down = (exits[node] >= 0) & (exits[node] < node)
        basins[node] = found
        basins[node] = basins[exits[node] if goes_down else node]
        found += not goes_down


def _spread(exploration: Exploration, settled: Flags, threads: Executor) -> None:
    """Sweep for as long as that pays. Threads may miss each other's marks, which only leaves more to do."""
    space, count, gained = exploration.space, int(np.count_nonzero(settled)), 0
    sweep = partial(_sweep, settled.view(np.uint8), space.nodes.parents, space.nodes.exits)
    slices = _slices(exploration.expanded)
    for _ in range(_MAX_SWEEPS):
        if (len(settled) - count) * _NODES_A_STRAGGLER <= len(settled):
            break
        space.watch.poll()
        for order in (slices, [(end, first) for first, end in reversed(slices)]):
            list((threads.map if len(order) > 1 else map)(lambda ends: sweep(*ends), order))
        before, gained = gained, int(np.count_nonzero(settled)) - count
        count += gained
        if gained <= before and gained * _NODES_A_STRAGGLER <= len(settled):
            break


@compiled_bare
def _sweep(settled: NDArray[np.uint8], parents: Int32s, exits: Int32s, start: int, stop: int) -> None:
    """Along exits, and going down, to parents too. It has no branches, since none could be predicted."""
    for node in range(start, stop):
        settled[node] |= settled[exits[node] if exits[node] >= 0 else node]
    for node in range(start - 1, stop - 1, -1):
        settled[node] |= settled[exits[node] if exits[node] >= 0 else node]
        settled[parents[node] if parents[node] >= 0 else node] |= settled[node]


class _Remainder:
    """The nodes that are not settled, with all their steps."""

    def __init__(self, exploration: Exploration, goals: Flags) -> None:
        """A node is settled if it is shown to reach one of the goals, which include the frontier."""
        self._exploration, self._space, self._settled = exploration, exploration.space, goals
        with ThreadPoolExecutor(self._space.watch.cores) as threads:
            _settle_basins(exploration, self._settled, threads)
            _spread(exploration, self._settled, threads)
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
