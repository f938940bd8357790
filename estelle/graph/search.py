"""Breadth-first search of a graph whose edges are all known."""

import numpy as np

from estelle.graph.digraph import Digraph, Int32s, Int64s
from estelle.jit import compiled


def cannot_return(graph: Digraph) -> Int64s:
    """The nodes from which no path leads to an initial node. Initial nodes are never among them."""
    offsets, edges = group(graph.targets, graph.node_count)
    depth, _, _ = breadth_first(offsets, graph.sources()[edges], np.arange(graph.initial_count))
    return np.flatnonzero(depth < 0)


def group(keys: Int32s, key_count: int) -> tuple[Int64s, Int32s]:
    """A counting sort: key k stands at `places[offsets[k] : offsets[k + 1]]`."""
    offsets = np.zeros(key_count + 1, np.int64)
    np.cumsum(np.bincount(keys, minlength=key_count), out=offsets[1:])
    places = np.empty(len(keys), np.int32)
    _distribute(keys, offsets.copy(), places)
    return offsets, places


def breadth_first(offsets: Int64s, targets: Int32s, origins: Int64s) -> tuple[Int32s, Int32s, Int32s]:
    """Each node's depth, the edge that first reached it, and the nodes in visiting order. -1 is none."""
    depth, parent, order = (np.full(len(offsets) - 1, -1, np.int32) for _ in range(3))
    depth[origins] = 0
    order[: len(origins)] = origins
    _breadth_first(offsets, targets, depth, parent, order, len(origins))
    return depth, parent, order


@compiled
def _breadth_first(
    offsets: Int64s, targets: Int32s, depth: Int32s, parent: Int32s, order: Int32s, size: int
) -> None:
    for node in order:
        if node < 0:
            break
        for edge in range(offsets[node], offsets[node + 1]):
            target = targets[edge]
            if depth[target] < 0:
                depth[target] = depth[node] + 1
                parent[target] = edge
                order[size] = target
                size += 1


@compiled
def _distribute(keys: Int32s, cursors: Int64s, places: Int32s) -> None:
    for place in range(len(keys)):
        places[cursors[keys[place]]] = place
        cursors[keys[place]] += 1
