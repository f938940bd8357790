"""Choosing among tests by what each covers: a cheap cover, the smallest, or the best order.

Tests are identified by their index.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from heapq import heapify, heappop, heappush
from typing import NamedTuple

lazy import highspy

Covered = Sequence[Set[Hashable]]
"""What each test covers."""

_EFFORT = 10_000
"""Nodes of branch and bound. A limit on time would give different results on different machines."""
_TOLERANCE = 1e-6


def _greedily(
    coverage: Covered, tests: Iterable[int], weights: Sequence[int], costs: Sequence[int]
) -> Iterator[int]:
    """Each next test adds the most for its weight, the cheaper on a tie, until none adds anything."""
    heap = [(-len(coverage[test]) / weights[test], costs[test], test) for test in tests]
    heapify(heap)
    covered: set[Hashable] = set()
    while heap:
        # Lazy greedy: gains only shrink, so a top gain that is unchanged on rechecking is the best.
        former, cost, test = heappop(heap)
        gain = len(coverage[test] - covered) / weights[test]
        if gain and gain == -former:
            covered.update(coverage[test])
            yield test
        elif gain:
            heappush(heap, (-gain, cost, test))


def cheap_cover(coverage: Covered, costs: Sequence[int]) -> list[int]:
    """Tests that cover as much as all do: greedily, and then without those that others make needless."""
    chosen = list(_greedily(coverage, range(len(costs)), costs, costs))
    counts = Counter(item for test in chosen for item in coverage[test])
    for test in sorted(chosen, key=lambda test: -costs[test]):
        if all(counts[item] > 1 for item in coverage[test]):
            chosen.remove(test)
            counts.subtract(coverage[test])
    return chosen


def prioritised(coverage: Covered, costs: Sequence[int]) -> list[int]:
    """Each next test adds the most, the cheaper on a tie. Once none adds anything, counting starts afresh."""
    order, left, weights = list[int](), set(range(len(costs))), [1] * len(costs)
    while turn := list(_greedily(coverage, left, weights, costs)):
        order += turn
        left.difference_update(turn)
    return order + sorted(left)


def linear_solver(**options: int) -> highspy.Highs:
    """It prints nothing, and keeps to one thread so that its answers are the same on every run."""
    solver = highspy.Highs()
    for name, value in {"output_flag": False, "threads": 1, **options}.items():
        solver.setOptionValue(name, value)
    return solver


class Minimum(NamedTuple):
    tests: list[int]
    lower_bound: int
    """No subset with the same coverage is smaller."""


def minimised(coverage: Covered, costs: Sequence[int], effort: int = _EFFORT) -> Minimum:
    """The fewest tests that cover as much as all do, and of those the cheapest: an integer program."""
    coverers = defaultdict[Hashable, list[int]](list)
    for test, covered in enumerate(coverage):
        for requirement in covered:
            coverers[requirement].append(test)
    needs = sorted(set(map(tuple, coverers.values())))
    best, bound = cheap_cover(coverage, [1] * len(costs)), min(len(needs), 1)
    solver, tests = linear_solver(mip_rel_gap=0, mip_max_nodes=effort), list(range(len(costs)))
    solver.addBinaries(len(tests))
    for need in needs:
        solver.addRow(1, highspy.kHighsInf, len(need), need, [1] * len(need))

    def solved(weights: Sequence[int]) -> list[int]:
        solver.changeColsCost(len(tests), tests, weights)
        solver.run()
        found = solver.getSolution()
        return [test for test in tests if found.col_value[test] > 0.5] if found.value_valid else best

    if needs:
        best = min(solved([1] * len(tests)), best, key=len)
        bound = math.ceil(max(bound, solver.getInfo().mip_dual_bound - _TOLERANCE))
        solver.addRow(0, len(best), len(tests), tests, [1] * len(tests))
        best = min(solved(costs), best, key=lambda some: (len(some), sum(costs[test] for test in some)))
    return Minimum(sorted(best), bound)
