"""Where the configurations and steps of a replay are in the explored graph, if they are in it at all."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Int64s
from estelle.space.exploration import Graph
from estelle.space.space import NodeId, Space
from estelle.space.walks import Arc
from generators.covering.requirements import OUTSIDE, Move


class Locator:
    """The programs of both spaces must share their instances, as `Program.with_settings` sees to."""

    def __init__(self, graph: Graph, space: Space) -> None:
        self._space = space
        explored = graph.space
        # Keep the present layout: exploring further may repack the graph's rows.
        self._rows = explored.nodes.rows[: graph.node_count]
        self._fields = {p: (s, s.word, s.shift, s.mask) for p, s in explored.layout.slots.items() if s.width}
        self._step_numbers = {step: number for number, step in enumerate(explored.steps)}
        self._steps: list[int] = []
        self._configurations: list[int] = []
        self._offsets, self._targets = graph.digraph.offsets.data, graph.digraph.targets.data
        self._edge_steps = graph.edge_steps.data

    def configuration(self, number: NodeId) -> int:
        if number >= len(self._configurations):
            self._configurations += self._find(self._space.nodes.rows[len(self._configurations) :])
        return self._configurations[number]

    def move(self, source: NodeId, arc: Arc) -> Move:
        if arc.number >= len(self._steps):
            fresh = self._space.steps[len(self._steps) :]
            self._steps += [self._step_numbers.get(step, OUTSIDE) for step in fresh]
        node, target = self.configuration(source), self.configuration(arc.target)
        step = self._steps[arc.number]
        if node != OUTSIDE:
            for edge in range(self._offsets[node], self._offsets[node + 1]):
                if self._edge_steps[edge] == step and self._targets[edge] == target:
                    return Move(arc.step, edge, target)
        return Move(arc.step, OUTSIDE, target)

    @cached_property
    def _index(self) -> tuple[NDArray[np.generic], NDArray[np.intp]]:
        order = np.argsort(keys := _keys(self._rows))
        return keys[order], order

    def _find(self, rows: Int64s) -> list[int]:
        """Pack the rows as the graph does, and look them up. In both, code 0 is the value in c0."""
        packed = np.zeros((len(rows), self._rows.shape[1]), np.uint64)
        is_known = np.ones(len(rows), np.bool_)
        for place, slot in self._space.layout.slots.items():
            if slot.width and place not in self._fields:
                is_known &= slot.extract(rows) == 0
            elif slot.width:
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
