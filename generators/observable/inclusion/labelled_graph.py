"""A Space as the labelled graph that the kernel reads.

The space's node n is 2n here. A step with several labels is a chain through odd nodes, and so is the start.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from estelle.graph.digraph import Int32s, Int64s, any_edge
from estelle.graph.search import group
from estelle.runtime.steps import Refusal, is_due, is_firm
from estelle.space.kernel.encoding import CUT, FAILED
from estelle.space.search import Search
from estelle.space.space import Successors
from estelle.space.storage import padded
from estelle.space.walks import Arc, Walk
from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.inclusion.encoding import START, Encoder
from fcce_generators.observable.quiescence import LEAVES, Cycles, hidden_cycles, is_unprompted

_DEEPEST = 500
"""The levels of a patient search, each of which takes a while however few configurations it has."""
_NODE_TYPES: dict[str, Any] = {
    **dict.fromkeys(("first", "last", "marks"), np.int64),
    **dict.fromkeys(("current", "following", "wanted"), np.int32),
    "flags": np.int8,
}


class Move(NamedTuple):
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
        self.notes = np.zeros(k.RESUME + 1, np.int64)
        self.edge_count = self.rounds = 0
        self.is_whole = self.is_cut = False
        self.offered = tuple(filter(None, self.inputs.values()))
        self._edge_steps = np.zeros(0, np.int32)
        self._next_odd = k.BLOCKED + 2
        self._step_labels = self._step_starts = self._step_lengths = np.zeros(0, np.int64)
        self._step_is_firm = self._step_is_unprompted = self._step_is_due = np.zeros(0, np.bool_)
        self._unprompted = [np.zeros((2, 0), np.int32)]
        """The source and the target of each unprompted step. Cycles were marked up to the first batch."""
        self._due = [np.zeros((2, 0), np.int32)]
        """The same for the steps that must come if nothing else does, where the tester waits for those."""
        self._add_start()

    @property
    def size(self) -> int:
        return len(self.space.nodes)

    @property
    def is_exact(self) -> bool:
        """Every step is known, so that what is not here cannot happen."""
        return self.is_whole and not self.is_cut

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
            kinds = self._step_labels[self._step_starts[steps]] & k.KIND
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
        """Both are whole, and equal node for node and label for label."""
        if not (self.is_whole and other.is_whole and self.edge_count == other.edge_count):
            return False
        ours, theirs, nodes = self.nodes, other.nodes, max(self._node_count, other._node_count)
        pairs: list[tuple[Any, Any, int]] = [
            (ours.last, theirs.last, nodes),
            (ours.flags, theirs.flags, nodes),
        ]
        pairs += [
            (ours.labels, theirs.labels, self.edge_count),
            (ours.targets, theirs.targets, self.edge_count),
        ]
        return all(np.array_equal(one[:length], another[:length]) for one, another, length in pairs)

    def walk(self, moves: Sequence[Move]) -> Walk:
        """The first move leaves ROOT. A step that was begun is finished."""
        start = here = self._end_of(moves[0].edge)
        arcs: list[Arc] = []
        for _, edge, label, _ in moves[1:]:
            if edge == k.NO_EDGE and (message := self.inputs[label]):
                refusal = Refusal.of(message)
                arcs.append(Arc(self.space.forest.number(refusal), refusal, here))
            elif edge != k.NO_EDGE and (number := self._edge_steps[edge]) >= 0:
                here = self._end_of(edge)
                arcs.append(Arc(number, self.space.steps[number], here))
        return Walk.of(self.space, start, arcs)

    def _end_of(self, edge: int) -> int:
        node = self.nodes.targets[edge]
        while node > 0 and node % 2 and node != k.WRECK:
            node = self.nodes.targets[self.nodes.first[node]]
        return FAILED if node == k.WRECK else int(node) // 2

    @property
    def _node_count(self) -> int:
        return max(2 * self.size, self._next_odd)

    def _add_start(self) -> None:
        starts, fails = np.arange(self.space.initial_count, dtype=np.int32), bool(self.space.failed_starts)
        labels = np.append(self.encoder.start_codes(starts), np.array([START] * fails + [k.FAILURE]))
        targets = np.append(2 * starts, [k.FAILING_START] * fails + [k.WRECK])
        count = len(labels)
        self._append_edges(labels, targets, np.full(count, -1))
        odd = [k.ROOT, k.FAILING_START, k.WRECK]
        self.nodes.first[odd], self.nodes.last[odd] = [0, count - 1, 0], [count - 1, count, 0]
        self.nodes.flags[odd], self.nodes.flags[k.BLOCKED] = (
            k.EXPANDED,
            k.EXPANDED | k.CONFIGURATION | k.STABLE | k.QUIESCENT | k.DEADLOCKED * self.tester.waits_out,
        )

    def _add(self, sources: Int32s, successors: Successors) -> None:
        offsets, targets, steps = successors
        self._label_new_steps()
        ends = np.where(targets >= 0, 2 * targets, np.where(targets == CUT, -1, k.WRECK))
        labels, lasts = self._step_labels[self._step_starts[steps]], np.arange(len(steps))
        first_edge, first_odd, edge_steps = self.edge_count, self._next_odd, steps
        more = np.where(targets == CUT, 0, self._step_lengths[steps] - 1)
        if len(long := np.flatnonzero(more)):
            labels, ends, lasts[long] = self._chained(labels, ends, steps[long], long, more[long])
            edge_steps = np.append(steps, np.full(len(labels) - len(steps), -1))
        if self.tester.sees_steps or self.tester.sees_timers:
            edges = (each[targets >= 0] for each in (np.repeat(sources, np.diff(offsets)), steps, targets))
            labels[lasts[targets >= 0]] ^= self.encoder.tags(*edges)
        self._append_edges(labels, ends, edge_steps)
        nodes, odd = self.nodes, slice(first_odd, self._next_odd, 2)
        nodes.first[odd] = np.arange(first_edge + len(steps), self.edge_count)
        nodes.last[odd], nodes.flags[odd] = nodes.first[odd] + 1, k.EXPANDED
        is_stable = ~any_edge(self._step_is_firm[steps], offsets)
        are_due = self._step_is_due[steps]
        has_ended = ~any_edge(are_due, offsets) if self.tester.waits_out else np.diff(offsets) == 0
        flags = (k.STABLE | k.QUIESCENT) * is_stable + k.DEADLOCKED * has_ended
        nodes.first[2 * sources] = first_edge + offsets[:-1]
        nodes.last[2 * sources] = first_edge + offsets[1:]
        nodes.flags[2 * sources] = flags + k.EXPANDED + k.CONFIGURATION
        is_hidden = (labels[: len(steps)] & k.KIND == k.HIDDEN) & (targets >= 0)
        ways = np.stack([np.repeat(sources, np.diff(offsets)), np.where(is_hidden, targets, LEAVES)])
        self._unprompted.append(ways[:, self._step_is_unprompted[steps]].astype(np.int32))
        if self.tester.waits_out:
            ways[1, labels[lasts] & k.KIND != k.HIDDEN] = LEAVES
            # A timer that only overfills a queue is no way out.
            are_due &= (targets != CUT) | self._step_is_firm[steps] | np.repeat(is_stable, np.diff(offsets))
            self._due.append(ways[:, are_due].astype(np.int32))

    def mark_cycles(self) -> bool:
        """Flag the expanded nodes that lie on cycles of hidden steps. Says whether any flag is new."""
        if len(self._unprompted) == 1:
            return False
        flags, before = self.nodes.flags, self.nodes.flags.copy()
        if cycles := self._cycles(self._unprompted):
            flags[2 * np.flatnonzero(cycles.on_any)] |= k.ON_CYCLE
            flags[2 * np.flatnonzero(cycles.on_closed)] |= k.QUIESCENT
        if cycles := self._cycles(self._due):
            flags[2 * np.flatnonzero(cycles.on_closed)] |= k.DEADLOCKED
        return not np.array_equal(before, flags)

    def _cycles(self, batches: list[Int32s]) -> Cycles | None:
        batches[:] = [np.hstack(batches)]
        sources, targets = batches[0]
        if not ((targets >= 0) & (targets <= sources)).any():
            return None  # Every cycle has a step that leads back.
        offsets, order = group(sources, self.size)
        return hidden_cycles(offsets, targets[order])

    def _chained(
        self, labels: Int64s, ends: Int32s, steps: Int32s, long: Int64s, more: Int64s
    ) -> tuple[Int64s, Int32s, Int64s]:
        """Chain `more` edges to each `long` step, for its other labels. Also gives the end of each chain."""
        stops = np.cumsum(more)
        starts, links = stops - more, np.arange(stops[-1])
        odd = self._next_odd + 2 * links
        self._next_odd += 2 * len(links)
        further_labels = self._step_labels[np.repeat(self._step_starts[steps] + 1 - starts, more) + links]
        further_ends = odd + 2
        further_ends[stops - 1] = ends[long]
        ends[long] = odd[starts]
        return np.append(labels, further_labels), np.append(ends, further_ends), len(labels) + stops - 1

    def _label_new_steps(self) -> None:
        if fresh := self.space.steps[len(self._step_lengths) :]:
            labels = list(map(self.encoder.codes, range(len(self._step_lengths), len(self.space.steps))))
            self._step_labels = np.append(self._step_labels, [each for some in labels for each in some])
            self._step_lengths = np.append(self._step_lengths, [len(some) for some in labels])
            self._step_starts = np.cumsum(self._step_lengths) - self._step_lengths
            self._step_is_firm = np.append(self._step_is_firm, list(map(is_firm, fresh)))
            self._step_is_due = np.append(self._step_is_due, [bool(s) and all(map(is_due, s)) for s in fresh])
            self._step_is_unprompted = np.append(self._step_is_unprompted, list(map(is_unprompted, fresh)))

    def _append_edges(self, labels: Int64s, targets: Int32s, steps: Int32s) -> None:
        nodes, end = self.nodes, self.edge_count + len(labels)
        if self._node_count > len(nodes.first):
            size = max(256, 3 * self._node_count // 2)
            nodes = nodes._replace(**{name: padded(getattr(nodes, name), size) for name in _NODE_TYPES})
        if end > len(nodes.labels):
            size = max(1024, 3 * end // 2)
            nodes = nodes._replace(labels=padded(nodes.labels, size), targets=padded(nodes.targets, size))
            self._edge_steps = padded(self._edge_steps, size)
        added = slice(self.edge_count, end)
        nodes.labels[added], nodes.targets[added], self._edge_steps[added] = labels, targets, steps
        self.nodes, self.edge_count = nodes, end
