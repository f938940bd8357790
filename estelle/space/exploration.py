"""What a search found: its counts and shortest sequences, and its edges if they were kept."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Digraph, Int32s, Int64s
from estelle.graph.quotient import Quotient, classes, numbered, quotient
from estelle.jit import compiled_bare
from estelle.runtime.instances import Kind
from estelle.runtime.steps import Step, is_firm, untimed
from estelle.space.kernel.arrays import CUTS, EDGES
from estelle.space.kernel.encoding import CUT, FAILED
from estelle.space.space import NodeId, Space, Successors
from estelle.space.walks import Walk
from estelle.support.stops import Stop
lazy from estelle.space.probes import Guards

_CULPRIT_SAMPLE = 1 << 16


class Exploration:
    def __init__(self, space: Space, expanded: int, stopped: Stop | None) -> None:
        self.space = space
        self.expanded = expanded
        """Nodes from this number on are the frontier: some of their steps are not known."""
        self.stopped = stopped
        self.node_count = len(space.nodes)
        self._totals = space.nodes.totals.copy()
        self.is_cut = bool(self._totals[CUTS])
        self._first_sources = space.nodes.first_sources[: len(space.steps)].copy()

    @property
    def is_partial(self) -> bool:
        return bool(self.stopped) or self.expanded < self.node_count

    @cached_property
    def _first_nodes(self) -> Int64s | None:
        """Of each configuration. None if each has but one."""
        nodes = np.arange(self.node_count if self.space.remembers else 0, dtype=np.int32)
        return np.unique(self.space.numbers(nodes), return_index=True)[1] if len(nodes) else None

    def first_node(self, configuration: int) -> NodeId:
        return configuration if self._first_nodes is None else int(self._first_nodes[configuration])

    def one_each(self, nodes: Int64s) -> Int64s:
        """Of ascending nodes, the first with each configuration."""
        if self._first_nodes is None:
            return nodes
        return nodes[np.sort(np.unique(self.space.numbers(nodes), return_index=True)[1])]

    @property
    def configuration_count(self) -> int:
        return self.node_count if self._first_nodes is None else len(self._first_nodes)

    @property
    def edge_count(self) -> int:
        """Between configurations, as is `cut_count`."""
        return int(self._totals[EDGES]) - self._repeats[0]

    @property
    def cut_count(self) -> int:
        return int(self._totals[CUTS]) - self._repeats[1]

    @cached_property
    def _repeats(self) -> tuple[int, int]:
        """How many edges, and how many cut steps, another node of the same configuration has too."""
        if self._first_nodes is None:
            return 0, 0
        numbers = self.space.numbers(np.arange(self.expanded, dtype=np.int32))
        shared = np.flatnonzero(np.bincount(numbers)[numbers] > 1).astype(np.int32)
        offsets, targets, steps = self.space.successors(shared)
        sources, ends = np.repeat(numbers[shared], np.diff(offsets)), self.space.numbers(targets)
        is_repeat = np.ones(len(ends), np.bool_)
        is_repeat[classes(sources, self._untimed()[steps], ends - FAILED)[1]] = False
        return int((is_repeat & (ends >= 0)).sum()), int((is_repeat & (ends == CUT)).sum())

    def _untimed(self) -> Int64s:
        """For each step, a number that it shares with those that differ only in their timers."""
        return numbered(map(untimed, self.space.steps))

    def first_uses(self, fate: int = 0) -> Iterator[tuple[Step, NodeId]]:
        """What fired on edges, or with CUT or FAILED in such steps, each with the nearest source of that.

        Transitions that fired together may come one by one.
        """
        sources = self._first_sources[:, -fate]
        for number in np.flatnonzero(sources >= 0).tolist():
            yield self.space.steps[number], int(sources[number])

    def _ancestry(self, target: NodeId) -> list[NodeId]:
        parents, chain = self.space.nodes.parents.data, [target]
        while parents[chain[-1]] >= 0:
            chain.append(parents[chain[-1]])
        return chain[::-1]

    def depth(self, target: NodeId) -> int:
        return len(self._ancestry(target)) - 1

    def walk_to(self, target: NodeId, most_steps: int | None = None) -> Walk:
        """A shortest sequence, or only its last steps."""
        chain = self._ancestry(target)[None if most_steps is None else -1 - most_steps :]
        return Walk(
            self.space, chain[0], np.array(self._steps_along(chain), np.int32), np.array(chain[1:], np.int32)
        )

    def _steps_along(self, chain: list[NodeId]) -> list[int]:
        offsets, targets, steps = self.space.successors(chain[:-1])
        wanted = np.repeat(chain[1:], np.diff(offsets))
        matches = np.flatnonzero(targets == wanted)
        found: list[int] = steps[matches[np.searchsorted(matches, offsets[:-1])]].tolist()
        return found

    @property
    def bounds(self) -> str:
        program = self.space.program
        instances = "" if program.is_static else f" and {program.settings.max_instances} instances"
        return f"queues of {program.settings.queue_bound}{instances}"

    def gaps(self) -> list[str]:
        """The reasons why something that the graph lacks may still be possible. With none, it is not."""
        program = self.space.program
        settings = program.settings
        reasons = {
            f"in a search that stopped at c{self.configuration_count - 1}": self.is_partial,
            f"with {self.bounds}": self.is_cut,
            **dict.fromkeys(program.assumptions(), True),
            **dict.fromkeys(self.restrictions(), True),
            "with only components running": settings.components,
            "with stubborn sets": self.space.omits_steps,
        }
        return [reason for reason, applies in reasons.items() if applies]

    @property
    def is_ever_busy(self) -> bool:
        """Something is firm somewhere, so that an input or a timer could have to wait."""
        return any(map(is_firm, self.space.steps))

    def restrictions(self) -> list[str]:
        """The settings that hold steps back which the specification allows."""
        program = self.space.program
        reasons = {
            "with idle timeouts": program.settings.timeouts == "idle" and program.has_delays,
            "with inputs only at rest": program.settings.inputs == "rest" and self.is_ever_busy,
        }
        return [reason for reason, applies in reasons.items() if applies]

    def conditions(self) -> list[str]:
        """What was asked for that rules behaviour out. A claim is then proved on that condition only."""
        return ["with exact timeouts"] if self.space.program.is_timed else []

    def culprits(self, most: int = 3) -> list[tuple[str, int]]:
        """The variables and queues that take the most values, each with at least how many."""
        rows = self.space.nodes.rows
        rows = rows[:: max(1, len(rows) // _CULPRIT_SAMPLE)][
            : max(256, _CULPRIT_SAMPLE * 64 // (1 + len(self.space.layout.packed)))
        ]
        counts = [
            (repr(place), len(np.unique(slot.extract(rows))))
            for place, slot in self.space.layout.slots.items()
            if slot.width and place.kind is not Kind.LINK
        ]
        return sorted(counts, key=lambda count: -count[1])[:most]


class Blocked(NamedTuple):
    """The steps that were cut or failed."""

    sources: Int32s
    steps: Int32s
    fates: NDArray[np.int8]


@compiled_bare
def _set_apart(found: Successors, nodes: int, edges: Successors, blocked: Blocked) -> None:
    size = 0
    for node in range(nodes):
        for each in range(found.offsets[node], found.offsets[node + 1]):
            target, step, place = found.targets[each], found.steps[each], each - size
            if target < 0:
                blocked.sources[place], blocked.steps[place], blocked.fates[place] = node, step, target
            else:
                edges.targets[size], edges.steps[size] = target, step
                size += 1
        edges.offsets[node + 1] = size


class Graph(Exploration):
    def __init__(self, space: Space, expanded: int, stopped: Stop | None, successors: Successors) -> None:
        super().__init__(space, expanded, stopped)
        offsets, targets, steps = successors
        count = np.count_nonzero(targets < 0)
        self.blocked = Blocked(np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, np.int8))
        if count:
            size = len(targets) - count
            edges = Successors(np.zeros_like(offsets), np.empty(size, np.int32), np.empty(size, np.int32))
            _set_apart(successors, len(offsets) - 1, edges, self.blocked)
            offsets, targets, steps = edges
        self.digraph = Digraph(offsets, targets, space.initial_count)
        self.edge_steps = steps
        """For each edge, an index into `space.steps`."""

    @cached_property
    def edge_sources(self) -> Int32s:
        return self.digraph.sources()

    @cached_property
    def configurations(self) -> Quotient | None:
        """The graph of configurations, if several nodes may share one."""
        if self._first_nodes is None:
            return None
        numbers = self.space.numbers(np.arange(self.node_count, dtype=np.int32))
        return quotient(self.digraph, numbers, self._untimed()[self.edge_steps])

    @cached_property
    def guards(self) -> Guards:
        self.space.watch.announce("evaluating guards")
        return Guards(self.space, self.digraph, self.edge_steps, self.expanded)

    def walk_along(self, start: NodeId, edges: list[int]) -> Walk:
        return Walk(self.space, start, self.edge_steps[edges], self.digraph.targets[edges])

    def _steps_along(self, chain: list[NodeId]) -> list[int]:
        offsets, targets, _ = self.digraph
        edges = (
            offsets[a] + np.argmax(targets[offsets[a] : offsets[a + 1]] == b) for a, b in pairwise(chain)
        )
        return [int(self.edge_steps[edge]) for edge in edges]
