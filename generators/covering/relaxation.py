"""A lower bound on the cost of meeting a monitor's requirements: a linear program over flows.

A suite takes each move of the graph so many times. In the product with each part of the monitor, the same
counts are a flow from the root, and some part's flow meets each requirement. Fractions, and circuits that no
sequence reaches, are allowed, so the least total is a bound. Taking nodes as one only allows more, so a graph
that is too large is first reduced to its control states, or to nothing but its steps.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
lazy import highspy

from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.graph.quotient import classes
from estelle.runtime.instances import Kind
from estelle.space.exploration import Graph
from fcce_generators.covering.product import ProductProblem
from fcce_generators.covering.set_cover import linear_solver
from fcce_generators.sequences.goals import tabulate
from fcce_generators.sequences.rooted import add_root

MOST_EDGES = 1_000_000
"""Of all the products together."""
_MOST_COLUMNS = 12_000
_MOST_ITERATIONS = 6_000
_ROUNDING = 1e-4


class _Flow(NamedTuple):
    """For each move of one product: its ends, and the graph's move. Then pairs of a goal and a move."""

    sources: Int32s
    """-1 for the root."""
    targets: Int32s
    labels: Int32s
    goals: Int32s
    moves: Int32s


def least_cost(graph: Graph, steps: Int32s, parts: Sequence[ProductProblem], wanted: Flags) -> int:
    """`steps` are those of the edges that the parts follow. Gives 0 if the program is too hard."""
    if not parts or sum(len(part.edges) for part in parts) > MOST_EDGES:
        return 0
    base, whole = parts[0].graph, [_flow(part, wanted) for part in parts]
    starts = np.arange(base.initial_count)
    for nodes in _ever_coarser(graph):
        ends = (np.append(nodes[each], nodes[starts]) for each in (base.sources(), base.targets))
        labels, _ = classes(np.pad(steps + 1, (0, len(starts))), *ends)
        flows = [_merged(flow, part, nodes, labels) for flow, part in zip(whole, parts, strict=True)]
        is_small = sum(len(flow.labels) for flow in flows) <= _MOST_COLUMNS
        if is_small and (bound := _solve(flows, int(labels.max()) + 1, wanted)):
            return bound
    return 0


def _ever_coarser(graph: Graph) -> Iterator[Int32s]:
    space, same = graph.space, np.zeros(graph.node_count, np.int32)
    yield np.arange(graph.node_count, dtype=np.int32)
    states = (place for place in space.layout.changing() if place.kind is Kind.STATE)
    yield classes(same, *(space.codes(place)[: graph.node_count] for place in states))[0]
    yield same


def _flow(part: ProductProblem, wanted: Flags) -> _Flow:
    rooted = add_root(part.product.digraph)
    table = tabulate(rooted, part.product, len(rooted.depth) + 1)
    labels = np.append(part.edges, len(part.graph.targets) + part.nodes[: part.product.digraph.initial_count])
    sources, kept = np.where(table.sources == rooted.root, -1, table.sources), wanted[table.goals]
    return _Flow(sources, rooted.targets, labels, table.goals[kept], table.moves[kept])


def _merged(flow: _Flow, part: ProductProblem, nodes: Int32s, labels: Int32s) -> _Flow:
    pairs = np.append(classes(part.node_states, nodes[part.nodes])[0], -1)
    columns = pairs[flow.sources], pairs[flow.targets], labels[flow.labels]
    moves, firsts = classes(*(column + 1 for column in columns))
    _, distinct = classes(flow.goals, moves[flow.moves])
    sources, targets, own = (column[firsts] for column in columns)
    return _Flow(sources, targets, own, flow.goals[distinct], moves[flow.moves[distinct]])


def _solve(flows: list[_Flow], label_count: int, wanted: Flags) -> int:
    """The first columns are the counts of the graph's moves, and the first rows are the requirements."""
    solver, own = linear_solver(simplex_iteration_limit=_MOST_ITERATIONS), np.arange(label_count)
    entries: list[tuple[Int64s | Int32s, Int64s | Int32s, int]] = []
    least, most, width = wanted.tolist(), [math.inf] * len(wanted), label_count
    for flow in flows:
        moves, counts, balances = width + np.arange(len(flow.labels)), len(least), len(least) + label_count
        arrives, node_count = flow.sources != flow.targets, int(flow.targets.max()) + 1
        leaves = arrives & (flow.sources >= 0)
        entries += [
            (flow.goals, moves[flow.moves], 1),
            (counts + flow.labels, moves, 1),
            (counts + own, own, -1),
            (balances + flow.targets[arrives], moves[arrives], 1),
            (balances + flow.sources[leaves], moves[leaves], -1),
        ]
        least += [0] * (label_count + node_count)
        most += [0] * label_count + [math.inf] * node_count
        width += len(moves)
    rows, columns = (np.concatenate([entry[side] for entry in entries]) for side in (0, 1))
    values = np.concatenate([np.full(len(entry[0]), entry[2], np.float64) for entry in entries])
    order = np.argsort(rows, kind="stable")
    solver.addVars(width, np.zeros(width), np.full(width, math.inf))
    solver.changeColsCost(label_count, own, np.ones(label_count))
    starts = np.searchsorted(rows[order], np.arange(len(least)))
    solver.addRows(len(least), least, most, len(order), starts, columns[order], values[order])
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return 0
    return math.ceil(float(solver.getInfo().objective_function_value) - _ROUNDING)
