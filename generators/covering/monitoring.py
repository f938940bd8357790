"""From a monitor of steps and guards to the problem that the generator solves.

A monitor that follows many things at once has a state for each combination of them. Where that makes the
product with the graph large, it is run for one *part* at a time, so that sizes add instead of multiplying.
Feasibility stays exact, and the suite is then short but seldom proved least.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.runtime.steps import Firing, Step
from estelle.space.exploration import Graph
from estelle.space.probes import Probes
from fcce_generators.covering.problems import NONE, GoalProblem, Problem
from fcce_generators.covering.product import Budget, OverBudget, ProductProblem, goals_by_kind, monitored
from fcce_generators.covering.refusal_graph import RefusalGraph, outcomes
from fcce_generators.covering.relaxation import MOST_EDGES, least_cost
from fcce_generators.covering.requirements import Move, Requirements
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.arrays import Sequences, Solution
from fcce_generators.sequences.goals import spans

JOINT_BUDGET = Budget(edges=60_000, reactions=4_000)
_FAR = 1 << 40


def forgetful_problem(monitor: Requirements) -> Problem:
    """For a monitor with one state. If possible, goals on the graph itself, which merge with others."""
    graph, refusals = monitor.graph, RefusalGraph(monitor)
    at_start = {tuple(monitor.begin(*outcome)[1]) for outcome in outcomes(graph)}
    if refusals.numbers is not None or len(at_start) > 1:
        return _product(monitor, refusals)
    labels, steps = _essences(monitor)
    met = [monitor.advance(None, Move(step))[1] for step in steps]
    on_edges = goals_by_kind(labels[graph.edge_steps], met)
    on_nodes = goals_by_kind(np.zeros(graph.digraph.initial_count, np.int32), list(at_start))
    problem = GoalProblem(graph.digraph, monitor.count, *on_edges, *on_nodes)
    nodes, edges = (np.arange(n, dtype=np.int32) for n in (graph.digraph.node_count, len(graph.edge_steps)))
    return _with_guards(monitor, problem, [None], np.zeros_like(nodes), nodes, edges)


def remembering_problem(monitor: Requirements, parts: Sequence[Requirements], weight: int) -> Problem:
    """For a monitor with memory, which its `parts` together equal. `weight` is its relative cost per step."""
    refusals = RefusalGraph(monitor)
    if len(parts) <= 1:
        return _product(parts[0] if parts else monitor, refusals)
    try:
        return _product(monitor, refusals, Budget(JOINT_BUDGET.edges, JOINT_BUDGET.reactions // weight))
    except OverBudget:
        return _InParts(monitor, refusals, (_product(part, refusals) for part in parts))


def _with_guards(
    monitor: Requirements,
    problem: GoalProblem,
    states: Sequence[Hashable],
    node_states: Int32s,
    nodes: Int32s,
    moves: Int32s,
) -> GoalProblem:
    """Add what guards meet. `nodes` and `moves` are the graph's for each node and edge of the problem."""
    if not monitor.watches_guards:
        return problem
    guards, steps = monitor.graph.guards, monitor.graph.space.steps

    def goals(probes: Probes, places: Int32s, item_states: Callable[[], Int32s]) -> tuple[Int32s, Int32s]:
        if not len(probes.places):
            return NONE, NONE
        offsets = np.append(0, np.cumsum(np.bincount(probes.places, minlength=places.max(initial=0) + 1)))
        counts = np.diff(offsets)[places]
        items = np.repeat(np.arange(len(places), dtype=np.int32), counts)
        keys = item_states()[items].astype(np.int64) << 32 | probes.steps[spans(offsets[places], counts)]
        distinct, kinds = np.unique(keys, return_inverse=True)
        met = [monitor.at_guards(states[key >> 32], steps[key & 0xFFFFFFFF]) for key in distinct.tolist()]
        numbers, positions = goals_by_kind(kinds.astype(np.int32), met)
        return numbers, items[positions]

    more = (
        *goals(guards.at_moves, moves, lambda: node_states[problem.digraph.sources()]),
        *goals(guards.at_nodes, nodes, lambda: node_states),
    )
    own = problem.edge_goals, problem.edges, problem.node_goals, problem.nodes
    return GoalProblem(problem.digraph, problem.count, *map(np.concatenate, zip(own, more, strict=True)))


@dataclass(eq=False)
class _RefusalProduct(Problem):
    """The product of a monitor and a refusal graph, with sequences translated in and out."""

    graph: Graph
    refusals: RefusalGraph
    inner: ProductProblem
    starts: Int32s
    """The number in a sequence of each of the product's initial nodes."""
    entries: Int32s
    """The inverse."""
    takes_plain_paths = False

    def __post_init__(self) -> None:
        self.count = self.inner.count

    def feasible(self) -> Flags:
        return self.inner.feasible()

    def met_by(self, sequences: Sequences) -> Flags:
        placed = self.refusals.placed(sequences)
        return self.inner.met_by(replace(placed, starts=self.entries[placed.starts]))

    def solve(self, wanted: Flags, allowance: Allowance) -> Solution:
        found, bound = self.solve_as_part(wanted, allowance)
        if bound < found.cost:
            bound = max(
                bound, least_cost(self.graph, self.refusals.steps, [self.inner], self.met_by(found) & wanted)
            )
        return Solution(found, bound)

    def solve_as_part(self, wanted: Flags, allowance: Allowance) -> Solution:
        found, bound = self.inner.solve(wanted, allowance)
        starts, edges = self.starts[found.starts], self.refusals.named(found.edges)
        return Solution(Sequences(starts, found.offsets, edges), bound)

    def least_costs(self) -> Int64s:
        """For each requirement, the cost of the cheapest sequence that meets it."""
        product, depths = self.inner.product, self.inner.depths
        costs = np.full(self.count, _FAR)
        np.minimum.at(costs, product.node_goals, depths[product.nodes] + 1)
        np.minimum.at(costs, product.edge_goals, depths[product.digraph.sources()[product.edges]] + 2)
        return costs


def _essences(monitor: Requirements) -> tuple[Int32s, list[Step]]:
    """A label for each step of the space, and for each label the step as the monitor sees it."""
    firings: dict[Firing | None, int] = {None: 0}
    # Steps share their firings, which are slow to hash.
    distinct = {id(firing): firing for step in monitor.graph.space.steps for firing in step}
    numbers = {key: firings.setdefault(monitor.essence(each), len(firings)) for key, each in distinct.items()}
    kinds: dict[tuple[int, ...], int] = {}
    labels = [
        kinds.setdefault(tuple(filter(None, map(numbers.__getitem__, map(id, step)))), len(kinds))
        for step in monitor.graph.space.steps
    ]
    known = list(firings)
    return np.array(labels, np.int32), [tuple(filter(None, map(known.__getitem__, kind))) for kind in kinds]


def _product(monitor: Requirements, refusals: RefusalGraph, budget: Budget | None = None) -> _RefusalProduct:
    labels, steps = _essences(monitor)
    kinds: dict[tuple[int, Hashable, tuple[int, ...]], int] = {}
    entries = []
    for start, configuration in outcomes(monitor.graph):
        state, met = monitor.begin(start, configuration)
        entries.append(kinds.setdefault((configuration, state, tuple(met)), len(kinds)))
    inner = monitored(
        refusals.digraph,
        labels[refusals.steps],
        [kind[1:] for kind in kinds],
        lambda state, step: monitor.advance(state, Move(steps[step])),
        monitor.count,
        monitor.graph.space.watch,
        origins=[kind[0] for kind in kinds],
        budget=budget,
    )
    moves = refusals.named(inner.edges)
    inner.product = _with_guards(monitor, inner.product, inner.states, inner.node_states, inner.nodes, moves)
    starts = np.unique(np.array(entries, np.int32), return_index=True)[1].astype(np.int32)
    return _RefusalProduct(monitor.graph, refusals, inner, starts, np.array(entries, np.int32))


class _InParts(Problem):
    takes_plain_paths = False

    def __init__(
        self, monitor: Requirements, refusals: RefusalGraph, parts: Iterable[_RefusalProduct]
    ) -> None:
        self.count = monitor.count
        self._monitor, self._refusals = monitor, refusals
        self._costs = np.full(self.count, _FAR)
        self._parts = []
        self._every_part: list[ProductProblem] = []
        """A bound must know of every way to meet a requirement. Empty if they are too large to keep."""
        edge_count = 0
        for part in parts:
            edge_count += len(part.inner.edges)
            self._every_part.append(part.inner)
            if edge_count > MOST_EDGES:
                self._every_part.clear()
            if ((costs := part.least_costs()) < self._costs).any():
                self._costs = np.minimum(self._costs, costs)
                self._parts.append(part)
        steps = monitor.graph.space.steps
        self._advance = cache(lambda state, step: monitor.advance(state, Move(steps[step])))
        self._probe = cache(lambda state, step: monitor.at_guards(state, steps[step]))

    def feasible(self) -> Flags:
        return self._costs < _FAR

    @cached_property
    def _probes(self) -> list[Callable[[int], list[int]]]:
        """The probes at a node, and those of a move."""
        if not self._monitor.watches_guards:
            return [lambda _: []] * 2
        guards = self._monitor.graph.guards
        return [_lookup(guards.at_nodes), _lookup(guards.at_moves)]

    def met_by(self, sequences: Sequences) -> Flags:
        refusals, (at_node, at_move) = self._refusals, self._probes
        known, met = outcomes(self._monitor.graph), set[int]()

        def see(state: Hashable, more: Collection[int], probes: list[int]) -> None:
            met.update(more, *(self._probe(state, probe) for probe in probes))

        most = np.count_nonzero(self.feasible())
        for start, edges in refusals.placed(sequences):
            self._monitor.graph.space.watch.poll()
            state, more = self._monitor.begin(*known[start])
            see(state, more, at_node(known[start][1]))
            columns = refusals.named(edges), refusals.steps[edges], refusals.digraph.targets[edges]
            for move, step, target in zip(*(column.tolist() for column in columns), strict=True):
                if len(met) == most:
                    break
                see(state, (), at_move(move))
                state, more = self._advance(state, step)
                see(state, more, at_node(target))
        return np.isin(np.arange(self.count), list(met))

    def solve(self, wanted: Flags, allowance: Allowance) -> Solution:
        max_length = allowance.max_length
        left = wanted & (self.feasible() if max_length is None else self._costs <= max_length + 1)
        bound, found = int(self._costs[left].max(initial=0)), []
        bound = max(bound, least_cost(self._monitor.graph, self._refusals.steps, self._every_part, left))
        waiting = {part: part.feasible() for part in self._parts}
        while waiting and left.any():
            part = max(waiting, key=lambda part: np.count_nonzero(waiting[part] & left))
            if (own := waiting.pop(part) & left).any():
                found.append(part.solve_as_part(own, allowance).sequences)
                left &= ~self.met_by(found[-1])
        return Solution(Sequences.joined(found), bound)


def _lookup(probes: Probes) -> Callable[[int], list[int]]:
    offsets = np.append(0, np.cumsum(np.bincount(probes.places)))
    return cache(lambda n: probes.steps[offsets[n] : offsets[n + 1]].tolist() if n + 1 < len(offsets) else [])
