"""Breadth-first search of a graph whose edges are all known."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Digraph, Int32s, Int64s
from estelle.jit import compiled, compiled_bare, prefetch

_LOOKAHEAD = 32


class Reversal(NamedTuple):
    """The edges into node n are `entering[entries[n] : entries[n + 1]]`, and `tails` has their sources."""

    entries: Int64s
    entering: Int32s
    tails: Int32s


def reversal(offsets: Int64s, targets: Int32s) -> Reversal:
    result = Reversal(np.zeros(len(offsets) + 1, np.int64), np.empty_like(targets), np.empty_like(targets))
    _reverse(offsets, np.ascontiguousarray(targets), len(offsets) - 1, result)
    return result._replace(entries=result.entries[:-1])


def cannot_return(graph: Digraph) -> Int64s:
    """The nodes from which no path leads to an initial node. Initial nodes are never among them."""
    entries, _, tails = reversal(graph.offsets, graph.targets)
    return np.flatnonzero(distances(entries, tails, np.arange(graph.initial_count)) < 0)


def group(keys: Int32s, key_count: int) -> tuple[Int64s, Int32s]:
    """A counting sort: key k stands at `places[offsets[k] : offsets[k + 1]]`."""
    offsets = np.zeros(key_count + 1, np.int64)
    np.cumsum(np.bincount(keys, minlength=key_count), out=offsets[1:])
    places = np.empty(len(keys), np.int32)
    _distribute(keys, offsets.copy(), places)
    return offsets, places


def breadth_first(offsets: Int64s, targets: Int32s, origins: Int64s) -> tuple[Int32s, Int32s, Int32s]:
    """Each node's depth, the edge that first reached it, and the nodes in visiting order. -1 is none."""
    ways = np.full(len(offsets), -1, np.int32)
    depth, order = _visit(offsets, targets, origins, ways)
    parent, reached = np.full_like(depth, -1), order[order >= 0]
    parent[reached] = ways[: len(reached)]
    return depth, parent, order


def distances(offsets: Int64s, targets: Int32s, origins: Int64s | Int32s) -> Int32s:
    """The depths alone."""
    return _visit(offsets, targets, origins, None)[0]


def _visit(
    offsets: Int64s, targets: Int32s, origins: Int64s | Int32s, ways: Int32s | None
) -> tuple[Int32s, Int32s]:
    depth, order = np.full(len(offsets) - 1, -1, np.int32), np.zeros(len(offsets) + _LOOKAHEAD, np.int32)
    is_new = np.ones(len(depth), np.uint8)
    order[: len(origins)], is_new[origins] = origins, 0
    size = _spread(offsets, np.ascontiguousarray(targets), is_new, depth, order, ways, len(origins))
    order[size:] = -1
    return depth, order[: len(depth)]


@compiled_bare
def _spread(
    offsets: Int64s,
    targets: Int32s,
    is_new: NDArray[np.uint8],
    depth: Int32s,
    order: Int32s,
    ways: Int32s | None,
    size: int,
) -> int:
    """`ways` has the edge to each node of `order`. No branch asks what is new: none could be predicted."""
    done, level, level_end = 0, 0, size
    while done < size:
        if done == level_end:
            level, level_end = level + 1, size
        later, soon = order[done + _LOOKAHEAD], order[done + _LOOKAHEAD // 2]
        prefetch(offsets, later)
        prefetch(depth, later)
        prefetch(targets, offsets[soon])
        prefetch(targets, offsets[soon + 1])
        node = order[done]
        depth[node] = level
        for edge in range(offsets[node], offsets[node + 1]):
            target = order[size] = targets[edge]
            if ways is not None:
                ways[size] = edge
            size += is_new[target]
            is_new[target] = 0
        done += 1
    return size


@compiled_bare
def _reverse(offsets: Int64s, targets: Int32s, node_count: int, result: Reversal) -> None:
    """A node's count stands two places on, so that filling its edges leaves its start in its own place."""
    entries, entering, tails = result
    for edge in range(offsets[node_count]):
        entries[targets[edge] + 2] += 1
    for node in range(node_count):
        entries[node + 2] += entries[node + 1]
    for node in range(node_count):
        for edge in range(offsets[node], offsets[node + 1]):
            place = entries[targets[edge] + 1]
            entering[place], tails[place], entries[targets[edge] + 1] = edge, node, place + 1


@compiled
def _distribute(keys: Int32s, cursors: Int64s, places: Int32s) -> None:
    for place in range(len(keys)):
        places[cursors[keys[place]]] = place
        cursors[keys[place]] += 1
