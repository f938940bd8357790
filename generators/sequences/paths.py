"""The paths that each FCCE path criterion requires: one depth-first enumerator, and its rules."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Flags, Int32s, Int64s
from estelle.jit import compiled, helper
from generators.sequences.arrays import Sequences
from generators.sequences.rooted import wide

_ANY = 2**62
_SLICE = 4_000_000
BASE_WORK = 50_000_000
WORK_PER_PATH = 1_000
"""The search may look at this many edges: to begin with, and for each path of the limit."""


class PathRule(NamedTuple):
    """A path is required when no edge can be added to it within these bounds."""

    visits: int = _ANY  # How often a node may occur.
    repeated: int = _ANY  # How many nodes may occur more than once.
    closing: int = _ANY  # The occurrence of its start that ends a path, whatever `visits` says.
    must_close: bool = False  # Whether only paths that end so are required.
    length: int = _ANY


PATH_RULES: dict[str, Callable[[int, int | None], PathRule]] = {
    "all-loop-free-paths": lambda k, length: PathRule(visits=1),
    "all-simple-paths": lambda k, length: PathRule(visits=1, closing=2),
    "all-paths-with-one-loop": lambda k, length: PathRule(visits=2, repeated=1),
    "all-paths-k-c0": lambda k, length: PathRule(visits=k, closing=k, must_close=True),
    "all-paths-k-configurations": lambda k, length: PathRule(visits=k),
    "all-paths": lambda k, length: PathRule(length=_ANY if length is None else min(length, _ANY)),
}


def path_rule(criterion: str, k: int = 2, max_length: int | None = None) -> PathRule:
    """Only all-paths depends on `max_length`: the others' longer paths are required, though unmet."""
    return PATH_RULES[criterion](min(k, _ANY - 1), max_length)


class Extent(Enum):
    """What a count says of the number of paths."""

    EXACT = "exactly"
    MORE = "more than"
    AT_LEAST = "at least"  # The search ran out of work before it ended or passed the limit.
    INFINITE = "infinite"


class PathCount(NamedTuple):
    paths: int
    extent: Extent
    steps: int  # In the paths that were counted: what listing them would take.


class _Walk(NamedTuple):
    """The path so far. A node is *dead* while every way from it to the start is barred (Tarjan, 1973)."""

    nodes: Int32s
    cursors: Int64s  # The next edge to try at each place, so one past the edge that was taken.
    fruitful: Flags  # Whether an edge was added here or, if paths must close, whether the start was reached.
    dead_before: Int32s
    visits: Int32s
    dead: Flags
    dead_nodes: Int32s
    counters: Int64s


_TOP, _REPEATED, _DEAD, _NEXT_START, _PATHS, _STEPS, _WORK = range(7)


def count_paths(graph: Digraph, rule: PathRule, limit: int = 100_000) -> PathCount:
    if _is_infinite(graph, rule):
        return PathCount(0, Extent.INFINITE, 0)
    walk = _begin(graph, rule, limit)
    for _ in _slices(graph, rule, walk, limit + 1, np.empty(0, np.int32)):
        pass
    paths, steps = int(walk.counters[_PATHS]), int(walk.counters[_STEPS])
    if paths > limit:
        return PathCount(limit, Extent.MORE, steps)
    return PathCount(paths, Extent.EXACT if _has_ended(graph, walk) else Extent.AT_LEAST, steps)


def enumerate_paths(graph: Digraph, rule: PathRule, limit: int = 100_000) -> Iterator[Sequences]:
    """In batches and in order of edge numbers, the paths that `count_paths` counts with this limit.

    They are all the paths only if that count is exact.
    """
    if _is_infinite(graph, rule):
        return
    walk = _begin(graph, rule, limit)
    out = np.empty(_SLICE + len(walk.nodes), np.int32)
    for size in _slices(graph, rule, walk, limit, out):
        if size:
            yield Sequences.from_moves(graph, out[:size])


def _budget(limit: int) -> int:
    return BASE_WORK + WORK_PER_PATH * limit


def _begin(graph: Digraph, rule: PathRule, limit: int) -> _Walk:
    count = graph.node_count
    longest = count if rule == PathRule() else min(rule.visits * count, rule.length, _budget(limit) + _SLICE)
    places = longest + 2
    counters = np.zeros(_WORK + 1, np.int64)
    counters[_TOP] = -1
    path = (np.empty(places, np.int32), np.empty(places, np.int64), np.empty(places, np.bool_))
    marks = (np.zeros(count, np.int32), np.zeros(count, np.bool_), np.empty(count, np.int32))
    return _Walk(*path, np.empty(places, np.int32), *marks, counters)


def _has_ended(graph: Digraph, walk: _Walk) -> bool:
    return bool(walk.counters[_TOP] < 0 and walk.counters[_NEXT_START] == graph.initial_count)


def _slices(graph: Digraph, rule: PathRule, walk: _Walk, most_paths: int, out: Int32s) -> Iterator[int]:
    counters = walk.counters
    budget = _budget(most_paths - (len(out) == 0))  # Counting looks for one path more, with the same work.
    while not _has_ended(graph, walk) and counters[_PATHS] < most_paths and counters[_WORK] < budget:
        until = min(budget, int(counters[_WORK]) + _SLICE)
        yield _advance(graph, rule, walk, min(most_paths, _ANY), until, out)


def _is_infinite(graph: Digraph, rule: PathRule) -> bool:
    if rule != PathRule():
        return False
    entering = np.bincount(graph.targets, minlength=graph.node_count)
    order = np.full(graph.node_count, -1)
    free = np.flatnonzero(entering == 0)
    order[: len(free)] = free
    return _peel(graph, entering, order, len(free)) < graph.node_count


@compiled
def _peel(graph: Digraph, entering: Int64s, order: Int64s, size: int) -> int:
    """Kahn's topological sort. It reaches every node unless there is a cycle."""
    for node in order:
        if node < 0:
            break
        for edge in range(graph.offsets[node], graph.offsets[node + 1]):
            entering[graph.targets[edge]] -= 1
            if entering[graph.targets[edge]] == 0:
                order[size] = graph.targets[edge]
                size += 1
    return size


@helper
def _may_enter(rule: PathRule, walk: _Walk, node: int) -> bool:
    visits = walk.visits[node]
    if node == walk.nodes[0] and rule.closing != _ANY:
        return True
    if walk.dead[node] or visits >= rule.visits:
        return False
    return visits != 1 or walk.counters[_REPEATED] < rule.repeated  # type: ignore[no-any-return]


@helper
def _push(graph: Digraph, rule: PathRule, walk: _Walk, node: int) -> None:
    counters = walk.counters
    top = counters[_TOP] = counters[_TOP] + 1
    walk.nodes[top] = node
    walk.visits[node] += 1
    counters[_REPEATED] += walk.visits[node] == 2
    walk.dead_before[top] = counters[_DEAD]
    walk.fruitful[top] = rule.must_close and node == walk.nodes[0]
    is_last = top == rule.length or walk.visits[walk.nodes[0]] == rule.closing
    walk.cursors[top] = graph.offsets[node + is_last]


@helper
def _pop(rule: PathRule, walk: _Walk) -> None:
    counters = walk.counters
    top = counters[_TOP]
    node = walk.nodes[top]
    counters[_REPEATED] -= walk.visits[node] == 2
    walk.visits[node] -= 1
    counters[_TOP] -= 1
    if rule.must_close and not walk.fruitful[top]:
        if not walk.dead[node]:
            walk.dead[node] = True
            walk.dead_nodes[counters[_DEAD]] = node
            counters[_DEAD] += 1
        return
    while counters[_DEAD] > walk.dead_before[top]:
        counters[_DEAD] -= 1
        walk.dead[walk.dead_nodes[counters[_DEAD]]] = False
    if top > 0:
        walk.fruitful[top - 1] = True


@compiled
def _advance(graph: Digraph, rule: PathRule, walk: _Walk, most_paths: int, until: int, out: Int32s) -> int:
    """Search on, and write the paths found as moves unless `out` is empty. Return how many moves."""
    counters = walk.counters
    size = 0
    while counters[_WORK] < until and counters[_PATHS] < most_paths and size < _SLICE:
        counters[_WORK] += 1
        top = counters[_TOP]
        if top < 0:
            if counters[_NEXT_START] == graph.initial_count:
                break
            _push(graph, rule, walk, counters[_NEXT_START])
            counters[_NEXT_START] += 1
        elif walk.cursors[top] < graph.offsets[walk.nodes[top] + 1]:
            target = graph.targets[walk.cursors[top]]
            walk.cursors[top] += 1
            if _may_enter(rule, walk, target):
                _push(graph, rule, walk, wide(target))
        else:
            if walk.visits[walk.nodes[0]] == rule.closing or not (rule.must_close or walk.fruitful[top]):
                counters[_PATHS] += 1
                counters[_STEPS] += top
                if len(out):
                    out[size] = len(graph.targets) + walk.nodes[0]
                    for place in range(top):
                        out[size + 1 + place] = walk.cursors[place] - 1
                    size += top + 1
            _pop(rule, walk)
    return size
