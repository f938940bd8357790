"""What happened in a step, as values that can be compared and hashed."""

from collections.abc import Hashable
from typing import NamedTuple

from estelle.model.machines import Transition
from estelle.model.types import Type
from estelle.runtime.instances import Instance, Message, Place, Port, Value
from estelle.support.diagnostics import Diagnostic


class Choice(NamedTuple):
    """The value taken by an `any` or `forone` variable, a primitive, or an `initialize` with alternatives."""

    name: str
    type: Type
    cells: tuple[Value, ...]


class Sent(NamedTuple):
    message: Message
    """At the sender's own point."""
    receiver: Port | None
    """The point in whose queue it landed."""
    gate: Port | None
    """The open point, or the component's point, by which it left: set if the output is observable."""


class Window(NamedTuple):
    """The bounds of a `delay`, in the specification's timescale."""

    least: int
    most: int | None
    """None for `*`."""


class Firing(NamedTuple):
    """One transition of one instance, with all that it chose, took and sent."""

    instance: Instance
    transition: Transition
    choices: tuple[Choice, ...] = ()
    taken: Message | None = None
    """What its `when` took, from the queue or straight from the outside."""
    input: Message | None = None
    """What the outside supplied, at the open point or the component's point."""
    outputs: tuple[Sent, ...] = ()
    environment: bool = False
    """An environment step: the transition only lends its name to putting `input` into a queue."""
    relieved: frozenset[Place] = frozenset()
    """The queues whose head it took, moved or dropped."""
    born: tuple[tuple[Instance, int | None], ...] = ()
    """The instances that it created, each with the control state that it was left in."""
    printed: str = ""
    facts: tuple[Hashable, ...] = ()
    """What an observing program noted, in order."""
    failure: Diagnostic | None = None
    firm: bool = False
    """It waited for neither time nor input."""
    delay: Window | None = None
    """Set if it waited for time."""
    timer: Place | None = None
    """With exact timeouts, the timer that it ran on."""

    @property
    def name(self) -> str:
        return self.instance.qualify(self.transition.name)


Step = tuple[Firing, ...]
"""The firings of one atomic step, in order of declaration."""


class Refusal(tuple[Firing, ...]):
    """A step in which the outside offers an input that no transition takes: nothing fires or changes."""

    message: Message

    @classmethod
    def of(cls, message: Message) -> Refusal:
        refusal = cls()
        refusal.message = message
        return refusal

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Refusal) and self.message == other.message

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.message)


def given(step: Step) -> tuple[Message, ...]:
    """What the outside hands over in a step."""
    return (step.message,) if isinstance(step, Refusal) else tuple(f.input for f in step if f.input)


def is_firm(step: Step) -> bool:
    """Something in it waits for neither time nor input, so its source cannot last."""
    return any(firing.firm for firing in step)


def is_due(firing: Firing) -> bool:
    """If nothing else happens it must, or must fail: it needs no input, and its delay has an upper bound."""
    return not firing.input and (not firing.delay or firing.delay.most is not None)


def untimed(step: Step) -> Step:
    """The step as an edge between configurations knows it: without what depends on running timers."""
    return tuple([firing._replace(firm=False, delay=None, timer=None) for firing in step])


def failure_of(step: Step) -> Diagnostic | None:
    return next((firing.failure for firing in step if firing.failure), None)
