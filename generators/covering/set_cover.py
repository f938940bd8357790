"""Choosing among tests by what each covers: a cheap cover, the smallest, or the best order.

Tests are identified by their index.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from heapq import heapify, heappop, heappush
from typing import NamedTuple

Covered = Sequence[Set[Hashable]]
"""What each test covers."""

_EFFORT = 10.0
"""In the solver's deterministic seconds, so that the result is the same on every machine."""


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


class Minimum(NamedTuple):
    tests: list[int]
    lower_bound: int
    """No subset with the same coverage is smaller."""


def minimised(coverage: Covered, costs: Sequence[int], effort: float = _EFFORT) -> Minimum:
    """The fewest tests that cover as much as all do, and of those the cheapest."""
    from ortools.sat.python import cp_model

    coverers = defaultdict[Hashable, list[int]](list)
    for test, covered in enumerate(coverage):
        for requirement in covered:
            coverers[requirement].append(test)
    needs = sorted(set(map(tuple, coverers.values())))
    best = cheap_cover(coverage, [1] * len(costs))
    model, weight = cp_model.CpModel(), sum(costs) + 1
    keeps = [model.new_bool_var("") for _ in costs]
    for need in needs:
        model.add_bool_or([keeps[test] for test in need])
    model.minimize(sum((weight + cost) * keep for cost, keep in zip(costs, keeps, strict=True)))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.linearization_level = 1, 2
    solver.parameters.max_deterministic_time = effort
    bound = min(len(needs), 1)
    if solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        best = min([test for test, keep in enumerate(keeps) if solver.value(keep)], best, key=len)
        bound = max(bound, int(solver.best_objective_bound) // weight)
    return Minimum(sorted(best), bound)
