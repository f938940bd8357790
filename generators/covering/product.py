"""The synchronous product of a graph and a monitor, in which each requirement is a set of edges."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Flags, Int32s, Int64s
from estelle.jit import compiled
from estelle.support.stops import Cause, Stopped
from estelle.support.watch import Watch
from fcce_generators.covering.problems import GoalProblem, Problem
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.arrays import Sequences, Solution
from fcce_generators.sequences.goals import spans

MAX_PRODUCT_EDGES = 100_000_000

Seen = tuple[Hashable, Collection[int]]
"""A monitor's next state, and the requirements that were just met."""


class Budget(NamedTuple):
    edges: int
    reactions: int


class OverBudget(Exception):
    """The product is larger than its budget."""


def goals_by_kind(kinds: Int32s, goals: Sequence[Collection[int]]) -> tuple[Int32s, Int32s]:
    """Item i meets `goals[kinds[i]]`. Returns all (goal, item) pairs, as two arrays."""
    sizes = np.array([len(each) for each in goals], np.int64)
    flat = np.array([goal for each in goals for goal in each], np.int32)
    items = np.flatnonzero(sizes[kinds]).astype(np.int32)
    counts = sizes[kinds[items]]
    return flat[spans((np.cumsum(sizes) - sizes)[kinds[items]], counts)], np.repeat(items, counts)


@dataclass(eq=False)
class ProductProblem(Problem):
    """Each node of the product has the edges of its node in the graph, in the same order."""

    graph: Digraph
    product: GoalProblem
    edges: Int32s
    """The graph's edge for each of the product's."""
    nodes: Int32s
    node_states: Int32s
    """Indices into `states`."""
    states: list[Hashable]
    depths: Int32s

    def __post_init__(self) -> None:
        self.count = self.product.count

    def feasible(self) -> Flags:
        return self.product.feasible()

    def met_by(self, sequences: Sequences) -> Flags:
        lifted = sequences.edges.copy()
        _lift(self.graph, self.product.digraph, self.nodes, sequences.starts, sequences.offsets, lifted)
        return self.product.met_by(replace(sequences, edges=lifted))

    def solve(self, wanted: Flags, allowance: Allowance) -> Solution:
        found, bound = self.product.solve(wanted, allowance)
        return Solution(replace(found, edges=self.edges[found.edges]), bound)


@compiled
def _lift(
    graph: Digraph, product: Digraph, nodes: Int32s, starts: Int32s, ends: Int64s, edges: Int32s
) -> None:
    """Replace each of the graph's edges by the product's edge that the sequence takes there."""
    for number in range(len(starts)):
        pair = starts[number]
        for place in range(ends[number], ends[number + 1]):
            edges[place] += product.offsets[pair] - graph.offsets[nodes[pair]]
            pair = product.targets[edges[place]]


def monitored(
    graph: Digraph,
    labels: Int32s,
    beginnings: Sequence[Seen],
    advance: Callable[[Hashable, int], Seen],
    count: int,
    watch: Watch,
    *,
    origins: Sequence[int] | None = None,
    budget: Budget | None = None,
) -> ProductProblem:
    """Build the product breadth first. `advance` is called once for each monitor state and edge label.

    `origins` has the node of each beginning, if they are not simply the graph's initial nodes in order.
    """
    states: list[Hashable] = []
    state_numbers: dict[Hashable, int] = {}
    reactions: dict[int, int] = {}
    next_states: list[int] = []
    goals: list[Collection[int]] = []
    label_count, node_count = int(labels.max(initial=0)) + 1, graph.node_count

    def state_number(state: Hashable) -> int:
        if state_numbers.setdefault(state, len(states)) == len(states):
            states.append(state)
        return state_numbers[state]

    def reaction(key: int) -> int:
        if key not in reactions:
            if budget and len(reactions) > budget.reactions:
                raise OverBudget
            state, met = advance(states[key // label_count], key % label_count)
            reactions[key] = len(goals)
            next_states.append(state_number(state))
            goals.append(met)
        return reactions[key]

    starts = zip(origins or range(len(beginnings)), beginnings, strict=True)
    level = np.array([state_number(state) * node_count + node for node, (state, _) in starts], np.int64)
    # If beginnings meet different goals, each gets a node that no edge enters: only starting there counts.
    is_apart = len({tuple(met) for _, met in beginnings}) > 1 and origins is not None
    numbers = {~number if is_apart else pair: number for number, pair in enumerate(level.tolist())}
    levels = []
    parts: list[tuple[Int64s, Int32s, Int32s, Int32s]] = []
    edge_count = 0
    while not parts or len(level):
        watch.poll()
        levels.append(level)
        state, node = np.divmod(level, max(node_count, 1))
        degrees = graph.offsets[node + 1] - graph.offsets[node]
        edge_count += int(degrees.sum())
        if budget and max(edge_count, len(graph.targets)) > budget.edges:
            raise OverBudget
        if edge_count > MAX_PRODUCT_EDGES:
            raise Stopped(
                Cause.OTHER,
                f"following this criterion through the graph takes over {MAX_PRODUCT_EDGES:,} edges",
            )
        edges = spans(graph.offsets[node], degrees)
        keys, which = np.unique(np.repeat(state, degrees) * label_count + labels[edges], return_inverse=True)
        kinds = [reaction(key) for key in keys.tolist()]
        reached = np.array([next_states[kind] for kind in kinds], np.int64)[which]
        pairs, targets = np.unique(reached * node_count + graph.targets[edges], return_inverse=True)
        known = len(numbers)
        numbered = np.array([numbers.setdefault(pair, len(numbers)) for pair in pairs.tolist()], np.int32)
        parts.append((degrees, numbered[targets], edges.astype(np.int32), np.array(kinds, np.int32)[which]))
        level = pairs[numbered >= known]
    all_degrees, all_targets, all_edges, all_kinds = map(np.concatenate, zip(*parts, strict=True))
    product = Digraph(np.append(0, np.cumsum(all_degrees)), all_targets, len(beginnings))
    at_start = goals_by_kind(np.arange(len(beginnings), dtype=np.int32), [met for _, met in beginnings])
    problem = GoalProblem(product, count, *goals_by_kind(all_kinds, goals), *at_start)
    node_states, nodes = (a.astype(np.int32) for a in np.divmod(np.concatenate(levels), max(node_count, 1)))
    depths = np.repeat(np.arange(len(levels), dtype=np.int32), list(map(len, levels)))
    return ProductProblem(graph, problem, all_edges, nodes, node_states, states, depths)
