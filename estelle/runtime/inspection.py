"""Evaluating an atom of a property: a predicate in a configuration, or an event in a step.

An instance is found by its name, as trees print it, so a property also works where only components run.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from estelle.analysis.formulas import Atom
from estelle.model.code import Node, Variable
from estelle.model.machines import Body, Header
from estelle.model.types import Type
from estelle.runtime.chooser import Chooser
from estelle.runtime.instances import Instance, Message, Port, Value
from estelle.runtime.pascal import Failure
from estelle.runtime.program import Program
from estelle.runtime.run import Execution, Journal
from estelle.runtime.start import runs
from estelle.runtime.steps import Firing, Step
from estelle.runtime.store import Reader, Store

FALSE, TRUE, UNDEFINED = range(3)
"""The last is for a predicate that cannot be evaluated, as when it uses an undefined value."""
Wanted = Sequence[tuple[int, Sequence[Value]]]
"""Runs of an interaction's cells, each with its offset."""


class Question(NamedTuple):
    """A predicate as the unit of a decision tree."""

    atom: Atom

    def answer(self, program: Program, source: Reader, step: Step = ()) -> int:
        found = self.outcome(program, source, step)
        return UNDEFINED if isinstance(found, Failure) else int(found)

    def outcome(self, program: Program, source: Reader, step: Step = ()) -> bool | Failure:
        expression, _, values = self.atom
        run = Inspection(program, source, step)
        try:
            return bool(run.evaluate(program.atom_functions[expression], [(value,) for value in values]))
        except Failure as failure:
            return failure


class _Variable(NamedTuple):
    """A variable as Memory. It is undefined if its instance does not exist."""

    store: Store
    instance: Instance | None
    offset: int

    def __getitem__(self, offset: int) -> Value:  # type: ignore[override]
        return self.instance and self.store.read(self.instance.cells[self.offset + offset])


class Inspection(Execution):
    def __init__(self, program: Program, source: Reader, step: Step) -> None:
        super().__init__(program, program.root, Store(source, None), Journal(Chooser()))
        self._step = step

    def _children(self, parent: Instance) -> Sequence[Instance]:
        return parent.children(self.store.read) if runs(parent, self.program) else parent.known_children()

    def _descendants(self, parent: Instance) -> Iterator[Instance]:
        for child in self._children(parent):
            yield child
            yield from self._descendants(child)

    def _domain(self, kind: Type) -> Iterator[Value]:
        if not isinstance(kind, Header):
            return super()._domain(kind)
        every = self._descendants(self.instance)
        return (each for each in every if each.body.header is kind and runs(each, self.program))

    def named(self, name: str) -> Instance | None:
        instance: Instance | None = self.instance
        while instance and (instance is self.instance or instance.name.lower() != name):
            children = self._children(instance)
            instance = next(
                (each for each in children if f"{name}.".startswith(f"{each.name.lower()}.")), None
            )
        return instance

    def variable(self, instance: Instance | None, declared: Mapping[Body, Variable]) -> _Variable:
        variable = declared.get(instance.body) if instance else None
        return _Variable(self.store, instance if variable else None, variable.offset if variable else 0)

    def is_in(self, instance: Instance | None, states: Mapping[Body, frozenset[int]], node: Node) -> bool:
        if instance and not runs(instance, self.program):
            raise Failure(f"{instance} is not among the components", node.span)
        state = self.store.read(instance.state) if instance else None
        return bool(instance) and any(state == each for each in states.get(instance.body, ()))  # type: ignore[union-attr]

    def length(self, instance: Instance | None, point: str, node: Node) -> int | None:
        """Of a common queue, only what came in by the point counts."""
        port = (
            next((each for each in instance.ports if each.name.lower() == point), None) if instance else None
        )
        if not (port and runs(port.instance, self.program)):
            raise Failure(f"{node.span.phrase} is undefined", node.span)
        return sum(message.port is port for message in self.store.read(port.queue))

    def fired(self, owner: str | None, name: str | None) -> bool:
        return any(
            not firing.environment
            and owner in (None, firing.instance.name.lower())
            and name in (None, firing.transition.name.lower())
            for firing in self._step
        )

    def passed(self, is_input: bool, owner: str | None, point: str, interaction: str, wanted: Wanted) -> bool:
        return any(
            message.interaction.name.lower() == interaction
            and any(
                each.name.lower() == point and owner in (None, each.instance.name.lower())
                for each in self._ends(message.port)
            )
            and all(tuple(message.cells[at : at + len(cells)]) == tuple(cells) for at, cells in wanted)
            for firing in self._step
            for message in _messages(firing, is_input)
        )

    def _ends(self, port: Port | None) -> Iterator[Port]:
        """The point, and those above it that it is attached to."""
        while port:
            yield port
            port = self.store.read(port.up)


def _messages(firing: Firing, are_inputs: bool) -> list[Message]:
    """Each at the instance's own point, and again at the open point that it passes."""
    if are_inputs:
        return [] if firing.environment else [each for each in (firing.taken, firing.input) if each]
    gated = [sent.message._replace(port=sent.gate) for sent in firing.outputs if sent.gate]
    return [*(sent.message for sent in firing.outputs), *gated]
