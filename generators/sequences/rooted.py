"""A graph with one more node, the root, which has an edge to each initial node.

An edge of this graph is a *move*: a step, or the start of a sequence. Steps keep their numbers and starts
follow them. A suite is then one array of moves, its cost is that array's length, and visiting a node is
taking a move into it, so no algorithm needs a special case for starts or for nodes.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from estelle.graph.digraph import Digraph, Int32s, Int64s
from estelle.jit import compiled, helper

wide = cast(Callable[[int], int], np.int64)
"""For a helper's arguments: Numba compiles it anew for each width of integer, and for each literal."""


class Rooted(NamedTuple):
    offsets: Int64s
    targets: Int32s
    sources: Int32s
    root: int
    first_start: int
    depth: Int32s  # The fewest moves from the root to each node.
    parent: Int32s  # The last of those moves.
    order: Int32s  # The nodes by depth.
    entries: Int64s  # The moves into node n are `entering[entries[n] : entries[n + 1]]`.
    entering: Int32s
    tails: Int32s  # The source of each of those.


def add_root(graph: Digraph) -> Rooted:
    root, first_start = graph.node_count, len(graph.targets)
    offsets = np.append(graph.offsets, first_start + graph.initial_count)
    targets = np.append(graph.targets, np.arange(graph.initial_count, dtype=np.int32))
    sources = Digraph(offsets, targets, 0).sources()
    entries, entering = group(targets, root + 1)
    tree = search(offsets, targets, np.array([root]))
    return Rooted(offsets, targets, sources, root, first_start, *tree, entries, entering, sources[entering])


def cannot_return(graph: Digraph) -> Int64s:
    """The nodes from which no path leads to an initial node. An initial node is there already."""
    offsets, edges = group(graph.targets, graph.node_count)
    depth, _, _ = search(offsets, graph.sources()[edges], np.arange(graph.initial_count))
    return np.flatnonzero(depth < 0)


def group(keys: Int32s, key_count: int) -> tuple[Int64s, Int32s]:
    """A counting sort: key k stands at `places[offsets[k] : offsets[k + 1]]`."""
    offsets = np.zeros(key_count + 1, np.int64)
    np.cumsum(np.bincount(keys, minlength=key_count), out=offsets[1:])
    places = np.empty(len(keys), np.int32)
    _distribute(keys, offsets.copy(), places)
    return offsets, places


@helper
def write_shortest_path(graph: Rooted, node: int, moves: Int32s, size: int) -> int:
    """Append the moves from the root to a node, and return the new size."""
    length = graph.depth[node]
    for place in range(size + length - 1, size - 1, -1):
        moves[place] = graph.parent[node]
        node = graph.sources[moves[place]]
    return size + length  # type: ignore[no-any-return]


def search(offsets: Int64s, targets: Int32s, origins: Int64s) -> tuple[Int32s, Int32s, Int32s]:
    """Breadth-first: each node's depth and last edge, and the nodes in order. -1 is none."""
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
