"""Sequences with two things that the graph lacks: refused inputs, and the outcome of initialisation.

An edge numbered past the graph's own is one of `graph.guards`' refusals. A start numbered past the initial
configurations is one of `space.starts`, where an initial configuration stands for the first that gives it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from estelle.graph.digraph import Digraph, Int32s
from estelle.runtime.start import Start
from estelle.space.exploration import Graph
from estelle.space.walks import Walk
from fcce_generators.covering.requirements import Requirements
from fcce_generators.sequences.arrays import Sequences


def outcomes(graph: Graph) -> list[tuple[Start, int]]:
    """For each number that a start can have, the outcome of initialisation and its configuration."""
    firsts = {number: start for start, number in reversed(graph.space.starts)}
    return [*((firsts[number], number) for number in range(len(firsts))), *graph.space.starts]


def origins(graph: Graph, sequences: Sequences) -> Iterator[tuple[int, int]]:
    """Each sequence's initial configuration, and which of the outcomes that give it is meant."""
    known = outcomes(graph)
    ranks, counts = [0] * graph.digraph.initial_count, [0] * graph.digraph.initial_count
    for _, configuration in graph.space.starts:
        ranks.append(counts[configuration])
        counts[configuration] += 1
    return ((known[start][1], ranks[start]) for start in sequences.starts.tolist())


class GraphWalks(Sequence[Walk]):
    """Sequences of edges as Walks, made only if they are asked for."""

    def __init__(self, graph: Graph, sequences: Sequences) -> None:
        self._graph, self._sequences = graph, sequences
        self.step_count = len(sequences.edges)

    def __len__(self) -> int:
        return len(self._sequences)

    def __getitem__(self, index: Any) -> Any:
        return self._walks[index]

    @cached_property
    def _walks(self) -> list[Walk]:
        graph, edges = self._graph, self._sequences.edges
        steps, targets = graph.edge_steps, graph.digraph.targets
        if edges.max(initial=-1) >= len(steps):
            steps = np.append(steps, graph.guards.refusal_steps)
            targets = np.append(targets, graph.guards.refusal_sources)
        steps, targets = steps[edges], targets[edges]
        parts = zip(origins(graph, self._sequences), pairwise(self._sequences.offsets.tolist()), strict=True)
        return [
            Walk(graph.space, start, steps[first:end], targets[first:end], f"t{number}", outcome)
            for number, ((start, outcome), (first, end)) in enumerate(parts, 1)
        ]


def without_refusals(graph: Graph, sequences: Sequences) -> Sequences:
    if sequences.edges.max(initial=-1) < len(graph.edge_steps):
        return sequences
    refusals = np.flatnonzero(sequences.edges >= len(graph.edge_steps))
    offsets = sequences.offsets - np.searchsorted(refusals, sequences.offsets)
    return Sequences(sequences.starts, offsets, np.delete(sequences.edges, refusals))


def plain(graph: Graph, sequences: Sequences) -> Sequences:
    """The sequences as paths of the graph itself: without refusals, and starting at configurations."""
    starts = np.array([configuration for configuration, _ in origins(graph, sequences)], np.int32)
    return replace(without_refusals(graph, sequences), starts=starts)


class RefusalGraph:
    """The graph plus, if the monitor watches guards, an edge for each refusal: a loop or a dead end."""

    def __init__(self, monitor: Requirements) -> None:
        self.graph = graph = monitor.graph
        self.digraph, self.steps = graph.digraph, graph.edge_steps
        self.numbers: Int32s | None = None
        """What each edge is called in a sequence, if not by its own number."""
        if monitor.watches_guards and len(sources := graph.guards.refusal_sources):
            real, blocks = graph.digraph, monitor.options.blocks
            every_source = np.append(graph.edge_sources, sources)
            self.numbers = np.argsort(every_source, kind="stable").astype(np.int32)
            targets = np.append(real.targets, np.full_like(sources, real.node_count) if blocks else sources)
            offsets = np.searchsorted(every_source[self.numbers], np.arange(real.node_count + blocks + 1))
            self.digraph = Digraph(offsets, targets[self.numbers], real.initial_count)
            self.steps = np.append(graph.edge_steps, graph.guards.refusal_steps)[self.numbers]

    @cached_property
    def _places(self) -> Int32s:
        assert self.numbers is not None
        return np.argsort(self.numbers).astype(np.int32)

    def named(self, edges: Int32s) -> Int32s:
        return edges if self.numbers is None else self.numbers[edges]

    def placed(self, sequences: Sequences) -> Sequences:
        """With this graph's numbers for their edges."""
        if self.numbers is None:
            return without_refusals(self.graph, sequences)
        return replace(sequences, edges=self._places[sequences.edges])
