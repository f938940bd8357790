"""An accepted cycle of a product that is also fair (Emerson and Lei's refinement, for Streett conditions).

One cycle can take every edge of a strongly connected component. So a component will do unless it lacks a
mark, or some instance has to fire in all its nodes and never does. A transition that is strongly fair, and is
offered there but never fires, only rules out the nodes that offer it; what is left is split and tried again.
"""

import numpy as np

from estelle.graph.components import components, union_within
from estelle.graph.digraph import Digraph, Flags, Int32s, Int64s
from estelle.graph.search import breadth_first
from fcce_generators.properties.automaton import Automaton
from fcce_generators.properties.product import Cycling
from fcce_generators.properties.runs import Runs
from fcce_generators.sequences.goals import spans

_ON_A_CYCLE = 1 << 62


class FairCycles:
    def __init__(self, runs: Runs, automaton: Automaton, part: Cycling, nodes: Int32s) -> None:
        """`nodes` has the graph's node for each pair of the whole product."""
        self._runs, self._automaton = runs, automaton
        self._part, self._nodes = part, nodes[part.pairs]

    def nearest(self) -> tuple[int, list[int]] | None:
        """A pair of the product, and the graph's edges of a cycle through it."""
        while len(self._part.targets):
            self._runs.space.watch.poll()
            component = components(self._part.offsets, self._part.targets)[0]
            is_candidate, starves = self._judged(component)
            is_fair = (
                is_candidate & (np.bincount(component[starves], minlength=len(component)) == 0)[component]
            )
            if is_fair.any():
                self._keep(component == component[is_fair.argmax()])
                return int(self._part.pairs[0]), self._part.edges[self._cycle()].tolist()
            self._keep(is_candidate & ~starves)
        return None

    def _judged(self, component: Int32s) -> tuple[Flags, Flags]:
        """For each pair: whether its component is accepted and weakly fair, and whether it offers in vain."""
        part, automaton = self._part, self._automaton

        def within(labels: Int32s, bits: Int64s) -> Int64s:
            return union_within(part.offsets, part.targets, labels, bits, component)

        is_candidate = (
            within(part.transitions, automaton.marks | _ON_A_CYCLE) == automaton.all_marks | _ON_A_CYCLE
        )
        starves = np.zeros(len(component), np.bool_)
        steps = self._runs.graph.edge_steps[part.edges]
        for offered, fired, is_strong in self._runs.duties if is_candidate.any() else ():
            unmet = (offered := offered[self._nodes]) & ~within(steps, fired)
            if is_strong:
                starves |= unmet != 0
            else:
                is_candidate &= unmet & ~within(part.targets, ~offered) == 0
        return is_candidate, starves

    def _keep(self, kept: Flags) -> None:
        part, old = self._part, np.flatnonzero(kept)
        degrees = np.diff(part.offsets)[old]
        edges = spans(part.offsets[old], degrees)
        stays = kept[part.targets[edges]]
        offsets, edges = np.append(0, np.cumsum(stays))[np.append(0, np.cumsum(degrees))], edges[stays]
        targets = (np.cumsum(kept, dtype=np.int32) - 1)[part.targets[edges]]
        self._part = Cycling(part.pairs[old], offsets, targets, part.edges[edges], part.transitions[edges])
        self._nodes = self._nodes[old]

    def _cycle(self) -> list[int]:
        """In one fair component: go to the nearest edge that meets something unmet, and at last back."""
        part, cycle, here = self._part, list[int](), 0
        sources = Digraph(part.offsets, part.targets, 0).sources()
        while (wanted := self._helpful(cycle)).any() or here or not cycle:
            self._runs.space.watch.poll()
            depths, parents, _ = breadth_first(part.offsets, part.targets, np.array([here]))
            edges = np.flatnonzero(wanted if wanted.any() else part.targets == 0)
            way = [int(edges[depths[sources[edges]].argmin()])]
            while sources[way[-1]] != here:
                way.append(int(parents[sources[way[-1]]]))
            cycle += reversed(way)
            here = int(part.targets[cycle[-1]])
        return cycle

    def _helpful(self, cycle: list[int]) -> Flags:
        """The edges that would meet a condition which these, from pair 0, leave unmet."""
        part, marks, union = self._part, self._automaton.marks, np.bitwise_or.reduce
        lacking = self._automaton.all_marks & ~union(marks[part.transitions[cycle]])
        helpful: Flags = (marks & lacking != 0)[part.transitions]
        steps, visited = self._runs.graph.edge_steps[part.edges], self._nodes[[0, *part.targets[cycle]]]
        for offered, fired, is_strong in self._runs.duties:
            owed = union(offered[visited]) if is_strong else np.bitwise_and.reduce(offered[visited])
            if unmet := owed & ~union(fired[steps[cycle]]):
                helpful |= (fired & unmet != 0)[steps]
                helpful |= not is_strong and (~offered[self._nodes] & unmet != 0)[part.targets]
        return helpful
