"""The product of a graph and an automaton, searched breadth first. A *pair* is a node with a state."""

from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.graph.quotient import classes
from estelle.jit import compiled, compiled_bare, helper
from estelle.support.stops import Cause, Stopped
from fcce_generators.properties.automaton import Automaton, Transitions, holds_for_ever
from fcce_generators.properties.runs import Letters, Runs

_SLICE = 1 << 19
"""The pairs that a kernel expands before the limits are looked at."""
_START = -1


class _Arrays(NamedTuple):
    offsets: Int64s
    targets: Int32s
    steps: Int32s
    letters: Letters
    automaton: Transitions
    state_count: int
    numbers: Int32s
    """By node and state: the pair's number plus one, or 0."""
    nodes: Int32s
    states: Int32s
    parents: Int32s
    edges: Int32s
    """The graph's edge by which each pair was first reached."""


class Cycling(NamedTuple):
    """The part of the product in which an accepted cycle can lie, with its pairs numbered anew."""

    pairs: Int32s
    offsets: Int64s
    targets: Int32s
    edges: Int32s
    transitions: Int32s


class Product:
    """The search ends at the first pair in which the automaton asks nothing more."""

    def __init__(self, runs: Runs, automaton: Automaton, letters: Letters) -> None:
        self._runs, self._automaton = runs, automaton
        (offsets, targets, initial_count), watch = runs.graph.digraph, runs.space.watch
        size = runs.graph.node_count * len(automaton.states)
        if size >= 1 << 31:
            raise Stopped(Cause.OTHER, "the product of the graph and the formula is too large")
        watch.afford(20 * runs.graph.node_count)
        columns = (np.zeros(size, np.int32) for _ in range(5))  # Pages that are never written cost nothing.
        graph = offsets, targets, runs.graph.edge_steps
        self._arrays = _Arrays(*graph, letters, automaton.transitions, len(automaton.states), *columns)
        self.count, expanded = _begin(self._arrays, initial_count), 0
        while expanded < self.count and self.finished(expanded) is None:
            watch.poll()
            expanded, self.count = (
                min(self.count, expanded + _SLICE),
                _expand(self._arrays, expanded, self.count),
            )
        self.nodes = self._arrays.nodes[: self.count]
        self._expanded = expanded

    def finished(self, first: int | None = None) -> int | None:
        """The nearest pair whose way is accepted, however the run goes on."""
        first = self._expanded if first is None else first
        found = np.flatnonzero(
            self._arrays.states[first : min(self.count, first + _SLICE)] == self._automaton.done
        )
        return first + int(found[0]) if len(found) else None

    def stopping(self) -> int | None:
        """The nearest pair at which a run that stops is accepted."""
        pairs, letters = np.flatnonzero(self._runs.may_stop[self.nodes]), self._arrays.letters
        columns = self._arrays.states[pairs], letters.of_nodes[self.nodes[pairs]]
        for first in np.sort(classes(columns[0], np.unique(columns[1], return_inverse=True)[1])[1]).tolist():
            formulas, letter = (
                self._automaton.states[columns[0][first]],
                int(columns[1][first]) | letters.at_rest,
            )
            if all(holds_for_ever(each, letter) for each in formulas):
                return int(pairs[first])
        return None

    def cycling(self) -> Cycling:
        arrays, wanted = self._arrays, self._automaton.cycling()
        widths = np.diff(np.append(0, np.cumsum(wanted))[arrays.automaton.offsets])[
            arrays.states[: self.count]
        ]
        pairs = np.flatnonzero(widths).astype(np.int32)
        places = np.zeros(self.count, np.int32)
        places[pairs] = np.arange(len(pairs))
        room = int(np.diff(arrays.offsets)[self.nodes[pairs]] @ widths[pairs])
        self._runs.space.watch.afford(12 * min(room, len(arrays.targets)) + 60 * len(pairs))
        part = Cycling(
            pairs, np.zeros(len(pairs) + 1, np.int64), *(np.empty(room, np.int32) for _ in range(3))
        )
        _link(arrays, wanted, places, part, len(pairs))
        return Cycling(pairs, part.offsets, *(each[: part.offsets[-1]] for each in part[2:]))

    def way_to(self, pair: int) -> tuple[int, list[int]]:
        """An initial node and the graph's edges from there."""
        edges = []
        while (parent := int(self._arrays.parents[pair])) != _START:
            edges.append(int(self._arrays.edges[pair]))
            pair = parent
        return int(self._arrays.nodes[pair]), edges[::-1]


@helper
def _enter(a: _Arrays, count: int, parent: int, state: int, edge: int, node: int, letter: int) -> int:
    for transition in range(a.automaton.offsets[state], a.automaton.offsets[state + 1]):
        after = a.automaton.targets[transition]
        if a.automaton.guards[transition] & ~letter == 0 and a.numbers[node * a.state_count + after] == 0:
            a.nodes[count], a.states[count], a.parents[count], a.edges[count] = node, after, parent, edge
            count += 1
            a.numbers[node * a.state_count + after] = count
    return count


@compiled_bare
def _begin(a: _Arrays, initial_count: int) -> int:
    count = 0
    for node in range(initial_count):
        count = _enter(a, count, _START, 0, _START, node, a.letters.of_nodes[node] | a.letters.at_rest)
    return count


@compiled_bare
def _expand(a: _Arrays, first: int, count: int) -> int:
    for pair in range(first, min(count, first + _SLICE)):
        for edge in range(a.offsets[a.nodes[pair]], a.offsets[a.nodes[pair] + 1]):
            letter = a.letters.of_nodes[a.targets[edge]] | a.letters.of_steps[a.steps[edge]]
            count = _enter(a, count, pair, a.states[pair], edge, a.targets[edge], letter)
    return count


@compiled
def _link(a: _Arrays, wanted: Flags, places: Int32s, part: Cycling, count: int) -> None:
    size = 0
    for place in range(count):
        node, state = a.nodes[part.pairs[place]], a.states[part.pairs[place]]
        for edge in range(a.offsets[node], a.offsets[node + 1]):
            letter = a.letters.of_nodes[a.targets[edge]] | a.letters.of_steps[a.steps[edge]]
            for transition in range(a.automaton.offsets[state], a.automaton.offsets[state + 1]):
                if wanted[transition] and a.automaton.guards[transition] & ~letter == 0:
                    pair = a.numbers[a.targets[edge] * a.state_count + a.automaton.targets[transition]] - 1
                    part.targets[size], part.edges[size], part.transitions[size] = (
                        places[pair],
                        edge,
                        transition,
                    )
                    size += 1
        part.offsets[place + 1] = size
