"""Sequences that take a given set of moves: balance the set, connect it, and follow an Euler tour."""

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.jit import compiled, compiled_bare, helper, prefetch
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.min_cost_flow import balance, surplus
from fcce_generators.sequences.rooted import Rooted

_MOVE, _TARGET, _LEFT, _LAST, _COLUMNS = range(5)
"""A node's next move, its target, how often it is still to be taken, and the move to take last.

They share a row because the tour jumps about, and waits for memory once for each array that it reads.
"""
_END, _UNKNOWN = -1, -2
_LANES = 32
_SLICE = 4_000_000


def postman(graph: Rooted, required: Flags, allowance: Allowance) -> tuple[Int32s, int]:
    """A rural postman tour through the required moves (at least one), and a lower bound on its length."""
    times, bound = balance(graph, with_sole_start(graph, required), allowance)
    used = times > 0
    reached = np.zeros(graph.root + 1, np.bool_)
    if _connect(graph, used, reached, np.empty(graph.root + 1, np.int32)):
        times, _ = balance(graph, used, allowance)
    return _euler_tour(graph, times, allowance), bound


def _euler_tour(graph: Rooted, times: Int32s, allowance: Allowance) -> Int32s:
    """Each node keeps for last a move that leads towards an end, so no walk leaves a circuit behind.

    That holds however walks take turns (van Aardenne-Ehrenfest and de Bruijn, 1951). So several go at
    once, each in a lane, and their waits for memory overlap.
    """
    size = int(times.sum(dtype=np.int64))
    allowance.afford(size)
    exits = np.zeros((graph.root + 1, _COLUMNS), np.int32)
    exits[:, _LAST] = np.where(surplus(graph, times) > 0, _END, _UNKNOWN)
    exits[graph.root, _LAST] = _END
    _choose_last_moves(graph, times, exits.reshape(-1), np.empty(graph.root + 1, np.int32))
    moves, lanes = np.empty(size, np.int32), np.empty(size, np.uint8)
    positions, counts = np.full(_LANES, graph.root), np.zeros(_LANES, np.int64)
    taken, active = 0, np.arange(_LANES)
    while taken < size:
        allowance.watch.poll()
        taken = _follow(graph, times, exits.reshape(-1), positions, active, counts, moves, lanes, taken)
    del exits
    in_order = np.empty_like(moves)
    _sort_by_lane(moves, lanes, np.cumsum(counts) - counts, in_order)
    return in_order


def with_sole_start(graph: Rooted, required: Flags) -> Flags:
    """Also require the start, if there is only one: a flow could otherwise be all circuits."""
    result = required.copy()
    result[-1] |= graph.first_start == len(required) - 1
    return result


@compiled
def _connect(graph: Rooted, used: Flags, reached: Flags, stack: Int32s) -> bool:
    """Link each circuit that no sequence touches to a node nearer the root. True if there was one."""
    joined = False
    for entry in graph.order:
        if reached[entry]:
            continue
        reached[entry] = True
        stack[0] = entry
        size = 1
        is_circuit = False
        while size:
            size -= 1
            node = stack[size]
            for move in range(graph.offsets[node], graph.offsets[node + 1]):
                if used[move]:
                    is_circuit = True
                    if not reached[graph.targets[move]]:
                        reached[graph.targets[move]] = True
                        stack[size] = graph.targets[move]
                        size += 1
        if entry != graph.root:
            reached[entry] = is_circuit
            while is_circuit:
                joined = used[graph.parent[entry]] = True
                entry = graph.sources[graph.parent[entry]]
                is_circuit = not reached[entry]
                reached[entry] = True
    return joined


@helper
def _load_next(graph: Rooted, times: Int32s, exits: Int32s, node: int, move: int) -> None:
    row = node * _COLUMNS
    while move < graph.offsets[node + 1] and times[move] == 0:
        move += 1
    if move < graph.offsets[node + 1]:
        exits[row + _MOVE], exits[row + _TARGET], exits[row + _LEFT] = move, graph.targets[move], times[move]


@compiled_bare
def _choose_last_moves(graph: Rooted, times: Int32s, exits: Int32s, queue: Int32s) -> None:
    """Search backward from where sequences end, and set each node's last move aside from `times`."""
    size = done = 0
    for node in range(graph.root):
        queue[size] = node
        size += exits[node * _COLUMNS + _LAST] == _END
    while done < size:
        for arc in range(graph.entries[queue[done]], graph.entries[queue[done] + 1]):
            tail, move = graph.tails[arc], graph.entering[arc]
            if exits[tail * _COLUMNS + _LAST] == _UNKNOWN and times[move]:
                exits[tail * _COLUMNS + _LAST], queue[size] = move, tail
                times[move] -= 1
                size += 1
        done += 1
    for node in range(graph.root + 1):
        _load_next(graph, times, exits, node, graph.offsets[node])


@helper
def _leave(graph: Rooted, times: Int32s, exits: Int32s, node: int) -> tuple[int, int]:
    """The next move from a node and its target, or else _END and the root."""
    row = node * _COLUMNS
    move, target = exits[row + _MOVE], exits[row + _TARGET]
    if exits[row + _LEFT] == 0:
        move = exits[row + _LAST]
        return move, graph.root if move == _END else graph.targets[move]
    exits[row + _LEFT] -= 1
    if exits[row + _LEFT] == 0:
        _load_next(graph, times, exits, node, move + 1)
    elif exits[row + _LEFT] == 1:
        prefetch(times, move + 1)
        prefetch(graph.targets, move + 1)
    return move, target


@compiled_bare
def _follow(
    graph: Rooted,
    times: Int32s,
    exits: Int32s,
    positions: Int64s,
    active: Int64s,
    counts: Int64s,
    moves: Int32s,
    lanes: NDArray[np.uint8],
    taken: int,
) -> int:
    """The lanes take a move each in turn, for a while. One that finds no start left at the root retires."""
    working, until = _LANES, taken + _SLICE
    while working and taken < until:
        for turn in range(working - 1, -1, -1):
            lane = active[turn]
            move, target = _leave(graph, times, exits, positions[lane])
            if move != _END:
                moves[taken], lanes[taken] = move, lane
                counts[lane] += 1
                taken += 1
            elif positions[lane] == graph.root:
                working -= 1
                active[turn], active[working] = active[working], lane
            positions[lane] = target
            prefetch(exits, target * _COLUMNS)
    return taken


@compiled
def _sort_by_lane(moves: Int32s, lanes: NDArray[np.uint8], cursors: Int64s, in_order: Int32s) -> None:
    for place in range(len(moves)):
        in_order[cursors[lanes[place]]] = moves[place]
        cursors[lanes[place]] += 1
