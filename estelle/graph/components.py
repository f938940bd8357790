"""Strongly connected components, by Tarjan's algorithm. An edge with a negative target is ignored."""

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.jit import compiled

_FINISHED = 1 << 62


def components(offsets: Int64s, targets: Int32s) -> tuple[Int32s, Int32s]:
    """Each node's component, named by one of its nodes, and the nodes in reverse topological order.

    The members of a component stand together in that order.
    """
    count = len(offsets) - 1
    component, order = np.zeros(count, np.int32), np.zeros(count, np.int32)
    _tarjan(offsets, targets, component, order, np.zeros((5, count + 1), np.int64))
    return component, order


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
