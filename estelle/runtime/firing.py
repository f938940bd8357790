"""Trying a transition in a configuration: every way that it can fire, fail or be cut."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from estelle.model.machines import Interaction, Transition
from estelle.model.types import is_structured
from estelle.runtime import links
from estelle.runtime.chooser import Chooser, Disabled, each_way
from estelle.runtime.delays import AT_ONCE, WHENEVER, Waiting, wait_of
from estelle.runtime.facts import Observed, Queued
from estelle.runtime.heap import plain
from estelle.runtime.instances import OFFERED, SOME_INPUT, Instance, Message, Offer, Port, Value
from estelle.runtime.pascal import Failure
from estelle.runtime.program import Program
from estelle.runtime.run import Binding, Execution, Journal, any_values
from estelle.runtime.steps import Firing, Step
from estelle.runtime.store import Reader, Store


class Outcome(NamedTuple):
    step: Step
    store: Store
    picks: tuple[object, ...] = ()


class Attempt(NamedTuple):
    """A transition of an instance, with the values of its `any` variables unless those are left to try."""

    instance: Instance
    transition: Transition
    values: Binding | None
    only_guard: bool = False
    """A probe: it has an outcome, which changes nothing, wherever its guard can be evaluated."""

    def outcomes(self, program: Program, source: Reader) -> Iterator[Outcome | None]:
        """One item for each way of choosing: None where the transition is not enabled."""
        probed = set[Step]()
        for chooser in each_way():
            store = Store(source, program.settings.queue_bound)
            trial = Trial(program, self, store, chooser)
            yield trial.probe(probed) if self.only_guard else trial.outcome()


class Trial:
    """One way of choosing, from the clauses to the end of the block. `from` is taken to hold."""

    def __init__(self, program: Program, attempt: Attempt, store: Store, chooser: Chooser) -> None:
        self.attempt = attempt
        self.transition = attempt.transition
        self.functions = program.functions[attempt.transition]
        self.run = Execution(program, attempt.instance, store, Journal(chooser))
        self.bound: list[Binding] = []
        self.taken: Message | None = None
        self.input: Message | None = None

    def outcome(self) -> Outcome | None:
        run, failure, wait = self.run, None, None
        try:
            self.bind()
            if (
                self.transition.when and not self.taken
            ):  # It was only asked whether some input could be taken.
                return Outcome((self.firing(),), run.store)
            if not (wait := wait_of(run, self.transition, self.bound, takes_input=bool(self.input))):
                return None
            run.perform(self.transition, self.bound)
            run.store.settle_queues()
            run.store.cut |= self._overpopulates()
        except Disabled:
            return None
        except Failure as raised:
            failure = raised
        return Outcome((self.firing(failure, wait),), run.store, run.journal.chooser.picks)

    def probe(self, earlier: set[Step]) -> Outcome | None:
        """What the guard shows, unless an earlier way of choosing showed the same."""
        try:
            self.bind()
            self.run.holds(self.transition, self.bound)
        except Disabled, Failure:
            return None
        step = (self.firing()._replace(choices=()),)
        if step in earlier:
            return None
        earlier.add(step)
        return Outcome(step, Store(self.run.store.source, None))

    def firing(self, failure: Failure | None = None, wait: Waiting | None = None) -> Firing:
        """Without a `wait`, it did not get past its clauses, and so it is not firm."""
        journal = self.run.journal
        window, timer = wait or Waiting(WHENEVER if failure and self.transition.delay else AT_ONCE)
        return Firing(
            self.attempt.instance,
            self.transition,
            tuple(journal.choices),
            self.taken,
            self.input,
            tuple(journal.outputs),
            relieved=frozenset(journal.relieved),
            born=tuple((child, self.run.store.written.get(child.state)) for child in journal.births),
            printed="".join(journal.printed),
            facts=() if failure else tuple(journal.facts),
            failure=self.run.program.diagnose(failure, self.transition) if failure else None,
            firm=bool(wait) and window == AT_ONCE and not self.input,
            delay=None if window == AT_ONCE else window,
            timer=timer,
        )

    def bind(self) -> None:
        """Give values to the variables of `any` and `when`, or raise Disabled."""
        run, values, transition = self.run, self.attempt.values, self.transition
        program, choose = run.program, run.journal.chooser.choose
        if values is None:
            values = choose(lambda: any_values(transition, program.inputs.solved_choices))
        if not (is_open := any(value is None for value in values)):
            run.note_choices(transition.choices, values)
        self.bound = [(value,) for value in values]
        if when := transition.when:
            assert self.functions.port
            self.taken = self._take(run.evaluate(self.functions.port, self.bound), when.interaction)
            cells, fields = self.taken.cells if self.taken else (), when.interaction.parameters.fields
            self.bound += [cells[field.offset : field.offset + field.type.size] for field in fields]
        if is_open and (self.taken or not when):  # These are solved for once the input is known.
            attempt, source = self.attempt._replace(values=values), run.store.source
            values = choose(lambda: program.splitter.choices(program, source, attempt, self.taken))
            run.note_choices(transition.choices, values)
            self.bound[: len(values)] = [(value,) for value in values]

    def _take(self, port: Port, interaction: Interaction) -> Message | None:
        run = self.run
        # Routes and heads are those of the source, whatever fires at the same time.
        source = run.store.source
        if head := source.head(port.queue):
            if head.port is not port or head.interaction is not interaction:
                raise Disabled
            run.store.popped.add(port.queue)
            run.journal.relieved.add(port.queue)
            return head
        gate, far = links.route(source, port, run.program.settings.closed)
        if not (isinstance(far, links.Outside) and far.is_open):
            raise Disabled
        if source.read(OFFERED) == SOME_INPUT:
            return None
        self.input = supplied(run, gate, port, interaction, self.attempt, self._compared)
        return Message(port, interaction, self.input.cells)

    def _compared(self) -> dict[int, list[Value]]:
        compared: dict[int, list[Value]] = {}
        for offsets, kind, function in self.functions.comparands:
            # A scratch run, so that looking leaves no trace. What cannot be evaluated yet adds no sample.
            scratch = Execution(
                self.run.program, self.run.instance, self.run.store.copy(), Journal(Chooser())
            )
            with suppress(Failure, Disabled, NameError):
                value = scratch.evaluate(function, self.bound)
                for distance, cell in enumerate(plain(value if is_structured(kind) else [value])):
                    for offset in offsets:
                        compared.setdefault(offset + distance, []).append(cell)
        return compared

    def _overpopulates(self) -> bool:
        store, limit = self.run.store, self.run.program.settings.max_instances
        for parent, body in dict.fromkeys((child.parent, child.body) for child in self.run.journal.births):
            assert parent
            if limit is not None and (store.read(parent.child_count) or 0) > limit:
                before, after = (
                    sum(child.body is body for child in parent.children(reader.read))
                    for reader in (store.source, store)
                )
                if after > max(before, limit):
                    return True
        return False


def supplied(
    run: Execution,
    gate: Port,
    port: Port,
    interaction: Interaction,
    taker: Attempt | None = None,
    compared: Callable[[], dict[int, list[Value]]] = dict,
) -> Message:
    """The input that the outside hands over at the gate in this run, for the `port` below it."""
    program, source = run.program, run.store.source
    offered: Offer = source.read(OFFERED)

    def options() -> Iterator[Message]:
        if offered is not None and None not in offered:
            return (
                m
                for m in offered
                if isinstance(m, Message) and m.port is gate and m.interaction is interaction
            )
        rows = program.inputs.rows(interaction, compared())
        if program.inputs.is_solved(interaction):
            rows = program.splitter.inputs(
                program, source, (Message(port, interaction, row) for row in rows), taker
            )
        return (Message(gate, interaction, cells) for cells in rows)

    return run.journal.chooser.choose(options)


class Supply(NamedTuple):
    """An environment step: a transition beyond a component puts an interaction into an empty queue."""

    gate: Port
    supplier: links.Supplier

    def outcomes(self, program: Program, source: Reader) -> Iterator[Outcome | None]:
        peer, port = source.read(self.gate.peer), links.end_point(source, self.gate)
        if (
            not isinstance(peer, links.Outside)
            or self.supplier not in peer.suppliers
            or source.head(port.queue)
            or source.read(OFFERED) == SOME_INPUT
        ):
            return
        instance, transition, interaction = self.supplier
        for chooser in each_way():
            store = Store(source, program.settings.queue_bound)
            with suppress(Disabled):
                message = supplied(
                    Execution(program, port.instance, store, Journal(chooser)), self.gate, port, interaction
                )
                if not port.instance.body.external:
                    store.append(Message(port, interaction, message.cells))
                facts = (Queued(port),) if store.appended and Observed.MESSAGES in program.observed else ()
                firing = Firing(instance, transition, input=message, environment=True, facts=facts)
                yield Outcome((firing,), store)
