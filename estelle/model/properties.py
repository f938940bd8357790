"""Checked properties. Their formulas are expressions, with some nodes that a specification cannot have."""

from dataclasses import field
from typing import Literal

from estelle.model.code import Exported, Expression, Node, Variable
from estelle.model.machines import Body
from estelle.support.diagnostics import Span
from estelle.support.entity import Entity


class Property(Entity):
    kind: Literal["require", "cover", "fair", "final"]
    name: str
    span: Span = field(repr=False)
    parts: list[Expression]
    """The formula, the stages of a `cover`, or a Fires for each transition that is fair."""


class Connective(Expression):
    operator: str
    """`implies`, `always`, `eventually`, `next`, `possibly`, `until` or `unless`."""
    operands: list[Expression]


class Inner(Exported):
    """Any variable of an instance. The bodies that the instance can have may each declare their own."""

    declared: dict[Body, Variable] = field(repr=False)


class Numbered(Expression):
    """The instance `owner#number`."""

    owner: Expression
    number: int


class InState(Expression):
    """False for an instance that does not exist. Without an owner, it is about the specification itself."""

    owner: Expression | None
    states: dict[Body, frozenset[int]] = field(repr=False)


class PointOf(Expression):
    """A point of an instance, or without an owner, that point of any instance."""

    owner: Expression | None
    name: str


class QueueLength(Expression):
    point: Expression


class Event(Expression):
    """True just after a step in which it happens."""


class Fires(Event):
    """Without an owner, in any instance; without a name, any transition."""

    owner: Expression | None
    name: str | None


class Argument(Node):
    """What some cells of an interaction must hold. Without a value, they must be undefined."""

    offset: int
    size: int
    value: Expression | None


class Passes(Event):
    is_input: bool
    point: Expression
    interaction: str
    arguments: list[Argument]


def is_predicate(node: Node) -> bool:
    """Whether one configuration decides it."""
    return not any(
        isinstance(part, Event) or (isinstance(part, Connective) and part.operator != "implies")
        for part in node.walk()
    )
