"""What tests and logs can see of a specification, and what they call it."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from estelle.runtime.instances import Message, Port
from estelle.runtime.start import known_instances
from estelle.runtime.steps import Refusal, Step
from estelle.runtime.values import from_data, spell_interaction, to_data
from estelle.space.space import Space
from estelle.support.diagnostics import did_you_mean


class Event(NamedTuple):
    """A message by its names in lower case, so that those of different specifications can be compared."""

    point: str
    interaction: str
    arguments: str


class Points:
    """Tests see the open points and those of components. In a closed specification they see all."""

    def __init__(self, space: Space) -> None:
        initial = map(space.configuration, range(space.initial_count))
        self.gates = {gate: far for configuration in initial for gate, far in configuration.gates().items()}
        self._program = space.program
        self._short_names = Counter(gate.name.lower() for gate in self.gates)

    @property
    def is_closed(self) -> bool:
        return not self.gates

    @property
    def names(self) -> list[str]:
        return [self.name(gate) for gate in self.gates]

    def name(self, port: Port) -> str:
        """A gate needs no instance before its name unless another has the same."""
        return port.name if port in self.gates and self._short_names[port.name.lower()] == 1 else repr(port)

    def inputs(self, step: Step) -> list[Message]:
        if isinstance(step, Refusal):
            return [step.message]
        messages = (firing.input or (firing.taken if self.is_closed else None) for firing in step)
        return [message for message in messages if message]

    def outputs(self, step: Step) -> list[Message]:
        return [
            sent.message._replace(port=sent.gate or sent.message.port)
            for firing in step
            for sent in firing.outputs
            if sent.gate or self.is_closed
        ]

    def spell(self, message: Message) -> str:
        return f"{self.name(message.port)}.{spell_interaction(message)}"

    def exchange(self, step: Step) -> str:
        """Such as `?u.request(1) !n.data(1)`."""
        inputs = (f"?{self.spell(message)}" for message in self.inputs(step))
        return " ".join([*inputs, *(f"!{self.spell(message)}" for message in self.outputs(step))])

    def event(self, message: Message) -> Event:
        parameters = to_data(message.cells, message.interaction.parameters, str.lower)
        arguments = json.dumps(list(parameters.values()))
        return Event(self.name(message.port).lower(), message.interaction.name.lower(), arguments)

    def port(self, name: str) -> Port:
        """The visible point of that short or full name. Raises ValueError."""
        ports = self.gates or [port for instance in known_instances(self._program) for port in instance.ports]
        known = {spelling.lower(): port for port in ports for spelling in (repr(port), self.name(port))}
        if port := known.get("".join(name.lower().split())):
            return port
        hint = did_you_mean(name, known) or f"there are: {', '.join(map(self.name, list(ports)[:12]))}"
        raise ValueError(f"there is no {'' if self.is_closed else 'open '}point {name}; {hint}")

    def message(
        self, point: str, interaction: str, parameters: Mapping[str, Any], *, is_input: bool
    ) -> Message:
        """A message from names and plain data. A ValueError says what the specification lacks."""
        port = self.port(point)
        possible = {each.name.lower(): each for each in port.type.interactions(sent=not is_input)}
        if kind := possible.get(interaction.lower()):
            return Message(port, kind, from_data(dict(parameters), kind.parameters))
        hint = did_you_mean(interaction, possible) or f"there are: {', '.join(possible) or 'none'}"
        raise ValueError(f"{point} has no {'input' if is_input else 'output'} {interaction}; {hint}")
