"""Test purposes: a requirement for each `cover` line of the properties."""

from collections.abc import Hashable, Sequence
from functools import cache

import numpy as np

from estelle.analysis.formulas import formula_of
from estelle.graph.digraph import Flags
from estelle.graph.quotient import classes
from estelle.runtime.start import Start
from estelle.space.exploration import Graph
from estelle.space.valuation import StepEvent
from fcce_generators.covering.problems import Problem
from fcce_generators.covering.product import Budget, OverBudget, ProductProblem, monitored
from fcce_generators.covering.requirements import OUTSIDE, Criterion, Move, Requirement, Requirements, Seen
from fcce_generators.options import PURPOSES, Options
from fcce_generators.properties.automaton import Normal, normal
from fcce_generators.properties.runs import Propositions, Runs, truth_in
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.arrays import Sequences, Solution

_JOINT_BUDGET = Budget(edges=2_000_000, reactions=50_000)


class Purposes(Requirements):
    """The monitor's state is how many stages of each purpose were met. A stage is met as early as it can be.

    Outside the explored graph a predicate has no value, so a stage there is met only if its events suffice.
    """

    def __init__(self, graph: Graph, options: Options) -> None:
        super().__init__(graph, options)
        self._lines = [each for each in graph.space.program.properties if each.kind == "cover"]
        self.count, runs = len(self._lines), Runs(graph)
        self._propositions = [Propositions() for _ in self._lines]
        self._stages: list[list[Normal]] = [
            [normal(formula_of(stage), numbers.number) for stage in line.parts]
            for line, numbers in zip(self._lines, self._propositions, strict=True)
        ]
        self._letters = list(map(runs.letters, self._propositions))
        self._event = cache(lambda formula: StepEvent(graph.space, formula))

    def describe(self, number: int) -> Requirement:
        line = self._lines[number]
        return Requirement(f"purpose:{line.name}", " then ".join(stage.span.phrase for stage in line.parts))

    def begin(self, start: Start, configuration: int) -> Seen:
        return self.advance((0,) * self.count, Move((), target=configuration))

    def advance(self, state: Hashable, move: Move) -> Seen:
        return self._advance(state, move, range(self.count))

    def _advance(self, state: Hashable, move: Move, followed: Sequence[int]) -> Seen:
        assert isinstance(state, tuple)
        after, met = list(state), []
        for number in (n for n in followed if state[n] < len(self._stages[n])):
            letter = self._propositions[number].letter_of(lambda each: self._event(each).after(move.step))
            letter |= 0 if move.target == OUTSIDE else self._letters[number].of_nodes[move.target]
            after[number] += bool(truth_in(self._stages[number][state[number]], np.array([letter]))[0])
            met += [number] if after[number] == len(self._stages[number]) else []
        return tuple(after), met

    def problem(self) -> Problem:
        try:
            return self._product(range(self.count), _JOINT_BUDGET if self.count > 1 else None)
        except OverBudget:
            return _OneByOne([self._product([number], None) for number in range(self.count)])

    def _product(self, followed: Sequence[int], budget: Budget | None) -> ProductProblem:
        graph, letters = self.graph, [self._letters[number] for number in followed]
        columns = (each.of_nodes[graph.digraph.targets] | each.of_steps[graph.edge_steps] for each in letters)
        labels, edges = classes(*(np.unique(column, return_inverse=True)[1] for column in columns))

        def advance(state: Hashable, label: int) -> Seen:
            step, target = graph.edge_steps[edges[label]], graph.digraph.targets[edges[label]]
            return self._advance(state, Move(graph.space.steps[step], target=int(target)), followed)

        starts = (Move((), target=node) for node in range(graph.digraph.initial_count))
        beginnings = [self._advance((0,) * self.count, move, followed) for move in starts]
        return monitored(
            graph.digraph, labels, beginnings, advance, self.count, graph.space.watch, budget=budget
        )


class _OneByOne(Problem):
    """For purposes whose joint product is too large. Each has a product of its own."""

    def __init__(self, parts: list[ProductProblem]) -> None:
        self._parts, self.count = parts, len(parts)

    def feasible(self) -> Flags:
        return np.array([part.feasible().any() for part in self._parts])

    def met_by(self, sequences: Sequences) -> Flags:
        return np.array([part.met_by(sequences).any() for part in self._parts])

    def solve(self, wanted: Flags, allowance: Allowance) -> Solution:
        found, left = list[Solution](), wanted.copy()
        for number, part in enumerate(self._parts):
            if left[number]:
                found.append(part.solve(np.arange(self.count) == number, allowance))
                left &= ~self.met_by(found[-1].sequences)
        return Solution(Sequences.joined(each.sequences for each in found), max(each[1] for each in found))


CRITERION = Criterion(PURPOSES, "each `cover` line of a properties file", Purposes, is_textual=True)
