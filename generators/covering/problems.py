"""What a suite must do, in terms that the algorithms for sequences understand."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from estelle.graph.digraph import Digraph, Flags, Int32s
from estelle.jit import compiled
from fcce_generators.sequences.aho_corasick import PathMatcher
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.arrays import Sequences, Solution
from fcce_generators.sequences.covers import cover, cover_most_edges
from fcce_generators.sequences.goals import Goals
from fcce_generators.sequences.superstring import cover_paths

NONE = np.zeros(0, np.int32)


class Problem(ABC):
    """Requirements numbered below `count`. Sequences given and returned are those of the explored graph."""

    count: int
    takes_plain_paths = True
    """If not, its sequences may also have refusals and outcomes of initialisation: see `refusal_graph`."""

    @abstractmethod
    def feasible(self) -> Flags: ...

    @abstractmethod
    def met_by(self, sequences: Sequences) -> Flags: ...

    @abstractmethod
    def solve(self, wanted: Flags, allowance: Allowance) -> Solution: ...


class GoalProblem(Goals, Problem):
    @classmethod
    def merged(cls, problems: Sequence[GoalProblem]) -> GoalProblem:
        """Problems on one graph as one, numbered one after another."""
        if len(problems) == 1:
            return problems[0]
        *firsts, count = np.cumsum([0, *(problem.count for problem in problems)]).tolist()
        return cls(
            problems[0].digraph,
            count,
            np.concatenate([p.edge_goals + first for p, first in zip(problems, firsts, strict=True)]),
            np.concatenate([p.edges for p in problems]),
            np.concatenate([p.node_goals + first for p, first in zip(problems, firsts, strict=True)]),
            np.concatenate([p.nodes for p in problems]),
        )

    def feasible(self) -> Flags:
        met = np.zeros(self.count, np.bool_)
        met[self.edge_goals] = met[self.node_goals] = True
        return met

    def met_by(self, sequences: Sequences) -> Flags:
        taken = _taken(self.digraph, sequences)
        visited = np.zeros(self.digraph.node_count, np.bool_)
        visited[sequences.starts] = visited[self.digraph.targets[taken]] = True
        met = np.zeros(self.count, np.bool_)
        met[self.edge_goals[taken[self.edges]]] = met[self.node_goals[visited[self.nodes]]] = True
        return met

    def solve(self, wanted: Flags, allowance: Allowance) -> Solution:
        if wanted.all():
            return cover(self, allowance)
        on_edges, on_nodes = wanted[self.edge_goals], wanted[self.node_goals]
        edge_part = self.edge_goals[on_edges], self.edges[on_edges]
        node_part = self.node_goals[on_nodes], self.nodes[on_nodes]
        return cover(Goals(self.digraph, self.count, *edge_part, *node_part), allowance)


class EdgeProblem(GoalProblem):
    """Each edge is the goal of its own number. A large graph is spared the arrays that would say so."""

    def __init__(self, digraph: Digraph) -> None:
        self.digraph, self.count = digraph, len(digraph.targets)
        self.nodes = self.node_goals = NONE

    @cached_property
    def edges(self) -> Int32s:  # type: ignore[override]
        return np.arange(self.count, dtype=np.int32)

    @cached_property
    def edge_goals(self) -> Int32s:  # type: ignore[override]
        return self.edges

    def feasible(self) -> Flags:
        return np.ones(self.count, np.bool_)

    def met_by(self, sequences: Sequences) -> Flags:
        return _taken(self.digraph, sequences)

    def solve(self, wanted: Flags, allowance: Allowance) -> Solution:
        return cover_most_edges(self.digraph, wanted, allowance) or super().solve(wanted, allowance)


def _taken(digraph: Digraph, sequences: Sequences) -> Flags:
    taken = np.zeros(len(digraph.targets), np.bool_)
    _mark(taken, sequences.edges)
    return taken


@compiled
def _mark(flags: Flags, places: Int32s) -> None:
    """NumPy would first widen each place."""
    for place in places:
        flags[place] = True


@dataclass(eq=False)
class PathProblem(Problem):
    digraph: Digraph
    paths: Sequences

    def __post_init__(self) -> None:
        self.count = len(self.paths)

    @classmethod
    def merged(cls, problems: Sequence[PathProblem]) -> PathProblem:
        if len(problems) == 1:
            return problems[0]
        return cls(problems[0].digraph, Sequences.joined(problem.paths for problem in problems))

    @cached_property
    def _matcher(self) -> PathMatcher:
        return PathMatcher(self.digraph, self.paths)

    def feasible(self) -> Flags:
        return np.ones(self.count, np.bool_)

    def met_by(self, sequences: Sequences) -> Flags:
        return self._matcher.covered(sequences)

    def solve(self, wanted: Flags, allowance: Allowance) -> Solution:
        return cover_paths(self.digraph, self.paths.subset(wanted), allowance)
