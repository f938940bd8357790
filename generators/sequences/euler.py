"""Sequences that take a given set of moves: balance the set, connect it, and follow an Euler tour."""

import numpy as np

from estelle.jit import compiled, helper
from estelle.space.digraph import Flags, Int32s, Int64s
from generators.sequences.flow import balance, surplus
from generators.sequences.rooted import Rooted

_MOVE, _TARGET, _LEFT, _ENDS = range(4)
"""A node's next move, its target, how often it is still to be taken, and how many sequences end here.

They share a row because the tour jumps about, and waits for memory once for each array that it reads.
"""


def postman(graph: Rooted, required: Flags) -> tuple[Int32s, int]:
    """Moves that include the required ones (at least one), and a lower bound on their number."""
    times, bound = balance(graph, with_sole_start(graph, required))
    used = times > 0
    reached = np.zeros(graph.root + 1, np.bool_)
    if _connect(graph, used, reached, np.empty(graph.root + 1, np.int32)):
        times, _ = balance(graph, used)
    return _euler_tour(graph, times), bound


def _euler_tour(graph: Rooted, times: Int32s) -> Int32s:
    exits = np.zeros((graph.root + 1, 4), np.int32)
    exits[:, _ENDS] = surplus(graph, times)
    _load_first(graph, times, exits)
    size = int(times.sum(dtype=np.int64))
    moves, stack = np.empty(size, np.int32), np.empty(size - int(exits[graph.root, _ENDS]), np.int32)
    state = np.array([graph.root, 0, size])
    while state[2]:
        _follow(graph, times, exits, stack, moves, state)
    return moves


def with_sole_start(graph: Rooted, required: Flags) -> Flags:
    """Some sequence must start, which a flow does not know. With one initial node it can be told."""
    result = required.copy()
    result[-1] |= graph.first_start == len(required) - 1
    return result


@compiled
def _connect(graph: Rooted, used: Flags, reached: Flags, stack: Int32s) -> bool:
    """Join each circuit that no sequence touches to a shallower part. Tell whether there was any."""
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
    while move < graph.offsets[node + 1] and times[move] == 0:
        move += 1
    if move < graph.offsets[node + 1]:
        exits[node, _MOVE], exits[node, _TARGET], exits[node, _LEFT] = move, graph.targets[move], times[move]


@compiled
def _load_first(graph: Rooted, times: Int32s, exits: Int32s) -> None:
    for node in range(len(exits)):
        _load_next(graph, times, exits, node, graph.offsets[node])


@compiled
def _follow(graph: Rooted, times: Int32s, exits: Int32s, stack: Int32s, moves: Int32s, state: Int64s) -> None:
    """A slice of Hierholzer's algorithm, which fills `moves` from the back.

    Where a sequence ends, the tour goes back to the root; the stack notes that as ~node.
    """
    node, top, left = state[0], state[1], state[2]
    for _ in range(4_000_000):
        if exits[node, _LEFT]:
            stack[top] = exits[node, _MOVE]
            top += 1
            target = exits[node, _TARGET]
            exits[node, _LEFT] -= 1
            if exits[node, _LEFT] == 0:
                _load_next(graph, times, exits, node, exits[node, _MOVE] + 1)
            node = target
        elif exits[node, _ENDS] > 0:
            exits[node, _ENDS] -= 1
            stack[top] = ~node
            top += 1
            node = graph.root
        elif left == 0:
            break
        else:
            top -= 1
            if stack[top] < 0:
                node = ~stack[top]
            else:
                left -= 1
                moves[left] = stack[top]
                node = graph.sources[stack[top]]
    state[0], state[1], state[2] = node, top, left
