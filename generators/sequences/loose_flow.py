"""A flow that is nearly the cheapest, for a graph too large for `min_cost_flow`, whose terms these are.

A round finds how far each node is behind the nearest surplus and ahead of the nearest demand, and makes a
height of those. Then each demand, the nearest first, goes down the steepest arcs to a surplus. Once those
are used up it may go sideways, away from the demands. That is where moves are wasted, so the last round's
distances must point the same way.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Int32s
from estelle.graph.search import distances, group
from estelle.jit import compiled, compiled_bare, helper, prefetch, wide
from estelle.support.machine import side_by_side
from fcce_generators.sequences.rooted import Rooted

MOST_ROUNDS = 24
LEAST_GAIN = 0.003
"""Rounds end after one that lowers the cost by less than this share."""
_WEIGHT, _LEAST_DROP = 10, 2
"""How much being behind counts in a height, and by how much an arc must lead down."""
_LANES = 16

_NEXT, _CARRIED, _FIRST_ARC, _ARC, _COLUMNS = range(5)
"""A node's row: the tail of its chosen arc, units not yet in that arc's flow, its first arc, the chosen."""
_UNCHOSEN, _SURPLUS, _DEAD_END = -1, -2, -3
"""What stands for the tail otherwise."""
_SHALLOW = 1000
"""Up to this depth, heights fit in 16 bits, and so more often in the cache."""


class _Slope(NamedTuple):
    height: NDArray[np.int16 | np.int32]
    wall: int
    """The height of a dead end."""
    rows: Int32s
    paths: Int32s
    """The lanes' paths from their demands, interleaved."""
    tops: Int32s
    """For each lane, where its path ends. Negative if it has none."""


def serve_loosely(
    graph: Rooted,
    demand: Int32s,
    flow: Int32s,
    base: int,
    cores: int,
    on_new_prices: Callable[[Int32s], None],
) -> None:
    """Move demand into flow, by arc. Each round's distances from the surpluses are prices."""
    cost = base + int(flow.sum()) + at_prices(demand.clip(0), graph.depth)
    rows = np.zeros((len(graph.entries), _COLUMNS), np.int32)
    rows[:, _FIRST_ARC] = graph.entries
    deepest = int(graph.depth.max())
    paths = np.zeros((deepest + 2) * _LANES, np.int32)
    height: NDArray[Any] = np.empty(len(demand), np.int16 if deepest <= _SHALLOW else np.int32)
    slope = _Slope(
        height, int(np.iinfo(height.dtype).max), rows.reshape(-1), paths, np.full(_LANES, -1, np.int32)
    )
    last_round = np.zeros_like(demand)

    def look_behind(waiting: Int32s) -> tuple[Int32s, Int32s]:
        """The distances, and the demands that are nearer to a surplus than to the root, in order."""
        on_new_prices(behind := distances(graph.offsets, graph.targets, np.flatnonzero(demand < 0)))
        waiting = waiting[behind[waiting] < graph.depth[waiting]]
        _clear(slope.rows, demand, flow, graph.root)
        return behind, waiting[group(behind[waiting], deepest)[1]]

    def serve_round() -> int:
        waiting = np.flatnonzero(demand > 0).astype(np.int32)
        ahead, found = side_by_side(
            cores, partial(distances, graph.entries, graph.tails, waiting), partial(look_behind, waiting)
        )
        behind, waiting = found
        _level(slope, behind, ahead, last_round)
        return _descend(graph, demand, flow, slope, waiting, len(waiting))

    for _ in range(MOST_ROUNDS):
        cost -= (gain := serve_round())
        if gain <= LEAST_GAIN * cost:
            break
    _clear(slope.rows, demand, flow, graph.root)


@compiled
def _level(slope: _Slope, behind: Int32s, ahead: Int32s, last_round: Int32s) -> None:
    for node in range(len(behind)):
        slope.height[node] = _WEIGHT * behind[node] - ahead[node] - last_round[node]
        last_round[node] = behind[node] + ahead[node]
    slope.height[-1] = slope.wall  # What the root serves is left for last.


@compiled_bare
def _clear(rows: Int32s, demand: Int32s, flow: Int32s, count: int) -> None:
    for node in range(count):
        _settle(rows, flow, node)
        rows[node * _COLUMNS + _NEXT] = _SURPLUS if demand[node] < 0 else _UNCHOSEN


@compiled
def at_prices(amounts: Int32s, prices: Int32s) -> int:
    total = 0
    for node in range(len(amounts)):
        total += wide(amounts[node]) * prices[node]
    return total


@helper
def _settle(rows: Int32s, flow: Int32s, node: int) -> None:
    """Put what the node has carried into the flow of its arc, which it then gives up."""
    row = node * _COLUMNS
    if rows[row + _CARRIED]:
        flow[rows[row + _ARC]] += rows[row + _CARRIED]
    rows[row + _CARRIED], rows[row + _NEXT] = 0, _UNCHOSEN


@helper
def _choose(tails: Int32s, slope: _Slope, node: int) -> int:
    """The steepest arc becomes the node's. Gives its tail."""
    row, chosen, lowest = node * _COLUMNS, -1, slope.height[node] - _LEAST_DROP + 1
    for arc in range(slope.rows[row + _FIRST_ARC], slope.rows[row + _COLUMNS + _FIRST_ARC]):
        height = slope.height[tails[arc]]
        chosen, lowest = arc if height < lowest else chosen, min(height, lowest)
    if chosen < 0:
        slope.height[node] = slope.wall
    slope.rows[row + _ARC], slope.rows[row + _NEXT] = chosen, tails[chosen] if chosen >= 0 else _DEAD_END
    return int(slope.rows[row + _NEXT])


@helper
def _serve(demand: Int32s, slope: _Slope, top: int) -> int:
    """From the surplus at the end of a path. Gives the amount."""
    origin, node = slope.paths[top % _LANES], slope.paths[top]
    amount = min(demand[origin], -demand[node])
    for place in range(top % _LANES, top, _LANES):
        slope.rows[slope.paths[place] * _COLUMNS + _CARRIED] += amount
    demand[origin] -= amount
    demand[node] += amount
    if demand[node] == 0:
        slope.rows[node * _COLUMNS + _NEXT] = _UNCHOSEN
    return int(amount)


@compiled_bare
def _descend(graph: Rooted, demand: Int32s, flow: Int32s, slope: _Slope, waiting: Int32s, count: int) -> int:
    """Search depth-first from each demand down to a surplus. Gives what that saves over using the root.

    Several searches take a step each in turn, so that their waits for memory overlap.
    """
    height, _, rows, paths, tops = slope
    gain = begun = 0
    is_busy = True
    while is_busy:
        is_busy = False
        for lane in range(_LANES):
            top = tops[lane]
            if top < 0:
                if begun < count:
                    is_busy, tops[lane], paths[lane] = True, lane, waiting[begun]
                    prefetch(rows, waiting[begun] * _COLUMNS)
                    prefetch(demand, waiting[begun])
                    prefetch(graph.depth, waiting[begun])
                    begun += 1
                continue
            is_busy = True
            soon = paths[max(0, tops[(lane + _LANES // 2) % _LANES])]
            is_open = rows[soon * _COLUMNS + _NEXT] == _UNCHOSEN
            prefetch(graph.tails, rows[soon * _COLUMNS + _FIRST_ARC] * is_open)
            prefetch(height, soon * is_open)
            node, origin = paths[top], paths[lane]
            tail = rows[node * _COLUMNS + _NEXT]
            if tail == _UNCHOSEN:
                tail = _choose(graph.tails, slope, node)
            if top // _LANES > graph.depth[origin]:
                top = -1
            elif tail >= 0:
                top += _LANES
                paths[top] = tail
                prefetch(rows, tail * _COLUMNS)
            elif tail == _SURPLUS:
                gain += _serve(demand, slope, top) * (graph.depth[origin] - top // _LANES)
                top = top if demand[origin] else -1
            else:
                top -= _LANES
                if top >= 0 and rows[paths[top] * _COLUMNS + _NEXT] == node:
                    _settle(rows, flow, paths[top])
            tops[lane] = top
    return gain
