"""Sequences that can say more than the graph does: refusal steps, and how initialisation went.

An edge numbered past the graph's own is one of `graph.guards`' refusals. A start numbered past the initial
configurations is one of `space.starts`, where an initial configuration stands for the first that gives it.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from estelle.graph.digraph import Digraph, Int32s
from estelle.runtime.start import Start
from estelle.space.exploration import Graph
from generators.sequences import Sequences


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


def steps_and_targets(graph: Graph, edges: Int32s) -> tuple[Int32s, Int32s]:
    is_real = edges < len(graph.edge_steps)
    if is_real.all():
        return graph.edge_steps[edges], graph.digraph.targets[edges]
    steps, targets, refusals = (
        np.empty_like(edges),
        np.empty_like(edges),
        edges[~is_real] - len(graph.edge_steps),
    )
    steps[is_real], targets[is_real] = steps_and_targets(graph, edges[is_real])
    steps[~is_real] = graph.guards.refusal_steps[refusals]
    targets[~is_real] = graph.guards.refusal_sources[refusals]
    return steps, targets


def without_refusals(graph: Graph, sequences: Sequences) -> Sequences:
    refusals = np.flatnonzero(sequences.edges >= len(graph.edge_steps))
    if not len(refusals):
        return sequences
    offsets = sequences.offsets - np.searchsorted(refusals, sequences.offsets)
    return Sequences(sequences.starts, offsets, np.delete(sequences.edges, refusals))


def plain(graph: Graph, sequences: Sequences) -> Sequences:
    """As paths of the graph itself."""
    paths = without_refusals(graph, sequences)
    starts = np.array([configuration for configuration, _ in origins(graph, sequences)], np.int32)
    return Sequences(starts, paths.offsets, paths.edges)


class Course:
    """The graph, with an edge for each refusal if they are wanted: a loop, or one that ends the sequence."""

    def __init__(self, graph: Graph, *, refuses: bool, blocks: bool) -> None:
        self.graph = graph
        self.digraph, self.steps = graph.digraph, graph.edge_steps
        self.numbers: Int32s | None = None
        """What each edge is called in a sequence, if not by its own number."""
        if refuses and len(sources := graph.guards.refusal_sources):
            real = graph.digraph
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
        """With this course's numbers for their edges."""
        if self.numbers is None:
            return without_refusals(self.graph, sequences)
        return Sequences(sequences.starts, sequences.offsets, self._places[sequences.edges])
