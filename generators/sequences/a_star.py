"""The cheapest cover of a few goals: an A* search over a node and the set of goals still to meet.

The estimate counts the remaining goals of a set in which no move meets two. It never overestimates and
falls by at most one a move, so the search's frontier is a lower bound when the budget runs out.
"""

from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.graph.search import group
from estelle.jit import compiled, helper, wide
from fcce_generators.sequences.goals import GoalTable
from fcce_generators.sequences.rooted import Rooted

MOST_GOALS = 63
"""Goals are the bits of one word. Those that other goals imply do not count."""
STATE_BUDGETS = (2**13, 2**21)
"""The small one comes first, so that an easy search does not pay for a large table."""
_WORK_PER_STATE = 8
_MOST_CANDIDATES = 5_000
_MOST_CELLS = 300_000_000


class _States(NamedTuple):
    node: Int32s
    length: Int32s  # The moves in the current sequence; always zero if their number is free.
    wanted: Int64s
    cost: Int32s
    previous: Int32s
    move: Int32s  # -1 for the free return to the root.
    following: Int32s  # The next state with the same estimated total.
    by_total: Int32s
    slots: Int32s  # A hash table of the cheapest state for each key. State 0 means none.


def improve(graph: Rooted, table: GoalTable, most_moves: int, best: Int32s) -> tuple[Int32s, int]:
    """The cheapest moves if the search ends within its budget, else `best`; and a lower bound."""
    essential = _essential_goals(table)
    if essential is None:
        return best, 0
    masks, apart = essential
    if apart.bit_count() == len(best):
        return best, len(best)
    wanted = int(np.bitwise_or.reduce(masks))
    stride = int(most_moves < len(best))
    for budget in STATE_BUDGETS:
        states = _allocate(budget, len(best))
        states.node[1], states.wanted[1], states.move[1] = graph.root, wanted, -1
        states.by_total[apart.bit_count()] = 1
        last, bound = _search(graph, masks, apart, most_moves, stride, states)
        if last:
            return _moves_to(states, last), bound
        if bound == len(best):
            break
    return best, bound


def _essential_goals(table: GoalTable) -> tuple[Int64s, int] | None:
    """Each move's goals as bits, without goals that another implies; and the bits of the estimate."""
    move_count, goal_count = len(table.offsets) - 1, len(table.nearest)
    live = np.flatnonzero(table.nearest >= 0)
    if len(live) > _MOST_CANDIDATES or len(live) * move_count > _MOST_CELLS:
        return None
    offsets, places = group(table.goals, goal_count)
    masks = np.zeros(move_count, np.int64)
    kept: list[int] = []
    apart = claimed = 0
    for goal in live[np.argsort(np.diff(offsets)[live], kind="stable")]:
        moves = table.moves[places[offsets[goal] : offsets[goal + 1]]]
        flags = np.zeros(move_count, np.bool_)
        flags[moves] = True
        members = int.from_bytes(np.packbits(flags).tobytes())
        if any(other & members == other for other in kept):
            continue
        if len(kept) == MOST_GOALS:
            return None
        masks[moves] |= 1 << len(kept)
        if not members & claimed:
            apart |= 1 << len(kept)
            claimed |= members
        kept.append(members)
    return masks, apart


def _allocate(budget: int, best_cost: int) -> _States:
    def column(size: int = budget) -> Int32s:
        return np.zeros(size, np.int32)

    wanted = np.zeros(budget, np.int64)
    links = (column(), column(), column(), column())
    return _States(column(), column(), wanted, *links, column(best_cost), column(2 * budget))


def _moves_to(states: _States, state: int) -> Int32s:
    moves = []
    while state:
        moves.append(states.move[state])
        state = states.previous[state]
    return np.array([move for move in reversed(moves) if move >= 0], np.int32)


@helper
def _slot(states: _States, node: int, length: int, wanted: int) -> int:
    mixed = (wanted ^ wanted >> 31) * 0x2545F4914F6CDD1D + (node + (length << 24)) * 0x5851F42D4C957F2D
    slot = mixed >> 36
    while True:
        slot = (slot + 1) & (len(states.slots) - 1)
        state = states.slots[slot]
        if state == 0 or (
            states.wanted[state] == wanted and states.node[state] == node and states.length[state] == length
        ):
            return slot


@helper
def _bit_count(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@compiled
def _search(
    graph: Rooted, masks: Int64s, apart: int, most_moves: int, stride: int, states: _States
) -> tuple[int, int]:
    """The state that ends a suite cheaper than the best known (or 0), and a lower bound."""
    size, work = 2, _WORK_PER_STATE * len(states.node)
    for total in range(len(states.by_total)):
        while states.by_total[total]:
            state = states.by_total[total]
            states.by_total[total] = states.following[state]
            if states.wanted[state] == 0:
                return state, total
            first, end = graph.offsets[states.node[state]], graph.offsets[states.node[state] + 1]
            if states.length[state] == most_moves:
                end = first
            work -= end - first + 1
            if work < 0 or size + end - first >= len(states.node):
                return 0, total
            for move in range(first - 1, end):
                node, length, wanted, cost = graph.root, wide(0), states.wanted[state], states.cost[state]
                if move >= first:
                    node, length = graph.targets[move], states.length[state] + stride
                    wanted &= ~masks[move]
                    cost += 1
                estimate = cost + _bit_count(wanted & apart)
                if estimate >= len(states.by_total):
                    continue
                slot = _slot(states, node, length, wanted)
                if states.slots[slot] == 0 or cost < states.cost[states.slots[slot]]:
                    states.node[size], states.length[size], states.wanted[size] = node, length, wanted
                    states.cost[size], states.previous[size] = cost, state
                    states.move[size] = move if move >= first else -1
                    states.following[size] = states.by_total[estimate]
                    states.slots[slot] = states.by_total[estimate] = size
                    size += 1
    return 0, len(states.by_total)
