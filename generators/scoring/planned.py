"""Scoring a sequence that names the configuration after each step, by finding its edges in the graph.

That takes a few operations on arrays, where replaying keeps objects for each distinct edge.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.runtime.steps import Step
from fcce_generators.covering.model import CoverageModel
from fcce_generators.criteria.graph import EveryConfiguration, EveryEdge
from fcce_generators.sequences.goals import spans

_SLICE = 1 << 16


class PlanScorer:
    def __init__(self, model: CoverageModel, fits: Sequence[Callable[[Step], bool]]) -> None:
        """`fits` tells, for each entry of a file's table, whether a step is the one that it describes."""
        self._graph, self._subjects = model.graph, [subject.requirements for subject in model.subjects]
        self._fits = cache(lambda key: fits[key >> 32](model.graph.space.steps[key & 0xFFFFFFFF]))

    @staticmethod
    def applies(model: CoverageModel) -> bool:
        """A configuration must be one node, and no input may stand for others."""
        graph = model.graph
        are_plain = all(isinstance(s.requirements, EveryEdge | EveryConfiguration) for s in model.subjects)
        return are_plain and not (graph.space.remembers or graph.space.program.inputs.partial)

    def met(
        self, start: int | None, entries: Sequence[int], targets: Sequence[int | None]
    ) -> list[Int32s] | None:
        """For each subject, what it meets. None unless each step is exactly one edge."""
        if (
            start not in range(self._graph.digraph.initial_count)
            or None in targets
            or len(targets) != len(entries)
        ):
            return None
        nodes, pieces = np.append(start or 0, np.array(targets, np.int64)), [np.zeros(0, np.int64)]
        if nodes.min() < 0 or nodes.max() >= self._graph.node_count:
            return None
        for first in range(0, len(entries), _SLICE):
            found = self._edges(
                nodes[first : first + _SLICE + 1], np.array(entries[first : first + _SLICE], np.int64)
            )
            if found is None:
                return None
            pieces.append(found)
        edges = np.concatenate(pieces)
        return [
            np.unique(each.view.edges[edges] if isinstance(each, EveryEdge) else each.view.nodes[nodes])
            for each in self._subjects
            if isinstance(each, EveryEdge | EveryConfiguration)
        ]

    def _edges(self, nodes: Int64s, entries: Int64s) -> Int64s | None:
        offsets, targets, _ = self._graph.digraph
        degrees = offsets[nodes[:-1] + 1] - offsets[nodes[:-1]]
        edges, places = spans(offsets[nodes[:-1]], degrees), np.repeat(np.arange(len(entries)), degrees)
        arrives = targets[edges] == nodes[places + 1]
        edges, places = edges[arrives], places[arrives]
        pairs, which = np.unique(entries[places] << 32 | self._graph.edge_steps[edges], return_inverse=True)
        fits = np.array(list(map(self._fits, pairs.tolist())), np.bool_)[which]
        return edges[fits] if np.array_equal(places[fits], np.arange(len(entries))) else None
