"""Which paths some sequences run through: the Aho-Corasick automaton of the paths' moves.

A state is a prefix of a path, its start included. Since a path may be entered at any visit to its first
node, arriving at an initial node counts as that node's start when nothing longer matches.
"""

from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Flags, Int32s, Int64s
from estelle.jit import compiled, helper, wide
from fcce_generators.sequences.arrays import Sequences

_SLICE = 2_000_000


class Trie(NamedTuple):
    """State 0 is the empty prefix."""

    parent: Int32s
    move: Int32s
    depth: Int32s
    fallback: Int32s  # The longest proper suffix that is a state too.
    slots: Int32s  # A hash table of the states by parent and move.


class PathMatcher:
    """Built in time linear in the paths; matches in time linear in the sequences plus the states."""

    def __init__(self, graph: Digraph, paths: Sequences) -> None:
        self.graph = graph
        moves = paths.moves(graph)
        slots = np.zeros(1 << (2 * len(moves) + 1).bit_length(), np.int32)
        parent, move, depth, fallback = (np.zeros(len(moves) + 1, np.int32) for _ in range(4))
        self.trie = Trie(parent, move, depth, fallback, slots)
        states = np.zeros(len(moves) + 1, np.int32)
        size = 1
        for first in range(0, len(moves), _SLICE):
            size = _insert(self.trie, len(graph.targets), moves[first : first + _SLICE], states[first:], size)
        self.ends: Int32s = states[np.cumsum(paths.lengths + 1)]
        """Each path's state."""
        self.order: Int64s = np.argsort(depth[:size], kind="stable")
        """The states, shortest first."""
        for first in range(1, size, _SLICE):
            _link(graph, self.trie, self.order[first : first + _SLICE])

    def covered(self, sequences: Sequences) -> Flags:
        """For each path, whether one of the sequences runs through it."""
        seen = np.zeros(len(self.order), np.bool_)
        moves = sequences.moves(self.graph)
        state = 0
        for first in range(0, len(moves), _SLICE):
            state = _scan(self.graph, self.trie, moves[first : first + _SLICE], state, seen)
        return seen[self.ends]


@helper
def _slot(trie: Trie, state: int, move: int) -> int:
    slot = (state * 0x2545F4914F6CDD1D + move * 0x5851F42D4C957F2D) >> 31
    while True:
        slot = (slot + 1) & (len(trie.slots) - 1)
        child = trie.slots[slot]
        if child == 0 or (trie.parent[child] == state and trie.move[child] == move):
            return slot


@helper
def _step(graph: Digraph, trie: Trie, state: int, move: int) -> int:
    if move < len(graph.targets):
        while state:
            child = trie.slots[_slot(trie, state, move)]
            if child:
                return child  # type: ignore[no-any-return]
            state = trie.fallback[state]
        if graph.targets[move] >= graph.initial_count:
            return 0
        move = len(graph.targets) + graph.targets[move]
    return trie.slots[_slot(trie, wide(0), move)]  # type: ignore[no-any-return]


@compiled
def _insert(trie: Trie, first_start: int, moves: Int32s, states: Int32s, size: int) -> int:
    for place in range(len(moves)):
        move = wide(moves[place])
        state = states[place] if move < first_start else wide(0)
        slot = _slot(trie, state, move)
        if trie.slots[slot] == 0:
            trie.parent[size], trie.move[size], trie.depth[size] = state, move, trie.depth[state] + 1
            trie.slots[slot] = size
            size += 1
        states[place + 1] = trie.slots[slot]
    return size


@compiled
def _link(graph: Digraph, trie: Trie, states: Int64s) -> None:
    for state in states:
        if trie.parent[state]:
            shorter = wide(trie.fallback[trie.parent[state]])
            trie.fallback[state] = _step(graph, trie, shorter, wide(trie.move[state]))


@compiled
def _scan(graph: Digraph, trie: Trie, moves: Int32s, state: int, seen: Flags) -> int:
    for move in moves:
        suffix = state = _step(graph, trie, state, wide(move))
        while not seen[suffix]:
            seen[suffix] = True
            suffix = trie.fallback[suffix]
    return state
