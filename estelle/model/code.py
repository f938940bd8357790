"""Checked expressions and statements: every name is resolved, and every expression has its type."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from estelle.model.types import Field, Type
from estelle.support.diagnostics import Span

if TYPE_CHECKING:
    from estelle.model.machines import Body, Interaction, Point

RELATIONS = ("=", "<>", "<", "<=", ">", ">=", "in")


class Storage(Enum):
    MODULE = auto()
    """Cells of an instance: its parameters, exported variables, variables and module variables."""
    LOCAL = auto()
    """Locals, value parameters, results, interaction parameters, and what `any`, `all`, ... bind."""
    REFERENCE = auto()
    """A `var` parameter, or the record that a `with` fixes."""


@dataclass(eq=False)
class Variable:
    name: str
    span: Span = field(repr=False)
    type: Type
    storage: Storage
    offset: int = 0
    """The first of its instance's cells that a MODULE variable takes."""


@dataclass(eq=False)
class Routine:
    """A procedure or function, or a parameter that stands for one."""

    name: str
    span: Span = field(repr=False)
    parameters: list[Variable | Routine]
    result: Variable | None
    """What an assignment to the function's name sets."""
    block: Block | None = field(default=None, repr=False)
    """None for a parameter, and for a primitive."""
    primitive: bool = False
    """Declared `primitive` or `external`, or called undeclared: Python supplies it."""


@dataclass(eq=False)
class Block:
    """The local declarations and the statements of a routine or a transition."""

    variables: list[Variable]
    routines: list[Routine]
    statement: Compound


@dataclass(eq=False)
class Node:
    span: Span = field(repr=False)

    def parts(self) -> Iterator[Node]:
        """The expressions and statements directly inside this one."""
        for value in vars(self).values():
            for part in value if isinstance(value, list) else (value,):
                if isinstance(part, Node):
                    yield part

    def walk(self) -> Iterator[Node]:
        """This node and all inside it, outermost first. Calls are not followed."""
        pending: list[Node] = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(list(node.parts())))


@dataclass(eq=False)
class Expression(Node):
    type: Type


@dataclass(eq=False)
class Constant(Expression):
    """A literal or a named constant. A string is a tuple of character codes."""

    value: int | float | tuple[int, ...]


@dataclass(eq=False)
class Name(Expression):
    variable: Variable


@dataclass(eq=False)
class PointName(Expression):
    """One of the running instance's interaction points, or with `owner` one of a child's."""

    point: Point
    owner: Expression | None = None


@dataclass(eq=False)
class Exported(Expression):
    owner: Expression
    variable: Variable


@dataclass(eq=False)
class Element(Expression):
    """An element of an array of values, of module variables or of points."""

    array: Expression
    index: Expression


@dataclass(eq=False)
class FieldOf(Expression):
    record: Expression
    field: Field


@dataclass(eq=False)
class Dereference(Expression):
    pointer: Expression


@dataclass(eq=False)
class Unary(Expression):
    operator: str
    """`-`, `+` or `not`."""
    operand: Expression


@dataclass(eq=False)
class Binary(Expression):
    operator: str
    """In lower case: `+ - * / div mod and or = <> < <= > >= in`."""
    operator_span: Span = field(repr=False)
    left: Expression
    right: Expression


@dataclass(eq=False)
class Members(Node):
    """`low` or `low..high` in a set constructor."""

    low: Expression
    high: Expression | None


@dataclass(eq=False)
class SetOf(Expression):
    members: list[Members]


@dataclass(eq=False)
class RoutineName(Expression):
    """A routine passed as an argument. Its type is NOTHING."""

    routine: Routine


@dataclass(eq=False)
class Call(Expression):
    """A call of a routine that is not one of Pascal's own. A procedure's has the type NOTHING."""

    routine: Routine
    arguments: list[Expression]


@dataclass(eq=False)
class RequiredCall(Expression):
    """A call of one of Pascal's own routines. `new` and `dispose` keep only their pointer."""

    name: str
    arguments: list[Expression]


@dataclass(eq=False)
class Formatted(Expression):
    """`value:width` or `value:width:digits` in a `write`."""

    value: Expression
    width: Expression
    digits: Expression | None


@dataclass(eq=False)
class Exist(Expression):
    variables: list[Variable]
    """Each ranges over its type: an ordinal's values, or the children that have a Header."""
    condition: Expression


@dataclass(eq=False)
class Statement(Node):
    pass


@dataclass(eq=False)
class Compound(Statement):
    """Empty statements are left out of it; one that stands alone is a Compound of nothing."""

    statements: list[Statement]


@dataclass(eq=False)
class Assign(Statement):
    target: Expression
    value: Expression


@dataclass(eq=False)
class Invoke(Statement):
    call: Call | RequiredCall


@dataclass(eq=False)
class If(Statement):
    condition: Expression
    then: Statement
    otherwise: Statement | None


@dataclass(eq=False)
class Arm(Node):
    labels: list[Constant]
    statement: Statement


@dataclass(eq=False)
class Case(Statement):
    selector: Expression
    arms: list[Arm]
    otherwise: Statement | None


@dataclass(eq=False)
class While(Statement):
    condition: Expression
    statement: Statement


@dataclass(eq=False)
class Repeat(Statement):
    statements: list[Statement]
    condition: Expression


@dataclass(eq=False)
class For(Statement):
    control: Name
    first: Expression
    last: Expression
    downward: bool
    statement: Statement


@dataclass(eq=False)
class With(Statement):
    """One record; inside, its fields are fields of `alias`. `with a, b` is two of these."""

    alias: Variable
    record: Expression
    statement: Statement


@dataclass(eq=False)
class Goto(Statement):
    leaves: Block = field(repr=False)
    """The block at whose end the label stands: the running one or one around it."""


@dataclass(eq=False)
class All(Statement):
    variables: list[Variable]
    statement: Statement


@dataclass(eq=False)
class ForOne(Statement):
    variables: list[Variable]
    condition: Expression
    statement: Statement
    otherwise: Statement | None


@dataclass(eq=False)
class Init(Statement):
    target: Expression
    body: Body = field(repr=False)
    body_span: Span = field(repr=False)
    arguments: list[Expression]


@dataclass(eq=False)
class Release(Statement):
    target: Expression
    terminate: bool


@dataclass(eq=False)
class Connect(Statement):
    first: Expression
    second: Expression


@dataclass(eq=False)
class Disconnect(Statement):
    target: Expression
    """A point, or a module variable for all of that child's points."""


@dataclass(eq=False)
class Attach(Statement):
    outer: Expression
    inner: Expression


@dataclass(eq=False)
class Detach(Statement):
    target: Expression
    """The running instance's own point, a child's point, or a module variable for all of that child's."""


@dataclass(eq=False)
class Output(Statement):
    point: Expression
    interaction: Interaction = field(repr=False)
    arguments: list[Expression]


NOTHING = Type("nothing")
