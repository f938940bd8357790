"""One instance running one transition: all that generated code can do to a configuration."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import count, product
from typing import TYPE_CHECKING

from estelle.model.code import Node, Variable
from estelle.model.machines import Body, Interaction, Transition
from estelle.model.types import Ordinal, Record, Type
from estelle.runtime import links, pascal
from estelle.runtime.chooser import Chooser
from estelle.runtime.facts import Erased, Observed, Renumbered
from estelle.runtime.heap import Heap, emptied
from estelle.runtime.instances import MAX_CHILDREN, Instance, Message, Place, Port, Value, sibling_order
from estelle.runtime.pascal import Failure, Memory
from estelle.runtime.steps import Choice, Sent
from estelle.runtime.store import Store
from estelle.runtime.variants import VariantRecord
from estelle.symbolic.tracing import released

if TYPE_CHECKING:
    from estelle.runtime.observer import Observer
    from estelle.runtime.program import Program

MAX_STATEMENTS, ENDLESS = 1_000_000, "a million statements ran in one transition"
MAX_CALL_DEPTH = 1_000

Binding = tuple[Value, ...]
"""A value for each variable of an `any`, `all`, `forone` or `exist`."""


@dataclass
class Journal:
    """What a firing has done so far, the initialisation of new children included."""

    chooser: Chooser
    choices: list[Choice] = field(default_factory=list)
    outputs: list[Sent] = field(default_factory=list)
    relieved: set[Place] = field(default_factory=set)
    printed: list[str] = field(default_factory=list)
    facts: list[Hashable] = field(default_factory=list)
    births: list[Instance] = field(default_factory=list)
    statements: int = 0
    depth: int = 0
    observer: Observer | None = None


class Cells:
    """An instance's variables, as Memory."""

    def __init__(self, run: Execution, instance: Instance) -> None:
        self.places = instance.cells
        self._run = run

    def __getitem__(self, offset: int) -> Value:
        return self._run.store.read(self.places[offset])

    def __setitem__(self, offset: int, value: Value) -> None:
        self._run.write(self.places[offset], value)


class Execution:
    def __init__(self, program: Program, instance: Instance, store: Store, journal: Journal) -> None:
        self.program = program
        self.instance = instance
        self.store = store
        self.journal = journal
        self.cells = Cells(self, instance)
        self.in_guard = False
        self._heap: Heap | None = None
        self._early_variants: list[VariantRecord] = []

    # The parts of a transition.

    def holds(self, transition: Transition, bound: list[Binding]) -> bool:
        guard = self.program.functions[transition].guard
        return guard is None or bool(self.evaluate(guard, bound))

    def evaluate(self, function: Callable[..., Value], bound: list[Binding]) -> Value:
        """The value of a clause, which may change nothing."""
        self.in_guard = True
        try:
            value = self._call(function, bound)
            if self._heap:
                self._settle()
        finally:
            self.in_guard = False
        return value

    def perform(self, transition: Transition, bound: list[Binding]) -> None:
        self._call(self.program.functions[transition].block, bound)
        if transition.target is not None:
            self.write(self.instance.state, transition.target)
        self._settle()
        self._forget(transition)

    def _call(self, function: Callable[..., Value], bound: list[Binding]) -> Value:
        try:
            return function(self, self.cells, *map(list, bound))
        except RecursionError:  # Deeply nested statements take many frames a call.
            raise Failure("calls and statements are nested too deeply") from None

    def initialize(self) -> None:
        self.write(self.instance.state, 0)
        if self.instance.body.initializers:
            self._perform_one_of(self.instance.body.initializers)
        self._forget(None)

    def _perform_one_of(self, alternatives: list[Transition]) -> None:
        enabled = [number for number, each in enumerate(alternatives) if self.holds(each, [])]
        if not enabled:
            raise Failure(f"no initialize of {self.instance} is enabled", alternatives[0].span)
        number = self.journal.chooser.choose(lambda: enabled)
        if len(alternatives) > 1:
            which = self.program.alternatives[self.instance.body]
            self.journal.choices.append(Choice(self.instance.qualify("initialize"), which, (number + 1,)))
        self.perform(alternatives[number], [])

    def _forget(self, transition: Transition | None) -> None:
        """Make dead values undefined, if that reduction is on."""
        if stale := self.program.stale_cells.get(self.instance.body, {}).get(transition):
            offsets = stale[self.store.read(self.instance.state)]
            self.store.written.update((self.instance.cells[offset], None) for offset in offsets)
            self._settle()

    def _settle(self) -> None:
        """Put variant records and the heap into canonical form."""
        while self._early_variants:
            self._early_variants.pop().settle()
        if self._heap or any(root in self.store.written for root in self.instance.pointers):
            for place, value in self.heap.freeze().items():
                self.write(place, value)
            if self.journal.observer and Observed.DATA in self.program.observed and not self.in_guard:
                self.journal.observer.change(Renumbered(self.instance, tuple(self.heap.survivors)))
            self._heap = None

    # Memory.

    def write(self, place: Place, value: Value) -> None:
        if not self.in_guard:
            self.store.written[place] = value
        elif value != self.store.read(place):
            raise Failure(f"a guard changes {place}")

    def exports(self, child: Instance) -> Cells:
        return Cells(self, child)

    def variants(self, memory: Memory, offset: int, record: Record) -> VariantRecord:
        return VariantRecord(memory, offset, record, self._early_variants)

    @property
    def heap(self) -> Heap:
        self._heap = self._heap or Heap(self.instance, self.store.read)
        return self._heap

    def pointer(self, pointer: int | None, node: Node) -> int | None:
        if self._heap and self._heap.dangles(pointer):
            raise Failure(f"{node.span.phrase} was disposed", node.span)
        return pointer

    # Control.

    def spend(self, statements: int) -> None:
        self.journal.statements += statements
        if self.journal.statements > MAX_STATEMENTS:
            raise Failure(ENDLESS)

    def enter(self) -> None:
        self.journal.depth += 1
        if self.journal.depth > MAX_CALL_DEPTH:
            raise Failure("calls are nested a thousand deep")
        self.spend(1)

    def bindings(self, variables: list[Variable]) -> Iterator[Binding]:
        if not variables:
            yield ()
            return
        for value in self._domain(variables[0].type):
            for rest in self.bindings(variables[1:]):
                yield (value, *rest)

    def _domain(self, kind: Type) -> Iterator[Value]:
        if isinstance(kind, Ordinal):
            return iter(kind.values)
        children = self.instance.children(self.store.read)
        return (child for child in children if child.body.header is kind and self.alive(child))

    def once(self, compute: Callable[[], Value]) -> Value:
        """Compute a value without side effects once for all runs that made the same choices so far."""
        journal = self.journal
        value, journal.statements = journal.chooser.choose(lambda: [(compute(), journal.statements)])
        return value

    def choose(self, variables: list[Variable], fitting: list[Binding]) -> Binding:
        values = self.journal.chooser.choose(lambda: fitting)
        self.note_choices(variables, values)
        return values

    def note_choices(self, variables: list[Variable], values: Binding) -> None:
        for variable, value in zip(variables, values, strict=True):
            self.journal.choices.append(Choice(variable.name, variable.type, (value,)))

    def print(self, value: Value, kind: Type, width: int = 0, digits: int | None = None) -> None:
        """One argument of `write`. It is computed in every search, since that may fail."""
        pascal.require_field(width, digits)
        if self.program.prints:
            self.journal.printed.append(pascal.written(value, kind, width, digits))

    # Interactions and structure.

    def _require_block(self, action: str) -> None:
        if self.in_guard:
            raise Failure(f"a guard {action}")

    def output(self, port: Port, interaction: Interaction, cells: tuple[Value, ...]) -> None:
        self._require_block("outputs an interaction")
        cells = tuple([released(cell) for cell in cells])
        gate, far = links.route(self.store, port, self.program.settings.closed)
        receiver = far if isinstance(far, Port) else None
        if receiver:
            self.store.append(Message(receiver, interaction, cells))
        leaves = isinstance(far, links.Outside)
        self.journal.outputs.append(
            Sent(Message(port, interaction, cells), receiver, gate if leaves else None)
        )

    @property
    def structure(self) -> Store:
        self._require_block("changes the structure")
        return self.store

    def alive(self, child: Instance | None) -> Instance | None:
        return child if child and child in self.store.read(self.instance.brood(child.label)) else None

    def init(self, memory: Memory, offset: int, label: str, body: Body, parameters: Binding) -> None:
        child_count = self.structure.read(self.instance.child_count) or 0
        if child_count >= MAX_CHILDREN:
            raise Failure(f"more than {MAX_CHILDREN:,} children of one instance")
        position = len(self.instance.cells)
        if isinstance(memory, Cells):
            label, position = memory.places[offset].name, offset
        siblings = list(self.store.read(self.instance.brood(label)))
        taken = {sibling.number for sibling in siblings if sibling.label == label}
        child = self.instance.child(label, position, next(n for n in count(1) if n not in taken), body)
        insort(siblings, child, key=sibling_order)
        self.write(self.instance.brood(label), tuple(siblings))
        self.write(self.instance.child_count, child_count + 1)
        self.journal.births.append(child)
        self.store.written.update(zip(child.cells, parameters, strict=False))
        self.enter()
        Execution(self.program, child, self.store, self.journal).initialize()
        self.journal.depth -= 1
        memory[offset] = child

    def release(self, child: Instance, keep_interactions: bool) -> None:
        store = self.structure
        for port in child.external_ports:
            links.disconnect(store, port)
            if outer := store.read(port.up):
                links.detach(store, outer, self.journal.relieved, keep_interactions)
        self._erase(child)
        parent, brood = self.instance, self.instance.brood(child.label)
        self.write(brood, tuple(other for other in store.read(brood) if other is not child))
        self.write(parent.child_count, store.read(parent.child_count) - 1 or None)
        for label, cell in parent.module_variables.items():
            if (self.program.copies_instances or label == child.label) and store.read(cell) is child:
                self.write(cell, None)

    def _erase(self, instance: Instance) -> None:
        self.store.restructured = True
        self.store.upheavals.append(Erased(instance))
        for child in instance.children(self.store.read):
            self._erase(child)
        for queue in instance.queues:
            if queue in self.store.appended:
                self.store.whole(queue)
            self.journal.relieved.add(queue)
        self.store.written |= emptied(instance, self.store.read)
        self.store.written.update((place, place.blank) for place in instance.places())

    def disconnect(self, target: Port | Instance) -> None:
        for port in target.external_ports if isinstance(target, Instance) else [target]:
            links.disconnect(self.structure, port)

    def attach(self, outer: Port, inner: Port) -> None:
        links.attach(self.structure, outer, inner, self.journal.relieved)

    def detach(self, target: Port | Instance) -> None:
        for port in target.external_ports if isinstance(target, Instance) else [target]:
            if outer := port if port.instance is self.instance else self.store.read(port.up):
                links.detach(self.structure, outer, self.journal.relieved)


def any_values(transition: Transition, solved: Collection[Variable]) -> Iterator[Binding]:
    """Each way to choose its `any` variables, in order of value. Those that are `solved` are left None."""
    kinds = ((v.type, v in solved) for v in transition.choices)
    return product(*([None] if is_solved else k.values for k, is_solved in kinds if isinstance(k, Ordinal)))
