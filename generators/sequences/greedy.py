"""Near-linear ways to meet goals: go to the nearest, cut a tour to length, drop what is not needed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.jit import compiled, helper, wide
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.goals import GoalTable
from fcce_generators.sequences.rooted import Rooted, write_shortest_path

_SLICE = 4_000_000
"""The work that a kernel does before Python gets the chance to see an interrupt."""
_FIRST_CREDIT = 30_000_000
_CREDIT_PER_MOVE = 32
"""Moves that searches may look at: to begin with, and for each move written. This keeps them linear."""


class _Frontier(NamedTuple):
    queue: Int32s
    via: Int32s
    distance: Int32s  # Zero for a node that the search has not seen.


def nearest_first(
    graph: Rooted, table: GoalTable, most_moves: int, allowance: Allowance, *, deepest: bool
) -> Int32s:
    """Walk on to the nearest unmet goal, or else start anew for the shallowest (or deepest) one."""
    goals = np.flatnonzero(table.nearest >= 0)
    depths = graph.depth[table.sources[table.nearest[goals]]]
    agenda = goals[np.argsort(-depths if deepest else depths, kind="stable")]
    met = np.zeros(len(table.nearest), np.bool_)
    search = _Frontier(*(np.zeros(graph.root + 1, np.int32) for _ in range(3)))
    state = np.array([0, graph.root, 0, _FIRST_CREDIT])
    return _collect(
        graph,
        allowance,
        lambda: state[0] < len(agenda),
        lambda out: _walk(graph, table, most_moves, agenda, met, search, state, out),
    )


def split(graph: Rooted, table: GoalTable, moves: Int32s, most_moves: int, allowance: Allowance) -> Int32s:
    """Follow `moves`, but start anew for the next goal where that is cheaper or the sequence is full."""
    met = np.zeros(len(table.nearest), np.bool_)
    state = np.array([0, 0, most_moves])
    return _collect(
        graph,
        allowance,
        lambda: state[0] < len(moves),
        lambda out: _split(graph, table, most_moves, moves, met, state, out),
    )


def trim(graph: Rooted, table: GoalTable, moves: Int32s) -> Int32s:
    """Drop the tails, and so the whole sequences, that meet only what others meet."""
    taken = np.bincount(moves, minlength=len(graph.targets))
    meetings = np.zeros(len(table.nearest), np.int64)
    np.add.at(meetings, table.goals, taken[table.moves])
    keep = np.ones(len(moves), np.bool_)
    _trim(table, moves, graph.first_start, meetings, keep)
    return moves[keep]


def _collect(
    graph: Rooted, allowance: Allowance, unfinished: Callable[[], bool], write: Callable[[Int32s], int]
) -> Int32s:
    out = np.empty(_SLICE + graph.root + 2, np.int32)  # The last thing written may be a longest path.
    parts = [out[:0]]
    while unfinished():
        allowance.afford(sum(map(len, parts)))
        parts.append(out[: write(out)].copy())
    return np.concatenate(parts)


@helper
def _is_useful(table: GoalTable, met: Flags, move: int) -> bool:
    place = table.offsets[move]
    while place < table.offsets[move + 1] and met[table.goals[place]]:
        place += 1
    return place < table.offsets[move + 1]  # type: ignore[no-any-return]


@helper
def _meet(table: GoalTable, met: Flags, moves: Int32s, first: int, end: int) -> None:
    for place in range(first, end):
        for entry in range(table.offsets[moves[place]], table.offsets[moves[place] + 1]):
            met[table.goals[entry]] = True


@helper
def _find_useful(
    graph: Rooted, table: GoalTable, met: Flags, search: _Frontier, origin: int, reach: int, most_work: int
) -> tuple[int, int, int]:
    """The nearest useful move (or -1), the number of moves to take, and the work done."""
    queue, via, distance = search
    queue[0] = origin
    distance[origin] = 1
    head, size, work, found, length = 0, 1, 0, -1, 0
    while head < size and found < 0 and work < most_work and distance[queue[head]] <= reach:
        node = queue[head]
        head += 1
        length = distance[node]
        for move in range(graph.offsets[node], graph.offsets[node + 1]):
            work += 1
            if _is_useful(table, met, move):
                found = move
                break
            target = graph.targets[move]
            if distance[target] == 0:
                distance[target] = length + 1
                via[target] = move
                queue[size] = target
                size += 1
    for place in range(size):
        distance[queue[place]] = 0
    return found, length, work


@compiled
def _walk(
    graph: Rooted,
    table: GoalTable,
    most_moves: int,
    agenda: Int64s,
    met: Flags,
    search: _Frontier,
    state: Int64s,
    out: Int32s,
) -> int:
    done, node, room, credit = state[0], state[1], state[2], state[3]
    size = spent = wide(0)
    while done < len(agenda) and size + spent < _SLICE:
        if met[agenda[done]]:
            done += 1
            continue
        fallback = table.nearest[agenda[done]]
        restart = graph.depth[table.sources[fallback]] + 1
        most_work = _CREDIT_PER_MOVE * restart + credit // 16
        move, length, work = _find_useful(graph, table, met, search, node, min(room, restart), most_work)
        if move < 0:
            length, room = restart, most_moves
            out[write_shortest_path(graph, table.sources[fallback], out, size)] = fallback
        else:
            for place in range(size + length - 1, size - 1, -1):
                out[place] = move
                move = search.via[table.sources[move]]
        _meet(table, met, out, size, size + length)
        size += length
        room -= length
        spent += work
        credit = max(0, credit + _CREDIT_PER_MOVE * length - work)
        node = graph.targets[out[size - 1]]
    state[0], state[1], state[2], state[3] = done, node, room, credit
    return size


@compiled
def _split(
    graph: Rooted, table: GoalTable, most_moves: int, moves: Int32s, met: Flags, state: Int64s, out: Int32s
) -> int:
    place, copied, length = state[0], state[1], state[2]
    size = wide(0)
    while place < len(moves) and size < _SLICE:
        move = wide(moves[place])
        if move >= graph.first_start:
            length = most_moves
        if _is_useful(table, met, move):
            first, gap = size, place - copied
            if length + gap < most_moves and gap <= graph.depth[table.sources[move]]:
                for skipped in range(copied, place):
                    out[size] = moves[skipped]
                    size += 1
            else:
                size = write_shortest_path(graph, table.sources[move], out, size)
                length = 0
            out[size] = move
            size += 1
            _meet(table, met, out, first, size)
            length += size - first
            copied = place + 1
        place += 1
    state[0], state[1], state[2] = place, copied, length
    return size


@compiled
def _trim(table: GoalTable, moves: Int32s, first_start: int, meetings: Int64s, keep: Flags) -> None:
    in_tail = True
    for place in range(len(moves) - 1, -1, -1):
        move = moves[place]
        if in_tail:
            for entry in range(table.offsets[move], table.offsets[move + 1]):
                meetings[table.goals[entry]] -= 1
                if meetings[table.goals[entry]] == 0:
                    in_tail = False
            if in_tail:
                keep[place] = False
            else:
                for entry in range(table.offsets[move], table.offsets[move + 1]):
                    meetings[table.goals[entry]] += 1
        if move >= first_start:
            in_tail = True
