"""What is observed of a specification, as labels that mean the same in any other."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.model.machines import Interaction
from estelle.model.types import Type
from estelle.runtime.instances import Instance, Message, Place, Port, Value
from estelle.runtime.links import Outside
from estelle.runtime.start import known_instances
from estelle.runtime.steps import Firing, Refusal, Step
from estelle.space.space import ConfigurationId, Space
from estelle.support.diagnostics import InputError, did_you_mean
from generators.observable.inclusion.kernel import FAILURE, HIDDEN, INPUT, KIND, OUTPUT, QUEUED, SILENCE
from generators.observable.interface import Event, Points

Word = Int64s
"""The labels of a sequence: all that it gives and expects, in order, and the names of its hidden steps."""


class Walk(NamedTuple):
    """A sequence in some Space."""

    start: ConfigurationId
    """Or FAILED, where initialisation fails."""
    moves: list[tuple[Step, ConfigurationId]]
    """Each step, which may be a Refusal, with its target. The last may be FAILED."""


class Gate(NamedTuple):
    name: str
    """What tests call it, in lower case."""
    full_name: str
    is_open: bool


@dataclass(frozen=True)
class Interface:
    """How a tester meets specifications. With no gates and no inner points, all outputs are seen."""

    gates: tuple[Gate, ...] = ()
    inner: frozenset[str] = frozenset()
    """The full names of other points whose outputs are seen."""
    weak: bool = False
    """Whole steps are seen, with their targets."""
    inputs: tuple[Event, ...] = ()
    """All that the tester may give."""
    blocks: bool = False
    """An input that is refused ends the sequence."""

    @classmethod
    def of(cls, *spaces: Space, observe: Sequence[str] = (), weak: bool = False) -> "Interface":
        """The gates of all the spaces, and the inputs that they know of so far. Raises InputError."""
        gates: dict[str, Gate] = {}
        for points in map(Points, spaces):
            for port, far in points.gates.items():
                name = points.name(port).lower()
                gates.setdefault(name, Gate(name, repr(port).lower(), far.is_open))
        interface = cls(tuple(gates.values()), frozenset(_inner_point(n, spaces) for n in observe), weak)
        return interface.giving(e for space in spaces for e in Observer(space, interface).known_inputs())

    def giving(self, inputs: Iterable[Event]) -> "Interface":
        return replace(self, inputs=tuple(dict.fromkeys([*self.inputs, *inputs])))

    def input_label(self, event: Event) -> int:
        is_open = next(gate.is_open for gate in self.gates if gate.name == event.point)
        return label(INPUT if is_open else QUEUED, *event)


def _inner_point(name: str, spaces: Iterable[Space]) -> str:
    instances = (instance for space in spaces for instance in known_instances(space.program))
    known = [repr(port) for instance in instances for port in instance.ports]
    if (key := "".join(name.lower().split())) not in map(str.lower, known):
        hint = did_you_mean(name, known) or f"there are: {', '.join(known[:12]) or 'none'}"
        raise InputError(f"--observe: there is no point {name}; {hint}")
    return key


def label(kind: int, *content: object) -> int:
    digest = blake2b(repr(content).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True) & ~KIND | kind


START = label(HIDDEN)


class _Part(NamedTuple):
    """A firing's share of the labels of a step."""

    firing: Firing
    """Kept alive, since it is known by its identity."""
    name: int
    inputs: list[int]
    outputs: list[int]


class Observer:
    """One Space, seen through an Interface."""

    def __init__(self, space: Space, interface: Interface) -> None:
        self.space = space
        self.interface = interface
        self._points = points = Points(space)
        ports = {name.lower(): port for port in points.gates for name in (points.name(port), repr(port))}
        found = ((gate, ports.get(gate.full_name) or ports.get(gate.name)) for gate in interface.gates)
        self._ports = {gate.name: port for gate, port in found if port}
        self._names = {port: name for name, port in self._ports.items()}
        self._parts: dict[int, _Part] = {}
        self._content_hash = cache(_content_hash)

    def event(self, message: Message) -> Event:
        point = self._names.get(message.port) or repr(message.port).lower()
        return self._points.event(message)._replace(point=point)

    def message(self, event: Event) -> Message | None:
        """The input, unless this specification lacks its point, its interaction or one of its values."""
        port = self._ports.get(event.point)
        for interaction in port.type.interactions(sent=False) if port else ():
            if interaction.name.lower() == event.interaction:
                names = [field.name for field in interaction.parameters.fields]
                with suppress(ValueError):
                    parameters = dict(zip(names, json.loads(event.arguments), strict=True))
                    return self._points.message(repr(port), interaction.name, parameters, is_input=True)
        return None

    def known_inputs(self) -> list[Event]:
        """Every value of each input, or the samples that need no configuration and those met so far."""
        inputs, messages = self.space.program.inputs, []
        for port in self._names:
            far = self._points.gates[port]
            for interaction in port.type.interactions(sent=False):
                if far.is_open or any(supplier.interaction is interaction for supplier in far.suppliers):
                    messages += [
                        Message(port, interaction, cells) for cells in inputs.values(interaction, {})
                    ]
        messages += [firing.input for step in self.space.steps for firing in step if firing.input]
        return [self.event(message) for message in dict.fromkeys(messages) if message.port in self._names]

    def labels(self, step: Step) -> list[int]:
        """One or more. The last of a weak step is still to be combined with its target."""
        if isinstance(step, Refusal):
            return self._input_labels(step)
        parts = [self._parts.get(id(firing)) or self._part(firing) for firing in step]
        labels = [each for part in parts for each in part.inputs]
        if any(firing.failure for firing in step):
            return [*labels, FAILURE]
        labels += [each for part in parts for each in part.outputs]
        if labels and not self.interface.weak:
            return labels
        names = hash(tuple([part.name for part in parts]))
        return [*labels, names & ~KIND | (OUTPUT if self.interface.weak else HIDDEN)]

    def _input_labels(self, step: Step) -> list[int]:
        given = (self.event(message) for message in inputs_of(step) if message.port in self._names)
        return list(map(self.interface.input_label, given))

    def _part(self, firing: Firing) -> _Part:
        """A synchronous system has many more steps than firings."""
        name: list[object] = [firing.name.lower(), [_plain(choice.cells) for choice in firing.choices]]
        outputs = []
        if self.interface.weak:
            name += [_plain(sent.message) for sent in firing.outputs]
        else:
            outputs = [label(OUTPUT, *self.event(message)) for message in self.outputs((firing,))]
        part = _Part(firing, label(HIDDEN, name), self._input_labels((firing,)), outputs)
        return self._parts.setdefault(id(firing), part)

    def outputs(self, step: Step) -> list[Message]:
        sees_all, seen = not (self.interface.gates or self.interface.inner), []
        for message, _, gate in (sent for firing in step for sent in firing.outputs):
            if gate and gate in self._names:
                seen.append(message._replace(port=gate))
            elif sees_all or repr(message.port).lower() in self.interface.inner:
                seen.append(message)
        return seen

    def start_labels(self, starts: Int32s) -> Int64s:
        return self.fingerprints(starts) if self.interface.weak else np.full(len(starts), START, np.int64)

    def fingerprints(self, configurations: Int32s) -> Int64s:
        """Output labels that depend only on what each place, known by its name, holds."""
        layout, rows = self.space.layout, self.space.configurations.rows[configurations]
        sums = np.zeros(len(rows), np.int64)
        for place in layout.baseline.keys() | layout.slots.keys():
            slot = layout.slots.get(place)
            if slot and slot.width:
                codes, which = np.unique(slot.extract(rows), return_inverse=True)
                hashes = [self._content_hash(place, slot.decode(code)) for code in codes.tolist()]
                sums += np.array(hashes, np.int64)[which]
            else:
                sums += self._content_hash(place, layout.unchanged(place))
        return sums

    def word(self, walk: Walk) -> Word:
        """What the walk expects. It ends in silence if nothing has to happen in its last configuration."""
        if walk.start < 0:
            return np.array([START, FAILURE], np.int64)
        labels, ends, targets = self.start_labels(np.array([walk.start], np.int32)).tolist(), [], []
        for step, target in walk.moves:
            labels += self.labels(step)
            if self.interface.weak and target >= 0 and not isinstance(step, Refusal):
                ends.append(len(labels) - 1)
                targets.append(target)
        end = walk.moves[-1][1] if walk.moves else walk.start
        is_blocked = self.interface.blocks and any(isinstance(step, Refusal) for step, _ in walk.moves[-1:])
        word = np.array(labels + [SILENCE] * (is_blocked or (end >= 0 and self._is_stable(end))), np.int64)
        if ends:
            word[ends] ^= self.fingerprints(np.array(targets, np.int32))
        return word

    def inputs_of(self, walk: Walk) -> list[Event]:
        steps = dict.fromkeys(step for step, _ in walk.moves)
        return [self.event(message) for step in steps for message in inputs_of(step)]

    def _is_stable(self, configuration: ConfigurationId) -> bool:
        numbers = self.space.successors([configuration], ()).steps.tolist()
        return not any(firing.firm for number in numbers for firing in self.space.steps[number])


def inputs_of(step: Step) -> tuple[Message, ...]:
    """What the outside gives."""
    return (step.message,) if isinstance(step, Refusal) else tuple(f.input for f in step if f.input)


def _content_hash(place: Place, value: Value) -> int:
    return 0 if value == place.blank else label(OUTPUT, repr(place).lower(), _plain(value))


def _plain(value: Value) -> object:
    """With names in place of the objects of one program."""
    match value:
        case Outside():
            return value.is_open
        case Instance():
            return value.name.lower(), value.body.name.lower()
        case Port():
            return repr(value).lower()
        case Interaction() | Type():
            return value.name.lower()
        case tuple() | list():
            return [_plain(part) for part in value]
        case frozenset():
            return sorted(map(int, value))
    return int(value) if isinstance(value, int) else value
