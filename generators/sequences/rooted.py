"""A graph with one more node, the root, which has an edge to each initial node.

An edge of this graph is a *move*: a step, or the start of a sequence. Steps keep their numbers and starts
follow them. A suite is then one array of moves, its cost is that array's length, and visiting a node is
taking a move into it, so no algorithm needs a special case for starts or for nodes.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Int32s, Int64s
from estelle.graph.search import breadth_first, reversal
from estelle.jit import helper
from estelle.support.machine import side_by_side


class Rooted(NamedTuple):
    offsets: Int64s
    targets: Int32s
    root: int
    first_start: int
    depth: Int32s  # The fewest moves from the root to each node.
    parent: Int32s  # The last of those moves.
    order: Int32s  # The nodes by depth.
    elder: Int32s  # The source of each node's parent.
    entries: Int64s  # The moves into node n are `entering[entries[n] : entries[n + 1]]`.
    entering: Int32s
    tails: Int32s  # The source of each of those.


def add_root(graph: Digraph, cores: int = 1) -> Rooted:
    root, first_start = graph.node_count, len(graph.targets)
    offsets = np.append(graph.offsets, first_start + graph.initial_count)
    targets = np.append(graph.targets, np.arange(graph.initial_count, dtype=np.int32))
    tree, backward = side_by_side(
        cores, partial(breadth_first, offsets, targets, np.array([root])), partial(reversal, offsets, targets)
    )
    depth, parent, order = tree
    elder = Digraph(offsets, targets, 0).sources()[parent] if len(targets) else parent
    return Rooted(offsets, targets, root, first_start, depth, parent, order, elder, *backward)


@helper
def write_shortest_path(graph: Rooted, node: int, moves: Int32s, size: int) -> int:
    """Append the moves from the root to a node, and return the new size."""
    length = graph.depth[node]
    for place in range(size + length - 1, size - 1, -1):
        moves[place], node = graph.parent[node], graph.elder[node]
    return size + length  # type: ignore[no-any-return]
