"""Checked expressions and statements: every name is resolved, and every expression has its type."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field
from enum import Enum, auto
from typing import TYPE_CHECKING

from estelle.model.types import Field, Type
from estelle.support.diagnostics import Span
from estelle.support.entity import Entity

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


class Variable(Entity):
    name: str
    span: Span = field(repr=False)
    type: Type
    storage: Storage
    offset: int = 0
    """The first of its instance's cells that a MODULE variable takes."""


class Routine(Entity):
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

    @property
    def var_parameters(self) -> list[Variable]:
        return [p for p in self.parameters if isinstance(p, Variable) and p.storage is Storage.REFERENCE]

    @property
    def own_variables(self) -> set[Variable]:
        """Its result, value parameters and locals: changes to these are not seen outside."""
        declared = [self.result, *self.parameters, *(self.block.variables if self.block else ())]
        return {each for each in declared if isinstance(each, Variable) and each.storage is Storage.LOCAL}


class Block(Entity):
    """The local declarations and the statements of a routine or a transition."""

    variables: list[Variable]
    routines: list[Routine]
    statement: Compound
    is_left: bool = False
    """Some `goto` leads to its end."""


class Node(Entity):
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


class Expression(Node):
    type: Type


class Constant(Expression):
    """A literal or a named constant. A string is a tuple of character codes."""

    value: int | float | tuple[int, ...]


class Name(Expression):
    variable: Variable


class PointName(Expression):
    """One of the running instance's interaction points, or with `owner` one of a child's."""

    point: Point
    owner: Expression | None = None


class Exported(Expression):
    owner: Expression
    variable: Variable


class Element(Expression):
    """An element of an array of values, of module variables or of points."""

    array: Expression
    index: Expression


class FieldOf(Expression):
    record: Expression
    field: Field


class Dereference(Expression):
    pointer: Expression


class Unary(Expression):
    operator: str
    """`-`, `+` or `not`."""
    operand: Expression


class Binary(Expression):
    operator: str
    """In lower case: `+ - * / div mod and or = <> < <= > >= in`."""
    operator_span: Span = field(repr=False)
    left: Expression
    right: Expression


class Members(Node):
    """`low` or `low..high` in a set constructor."""

    low: Expression
    high: Expression | None


class SetOf(Expression):
    members: list[Members]


class RoutineName(Expression):
    """A routine passed as an argument. Its type is NOTHING."""

    routine: Routine


class Call(Expression):
    """A call of a routine that is not one of Pascal's own. A procedure's has the type NOTHING."""

    routine: Routine
    arguments: list[Expression]


class RequiredCall(Expression):
    """A call of one of Pascal's own routines. `new` and `dispose` keep only their pointer."""

    name: str
    arguments: list[Expression]


class Formatted(Expression):
    """`value:width` or `value:width:digits` in a `write`."""

    value: Expression
    width: Expression
    digits: Expression | None


class Exist(Expression):
    variables: list[Variable]
    """Each ranges over its type: an ordinal's values, or the children that have a Header."""
    condition: Expression


class Statement(Node):
    pass


class Compound(Statement):
    """Empty statements are left out of it; one that stands alone is a Compound of nothing."""

    statements: list[Statement]


class Assign(Statement):
    target: Expression
    value: Expression


class Invoke(Statement):
    call: Call | RequiredCall


class If(Statement):
    condition: Expression
    then: Statement
    otherwise: Statement | None


class Arm(Node):
    labels: list[Constant]
    statement: Statement


class Case(Statement):
    selector: Expression
    arms: list[Arm]
    otherwise: Statement | None


class While(Statement):
    condition: Expression
    statement: Statement


class Repeat(Statement):
    statements: list[Statement]
    condition: Expression


class For(Statement):
    control: Name
    first: Expression
    last: Expression
    downward: bool
    statement: Statement


class With(Statement):
    """One record; inside, its fields are fields of `alias`. `with a, b` is two of these."""

    alias: Variable
    record: Expression
    statement: Statement


class Goto(Statement):
    leaves: Block = field(repr=False)
    """The block at whose end the label stands: the running one or one around it."""


class All(Statement):
    variables: list[Variable]
    statement: Statement


class ForOne(Statement):
    variables: list[Variable]
    condition: Expression
    statement: Statement
    otherwise: Statement | None


class Init(Statement):
    target: Expression
    body: Body = field(repr=False)
    body_span: Span = field(repr=False)
    arguments: list[Expression]


class Release(Statement):
    target: Expression
    terminate: bool


class Connect(Statement):
    first: Expression
    second: Expression


class Disconnect(Statement):
    target: Expression
    """A point, or a module variable for all of that child's points."""


class Attach(Statement):
    outer: Expression
    inner: Expression


class Detach(Statement):
    target: Expression
    """The running instance's own point, a child's point, or a module variable for all of that child's."""


class Output(Statement):
    point: Expression
    interaction: Interaction = field(repr=False)
    arguments: list[Expression]


NOTHING = Type("nothing")
DESIGNATORS = (Name, Exported, Element, FieldOf, Dereference)
"""The expressions that stand for a variable, or for a part of one."""
RESTRUCTURING = (Init, Release, Connect, Disconnect, Attach, Detach)


def root_of(expression: Expression) -> Expression:
    """What is left without indices and fields: `table` of `table[i].seq`."""
    while isinstance(expression, Element | FieldOf):
        expression = expression.array if isinstance(expression, Element) else expression.record
    return expression
