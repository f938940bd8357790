"""Cheap sequences that run through a set of paths: a shortest common superstring.

Paths begin at initial nodes, so walking from one path to the next never beats starting anew. What can be
saved is overlap: a path inside another is dropped, and one whose end is the beginning of another is chained
to it, longest overlaps first. If chains could close into rings and have any length, that greedy pairing
would be the best (Blum and others, 1994), which gives the lower bound.
"""

from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Int32s, Int64s
from estelle.jit import compiled, helper
from fcce_generators.sequences.aho_corasick import PathMatcher, Trie
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.arrays import Sequences, Solution
from fcce_generators.sequences.goals import spans

_TRIES = 8
"""How many successors are tried at each overlap, since some would close a ring or exceed the length."""


class _Chains(NamedTuple):
    """Indexed by path. -1 is none."""

    successor: Int64s
    overlap: Int64s  # The moves that a path shares with the one before it.
    other_end: Int64s  # For the first and the last path of a chain.
    size: Int64s  # The chain's moves, for its first path.


class _Waiting(NamedTuple):
    """For each state, a ring of the free paths that begin with it and a stack of those that end with it."""

    beginning: Int64s
    next_beginning: Int64s
    ending: Int64s
    next_ending: Int64s


def cover_paths(graph: Digraph, paths: Sequences, allowance: Allowance) -> Solution:
    """Run through every path of the allowed length."""
    max_length = allowance.max_length
    most_moves = paths.cost if max_length is None else min(max_length + 1, paths.cost)
    paths = paths.subset(paths.lengths < most_moves)
    if len(paths) == 0:
        return Solution(paths, 0)
    matcher = PathMatcher(graph, paths)
    kept = _outermost(matcher)
    ends, sizes = matcher.ends[kept], paths.lengths[kept] + 1
    count = len(kept)
    chains = _Chains(np.full(count, -1), np.zeros(count, np.int64), np.arange(count), sizes.copy())
    _chain(matcher.trie, matcher.order, _waiting(matcher, ends), chains, most_moves)
    order = np.empty(count, np.int64)
    _line_up(chains, order)
    allowance.afford(int((sizes - chains.overlap).sum()))
    firsts = paths.offsets[kept] + kept + chains.overlap
    moves = paths.moves(graph)[spans(firsts[order], (sizes - chains.overlap)[order])]
    return Solution(Sequences.from_moves(graph, moves), _lower_bound(matcher, ends))


def _outermost(matcher: PathMatcher) -> Int64s:
    """One copy of each path that lies inside no other."""
    states = len(matcher.order)
    inside = np.zeros(states, np.bool_)
    inside[matcher.trie.parent[:states]] = inside[matcher.trie.fallback[:states]] = True
    ends, paths = np.unique(matcher.ends, return_index=True)
    return paths[~inside[ends]]


def _waiting(matcher: PathMatcher, ends: Int32s) -> _Waiting:
    beginning = np.full(len(matcher.order), -1)
    beginning[ends] = np.arange(len(ends))
    return _Waiting(beginning, np.arange(len(ends)), beginning.copy(), np.full(len(ends), -1))


def _lower_bound(matcher: PathMatcher, ends: Int32s) -> int:
    beginnings = np.bincount(ends, minlength=len(matcher.order))
    rings = _ring_cost(matcher.trie, matcher.order, beginnings, -beginnings)
    starts = int(beginnings[0])
    return max(rings + (starts == 0), int(matcher.trie.depth[ends].max()))  # A ring must still be started.


@compiled
def _ring_cost(trie: Trie, order: Int64s, beginnings: Int64s, endings: Int64s) -> int:
    """The cost of the best cycle cover. An ending of -1 marks a whole path, which cannot overlap itself."""
    cost = 0
    for place in range(len(order) - 1, 0, -1):
        state = order[place]
        is_whole_path = endings[state] < 0
        paired = 0 if is_whole_path else min(beginnings[state], endings[state])
        cost += beginnings[state] - paired
        beginnings[trie.parent[state]] += beginnings[state] - paired
        endings[trie.fallback[state]] += abs(endings[state]) - paired
    return cost


@helper
def _attach(waiting: _Waiting, chains: _Chains, state: int, last: int, overlap: int, most_moves: int) -> bool:
    """Try to continue the chain that ends in path `last` by one that begins with `state`."""
    first = chains.other_end[last]
    for _ in range(_TRIES):
        before = waiting.beginning[state]
        if before < 0:
            break
        path = waiting.next_beginning[before]
        size = chains.size[first] + chains.size[path] - overlap
        if path != first and size <= most_moves:
            waiting.next_beginning[before] = waiting.next_beginning[path]
            if path == before:
                waiting.beginning[state] = -1
            chains.successor[last], chains.overlap[path], chains.size[first] = path, overlap, size
            end = chains.other_end[path]
            chains.other_end[first], chains.other_end[end] = end, first
            return True
        waiting.beginning[state] = path
    return False


@compiled
def _chain(trie: Trie, order: Int64s, waiting: _Waiting, chains: _Chains, most_moves: int) -> None:
    beginning, next_beginning, ending, next_ending = waiting
    for place in range(len(order) - 1, 0, -1):
        state = order[place]
        while ending[state] >= 0:
            path = ending[state]
            ending[state] = next_ending[path]
            if not _attach(waiting, chains, state, path, trie.depth[state], most_moves):
                next_ending[path] = ending[trie.fallback[state]]
                ending[trie.fallback[state]] = path
        ring, other = beginning[state], beginning[trie.parent[state]]
        if other < 0:
            beginning[trie.parent[state]] = ring
        elif ring >= 0:
            next_beginning[ring], next_beginning[other] = next_beginning[other], next_beginning[ring]


@compiled
def _line_up(chains: _Chains, order: Int64s) -> None:
    size = 0
    for path in range(len(order)):
        if chains.overlap[path] == 0:
            while path >= 0:
                order[size] = path
                size += 1
                path = chains.successor[path]
