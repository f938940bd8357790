"""What a suite must meet: sets of edges and nodes, and the same as a table from moves to goals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Flags, Int32s, Int64s
from estelle.graph.search import group
from fcce_generators.sequences.rooted import Rooted


@dataclass(eq=False)
class Goals:
    """Goals numbered below `count`, as parallel arrays in any order.

    Taking `edges[i]` meets goal `edge_goals[i]`, and visiting `nodes[i]` meets goal `node_goals[i]`.
    """

    digraph: Digraph
    count: int
    edge_goals: Int32s
    edges: Int32s
    node_goals: Int32s
    nodes: Int32s


class GoalTable(NamedTuple):
    """Move m meets `goals[offsets[m] : offsets[m + 1]]`. `moves` repeats m beside each of them."""

    offsets: Int64s
    goals: Int32s
    moves: Int32s
    nearest: Int32s  # Each goal's move closest to the root, or -1 if it has none.
    sources: Int32s  # The node that each move leaves.


def tabulate(graph: Rooted, goals: Goals, most_moves: int) -> GoalTable:
    """Index the goals by move, leaving out moves that no sequence of `most_moves` can take."""
    owners, moves = goals.edge_goals, goals.edges
    sources = Digraph(graph.offsets, graph.targets, 0).sources()
    if len(goals.nodes):
        counts = np.diff(graph.entries)[goals.nodes]
        owners = np.append(owners, np.repeat(goals.node_goals, counts))
        moves = np.append(moves, graph.entering[spans(graph.entries[goals.nodes], counts)])
    if most_moves <= graph.depth.max():
        within = graph.depth[sources[moves]] < most_moves
        owners, moves = owners[within], moves[within]
    offsets, places = group(moves, len(graph.targets))
    owners, moves = owners[places], moves[places]
    nearest = np.full(goals.count, 2**63 - 1)
    np.minimum.at(nearest, owners, graph.depth[sources[moves]].astype(np.int64) << 32 | moves)
    low_half = nearest.astype(np.int32)  # A move, or -1.
    return GoalTable(offsets, owners, moves, low_half, sources)


def spans(firsts: Int64s, counts: Int64s) -> Int64s:
    """The ranges that begin at `firsts`, end to end."""
    shifts: Int64s = np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    return shifts + np.arange(len(shifts))


def forced_moves(table: GoalTable) -> tuple[Flags, bool]:
    """The moves that are the only way to meet some goal, and whether they meet all."""
    has_choice = table.nearest < 0
    has_choice[table.goals[table.moves != table.nearest[table.goals]]] = True
    forced = np.zeros(len(table.offsets) - 1, np.bool_)
    forced[table.nearest[~has_choice]] = True
    missed = table.nearest >= 0
    missed[table.goals[forced[table.moves]]] = False
    return forced, not missed.any()


def counting_bound(graph: Rooted, table: GoalTable, most_moves: int) -> int:
    """A lower bound from how far the farthest goal is, and how many goals one move can meet."""
    unit = 2**30
    load = np.zeros(len(table.nearest), np.int64)
    np.maximum.at(load, table.goals, np.diff(table.offsets)[table.moves])
    needed = -(-int((unit // load[load > 0]).sum()) // unit)
    if table.moves[-1] < graph.first_start:  # No start meets a goal, so add a start per sequence.
        needed += -(-needed // (most_moves - 1))
    return max(needed, int(graph.depth[table.sources[table.nearest[load > 0]]].max()) + 1)
