"""The cheapest sequences that meet a set of goals: which methods are tried, and in what order."""

from collections.abc import Iterator

import numpy as np

from estelle.graph.digraph import Digraph, Flags, Int32s
from estelle.support.machine import return_freed_memory
from estelle.support.stops import Cause, Stopped
from fcce_generators.sequences.a_star import improve
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.arrays import Sequences, Solution
from fcce_generators.sequences.euler import Tour, postman, with_sole_start
from fcce_generators.sequences.goals import Goals, GoalTable, counting_bound, forced_moves, spans, tabulate
from fcce_generators.sequences.greedy import nearest_first, split, trim
from fcce_generators.sequences.min_cost_flow import balance
from fcce_generators.sequences.rooted import Rooted, add_root

THOROUGH_MOVES = 1_000_000
"""A graph up to this size gets every method, and a larger one only the most promising."""
_UNLIMITED = 2**62


def cover(goals: Goals, allowance: Allowance) -> Solution:
    """Meet every goal that a sequence of the allowed length can meet, as cheaply as can be found."""
    rooted, max_length = add_root(goals.digraph), allowance.max_length
    most_moves = _UNLIMITED if max_length is None else min(max_length + 1, _UNLIMITED)
    table = tabulate(rooted, goals, most_moves)
    if (table.nearest < 0).all():
        return Solution(Sequences.of([]), 0)
    best, bound = np.empty(0, np.int32), counting_bound(rooted, table, most_moves)
    try:
        for moves, proved in _attempts(rooted, table, most_moves, allowance):
            bound = max(bound, proved)
            if len(best) == 0 or len(moves) < len(best):
                best = moves
            if len(best) == bound:
                break
    except Stopped as stopped:
        if stopped.stop.cause is not Cause.SUITE or len(best) == 0:
            raise
    return Solution(Sequences.from_moves(goals.digraph, best), bound)


def cover_most_edges(graph: Digraph, required: Flags, allowance: Allowance) -> Solution | None:
    """If they are most of a large graph's edges, a tour needs no table of goals, and has no rival."""
    is_most = 2 * np.count_nonzero(required) > len(required)
    if allowance.max_length is not None or len(required) <= THOROUGH_MOVES or not is_most:
        return None
    return_freed_memory()
    tour = Tour(add_root(graph, allowance.watch.cores), np.pad(required, (0, graph.initial_count)), allowance)
    return_freed_memory()
    return Solution(Sequences.from_moves(graph, tour.follow()), tour.lower_bound)


def _attempts(
    graph: Rooted, table: GoalTable, most_moves: int, allowance: Allowance
) -> Iterator[tuple[Int32s, int]]:
    """Moves that meet all goals, each with a lower bound that was found on the way."""

    def shortened(tour: Int32s) -> Int32s:
        return trim(graph, table, split(graph, table, tour, most_moves, allowance))

    def greedy(*, deepest: bool) -> Int32s:
        return trim(graph, table, nearest_first(graph, table, most_moves, allowance, deepest=deepest))

    thorough = len(graph.targets) <= THOROUGH_MOVES
    forced, suffice = forced_moves(table)
    if suffice:
        moves, bound = postman(graph, forced, allowance)
        fits = _longest(graph, moves) <= most_moves
        if fits:
            yield moves, bound
        if thorough or not fits:
            yield shortened(moves), bound
        if not thorough and 2 * np.count_nonzero(forced) > len(forced):
            return  # On most of a graph's edges, a greedy walk is slower than a tour, and longer.
    yield (walk := greedy(deepest=True)), 0
    if thorough:
        walk = min(walk, greedy(deepest=False), key=len)
    yield improve(graph, table, most_moves, walk)
    if thorough and not suffice:
        bound = balance(graph, with_sole_start(graph, forced), allowance)[1] if forced.any() else 0
        yield shortened(postman(graph, _first_meetings(graph, table, walk), allowance)[0]), bound


def _first_meetings(graph: Rooted, table: GoalTable, moves: Int32s) -> Flags:
    """The move by which each goal is first met. A tour may find better ways between those."""
    counts = np.diff(table.offsets)[moves]
    first = np.full(len(table.nearest), len(moves))
    goals = table.goals[spans(table.offsets[moves], counts)]
    np.minimum.at(first, goals, np.repeat(np.arange(len(moves)), counts))
    required = np.zeros(len(graph.targets), np.bool_)
    required[moves[first[first < len(moves)]]] = True
    return required


def _longest(graph: Rooted, moves: Int32s) -> int:
    return int(np.diff(np.flatnonzero(moves >= graph.first_start), append=len(moves)).max())
