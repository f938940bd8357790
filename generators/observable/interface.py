"""The points at which a tester meets a specification, and the translation of messages to labels and back."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from estelle.model.machines import Interaction
from estelle.model.types import Type
from estelle.runtime.instances import Message, Port, Value
from estelle.runtime.splitting import usual_values
from estelle.runtime.start import known_instances
from estelle.runtime.steps import Refusal, Step, given
from estelle.runtime.values import from_data, normalised, spell_interaction, to_data
from estelle.space.space import Space
from estelle.support.diagnostics import OptionError, did_you_mean, squeezed
from fcce_generators.observable.labels import Label, Sign


class Gate(NamedTuple):
    """An open point, or a component's point that leads beyond it. Names are in lower case."""

    name: str
    full_name: str
    is_open: bool


@dataclass(frozen=True)
class Tester:
    """One way to meet several specifications, such as an original and its mutants."""

    gates: tuple[Gate, ...] = ()
    inner: frozenset[str] = frozenset()
    """The full names of other points whose outputs are seen. With none and no gates, all are."""
    sees_steps: bool = False
    """Whole steps are seen, with their targets, as in weak mutation."""
    inputs: tuple[Label, ...] = ()
    blocks: bool = False
    """An input that no transition takes ends the sequence."""
    waits_out: bool = False
    """It waits for an output that is due as long as hidden steps, or timers that must fire, may bring it."""
    judges_times: bool = False
    sees_timers: bool = False
    """Starting, stopping and firing a timer are outputs. Texts that agree on those agree on their times."""

    @classmethod
    def of(cls, spaces: Sequence[Space], observe: Iterable[str] = ()) -> Tester:
        """With the gates of all the spaces, and the inputs that they know of so far."""
        gates: dict[str, Gate] = {}
        for interface in map(Interface, spaces):
            for port, far in interface.gates.items():
                name = interface.name(port).lower()
                gates.setdefault(name, Gate(name, repr(port).lower(), far.is_open))
        tester = cls(tuple(gates.values()), frozenset(_inner_point(name, spaces) for name in observe))
        return tester.giving(label for space in spaces for label in Interface(space, tester).known_inputs())

    def giving(self, inputs: Iterable[Label]) -> Tester:
        return replace(self, inputs=tuple(dict.fromkeys([*self.inputs, *inputs])))

    @property
    def can_run(self) -> bool:
        """It could drive an implementation. Otherwise it only watches, and every difference counts."""
        return bool(self.gates) and not self.sees_steps


def _every_port(spaces: Iterable[Space]) -> list[Port]:
    return [port for space in spaces for each in known_instances(space.program) for port in each.ports]


def _inner_point(name: str, spaces: Iterable[Space]) -> str:
    known = list(map(repr, _every_port(spaces)))
    if (key := squeezed(name)) not in map(str.lower, known):
        hint = did_you_mean(name, known) or f"there are: {', '.join(known[:12]) or 'none'}"
        raise OptionError("observe", f"there is no point {name}", hint)
    return key


class Interface:
    """A tester sees the open points and those of components. In a closed specification it sees all."""

    def __init__(self, space: Space, tester: Tester | None = None) -> None:
        initial = map(space.configuration, range(space.initial_count))
        self.space, self.tester = space, tester
        self.gates = {gate: far for configuration in initial for gate, far in configuration.gates().items()}
        self._short_names = Counter(gate.name.lower() for gate in self.gates)
        self._ports = {name.lower(): port for port in self.gates for name in (repr(port), self.name(port))}
        self._testers_names: dict[Port, str] = {}
        for gate in tester.gates if tester else ():
            if port := self._ports.get(gate.full_name) or self._ports.get(gate.name):
                self._ports[gate.name], self._testers_names[port] = port, gate.name
        self._labels: dict[tuple[Sign, Message], Label] = {}
        self._messages: dict[Label, Message | None] = {}

    @property
    def is_closed(self) -> bool:
        return not self.gates

    @property
    def names(self) -> list[str]:
        return [self.name(gate) for gate in self.gates]

    @property
    def input_ports(self) -> Collection[Port]:
        """The gates that the tester knows."""
        return self._testers_names if self.tester else self.gates

    def name(self, port: Port) -> str:
        """A gate needs no instance before its name unless another has the same."""
        return port.name if port in self.gates and self._short_names[port.name.lower()] == 1 else repr(port)

    # What a step shows.

    def inputs(self, step: Step) -> list[Message]:
        """The log of a closed specification also shows what transitions take from their queues."""
        if self.is_closed and not self.tester and not isinstance(step, Refusal):
            return [message for firing in step if (message := firing.input or firing.taken)]
        return list(given(step))

    def outputs(self, step: Step) -> list[Message]:
        tester, seen = self.tester, []
        sees_all = not (tester.gates or tester.inner) if tester else self.is_closed
        for message, _, gate in (sent for firing in step for sent in firing.outputs):
            if gate and (not tester or tester.gates):
                seen.append(message._replace(port=gate))
            elif sees_all or (tester and repr(message.port).lower() in tester.inner):
                seen.append(message)
        return seen

    def labels(self, step: Step) -> list[Label]:
        inputs = [self.label(Sign.INPUT, message) for message in self.inputs(step)]
        return inputs + [self.label(Sign.OUTPUT, message) for message in self.outputs(step)]

    def known_inputs(self) -> list[Label]:
        """Every value of each input, or the few that need no configuration and those met so far."""
        values = partial(usual_values, self.space.program)
        messages = [
            Message(port, interaction, cells)
            for port, far in self.gates.items()
            for interaction in port.type.interactions(sent=False)
            if far.is_open or any(supplier.interaction is interaction for supplier in far.suppliers)
            for cells in values(interaction)
        ]
        messages += [firing.input for step in self.space.steps for firing in step if firing.input]
        return [
            self.label(Sign.INPUT, each) for each in dict.fromkeys(messages) if each.port in self.input_ports
        ]

    # Labels.

    def label(self, sign: Sign, message: Message) -> Label:
        if (sign, message) not in self._labels:
            port, interaction, cells = message
            scalars = zip(interaction.parameters.cells(), cells, strict=True)
            values = {path.lower(): _plain(cell, kind) for (path, kind), cell in scalars}
            sees_gates = not self.tester or self.tester.gates
            point = self._testers_names.get(port) or (self.name(port) if sees_gates else repr(port)).lower()
            fields = tuple(sorted(values))
            label = Label(sign, point, interaction.name.lower(), fields, tuple(map(values.get, fields)))
            self._labels[sign, message], self._messages[label] = label, message
        return self._labels[sign, message]

    def message(self, label: Label) -> Message | None:
        """None if this specification lacks the label's point, its interaction, a field or a value."""
        if label not in self._messages:
            self._messages[label] = None
            with suppress(KeyError, ValueError):
                port = self._ports[label.point]
                interaction = _interactions(port, label.is_input)[label.interaction]
                values = dict(zip(label.fields, label.values, strict=True))
                scalars = interaction.parameters.cells()
                cells = tuple(from_data(values.pop(path.lower()), kind)[0] for path, kind in scalars)
                self._messages[label] = None if values else Message(port, interaction, cells)
        return self._messages[label]

    # Text and plain data.

    def spell_message(self, message: Message) -> str:
        return f"{self.name(message.port)}.{spell_interaction(message)}"

    def spell(self, label: Label) -> str:
        """Such as `?u.request(1)`."""
        message = self.message(label)
        return "!?"[label.is_input] + self.spell_message(message) if message else label.sign.name.lower()

    def exchange(self, step: Step) -> str:
        """Such as `?u.request(1) !n.data(1)`."""
        return " ".join(map(self.spell, self.labels(step)))

    def port(self, name: str) -> Port:
        """The visible point of that short or full name. Raises ValueError."""
        known = self._ports or {repr(port).lower(): port for port in _every_port([self.space])}
        if port := known.get(squeezed(name)):
            return port
        names = list(dict.fromkeys(map(self.name, known.values())))
        hint = did_you_mean(name, known) or f"there are: {', '.join(names[:12])}"
        raise ValueError(f"there is no {'' if self.is_closed else 'open '}point {name}; {hint}")

    def read(self, point: str, interaction: str, parameters: Mapping[str, Any], *, is_input: bool) -> Message:
        """A message from names and plain data. A ValueError says what the specification lacks."""
        possible = _interactions(port := self.port(point), is_input)
        if kind := possible.get(interaction.lower()):
            return Message(
                port, kind, from_data(normalised(dict(parameters), kind.parameters), kind.parameters)
            )
        hint = did_you_mean(interaction, possible) or f"there are: {', '.join(possible) or 'none'}"
        raise ValueError(f"{point} has no {'input' if is_input else 'output'} {interaction}; {hint}")


def _interactions(port: Port, are_inputs: bool) -> dict[str, Interaction]:
    return {each.name.lower(): each for each in port.type.interactions(sent=not are_inputs)}


def _plain(cell: Value, kind: Type) -> Hashable:
    data = to_data([cell], kind, str.lower)
    return tuple(sorted(data)) if isinstance(data, list) else data
