"""Fewer tests, a better order, and how good a selection is. A test is its place in a list."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence, Set
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from generators.mutation.strategies import cheap_cover

Coverage = Sequence[Set[Hashable]]
"""What each test covers."""

_EFFORT = 10.0
"""In the solver's deterministic seconds, so that the result is the same on every machine."""


class Metrics(NamedTuple):
    """In per cent. One that would divide by nothing is None."""

    reduction: float | None
    precision: float | None
    recall: float | None
    rothermel_harrold_precision: float | None

    @classmethod
    def of(cls, tests: Collection[Hashable], revealing: Set[Hashable], selected: Set[Hashable]) -> "Metrics":
        def share(part: int, whole: int) -> float | None:
            return 100 * part / whole if whole else None

        hits, others = len(selected & revealing), len(tests) - len(revealing)
        return cls(
            share(len(tests) - len(selected), len(tests)),
            share(hits, len(selected)),
            share(hits, len(revealing)),
            share(others - (len(selected) - hits), others),
        )


class Minimum(NamedTuple):
    tests: list[int]
    lower_bound: int
    """No subset with the same coverage is smaller."""


def minimised(coverage: Coverage, costs: Sequence[int], effort: float = _EFFORT) -> Minimum:
    """The fewest tests that cover as much as all do, and of those the cheapest."""
    from ortools.sat.python import cp_model

    coverers = defaultdict[Hashable, list[int]](list)
    for test, covered in enumerate(coverage):
        for requirement in covered:
            coverers[requirement].append(test)
    needs = sorted(set(map(tuple, coverers.values())))
    best = cheap_cover({str(number): need for number, need in enumerate(needs)}, [1] * len(costs))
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


def prioritised(coverage: Coverage, costs: Sequence[int]) -> list[int]:
    """Each next test adds the most, the cheaper on a tie. Once none adds anything, counting starts afresh."""
    order, left = list[int](), [test for test, covered in enumerate(coverage) if covered]
    while left:
        # A gain can only shrink, so one that is still the best when worked out again is the best.
        heap, covered = [(-len(coverage[test]), costs[test], test) for test in left], set[Hashable]()
        heapify(heap)
        left = []
        while heap:
            former, cost, test = heappop(heap)
            gain = len(coverage[test] - covered)
            if not gain:
                left.append(test)
            elif gain == -former:
                order.append(test)
                covered.update(coverage[test])
            else:
                heappush(heap, (-gain, cost, test))
    return order + [test for test, covered in enumerate(coverage) if not covered]
