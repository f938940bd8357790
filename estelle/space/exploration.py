"""What a search found: its counts and shortest sequences, and its edges if they were kept."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Int32s
from estelle.runtime.instances import Kind
from estelle.runtime.steps import Step
from estelle.space.kernel.arrays import CUTS, EDGES
from estelle.space.probes import Guards
from estelle.space.space import NodeId, Space, Successors
from estelle.space.walks import Walk
from estelle.support.stops import Stop

_CULPRIT_SAMPLE = 1 << 16


class Exploration:
    def __init__(self, space: Space, expanded: int, stopped: Stop | None) -> None:
        self.space = space
        self.expanded = expanded
        """Configurations from this number on are the frontier: some of their steps are not known."""
        self.stopped = stopped
        self.node_count = len(space.nodes)
        self.edge_count = int(space.nodes.totals[EDGES])
        self.cut_count = int(space.nodes.totals[CUTS])
        self._first_sources = space.nodes.first_sources[: len(space.steps)].copy()

    @property
    def is_partial(self) -> bool:
        return bool(self.stopped) or self.expanded < self.node_count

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
        is_timed = any(transition.delay for transition in program.specification.transitions)
        reasons = {
            f"in a search that stopped at c{self.node_count - 1}": self.is_partial,
            f"with {self.bounds}": self.cut_count,
            "with sampled inputs": program.inputs.sampled,
            "with idle timeouts": settings.timeouts == "idle" and is_timed,
            "with only components running": settings.components,
            "with stubborn sets": self.space.omits_steps,
        }
        return [reason for reason, applies in reasons.items() if applies]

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
    fates: Int32s


class Graph(Exploration):
    def __init__(self, space: Space, expanded: int, stopped: Stop | None, successors: Successors) -> None:
        super().__init__(space, expanded, stopped)
        offsets, targets, steps = successors
        blocked = np.flatnonzero(targets < 0)
        sources = (np.searchsorted(offsets, blocked, side="right") - 1).astype(np.int32)
        self.blocked = Blocked(sources, steps[blocked], targets[blocked])
        if len(blocked):
            offsets, steps, targets = (
                offsets - np.searchsorted(blocked, offsets),
                steps[targets >= 0],
                targets[targets >= 0],
            )
        self.digraph = Digraph(offsets, targets, space.initial_count)
        self.edge_steps = steps
        """For each edge, an index into `space.steps`."""

    @cached_property
    def edge_sources(self) -> Int32s:
        return self.digraph.sources()

    @cached_property
    def guards(self) -> Guards:
        self.space.watch.announce("evaluating guards")
        return Guards(self.space, self.digraph, self.edge_steps, self.expanded)

    def _steps_along(self, chain: list[NodeId]) -> list[int]:
        offsets, targets, _ = self.digraph
        edges = (
            offsets[a] + np.argmax(targets[offsets[a] : offsets[a + 1]] == b) for a, b in pairwise(chain)
        )
        return [int(self.edge_steps[edge]) for edge in edges]
