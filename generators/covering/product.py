"""A graph run side by side with a monitor, so that what the monitor sees becomes a set of edges."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Flags, Int32s, Int64s
from estelle.jit import compiled
from estelle.support.stops import Cause, Stopped
from estelle.support.watch import Watch
from generators.covering.problems import GoalProblem, Problem
from generators.sequences import Sequences, Solution
from generators.sequences.goals import spans

MAX_PRODUCT_EDGES = 100_000_000

Seen = tuple[Hashable, Collection[int]]
"""A monitor's next state, and the requirements that were just met."""


class Budget(NamedTuple):
    edges: int
    reactions: int


class OverBudget(Exception):
    """The product is larger than its maker wanted."""


def goals_by_kind(kinds: Int32s, goals: Sequence[Collection[int]]) -> tuple[Int32s, Int32s]:
    """Item i meets `goals[kinds[i]]`: that as a goal and an item for each such pair."""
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
        lifted = np.empty_like(sequences.edges)
        starts, graph = sequences.starts, self.graph
        _lift(
            graph,
            self.product.digraph,
            self.nodes[starts],
            starts,
            sequences.offsets,
            sequences.edges,
            lifted,
        )
        return self.product.met_by(Sequences(sequences.starts, sequences.offsets, lifted))

    def solve(self, wanted: Flags, max_length: int | None) -> Solution:
        suite = self.product.solve(wanted, max_length)
        return replace(suite, edges=self.edges[suite.edges])


@compiled
def _lift(
    graph: Digraph, product: Digraph, nodes: Int32s, starts: Int32s, ends: Int64s, edges: Int32s, out: Int32s
) -> None:
    for number in range(len(starts)):
        node, pair = nodes[number], starts[number]
        for place in range(ends[number], ends[number + 1]):
            out[place] = product.offsets[pair] + edges[place] - graph.offsets[node]
            node, pair = graph.targets[edges[place]], product.targets[out[place]]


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
    """The monitor sees only the labels of edges, and is asked once for each of its states and each label.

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
    # To pass through a beginning is not to begin there, so those that meet different goals stand apart.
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
