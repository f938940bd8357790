"""The syntax tree. The fields of a class are the parts of its rule in the grammar, in order."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from estelle.support.diagnostics import Diagnostic, Span


@dataclass(eq=False)
class Node:
    span: Span = field(repr=False)


@dataclass(eq=False)
class Word(Node):
    """A token that the tree keeps: a name, a literal or a keyword."""

    kind: str
    text: str
    key: str
    """The text in lower case."""


class Expression(Node):
    pass


@dataclass(eq=False)
class Literal(Expression):
    token: Word


class Nil(Expression):
    pass


@dataclass(eq=False)
class Name(Expression):
    name: Word


@dataclass(eq=False)
class Call(Expression):
    name: Word
    arguments: list[Expression]


@dataclass(eq=False)
class Element(Expression):
    array: Expression
    indices: list[Expression]


@dataclass(eq=False)
class Selection(Expression):
    """A record's field, or a child's exported variable or point."""

    owner: Expression
    name: Word


@dataclass(eq=False)
class Dereference(Expression):
    pointer: Expression


@dataclass(eq=False)
class Parenthesised(Expression):
    inner: Expression


@dataclass(eq=False)
class Unary(Expression):
    operator: Word
    operand: Expression


@dataclass(eq=False)
class Binary(Expression):
    left: Expression
    operator: Word
    right: Expression


@dataclass(eq=False)
class Members(Node):
    low: Expression
    high: Expression | None


@dataclass(eq=False)
class SetOf(Expression):
    members: list[Members]


@dataclass(eq=False)
class Exist(Expression):
    domains: list[Variables]
    condition: Expression


@dataclass(eq=False)
class Formatted(Expression):
    value: Expression
    width: Expression
    digits: Expression | None


class Type(Node):
    pass


@dataclass(eq=False)
class TypeName(Type):
    name: Word


@dataclass(eq=False)
class Enumeration(Type):
    labels: list[Word]


@dataclass(eq=False)
class Subrange(Type):
    low: Expression
    high: Expression


@dataclass(eq=False)
class PointerType(Type):
    target: Word


@dataclass(eq=False)
class ArrayType(Type):
    indices: list[Type]
    element: Type


@dataclass(eq=False)
class SetType(Type):
    member: Type


@dataclass(eq=False)
class RecordType(Type):
    fields: list[Variables | VariantPart]


@dataclass(eq=False)
class VariantPart(Node):
    tag: Word | None
    tag_type: Word
    variants: list[Variant]


@dataclass(eq=False)
class Variant(Node):
    labels: list[Expression | Members]
    fields: list[Variables | VariantPart]


class OpenType(Type):
    """`...`"""


@dataclass(eq=False)
class ChannelEnd(Type):
    channel: Word
    role: Word
    discipline: Word | None


class Statement(Node):
    pass


class Empty(Statement):
    pass


@dataclass(eq=False)
class Compound(Statement):
    statements: list[Statement]


@dataclass(eq=False)
class Labelled(Statement):
    label: Word
    statement: Statement


@dataclass(eq=False)
class Assign(Statement):
    target: Expression
    value: Expression


@dataclass(eq=False)
class Invoke(Statement):
    name: Word
    arguments: list[Expression]


@dataclass(eq=False)
class Goto(Statement):
    label: Word


@dataclass(eq=False)
class If(Statement):
    condition: Expression
    then: Statement
    otherwise: Statement | None


@dataclass(eq=False)
class Arm(Node):
    labels: list[Expression | Members]
    statement: Statement


@dataclass(eq=False)
class Case(Statement):
    selector: Expression
    arms: list[Arm]
    otherwise: Compound | None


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
    control: Word
    first: Expression
    direction: Word
    last: Expression
    statement: Statement


@dataclass(eq=False)
class With(Statement):
    records: list[Expression]
    statement: Statement


@dataclass(eq=False)
class All(Statement):
    domains: list[Variables]
    statement: Statement


@dataclass(eq=False)
class ForOne(Statement):
    domains: list[Variables]
    condition: Expression
    statement: Statement
    otherwise: Statement | None


@dataclass(eq=False)
class Init(Statement):
    target: Expression
    body: Word
    arguments: list[Expression] | None


@dataclass(eq=False)
class Release(Statement):
    keyword: Word
    target: Expression


@dataclass(eq=False)
class Connect(Statement):
    first: Expression
    second: Expression


@dataclass(eq=False)
class Disconnect(Statement):
    target: Expression


@dataclass(eq=False)
class Attach(Statement):
    outer: Expression
    inner: Expression


@dataclass(eq=False)
class Detach(Statement):
    target: Expression


@dataclass(eq=False)
class Output(Statement):
    point: Expression
    interaction: Word
    arguments: list[Expression] | None


@dataclass(eq=False)
class Labels(Node):
    labels: list[Word]


@dataclass(eq=False)
class AnyValue(Node):
    type: Word


@dataclass(eq=False)
class ConstantDefinition(Node):
    name: Word
    value: Expression | AnyValue


@dataclass(eq=False)
class TypeDefinition(Node):
    name: Word
    type: Type


@dataclass(eq=False)
class Variables(Node):
    """Names of one type: variables, fields, value parameters, or what a quantifier binds."""

    names: list[Word]
    type: Type


class References(Variables):
    """`var` parameters."""


class ModuleVariables(Variables):
    pass


class Points(Variables):
    pass


@dataclass(eq=False)
class Heading(Node):
    kind: Word
    name: Word
    parameters: list[Variables | Heading]
    result: Type | None


@dataclass(eq=False)
class Block(Node):
    declarations: list[Node]
    statement: Compound


@dataclass(eq=False)
class Routine(Node):
    pure: Word | None
    heading: Heading
    block: Block | Word
    """A word is `forward`, `primitive` or `external`."""


@dataclass(eq=False)
class Interaction(Node):
    name: Word
    parameters: list[Variables]


@dataclass(eq=False)
class RoleGroup(Node):
    roles: list[Word]
    interactions: list[Interaction]


@dataclass(eq=False)
class Channel(Node):
    name: Word
    first_role: Word
    second_role: Word
    groups: list[RoleGroup]


@dataclass(eq=False)
class Header(Node):
    name: Word
    module_class: Word | None
    parameters: list[Variables]
    parts: list[Variables]
    """Points, and exported variables."""


@dataclass(eq=False)
class Body(Node):
    name: Word
    header: Word
    parts: list[Node]


@dataclass(eq=False)
class ExternalBody(Node):
    name: Word
    header: Word


@dataclass(eq=False)
class States(Node):
    names: list[Word]


@dataclass(eq=False)
class StateSet(Node):
    name: Word
    members: list[Word]


class Clause(Node):
    keyword: ClassVar[str]


@dataclass(eq=False)
class FromClause(Clause):
    keyword = "from"
    states: list[Word]


@dataclass(eq=False)
class ToClause(Clause):
    keyword = "to"
    state: Word | None = None
    """None is `same`."""


@dataclass(eq=False)
class WhenClause(Clause):
    keyword = "when"
    point: Expression
    interaction: Word
    parameters: list[Word] | None


@dataclass(eq=False)
class ProvidedClause(Clause):
    keyword = "provided"
    condition: Expression | None = None
    """None is `otherwise`."""


@dataclass(eq=False)
class PriorityClause(Clause):
    keyword = "priority"
    value: Expression


@dataclass(eq=False)
class DelayClause(Clause):
    keyword = "delay"
    least: Expression
    most: Expression | Word | None
    """A word is `*`."""


@dataclass(eq=False)
class AnyClause(Clause):
    keyword = "any"
    domains: list[Variables]


@dataclass(eq=False)
class Section(Node):
    """`trans` or `initialize`. The transitions that follow it among a body's parts are its own."""

    keyword: Word


@dataclass(eq=False)
class Transition(Node):
    clauses: list[Clause]
    declarations: list[Node]
    name: Word | None
    statement: Compound


@dataclass(eq=False)
class DefaultQueue(Node):
    discipline: Word


@dataclass(eq=False)
class Timescale(Node):
    unit: Word


@dataclass(eq=False)
class Specification(Node):
    name: Word
    module_class: Word | None
    options: list[DefaultQueue | Timescale]
    parts: list[Node]
    warnings: list[Diagnostic] = field(default_factory=list)
