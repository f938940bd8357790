"""Successors on demand, for following sequences through a graph that may be infinite."""

from typing import NamedTuple

from estelle.runtime.instances import Message
from estelle.runtime.steps import Refusal, Step
from estelle.space.space import ConfigurationId, Space, StepId
from generators.observable.interface import Points

Offer = tuple[Message, ...] | None
"""The inputs that the outside holds out, or None to let it choose among all, or among samples."""


class Arc(NamedTuple):
    number: StepId
    step: Step
    target: ConfigurationId
    """Or CUT, or FAILED."""


class Replay:
    """Remembers what it is asked, so a long sequence costs a dictionary look-up for each step."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.points = Points(space)
        self.initial = range(space.initial_count)
        self._arcs: dict[tuple[ConfigurationId, Offer], list[Arc]] = {}

    def arcs(self, source: ConfigurationId, offered: Offer = None) -> list[Arc]:
        """The steps from a configuration: those that take no input, and those that take an offered one."""
        if (source, offered) not in self._arcs:
            self.prepare([source], offered)
        return self._arcs[source, offered]

    def refusals(self, source: ConfigurationId, offered: Offer) -> list[Arc]:
        """A step for each offered input at an open point that no step takes, not even one that fails."""
        found = []
        for message in offered or ():
            is_open = message.port in self.points.gates and self.points.gates[message.port].is_open
            if is_open and not any(f.input for arc in self.arcs(source, (message,)) for f in arc.step):
                step = Refusal.of(message)
                found.append(Arc(self.space.forest.number(step), step, source))
        return found

    def prepare(self, sources: list[ConfigurationId], offered: Offer = None) -> None:
        """Find the arcs of many configurations at once, which is much quicker than one by one."""
        sources = [source for source in sources if (source, offered) not in self._arcs]
        offsets, targets, numbers = (array.tolist() for array in self.space.successors(sources, offered))
        steps = self.space.steps
        arcs = [Arc(number, steps[number], target) for number, target in zip(numbers, targets, strict=True)]
        for position, source in enumerate(sources):
            self._arcs[source, offered] = arcs[offsets[position] : offsets[position + 1]]
