"""The FCCE criteria on configurations and edges."""

from collections.abc import Hashable

import numpy as np

from estelle.graph.digraph import Flags
from estelle.runtime.start import Start
from estelle.space.exploration import Graph
from fcce_generators.covering.problems import NONE, EdgeProblem, GoalProblem
from fcce_generators.covering.requirements import OUTSIDE, Criterion, Move, Requirement, Requirements, Seen
from fcce_generators.covering.view import view_of
from fcce_generators.options import Options
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.euler import with_sole_start
from fcce_generators.sequences.min_cost_flow import balance
from fcce_generators.sequences.rooted import add_root

_MOST_EDGES = 200_000


class EveryConfiguration(Requirements):
    is_memoryless = True

    def __init__(self, graph: Graph, options: Options) -> None:
        super().__init__(graph, options)
        self.view = view_of(graph, options.view)
        self.count = self.view.digraph.node_count

    def describe(self, number: int) -> Requirement:
        text = f"c{self.view.configuration(number)}: {self.view.node_text(number)}"
        return Requirement(f"configuration:{self.view.node_digest(number)}", text)

    def begin(self, start: Start, configuration: int) -> Seen:
        return None, () if configuration == OUTSIDE else (int(self.view.nodes[configuration]),)

    def advance(self, state: Hashable, move: Move) -> Seen:
        return None, () if move.target == OUTSIDE else (int(self.view.nodes[move.target]),)

    def problem(self) -> GoalProblem:
        configurations = np.arange(len(self.view.nodes), dtype=np.int32)
        return GoalProblem(self.graph.digraph, self.count, NONE, NONE, self.view.nodes, configurations)


class EveryEdge(Requirements):
    is_memoryless = True

    def __init__(self, graph: Graph, options: Options) -> None:
        super().__init__(graph, options)
        self.view = view_of(graph, options.view)
        self.count = len(self.view.digraph.targets)

    def describe(self, number: int) -> Requirement:
        view, step = self.view, self.view.step(number)
        source, target = map(view.configuration, view.ends(number))
        return Requirement(
            f"edge:{'+'.join(firing.name for firing in step)}:{view.edge_digest(number)}",
            f"c{source} to c{target} by {view.step_text(number)}",
            tuple(firing.transition.span.line for firing in step),
        )

    def begin(self, start: Start, configuration: int) -> Seen:
        return None, ()

    def advance(self, state: Hashable, move: Move) -> Seen:
        return None, () if move.edge == OUTSIDE else (int(self.view.edges[move.edge]),)

    def problem(self) -> GoalProblem:
        if self.view.digraph is self.graph.digraph:
            return EdgeProblem(self.graph.digraph)
        edges = np.arange(len(self.view.edges), dtype=np.int32)
        return GoalProblem(self.graph.digraph, self.count, self.view.edges, edges, NONE, NONE)

    def least_cost(self, wanted: Flags, allowance: Allowance) -> int:
        """Where several of the graph's edges are one of the view's, a tour of the view costs no more."""
        if self.view.digraph is self.graph.digraph or allowance.max_length or self.count > _MOST_EDGES:
            return 0
        rooted = add_root(self.view.digraph)
        required = np.pad(wanted, (0, len(rooted.targets) - self.count))
        return balance(rooted, with_sole_start(rooted, required), allowance)[1]


CRITERIA = [
    Criterion("all-configurations", "every configuration of the graph", EveryConfiguration),
    Criterion("all-transitions", "every edge of the graph", EveryEdge),
]
