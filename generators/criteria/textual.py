"""Requirements that come from the text, and are met by what steps do."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable
from typing import ClassVar

import numpy as np

from estelle.model.machines import Body
from estelle.runtime.instances import Instance
from estelle.runtime.start import Start, known_instances, running_bodies, runs
from estelle.runtime.steps import Step
from estelle.space.graph import Graph
from generators.criteria.base import Move, Requirement, Requirements, Seen
from generators.options import Options
from generators.problems import GoalProblem, Problem
from generators.product import goals_by_kind, monitored

Owner = Body | Instance
"""Whose a requirement is: the instances of a body share theirs, unless each is to have its own."""
Keys = tuple[Hashable, Iterable[tuple[Instance, Hashable]]]
"""A monitor's next state, and what was just seen of which instance. Not all need be requirements."""


class Textual(Requirements):
    """A criterion lists a body's `candidates` by key, and says which keys a start and a step show."""

    has_memory: ClassVar[bool] = False
    """Its monitor has more than one state."""

    def __init__(self, graph: Graph, options: Options) -> None:
        super().__init__(graph, options)
        program = graph.space.program
        bodies = running_bodies(program)
        owners: list[Owner] = list(bodies)
        if options.per_instance:
            instances = [i for i in known_instances(program) if runs(i, program)]
            owners = []
            for body in bodies:
                owners += [instance for instance in instances if instance.body is body] or (body,)
        self._listed = {
            (owner, key): requirement
            for owner in owners
            for key, requirement in self.candidates(
                owner if isinstance(owner, Body) else owner.body, owner.name
            )
        }
        self._requirements = list(self._listed.values())
        self._numbers = {key: number for number, key in enumerate(self._listed)}
        self.count = len(self._listed)

    @abstractmethod
    def candidates(self, body: Body, owner: str) -> Iterable[tuple[Hashable, Requirement]]: ...

    def at_start(self, start: Start) -> Keys:
        return None, ()

    @abstractmethod
    def in_step(self, state: Hashable, step: Step) -> Keys: ...

    def describe(self, number: int) -> Requirement:
        return self._requirements[number]

    def _numbered(self, keys: Keys) -> Seen:
        state, seen = keys
        owned = ((instance if self.options.per_instance else instance.body, key) for instance, key in seen)
        return state, sorted({self._numbers[key] for key in owned if key in self._numbers})

    def begin(self, start: Start, configuration: int) -> Seen:
        return self._numbered(self.at_start(start))

    def advance(self, state: Hashable, move: Move) -> Seen:
        return self._numbered(self.in_step(state, move.step))

    def problem(self) -> Problem:
        graph, space = self.graph, self.graph.space
        starts = {number: start for start, number in reversed(space.starts)}
        beginnings = [self.begin(starts[number], number) for number in range(space.initial_count)]

        def advance(state: Hashable, step: int) -> Seen:
            return self.advance(state, Move(space.steps[step]))

        if self.has_memory:
            return monitored(graph.digraph, graph.edge_steps, beginnings, advance, self.count, space.watch)
        on_edges = goals_by_kind(
            graph.edge_steps, [advance(None, step)[1] for step in range(len(space.steps))]
        )
        at_start = goals_by_kind(np.arange(len(beginnings), dtype=np.int32), [met for _, met in beginnings])
        return GoalProblem(graph.digraph, self.count, *on_edges, *at_start)
