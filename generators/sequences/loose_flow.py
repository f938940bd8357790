"""A flow that is nearly the cheapest, for a graph too large for `min_cost_flow`, whose terms these are.

A round finds how far each node is behind the nearest surplus and ahead of the nearest demand. Demands are
then served along arcs that lead away from the one and towards the other, the steepest first.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from estelle.graph.digraph import Flags, Int32s
from estelle.graph.search import distances
from estelle.jit import compiled_bare
from fcce_generators.sequences.rooted import Rooted

MOST_ROUNDS = 24
LEAST_GAIN = 0.01
"""Rounds end after one that lowers the cost by less than this share."""
_SLOPES = (1, 2), (1, 1), (2, 1)
"""The passes of a round: how much being behind counts in a node's height, and the least rise of an arc."""
_DEAD_END = 2**31 - 1


def serve_loosely(graph: Rooted, demand: Int32s, flow: Int32s, base: int, cores: int) -> Iterator[Int32s]:
    """Move demand into flow, by arc. Yields each round's distances from the surpluses: they are prices."""
    cost = base + int(flow.sum()) + at_prices(demand.clip(0), graph.depth)
    height, cursor, path = np.empty((3, len(demand)), np.int32)
    with ThreadPoolExecutor(1) as other_core:
        survey = other_core.submit(_survey, graph, demand > 0, demand < 0)
        for _ in range(MOST_ROUNDS):
            (waiting, behind, ahead), gain = survey.result(), 0
            yield behind
            for weight, rise in _SLOPES:
                if (weight, rise) == _SLOPES[-1]:  # Distances that are one pass old serve as well.
                    survey = other_core.submit(_survey, graph, demand > 0, demand < 0)
                    wait([survey] if cores == 1 else [])
                np.subtract(np.multiply(behind, weight, out=height), ahead, out=height)
                cursor[:] = graph.entries[:-1]
                gain += _descend(graph, demand, flow, waiting, len(waiting), height, rise, cursor, path)
            cost -= gain
            if gain <= LEAST_GAIN * cost:
                return


def at_prices(amounts: Int32s, prices: Int32s) -> int:
    return int(np.einsum("i,i", amounts, prices, dtype=np.int64))


def _survey(graph: Rooted, has_demand: Flags, has_surplus: Flags) -> tuple[Int32s, Int32s, Int32s]:
    waiting = np.flatnonzero(has_demand).astype(np.int32)
    behind = distances(graph.offsets, graph.targets, np.flatnonzero(has_surplus))
    return waiting, behind, distances(graph.entries, graph.tails, waiting)


@compiled_bare
def _descend(
    graph: Rooted,
    demand: Int32s,
    flow: Int32s,
    waiting: Int32s,
    count: int,
    height: Int32s,
    rise: int,
    cursor: Int32s,
    path: Int32s,
) -> int:
    """Search depth-first from each demand down to a surplus. Gives what that saves over using the root."""
    gain = 0
    for turn in range(count):
        origin = path[0] = waiting[turn]
        top = 0 if height[origin] != _DEAD_END else -1
        while top >= 0 and demand[origin] > 0:
            node = path[top]
            if demand[node] < 0:
                if top > graph.depth[origin]:
                    break
                amount = min(demand[origin], -demand[node])
                for place in range(top):
                    flow[cursor[path[place]]] += amount
                demand[origin] -= amount
                demand[node] += amount
                gain += amount * (graph.depth[origin] - top)
                continue
            arc, end, highest = cursor[node], graph.entries[node + 1], height[node] - rise
            while arc < end and height[graph.tails[arc]] > highest:
                arc += 1
            cursor[node] = arc
            if arc < end:
                top += 1
                path[top] = graph.tails[arc]
            else:
                height[node] = _DEAD_END
                top -= 1
    return gain
