"""Strongly connected components, by Tarjan's algorithm. An edge with a negative target is ignored."""

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.jit import compiled

_FINISHED = 1 << 62
ELSEWHERE = -4
"""The target of an edge that leads to a part of a larger graph which is left out."""


def components(offsets: Int64s, targets: Int32s) -> tuple[Int32s, Int32s]:
    """Each node's component, named by one of its nodes, and the nodes in reverse topological order.

    The members of a component stand together in that order.
    """
    count = len(offsets) - 1
    component, order = np.zeros(count, np.int32), np.zeros(count, np.int32)
    _tarjan(offsets, targets, component, order, np.zeros((5, count + 1), np.int64))
    return component, order


def union_within(offsets: Int64s, targets: Int32s, labels: Int32s, bits: Int64s, component: Int32s) -> Int64s:
    """For each node, the union of the bits of the labels on the edges that stay within its component."""
    unions = np.zeros(len(component), np.int64)
    _unite(offsets, labels, bits, unions, targets, component)
    return unions[component]


def union_by_source(offsets: Int64s, labels: Int32s, bits: Int64s) -> Int64s:
    """For each node, the union of the bits of the labels on its edges."""
    unions = np.zeros(len(offsets) - 1, np.int64)
    _unite(offsets, labels, bits, unions, labels, None)
    return unions


@compiled
def _unite(
    offsets: Int64s, labels: Int32s, bits: Int64s, unions: Int64s, targets: Int32s, component: Int32s | None
) -> None:
    for node in range(len(unions)):
        for edge in range(offsets[node], offsets[node + 1]):
            if component is None:
                unions[node] |= bits[labels[edge]]
            elif component[targets[edge]] == component[node]:
                unions[component[node]] |= bits[labels[edge]]


class Condensation:
    """Answers what each node can reach, for many questions at once: one for each bit of a word."""

    def __init__(self, offsets: Int64s, targets: Int32s, labels: Int32s) -> None:
        self._edges = offsets, targets, labels
        self._component, self._order = components(offsets, targets) if len(offsets) > 1 else (labels, labels)

    def reachable(self, node_bits: Int64s, label_bits: Int64s, elsewhere: int = 0, cycle: int = 0) -> Int64s:
        """For each node, the union of the bits of all the nodes and edges that it can reach.

        An edge to ELSEWHERE also has the bits `elsewhere`, and one on a cycle has those of `cycle`.
        """
        if not len(bits := node_bits.copy()):
            return bits
        _gather(*self._edges, self._component, self._order, label_bits, elsewhere, cycle, bits)
        return bits[self._component]


@compiled
def _gather(
    offsets: Int64s,
    targets: Int32s,
    labels: Int32s,
    component: Int32s,
    order: Int32s,
    label_bits: Int64s,
    elsewhere: int,
    cycle: int,
    bits: Int64s,
) -> None:
    """The members of a component all reach the same, so their bits are gathered at the one that names it."""
    for node in order:
        found = bits[node]
        for edge in range(offsets[node], offsets[node + 1]):
            found |= label_bits[labels[edge]]
            if targets[edge] >= 0:
                found |= (
                    cycle if component[targets[edge]] == component[node] else bits[component[targets[edge]]]
                )
            elif targets[edge] == ELSEWHERE:
                found |= elsewhere
        bits[component[node]] |= found


@compiled
def _tarjan(offsets: Int64s, targets: Int32s, component: Int32s, order: Int32s, scratch: Int64s) -> None:
    index, low, cursor, path, stack = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    visited = stacked = finished = 0
    for root in range(len(component)):
        depth, path[0] = (0 if index[root] == 0 else -1), root
        while depth >= 0:
            node = path[depth]
            if index[node] == 0:
                visited += 1
                index[node], low[node], cursor[node], stack[stacked] = visited, visited, offsets[node], node
                stacked += 1
            if cursor[node] == offsets[node + 1]:
                depth -= 1
                # A component's root: pop its members, the last of which is the root itself.
                while low[node] == index[node]:
                    stacked -= 1
                    member = stack[stacked]
                    component[member], low[member], order[finished] = node, _FINISHED, member
                    finished += 1
                continue
            target = targets[cursor[node]]
            if target >= 0 and index[target] == 0:
                depth += 1
                path[depth] = target
                continue
            if target >= 0 and low[target] < low[node]:
                low[node] = low[target]
            cursor[node] += 1
