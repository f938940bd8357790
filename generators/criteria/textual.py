"""Requirements that come from the text, and are met by what steps do."""

from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable
from copy import copy
from typing import Any, ClassVar, Self

from estelle.analysis.code_names import sites_of
from estelle.model.machines import Body
from estelle.runtime.instances import Instance
from estelle.runtime.start import Start, known_instances, running_bodies, runs
from estelle.runtime.steps import Firing, Step
from estelle.space.exploration import Graph
from fcce_generators.covering.monitoring import forgetful_problem, remembering_problem
from fcce_generators.covering.problems import Problem
from fcce_generators.covering.requirements import Move, Requirement, Requirements, Seen
from fcce_generators.options import Options

Owner = Body | Instance
"""The instances of a body share its requirements, unless `per_instance` gives each its own."""
Sight = tuple[Instance, Hashable]
Keys = tuple[Hashable, Iterable[Sight]]
"""A monitor's next state, and what was just seen of which instance. Not all need be requirements."""


class Textual(Requirements):
    """A criterion lists a body's `candidates` by key, and says which keys a start and a step show."""

    has_memory: ClassVar[bool] = False
    """Its monitor has more than one state."""
    sees_statements: ClassVar[bool] = False
    part: Any = None
    """The one of its `parts` that the monitor follows, or None for all."""

    def __init__(self, graph: Graph, options: Options) -> None:
        super().__init__(graph, options)
        program = graph.space.program
        self.sites = sites_of(program.specification)
        # A guard that calls a routine runs statements, even where it turns out false.
        self.watches_guards |= self.sees_statements and self.sites.guards_call
        instances = [i for i in known_instances(program) if runs(i, program)] if options.per_instance else []
        listed: dict[tuple[Owner, Hashable], Requirement] = {}
        for body in running_bodies(program):
            owners: Iterable[Owner] = [instance for instance in instances if instance.body is body] or [body]
            for owner in owners:
                listed |= {(owner, key): each for key, each in self.candidates(body, owner.name)}
        self._requirements = list(listed.values())
        self._numbers = {key: number for number, key in enumerate(listed)}
        self.count = len(listed)

    @abstractmethod
    def candidates(self, body: Body, owner: str) -> Iterable[tuple[Hashable, Requirement]]: ...

    def at_start(self, start: Start) -> Keys:
        return None, ()

    @abstractmethod
    def in_step(self, state: Hashable, step: Step) -> Keys: ...

    def in_probes(self, state: Hashable, probes: Step) -> Keys:
        return self.in_step(state, probes)

    def parts(self) -> Iterable[Hashable]:
        """Independent things, such as instances, that the monitor can follow one at a time."""
        return ()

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

    def at_guards(self, state: Hashable, probes: Step) -> Collection[int]:
        return self._numbered(self.in_probes(state, probes))[1] if self.watches_guards else ()

    def problem(self) -> Problem:
        if not self.has_memory:
            return forgetful_problem(self)
        parts = list(self.parts())
        return remembering_problem(self, list(map(self._only, parts)), self.weight(parts))

    def weight(self, parts: list[Any]) -> int:
        """About how many times longer than usual the whole monitor takes over a step."""
        return 1

    def _only(self, part: Hashable) -> Self:
        narrowed = copy(self)
        narrowed.part = part
        return narrowed


class Factual(Textual):
    """Each requirement is met by one fact, whatever came before."""

    sees_statements = True

    @abstractmethod
    def shown_by(self, fact: Hashable) -> Iterable[Sight]: ...

    def essence(self, firing: Firing) -> Firing | None:
        return Firing(firing.instance, firing.transition, facts=firing.facts) if firing.facts else None

    def at_start(self, start: Start) -> Keys:
        return None, [sight for fact in start.journal.facts for sight in self.shown_by(fact)]

    def in_step(self, state: Hashable, step: Step) -> Keys:
        return None, [sight for firing in step for fact in firing.facts for sight in self.shown_by(fact)]
