"""Counting and listing the maximal paths that a rule allows, by depth-first search."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

import numpy as np

from estelle.graph.components import components
from estelle.graph.digraph import Digraph, Flags, Int32s, Int64s
from estelle.jit import compiled, helper, wide
from fcce_generators.sequences.arrays import Sequences

UNBOUNDED = 2**62
_SLICE = 4_000_000
BASE_WORK = 50_000_000
WORK_PER_PATH = 1_000
"""The search may look at this many edges: to begin with, and for each path of the limit."""


class PathRule(NamedTuple):
    """A path is required when no edge can be added to it within these bounds."""

    visits: int = UNBOUNDED  # How often a node may occur.
    repeated: int = UNBOUNDED  # How many nodes may occur more than once.
    closing: int = UNBOUNDED  # The occurrence of its start that ends a path, whatever `visits` says.
    must_close: bool = False  # Whether only paths that end so are required.
    length: int = UNBOUNDED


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


class _PathStack(NamedTuple):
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
    stack = _begin(graph, rule, limit)
    for _ in _slices(graph, rule, stack, limit + 1, np.empty(0, np.int32)):
        pass
    paths, steps = int(stack.counters[_PATHS]), int(stack.counters[_STEPS])
    if paths > limit:
        return PathCount(limit, Extent.MORE, steps)
    return PathCount(paths, Extent.EXACT if _has_ended(graph, stack) else Extent.AT_LEAST, steps)


def enumerate_paths(graph: Digraph, rule: PathRule, limit: int = 100_000) -> Iterator[Sequences]:
    """In batches and in order of edge numbers, the paths that `count_paths` counts with this limit.

    They are all the paths only if that count is exact.
    """
    if _is_infinite(graph, rule):
        return
    stack = _begin(graph, rule, limit)
    out = np.empty(_SLICE + len(stack.nodes), np.int32)
    for size in _slices(graph, rule, stack, limit, out):
        if size:
            yield Sequences.from_moves(graph, out[:size].copy())


def _budget(limit: int) -> int:
    return BASE_WORK + WORK_PER_PATH * limit


def _begin(graph: Digraph, rule: PathRule, limit: int) -> _PathStack:
    count = graph.node_count
    longest = count if rule == PathRule() else min(rule.visits * count, rule.length, _budget(limit) + _SLICE)
    places = longest + 2
    counters = np.zeros(_WORK + 1, np.int64)
    counters[_TOP] = -1
    path = (np.empty(places, np.int32), np.empty(places, np.int64), np.empty(places, np.bool_))
    marks = (np.zeros(count, np.int32), np.zeros(count, np.bool_), np.empty(count, np.int32))
    return _PathStack(*path, np.empty(places, np.int32), *marks, counters)


def _has_ended(graph: Digraph, stack: _PathStack) -> bool:
    return bool(stack.counters[_TOP] < 0 and stack.counters[_NEXT_START] == graph.initial_count)


def _slices(graph: Digraph, rule: PathRule, stack: _PathStack, most_paths: int, out: Int32s) -> Iterator[int]:
    counters = stack.counters
    budget = _budget(most_paths - (len(out) == 0))  # Counting looks for one path more, with the same work.
    while not _has_ended(graph, stack) and counters[_PATHS] < most_paths and counters[_WORK] < budget:
        until = min(budget, int(counters[_WORK]) + _SLICE)
        yield _advance(graph, rule, stack, min(most_paths, UNBOUNDED), until, out)


def _is_infinite(graph: Digraph, rule: PathRule) -> bool:
    if rule != PathRule():
        return False
    component, _ = components(graph.offsets, graph.targets)
    # An edge lies on a cycle if both its ends are in one component.
    return bool((component[graph.sources()] == component[graph.targets]).any())


@helper
def _may_enter(rule: PathRule, stack: _PathStack, node: int) -> bool:
    visits = stack.visits[node]
    if node == stack.nodes[0] and rule.closing != UNBOUNDED:
        return True
    if stack.dead[node] or visits >= rule.visits:
        return False
    return visits != 1 or stack.counters[_REPEATED] < rule.repeated  # type: ignore[no-any-return]


@helper
def _push(graph: Digraph, rule: PathRule, stack: _PathStack, node: int) -> None:
    counters = stack.counters
    top = counters[_TOP] = counters[_TOP] + 1
    stack.nodes[top] = node
    stack.visits[node] += 1
    counters[_REPEATED] += stack.visits[node] == 2
    stack.dead_before[top] = counters[_DEAD]
    stack.fruitful[top] = rule.must_close and node == stack.nodes[0]
    is_last = top == rule.length or stack.visits[stack.nodes[0]] == rule.closing
    stack.cursors[top] = graph.offsets[node + is_last]


@helper
def _pop(rule: PathRule, stack: _PathStack) -> None:
    counters = stack.counters
    top = counters[_TOP]
    node = stack.nodes[top]
    counters[_REPEATED] -= stack.visits[node] == 2
    stack.visits[node] -= 1
    counters[_TOP] -= 1
    if rule.must_close and not stack.fruitful[top]:
        if not stack.dead[node]:
            stack.dead[node] = True
            stack.dead_nodes[counters[_DEAD]] = node
            counters[_DEAD] += 1
        return
    while counters[_DEAD] > stack.dead_before[top]:
        counters[_DEAD] -= 1
        stack.dead[stack.dead_nodes[counters[_DEAD]]] = False
    if top > 0:
        stack.fruitful[top - 1] = True


@compiled
def _advance(
    graph: Digraph, rule: PathRule, stack: _PathStack, most_paths: int, until: int, out: Int32s
) -> int:
    """Search on, and write the paths found as moves unless `out` is empty. Return how many moves."""
    counters = stack.counters
    size = 0
    while counters[_WORK] < until and counters[_PATHS] < most_paths and size < _SLICE:
        counters[_WORK] += 1
        top = counters[_TOP]
        if top < 0:
            if counters[_NEXT_START] == graph.initial_count:
                break
            _push(graph, rule, stack, counters[_NEXT_START])
            counters[_NEXT_START] += 1
        elif stack.cursors[top] < graph.offsets[stack.nodes[top] + 1]:
            target = graph.targets[stack.cursors[top]]
            stack.cursors[top] += 1
            if _may_enter(rule, stack, target):
                _push(graph, rule, stack, wide(target))
        else:
            if stack.visits[stack.nodes[0]] == rule.closing or not (rule.must_close or stack.fruitful[top]):
                counters[_PATHS] += 1
                counters[_STEPS] += top
                if len(out):
                    out[size] = len(graph.targets) + stack.nodes[0]
                    for place in range(top):
                        out[size + 1 + place] = stack.cursors[place] - 1
                    size += top + 1
            _pop(rule, stack)
    return size
