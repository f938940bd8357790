"""Guards evaluated wherever their `from` and `when` hold, whether or not anything fires there.

A probe is a transition that stops after its guard. Probes have trees like any others, and a schedule in
which nothing hides or joins, so the kernel finds them at the speed of the search.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Flags, Int32s, Int64s, any_edge
from estelle.model.machines import Transition
from estelle.runtime.firing import Attempt
from estelle.runtime.instances import Instance, Message, Offer
from estelle.runtime.steps import Refusal, is_firm
from estelle.space.schedule import Schedule
from estelle.space.space import Space, Successors


class _ProbeSchedule(Schedule):
    def _attempts(self, instance: Instance, transition: Transition) -> list[Attempt]:
        attempts = super()._attempts(instance, transition) if transition.guard or transition.rivals else []
        return [attempt._replace(only_guard=True) for attempt in attempts]

    def _together(self, children: list[Instance]) -> int:
        return self._apart(children)


def probe(space: Space, sources: Sequence[int] | Int32s, offered: Offer) -> Successors:
    """For each source, steps of one firing each, whose facts are those of a guard."""
    return space.glance(sources, offered, _ProbeSchedule)


def takes(space: Space, sources: Sequence[int] | Int32s, message: Message) -> Flags:
    """Whether some step from each source, even one that is cut or fails, takes this input."""
    offsets, _, steps = space.glance(sources, (message,))
    distinct, which = np.unique(steps, return_inverse=True)
    taking = np.array([any(firing.input for firing in space.steps[n]) for n in distinct.tolist()], np.bool_)
    return any_edge(taking[which], offsets)


class Probes(NamedTuple):
    """The probe numbered `steps[i]` among the space's steps is seen at `places[i]`. Places ascend."""

    places: Int32s
    steps: Int32s


class Guards:
    """All that a graph's guards show. One that needs an input shows nothing unless that is offered."""

    def __init__(self, space: Space, digraph: Digraph, edge_steps: Int32s, expanded: int) -> None:
        self._space = space
        nodes = np.arange(digraph.node_count, dtype=np.int32)
        found = probe(space, nodes, None)
        places = np.repeat(nodes, np.diff(found.offsets))
        self._messages: dict[Message, int] = {}
        inputs = self._inputs(0)[found.steps]
        self.at_nodes = Probes(places[inputs < 0], found.steps[inputs < 0])
        offered = (inputs >= 0) & (places < expanded)
        if space.program.settings.inputs == "rest" and offered.any():
            offsets, _, steps = space.successors(nodes[:expanded], ())
            is_busy = any_edge(np.array([is_firm(step) for step in space.steps], np.bool_)[steps], offsets)
            offered[offered] = ~is_busy[places[offered]]
        wanted = np.unique(inputs[offered].astype(np.int64) << 32 | places[offered])
        edges, taken = self._taken(digraph, edge_steps) if self._messages else (nodes[:0], wanted)
        refused = self._refused(np.setdiff1d(wanted, taken))
        messages = list(self._messages)
        refusals = {
            n: space.forest.number(Refusal.of(messages[n])) for n in np.unique(refused >> 32).tolist()
        }
        self.refusal_sources = refused.astype(np.int32)
        self.refusal_steps = np.array([refusals[n] for n in (refused >> 32).tolist()], np.int32)
        moves = np.append(edges, len(edge_steps) + np.arange(len(refused))).astype(np.int32)
        self.at_moves = self._shown(moves, np.append(taken, refused))
        """By edge, with the refusals numbered after the graph's own."""

    def _inputs(self, position: int) -> Int32s:
        """For each of the space's steps, the number of the input that its firing there takes, or -1."""
        messages = (step[position].input if position < len(step) else None for step in self._space.steps)
        known = self._messages
        return np.array([known.setdefault(m, len(known)) if m else -1 for m in messages], np.int32)

    def _taken(self, digraph: Digraph, edge_steps: Int32s) -> tuple[Int64s, Int64s]:
        """The edges that take inputs, and each one's *offer*: the input's number, then the source's."""
        columns = [self._inputs(n)[edge_steps] for n in range(max(map(len, self._space.steps)))]
        edges = [np.flatnonzero(column >= 0) for column in columns]
        inputs = np.concatenate([column[some] for column, some in zip(columns, edges, strict=True)])
        taking = np.concatenate(edges)
        return taking, inputs.astype(np.int64) << 32 | digraph.sources()[taking]

    def _by_input(self, offers: Int64s) -> list[tuple[Message, Int64s, Int32s]]:
        """Each input, with the positions of its offers and their sources."""
        order, messages = np.argsort(offers, kind="stable"), list(self._messages)
        groups = np.split(order, np.flatnonzero(np.diff(offers[order] >> 32)) + 1)
        return [(messages[offers[g[0]] >> 32], g, offers[g].astype(np.int32)) for g in groups if len(g)]

    def _refused(self, offers: Int64s) -> Int64s:
        """The graph may lack a step that takes an input: each transition has samples of its own."""
        is_taken = np.zeros(len(offers), np.bool_)
        for message, positions, sources in self._by_input(offers):
            is_taken[positions] = takes(self._space, sources, message)
        return offers[~is_taken]

    def _shown(self, moves: Int32s, offers: Int64s) -> Probes:
        places, steps = [moves[:0]], [moves[:0]]
        for message, positions, sources in self._by_input(offers):
            found = probe(self._space, sources, (message,))
            places.append(np.repeat(moves[positions], np.diff(found.offsets)))
            steps.append(found.steps)
        every_place, every_step = np.concatenate(places), np.concatenate(steps)
        kept = np.flatnonzero(self._inputs(0)[every_step] >= 0)
        kept = kept[np.argsort(every_place[kept], kind="stable")]
        return Probes(every_place[kept], every_step[kept])
