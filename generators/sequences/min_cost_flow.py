"""The cheapest extra moves that turn a set of required moves into sequences: a min-cost flow.

A node that required moves leave more often than they enter has a *demand*, and the others have a surplus.
The root's surplus is endless, and a surplus may go unused, since a sequence may end anywhere. Every move
costs one and has no capacity.

The method is primal-dual. A node's *price* is the cost of bringing it one more unit, where undoing a unit
of flow earns one back. A round finds all prices, then serves demands along arcs that cost just the
difference in price. So the flow is always the cheapest for what it has served, and the demands at their
prices are always a lower bound. That is why this is not a library's solver: it can stop after any round.

What is left then is served in a few loose rounds, and the last of it straight from the root.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.jit import compiled, helper, wide
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.loose_flow import at_prices, serve_loosely
from fcce_generators.sequences.rooted import Rooted

WORK = 200_000_000
"""The limit on the number of exact rounds times the number of moves."""
LARGE = 1_500_000
"""With more moves than this, `WORK` is unlikely to reach the optimum, and all rounds are loose."""

_FAR = 2**62


class _Network(NamedTuple):
    """Arcs are the moves sorted by target: node n's are `entries[n]` up to `entries[n + 1]`."""

    entries: Int64s
    tails: Int32s
    arc_of_move: Int32s
    flow: Int32s
    demand: Int32s  # What is still to be served; negative for a surplus.
    price: Int32s
    rank: Int64s  # Units flow towards higher ranks, so never in a circle.


class _Buckets(NamedTuple):
    """Dial's priority queue: a first-in first-out list of entries for each rise in price."""

    first: Int32s
    last: Int32s
    following: Int32s
    node: Int32s


def balance(graph: Rooted, required: Flags, allowance: Allowance) -> tuple[Int32s, int]:
    """How often to take each move, and a lower bound on the total. The moves may not be connected."""
    demand = -surplus(graph, required)
    unserved, flow = demand.copy(), np.zeros_like(graph.entering)
    unserved[graph.root] = -(2**31 - 1)
    bound = base = int(np.count_nonzero(required))

    def note(prices: Int32s) -> None:
        nonlocal bound
        bound = max(bound, base + at_prices(demand, prices))
        allowance.expect(bound)

    if len(flow) > LARGE or not _serve_exactly(graph, _network(graph, unserved, flow), note):
        serve_loosely(graph, unserved, flow, base, allowance.watch.cores, note)
    times = np.empty_like(flow)
    times[graph.entering] = flow
    times += required
    _serve_from_root(graph.order, graph.parent, graph.elder, unserved.clip(0, out=unserved), times)
    return times, bound


def _serve_exactly(graph: Rooted, network: _Network, on_new_prices: Callable[[Int32s], None]) -> bool:
    """Run primal-dual rounds. True if the root is then the cheapest source for all that is left."""
    nodes, moves, levels = len(network.demand), len(network.flow), int(graph.depth.max()) + 1
    buckets = _Buckets(*(np.empty(size, np.int32) for size in (levels, levels, *[2 * moves + nodes] * 2)))
    for _ in range(WORK // moves):
        rise = np.where(network.demand < 0, 0, graph.depth - network.price + 1)
        buckets.first[:] = network.rank[:] = -1
        _reprice(graph.offsets, graph.targets, network, buckets, rise)
        on_new_prices(network.price)
        waiting = np.flatnonzero(network.demand > 0)
        _serve(graph.offsets, graph.targets, network, waiting, *np.zeros((2, nodes), np.int32))
        if not at_prices(network.demand[waiting], graph.depth[waiting] - network.price[waiting]):
            return True
    return False


def surplus(graph: Rooted, times: Int32s | Flags) -> Int32s:
    """How much more often each node is entered than left."""
    result = np.zeros(graph.root + 1, np.int32)
    _add_surplus(graph.offsets, graph.targets, times, result)
    return result


def _network(graph: Rooted, demand: Int32s, flow: Int32s) -> _Network:
    arc_of_move = np.empty_like(flow)
    arc_of_move[graph.entering] = np.arange(len(flow), dtype=np.int32)
    price, rank = np.zeros(len(demand), np.int32), np.zeros(len(demand), np.int64)
    return _Network(graph.entries, graph.tails, arc_of_move, flow, demand, price, rank)


@compiled
def _add_surplus(offsets: Int64s, targets: Int32s, times: Int32s | Flags, result: Int32s) -> None:
    for node in range(len(result)):
        for move in range(offsets[node], offsets[node + 1]):
            result[targets[move]] += times[move]
            result[node] -= times[move]


@helper
def _enqueue(buckets: _Buckets, entry: int, node: int, level: int) -> int:
    buckets.node[entry] = node
    buckets.following[entry] = -1
    if buckets.first[level] < 0:
        buckets.first[level] = entry
    else:
        buckets.following[buckets.last[level]] = entry
    buckets.last[level] = entry
    return entry + 1


@compiled
def _reprice(offsets: Int64s, targets: Int32s, network: _Network, buckets: _Buckets, rise: Int32s) -> None:
    """Dijkstra's search from every surplus, on costs reduced by the old prices."""
    entries, tails, _, flow, demand, price, rank = network
    size = priced = wide(0)
    for node in range(len(demand)):
        if demand[node] < 0:
            size = _enqueue(buckets, size, node, wide(0))
    for level in range(len(buckets.first)):
        entry = buckets.first[level]
        while entry >= 0:
            node = buckets.node[entry]
            if rank[node] < 0:
                rank[node] = priced
                priced += 1
                price[node] += level
                rise[node] = 0
                for move in range(offsets[node], offsets[node + 1]):
                    target = targets[move]
                    if rise[target] <= level:
                        continue
                    offer = price[node] + 1 - price[target]
                    if offer < rise[target]:
                        rise[target] = offer
                        size = _enqueue(buckets, size, wide(target), offer)
                for arc in range(entries[node], entries[node + 1]):
                    if flow[arc] > 0 and rise[tails[arc]] > level:
                        rise[tails[arc]] = level
                        size = _enqueue(buckets, size, wide(tails[arc]), level)
            entry = buckets.following[entry]


@compiled
def _serve(
    offsets: Int64s,
    targets: Int32s,
    network: _Network,
    waiting: Int64s,
    cursor: Int32s,
    path: Int32s,
) -> None:
    """A blocking flow: search depth-first from each demand back to a surplus.

    A node's cursor runs over its entering arcs, which can carry more, then its leaving moves,
    whose flow can be undone. It never goes back, so a dead end is searched once.
    """
    entries, tails, arc_of_move, flow, demand, price, rank = network
    for origin in waiting:
        path[0] = origin
        top = 0
        while top >= 0 and demand[origin] > 0:
            node = path[top]
            if demand[node] < 0:
                _augment(offsets, network, cursor, path, top)
                top = 0
                continue
            arc = entries[node] + cursor[node]
            move = offsets[node] + arc - entries[node + 1]
            if arc < entries[node + 1]:
                other = tails[arc]
                usable = price[other] + 1 == price[node]
            elif move < offsets[node + 1]:
                other = targets[move]
                usable = price[other] - 1 == price[node] and flow[arc_of_move[move]] > 0
            else:
                rank[node] = _FAR
                top -= 1
                continue
            if usable and rank[other] < rank[node]:
                top += 1
                path[top] = other
            else:
                cursor[node] += 1


@helper
def _augment(offsets: Int64s, network: _Network, cursor: Int32s, path: Int32s, top: int) -> None:
    entries, _, arc_of_move, flow, demand, _, _ = network
    amount = min(demand[path[0]], -demand[path[top]])
    for place in range(top):
        node = path[place]
        beyond = entries[node] + cursor[node] - entries[node + 1]
        if beyond >= 0:
            amount = min(amount, flow[arc_of_move[offsets[node] + beyond]])
    for place in range(top):
        node = path[place]
        beyond = entries[node] + cursor[node] - entries[node + 1]
        if beyond >= 0:
            flow[arc_of_move[offsets[node] + beyond]] -= amount
        else:
            flow[entries[node] + cursor[node]] += amount
    demand[path[0]] -= amount
    demand[path[top]] += amount


@compiled
def _serve_from_root(order: Int32s, parent: Int32s, elder: Int32s, demand: Int32s, times: Int32s) -> None:
    for place in range(len(order) - 1, 0, -1):
        node = order[place]
        times[parent[node]] += demand[node]
        demand[elder[node]] += demand[node]
