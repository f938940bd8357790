"""Sequences that take a given set of moves: balance the set, connect it, and follow an Euler tour."""

from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.graph.search import breadth_first
from estelle.jit import compiled, compiled_bare, helper, prefetch
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.min_cost_flow import balance, surplus
from fcce_generators.sequences.rooted import Rooted

_MOVE, _TARGET, _LEFT, _LAST, _COLUMNS = range(5)
"""A node's next move, its target, how often it is still to be taken, and the move to take last.

They share a row because the tour jumps about, and waits for memory once for each array that it reads.
"""
_END = -1
_LANES = 64
_BLOCK = 16_400
"""Not a power of two, or all lanes would write to one set of the cache."""


class _Course(NamedTuple):
    """All that following a tour needs."""

    offsets: Int64s
    targets: Int32s
    root: int
    times: Int32s
    exits: Int32s


class Tour:
    """A rural postman tour through the required moves (at least one). It holds on to little of the graph."""

    def __init__(self, graph: Rooted, required: Flags, allowance: Allowance) -> None:
        """Each node keeps for last a move that leads towards an end, so no walk leaves a circuit behind."""
        times, self.lower_bound = balance(graph, with_sole_start(graph, required), allowance)
        if not times.all():
            used, reached = times > 0, np.zeros(graph.root + 1, np.bool_)
            if _connect(graph, used, reached, np.empty(graph.root + 1, np.int32)):
                times, _ = balance(graph, used, allowance)
        self._size, self._watch = int(times.sum(dtype=np.int64)), allowance.watch
        allowance.afford(self._size)
        last = _last_moves(graph, times)
        times[last[last != _END]] -= 1
        exits = np.zeros((graph.root + 1, _COLUMNS), np.int32)
        exits[:, _LAST] = last
        self._course = _Course(graph.offsets, graph.targets, graph.root, times, exits.reshape(-1))
        _load_first_moves(self._course)

    def follow(self) -> Int32s:
        """Its moves. This can be done once.

        No circuit is left however walks take turns (van Aardenne-Ehrenfest and de Bruijn, 1951). So several
        go at once, each in a lane, and their waits for memory overlap. A lane fills a block at a time.
        """
        width = min(_BLOCK, self._size + 1)
        blocks = np.empty((self._size // width + _LANES, width), np.int32)
        lanes, positions = np.arange(_LANES), np.full(_LANES, self._course.root)
        owners: list[int] = []
        lengths: list[int] = []
        while len(lanes):
            self._watch.poll()
            filled = np.zeros(len(lanes), np.int64)
            _follow(self._course, positions, len(lanes), blocks[len(owners) :], width, filled)
            owners += lanes.tolist()
            lengths += filled.tolist()
            lanes, positions = lanes[filled == width], positions[filled == width]
        return _in_order(blocks, np.argsort(owners, kind="stable").tolist(), lengths)


def postman(graph: Rooted, required: Flags, allowance: Allowance) -> tuple[Int32s, int]:
    """A tour's moves, and a lower bound on their number."""
    tour = Tour(graph, required, allowance)
    return tour.follow(), tour.lower_bound


def _last_moves(graph: Rooted, times: Int32s) -> Int32s:
    """For each node, the first move of a shortest way to where sequences end, by moves that are taken."""
    entries, entering, tails = graph.entries, graph.entering, graph.tails
    if not times.all():
        is_taken = times[entering] > 0
        entries, entering, tails = (
            np.append(0, is_taken.cumsum())[entries],
            entering[is_taken],
            tails[is_taken],
        )
    arcs = breadth_first(entries, tails, np.flatnonzero(surplus(graph, times) > 0))[1]
    arcs[graph.root] = -1
    return np.where(arcs < 0, _END, entering[arcs])


def _in_order(blocks: Int32s, order: list[int], lengths: list[int]) -> Int32s:
    """The filled parts of the blocks end to end, in the blocks' own memory."""
    moves, size = blocks.reshape(-1), 0
    place_of, block_at = list(range(len(order))), list(range(len(order)))
    for place, block in enumerate(order):
        old, displaced = place_of[block], block_at[place]
        wanted = blocks[old, : lengths[block]].copy()
        blocks[old, : lengths[displaced]] = blocks[place, : lengths[displaced]]
        place_of[displaced], block_at[old] = old, displaced
        moves[size : size + len(wanted)] = wanted
        size += len(wanted)
    return moves[:size]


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
                entry = graph.elder[entry]
                is_circuit = not reached[entry]
                reached[entry] = True
    return joined


@helper
def _load_next(course: _Course, node: int, move: int) -> None:
    offsets, targets, _, times, exits = course
    row = node * _COLUMNS
    while move < offsets[node + 1] and times[move] == 0:
        move += 1
    if move < offsets[node + 1]:
        exits[row + _MOVE], exits[row + _TARGET], exits[row + _LEFT] = move, targets[move], times[move]


@compiled_bare
def _load_first_moves(course: _Course) -> None:
    for node in range(course.root + 1):
        _load_next(course, node, course.offsets[node])


@helper
def _foresee(course: _Course, node: int) -> None:
    """Start loading what it takes to leave a node by more than its row."""
    left = course.exits[node * _COLUMNS + _LEFT]
    move = course.exits[node * _COLUMNS + (_MOVE if left else _LAST)] + left if left <= 1 else 0
    prefetch(course.targets, move)
    prefetch(course.times, move if left else 0)
    prefetch(course.offsets, node + 1 if left == 1 else 0)


@helper
def _leave(course: _Course, node: int) -> tuple[int, int]:
    """The next move from a node and its target, or else _END and the root."""
    exits, row = course.exits, node * _COLUMNS
    move, target = exits[row + _MOVE], exits[row + _TARGET]
    if exits[row + _LEFT] == 0:
        move = exits[row + _LAST]
        return move, course.root if move == _END else course.targets[move]
    exits[row + _LEFT] -= 1
    if exits[row + _LEFT] == 0:
        _load_next(course, node, move + 1)
    return move, target


@compiled_bare
def _follow(
    course: _Course, positions: Int64s, lanes: int, blocks: Int32s, width: int, filled: Int64s
) -> None:
    """The lanes take a move each in turn. One that finds no start left at the root stops short."""
    for place in range(width):
        for lane in range(lanes):
            _foresee(course, positions[lane - lanes // 2 + (lanes if lane < lanes // 2 else 0)])
            move, target = _leave(course, positions[lane])
            if move == _END:
                move, target = _leave(course, target)
            if move != _END:
                blocks[lane * width + place], filled[lane] = move, place + 1
            positions[lane] = target
            prefetch(course.exits, target * _COLUMNS)
