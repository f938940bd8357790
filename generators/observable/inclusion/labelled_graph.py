"""A Space as the labelled graph that the kernel reads.

The space's node n is 2n here. A step with several labels is a chain through odd nodes, and so is the start.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from estelle.graph.digraph import Flags, Int32s
from estelle.graph.search import group
from estelle.runtime.steps import Refusal
from estelle.space.kernel.encoding import FAILED
from estelle.space.search import Search
from estelle.space.space import Successors
from estelle.space.storage import padded
from estelle.space.walks import Arc, Walk
from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.inclusion.encoding import START, Encoder
from fcce_generators.observable.inclusion.linking import (
    DUE,
    EDGES,
    ENDS_VISIBLY,
    ODD,
    RECURRING,
    UNPROMPTED,
    WAYS,
    Ledger,
    link,
)
from fcce_generators.observable.quiescence import LEAVES, Cycles, hidden_cycles

_DEEPEST = 500
"""The levels of a patient search, each of which takes a while however few configurations it has."""
_NODE_TYPES: dict[str, Any] = {
    **dict.fromkeys(("first", "middle", "last", "current", "following", "wanted"), np.int32),
    "marks": np.int64,
    "flags": np.int8,
}

_LEDGER_TYPES: tuple[Any, ...] = np.int32, np.int32, np.int32, np.int8
_NO_TAGS = np.zeros(1, np.int64)


class Hop(NamedTuple):
    source: int
    edge: int
    """NO_EDGE for an input that is refused."""
    label: int
    target: int


class LabelledGraph:
    """Nothing but the start is known until it is explored or expanded."""

    shows_time = False

    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self.space, self.tester = encoder, encoder.space, (tester := encoder.tester)
        messages = ((label, self.encoder.replay.interface.message(label)) for label in tester.inputs)
        self.inputs = {self.encoder.code(label): message for label, message in messages}
        arrays = {name: np.zeros(0, kind) for name, kind in _NODE_TYPES.items()}
        self.nodes = k.Nodes(**arrays, labels=np.zeros(0, np.int64), targets=np.zeros(0, np.int32))
        self.notes = np.zeros(k.NOTES, np.int64)
        self.rounds = self._marked_ways = 0
        self.is_whole = self.is_cut = False
        self.offered = tuple(filter(None, self.inputs.values()))
        self._ledger = Ledger(
            np.array([0, k.FIRST_ODD, 0, 0]), *(np.zeros(0, kind) for kind in _LEDGER_TYPES)
        )
        self._add_start()

    @property
    def edge_count(self) -> int:
        return int(self._ledger.counts[EDGES])

    @property
    def size(self) -> int:
        return len(self.space.nodes)

    @property
    def is_exact(self) -> bool:
        """Every step is known, so that what is not here cannot happen."""
        return self.is_whole and not self.is_cut

    @property
    def cuts_hidden_steps(self) -> bool:
        labels, targets = self.nodes.labels[: self.edge_count], self.nodes.targets[: self.edge_count]
        return bool((labels[targets < 0] & k.KIND == k.HIDDEN).any())

    def explore(self, most: int) -> LabelledGraph:
        """Until the first `most` configurations are expanded. Only for a graph that is new."""
        space = self.space
        with space.offering(self.offered):
            search = Search(space).run(most)
        space.watch.poll()
        self.exploration = search.exploration()
        self.is_whole, self.is_cut = not self.exploration.is_partial, self.exploration.is_cut
        offsets, targets, steps = search.successors()
        count = offsets[search.expanded]
        found = Successors(offsets[: search.expanded + 1], targets[:count], steps[:count])
        self._add(np.arange(search.expanded, dtype=np.int32), found)
        self.mark_cycles()
        return self

    def explore_patiently(self, most: int) -> LabelledGraph:
        """The same, but only as far as inputs that are given at rest can lead."""
        level = np.arange(self.space.initial_count, dtype=np.int32)
        for _ in range(_DEEPEST):
            if not len(level) or (most := most - len(level)) < 0:
                break
            offsets, targets, steps = found = self.space.successors(level, self.offered)
            self._add(level, found)
            flags = np.repeat(self.nodes.flags[2 * level], np.diff(offsets))
            table = self.encoder.table()
            kinds = table.labels[table.starts[steps]] & k.KIND
            is_race = ((kinds == k.INPUT) | (kinds == k.QUEUED)) & (flags & k.QUIESCENT == 0)
            reached = np.unique(targets[(targets >= 0) & ~is_race])
            level = reached[self.nodes.flags[2 * reached] & k.EXPANDED == 0]
            if not len(level):  # A closed cycle shows only once it is whole, and its inputs are no races.
                level = self._beyond_closed_cycles()
        self.is_whole = not (len(level) or self.space.stopped_starting)
        return self

    def _beyond_closed_cycles(self) -> Int32s:
        self.mark_cycles()
        nodes = self.nodes
        cycling = np.flatnonzero(nodes.flags & (k.QUIESCENT | k.STABLE) == k.QUIESCENT).tolist()
        ends = {self._end_of(edge) for node in cycling for edge in range(nodes.first[node], nodes.last[node])}
        return np.array([end for end in sorted(ends) if end >= 0 and not nodes.flags[2 * end]], np.int32)

    def expand_wanted(self) -> None:
        wanted = self.nodes.wanted[: self.notes[k.WANTS]] // 2
        self._add(wanted, self.space.successors(wanted, self.offered))
        self.notes[k.WANTS], self.rounds = 0, self.rounds + 1

    def forget_wanted(self) -> None:
        self.nodes.flags[self.nodes.wanted[: self.notes[k.WANTS]]] = self.notes[k.WANTS] = 0

    def is_identical(self, other: LabelledGraph) -> bool:
        return self.is_whole and other.is_whole and self.equals(other)

    def equals(self, other: LabelledGraph) -> bool:
        """Node for node and label for label, as far as they are known."""
        if self.edge_count != other.edge_count:
            return False
        ours, theirs, nodes = self.nodes, other.nodes, min(self.node_count, other.node_count)
        pairs: list[tuple[Any, Any, int]] = [
            (ours.last, theirs.last, nodes),
            (ours.flags, theirs.flags, nodes),
        ]
        pairs += [
            (ours.labels, theirs.labels, self.edge_count),
            (ours.targets, theirs.targets, self.edge_count),
        ]
        return all(np.array_equal(one[:length], another[:length]) for one, another, length in pairs)

    def walk(self, moves: Sequence[Hop]) -> Walk:
        """The first move leaves ROOT. A step that was begun is finished."""
        start = here = self._end_of(moves[0].edge)
        arcs: list[Arc] = []
        for _, edge, label, _ in moves[1:]:
            if edge == k.NO_EDGE and (message := self.inputs[label]):
                refusal = Refusal.of(message)
                arcs.append(Arc(self.space.forest.number(refusal), refusal, here))
            elif edge != k.NO_EDGE and (number := self._ledger.edge_steps[edge]) >= 0:
                here = self._end_of(edge)
                arcs.append(Arc(number, self.space.steps[number], here))
        return Walk.of(self.space, start, arcs)

    def _end_of(self, edge: int) -> int:
        node = self.nodes.targets[edge]
        while node > 0 and node % 2 and node != k.WRECK:
            node = self.nodes.targets[self.nodes.first[node]]
        return FAILED if node == k.WRECK else int(node) // 2

    @property
    def node_count(self) -> int:
        return max(2 * self.size, int(self._ledger.counts[ODD]))

    def _add_start(self) -> None:
        starts, fails = np.arange(self.space.initial_count, dtype=np.int32), bool(self.space.failed_starts)
        labels = np.concatenate([np.full(int(fails), START), self.encoder.start_codes(starts), [k.FAILURE]])
        targets = np.concatenate([np.full(int(fails), k.FAILING_START), 2 * starts, [k.WRECK]])
        self._reserve(count := len(labels), 0)
        self.nodes.labels[:count], self.nodes.targets[:count] = labels, targets
        self._ledger.edge_steps[:count], self._ledger.counts[EDGES] = -1, count
        odd = [k.ROOT, k.FAILING_START, k.WRECK]
        self.nodes.first[odd], self.nodes.last[odd] = [0, count - 1, 0], [count - 1, count, 0]
        self.nodes.middle[odd] = np.count_nonzero(labels & k.KIND == k.HIDDEN), count - 1, 0
        self.nodes.flags[odd], self.nodes.flags[k.BLOCKED] = (
            k.EXPANDED,
            k.EXPANDED | k.CONFIGURATION | k.STABLE | k.QUIESCENT | k.DEADLOCKED * self.tester.waits_out,
        )

    def _add(self, sources: Int32s, successors: Successors) -> None:
        offsets, targets, steps = successors
        tags, table = _NO_TAGS, self.encoder.table()
        if self.tester.sees_steps or self.tester.sees_timers:
            tags, inside = np.zeros(len(steps), np.int64), targets >= 0
            edges = (each[inside] for each in (np.repeat(sources, np.diff(offsets)), steps, targets))
            tags[inside] = self.encoder.tags(*edges)
        edge_count = int(np.diff(table.starts).take(steps).sum())
        self._reserve(edge_count, edge_count - len(steps))
        mask = 0 if tags is _NO_TAGS else -1
        link(
            self.nodes,
            self._ledger,
            table,
            sources,
            len(sources),
            successors,
            tags,
            mask,
            self.tester.waits_out,
        )

    def mark_cycles(self) -> bool:
        """Flag the expanded nodes that lie on cycles of hidden steps. Says whether any flag is new."""
        ledger, count = self._ledger, self._ledger.counts[WAYS]
        if count == self._marked_ways or not ledger.counts[RECURRING]:
            return False
        flags, before, self._marked_ways = self.nodes.flags, self.nodes.flags.copy(), int(count)
        sources, targets, kinds = (
            ledger.way_sources[:count],
            ledger.way_targets[:count],
            ledger.way_kinds[:count],
        )
        if cycles := self._cycles(sources, targets, kinds & UNPROMPTED != 0):
            flags[2 * np.flatnonzero(cycles.on_any)] |= k.ON_CYCLE
            flags[2 * np.flatnonzero(cycles.on_closed)] |= k.QUIESCENT
        if cycles := self._cycles(sources, np.where(kinds & ENDS_VISIBLY, LEAVES, targets), kinds & DUE != 0):
            flags[2 * np.flatnonzero(cycles.on_closed)] |= k.DEADLOCKED
        return not np.array_equal(before, flags)

    def _cycles(self, sources: Int32s, targets: Int32s, kept: Flags) -> Cycles | None:
        if not (kept & (targets >= 0) & (targets <= sources)).any():
            return None  # Every cycle has a step that leads back.
        offsets, order = group(sources[kept], self.size)
        return hidden_cycles(offsets, targets[kept][order])

    def _reserve(self, edges: int, odd_nodes: int) -> None:
        nodes, ledger = self.nodes, self._ledger
        if (count := max(2 * self.size, int(ledger.counts[ODD]) + 2 * odd_nodes)) >= len(nodes.first):
            size = max(2048, 3 * count)
            self.nodes = nodes._replace(**{name: padded(getattr(nodes, name), size) for name in _NODE_TYPES})
        if (count := self.edge_count + edges) > len(nodes.labels):
            size = max(4096, 3 * count)
            self.nodes = self.nodes._replace(
                labels=padded(nodes.labels, size), targets=padded(nodes.targets, size)
            )
            self._ledger = Ledger(ledger.counts, *(padded(each, size) for each in ledger[1:]))
