"""Where the configurations and steps of a replay are in the explored graph, if they are in it at all."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Int64s
from estelle.runtime.steps import Step, untimed
from estelle.space.exploration import Graph
from estelle.space.space import NodeId, Space
from estelle.space.walks import Arc
from fcce_generators.covering.requirements import OUTSIDE, Move
from fcce_generators.covering.view import View


class Locator:
    """It goes by configurations, and gives the graph's first node or edge that has them, whatever its memory.

    The programs of both spaces must share their instances, as `Program.with_settings` sees to.
    """

    def __init__(self, graph: Graph, space: Space) -> None:
        self._space, explored = space, graph.space
        self._view = view = View(graph)
        # Keep the present layout: exploring further may repack the graph's rows.
        self._rows = explored.nodes.rows[: graph.node_count]
        self._rows = explored.layout.without_memory(self._rows) if graph.configurations else self._rows
        self._fields = {p: (s, s.word, s.shift, s.mask) for p, s in explored.layout.changing().items()}
        is_timed = space.program.is_timed or explored.program.is_timed
        self._plain: Callable[[Step], Step] = untimed if is_timed else lambda step: step
        self._step_numbers = {self._plain(step): number for number, step in enumerate(explored.steps)}
        self._steps: list[int] = []
        self._nodes: list[int] = []
        self._offsets, self._targets = view.digraph.offsets.data, view.digraph.targets.data
        plain = np.array([self._step_numbers[self._plain(step)] for step in explored.steps], np.int32)
        self._edge_steps = (plain[view.edge_steps] if is_timed else view.edge_steps).data
        self._numbers = view.nodes.data

    def node(self, replayed: NodeId) -> int:
        if replayed >= len(self._nodes):
            self._nodes += self._find(self._space.nodes.rows[len(self._nodes) :])
        return self._nodes[replayed]

    def configuration(self, replayed: NodeId) -> int:
        node = self.node(replayed)
        return OUTSIDE if node == OUTSIDE else self._numbers[node]

    def move(self, source: NodeId, arc: Arc) -> Move:
        if arc.number >= len(self._steps):
            fresh = self._space.steps[len(self._steps) :]
            self._steps += [self._step_numbers.get(self._plain(step), OUTSIDE) for step in fresh]
        start, end, step = self.configuration(source), self.configuration(arc.target), self._steps[arc.number]
        if start != OUTSIDE:
            for edge in range(self._offsets[start], self._offsets[start + 1]):
                if self._edge_steps[edge] == step and self._targets[edge] == end:
                    return Move(arc.step, self._view.real_edge(edge), self.node(arc.target))
        return Move(arc.step, OUTSIDE, self.node(arc.target))

    @cached_property
    def _index(self) -> tuple[NDArray[np.generic], NDArray[np.intp]]:
        order = np.argsort(
            keys := _keys(self._rows), kind="stable" if self._view.graph.configurations else None
        )
        return keys[order], order

    def _find(self, rows: Int64s) -> list[int]:
        """Pack the rows as the graph does, and look them up. In both, code 0 is the value in c0."""
        packed = np.zeros((len(rows), self._rows.shape[1]), np.uint64)
        is_known = np.ones(len(rows), np.bool_)
        for place, slot in self._space.layout.changing().items():
            if place not in self._fields:
                is_known &= slot.extract(rows) == 0
            else:
                theirs, word, shift, mask = self._fields[place]
                distinct, which = np.unique(slot.extract(rows), return_inverse=True)
                codes = np.array([theirs.encode(slot.decode(c)) for c in distinct.tolist()], np.uint64)[which]
                is_known &= codes <= mask
                packed[:, word] |= codes << np.uint64(shift)
        (keys, order), wanted = self._index, _keys(packed.view(np.int64))
        places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        found: list[int] = np.where(is_known & (keys[places] == wanted), order[places], OUTSIDE).tolist()
        return found


def _keys(rows: Int64s) -> NDArray[np.generic]:
    words = rows.shape[1]
    return rows[:, 0] if words == 1 else np.ascontiguousarray(rows).view(f"V{8 * words}")[:, 0]
