"""Sequences that take a given set of moves: balance the set, connect it, and follow an Euler tour."""

import numpy as np

from estelle.jit import compiled
from estelle.space.digraph import Flags, Int32s, Int64s
from generators.sequences.flow import balance, surplus
from generators.sequences.rooted import Rooted


def postman(graph: Rooted, required: Flags) -> tuple[Int32s, int]:
    """Moves that include the required ones (at least one), and a lower bound on their number."""
    times, bound = balance(graph, with_sole_start(graph, required))
    used = times > 0
    reached = np.zeros(graph.root + 1, np.bool_)
    if _connect(graph, used, reached, np.empty(graph.root + 1, np.int32)):
        times, _ = balance(graph, used)
    ends = surplus(graph, times)
    size = int(times.sum(dtype=np.int64))
    moves = np.empty(size, np.int32)
    stack = np.empty(size - ends[graph.root], np.int32)
    cursor = graph.offsets.copy()
    state = np.array([graph.root, 0, size])
    while state[2]:
        _follow(graph, times, ends, cursor, stack, moves, state)
    return moves, bound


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


@compiled
def _follow(
    graph: Rooted, times: Int32s, ends: Int64s, cursor: Int64s, stack: Int32s, moves: Int32s, state: Int64s
) -> None:
    """A slice of Hierholzer's algorithm, which fills `moves` from the back.

    Where a sequence ends, the tour goes back to the root; the stack notes that as ~node.
    """
    node, top, left = state[0], state[1], state[2]
    for _ in range(4_000_000):
        move = cursor[node]
        while move < graph.offsets[node + 1] and times[move] == 0:
            move += 1
        cursor[node] = move
        if move < graph.offsets[node + 1]:
            times[move] -= 1
            stack[top] = move
            top += 1
            node = graph.targets[move]
        elif ends[node] > 0:
            ends[node] -= 1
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
