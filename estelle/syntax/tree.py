"""The syntax tree. The fields of a class are the parts of its rule in the grammar, in order."""

from dataclasses import field
from typing import ClassVar

from estelle.support.diagnostics import Diagnostic, Span
from estelle.support.entity import Entity


class Node(Entity):
    span: Span = field(repr=False)


class Word(Node):
    """A token that the tree keeps: a name, a literal or a keyword."""

    kind: str
    text: str
    key: str
    """The text in lower case."""


class Expression(Node):
    pass


class Literal(Expression):
    token: Word


class Nil(Expression):
    pass


class Name(Expression):
    name: Word


class Call(Expression):
    name: Word
    arguments: list[Expression]


class Element(Expression):
    array: Expression
    indices: list[Expression]


class Selection(Expression):
    """A record's field, or a child's exported variable or point."""

    owner: Expression
    name: Word


class Dereference(Expression):
    pointer: Expression


class Parenthesised(Expression):
    inner: Expression


class Unary(Expression):
    operator: Word
    operand: Expression


class Binary(Expression):
    left: Expression
    operator: Word
    right: Expression


class Members(Node):
    low: Expression
    high: Expression | None


class SetOf(Expression):
    members: list[Members]


class Exist(Expression):
    domains: list[Variables]
    condition: Expression


class Formatted(Expression):
    value: Expression
    width: Expression
    digits: Expression | None


class Type(Node):
    pass


class TypeName(Type):
    name: Word


class Enumeration(Type):
    labels: list[Word]


class Subrange(Type):
    low: Expression
    high: Expression


class PointerType(Type):
    target: Word


class ArrayType(Type):
    indices: list[Type]
    element: Type


class SetType(Type):
    member: Type


class RecordType(Type):
    fields: list[Variables | VariantPart]


class VariantPart(Node):
    tag: Word | None
    tag_type: Word
    variants: list[Variant]


class Variant(Node):
    labels: list[Expression | Members]
    fields: list[Variables | VariantPart]


class OpenType(Type):
    """`...`"""


class ChannelEnd(Type):
    channel: Word
    role: Word
    discipline: Word | None


class Statement(Node):
    pass


class Empty(Statement):
    pass


class Compound(Statement):
    statements: list[Statement]


class Labelled(Statement):
    label: Word
    statement: Statement


class Assign(Statement):
    target: Expression
    value: Expression


class Invoke(Statement):
    name: Word
    arguments: list[Expression]


class Goto(Statement):
    label: Word


class If(Statement):
    condition: Expression
    then: Statement
    otherwise: Statement | None


class Arm(Node):
    labels: list[Expression | Members]
    statement: Statement


class Case(Statement):
    selector: Expression
    arms: list[Arm]
    otherwise: Compound | None


class While(Statement):
    condition: Expression
    statement: Statement


class Repeat(Statement):
    statements: list[Statement]
    condition: Expression


class For(Statement):
    control: Word
    first: Expression
    direction: Word
    last: Expression
    statement: Statement


class With(Statement):
    records: list[Expression]
    statement: Statement


class All(Statement):
    domains: list[Variables]
    statement: Statement


class ForOne(Statement):
    domains: list[Variables]
    condition: Expression
    statement: Statement
    otherwise: Statement | None


class Init(Statement):
    target: Expression
    body: Word
    arguments: list[Expression] | None


class Release(Statement):
    keyword: Word
    target: Expression


class Connect(Statement):
    first: Expression
    second: Expression


class Disconnect(Statement):
    target: Expression


class Attach(Statement):
    outer: Expression
    inner: Expression


class Detach(Statement):
    target: Expression


class Output(Statement):
    point: Expression
    interaction: Word
    arguments: list[Expression] | None


class Labels(Node):
    labels: list[Word]


class AnyValue(Node):
    type: Word


class ConstantDefinition(Node):
    name: Word
    value: Expression | AnyValue


class TypeDefinition(Node):
    name: Word
    type: Type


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


class Heading(Node):
    kind: Word
    name: Word
    parameters: list[Variables | Heading]
    result: Type | None


class Block(Node):
    declarations: list[Node]
    statement: Compound


class Routine(Node):
    pure: Word | None
    heading: Heading
    block: Block | Word
    """A word is `forward`, `primitive` or `external`."""


class Interaction(Node):
    name: Word
    parameters: list[Variables]


class RoleGroup(Node):
    roles: list[Word]
    interactions: list[Interaction]


class Channel(Node):
    name: Word
    first_role: Word
    second_role: Word
    groups: list[RoleGroup]


class Header(Node):
    name: Word
    module_class: Word | None
    parameters: list[Variables]
    parts: list[Variables]
    """Points, and exported variables."""


class Body(Node):
    name: Word
    header: Word
    parts: list[Node]


class ExternalBody(Node):
    name: Word
    header: Word


class States(Node):
    names: list[Word]


class StateSet(Node):
    name: Word
    members: list[Word]


class Clause(Node):
    keyword: ClassVar[str]


class FromClause(Clause):
    keyword = "from"
    states: list[Word]


class ToClause(Clause):
    keyword = "to"
    state: Word | None = None
    """None is `same`."""


class WhenClause(Clause):
    keyword = "when"
    point: Expression
    interaction: Word
    parameters: list[Word] | None


class ProvidedClause(Clause):
    keyword = "provided"
    condition: Expression | None = None
    """None is `otherwise`."""


class PriorityClause(Clause):
    keyword = "priority"
    value: Expression


class DelayClause(Clause):
    keyword = "delay"
    least: Expression
    most: Expression | Word | None
    """A word is `*`."""


class AnyClause(Clause):
    keyword = "any"
    domains: list[Variables]


class Section(Node):
    """`trans` or `initialize`. The transitions that follow it among a body's parts are its own."""

    keyword: Word


class Transition(Node):
    clauses: list[Clause]
    declarations: list[Node]
    name: Word | None
    statement: Compound


class DefaultQueue(Node):
    discipline: Word


class Timescale(Node):
    unit: Word


class Root(Node):
    name: Word
    module_class: Word | None
    options: list[DefaultQueue | Timescale]
    parts: list[Node]
    warnings: list[Diagnostic] = field(default_factory=list)


# Properties.


class Property(Node):
    pass


class Require(Property):
    name: Word
    formula: Expression


class Cover(Property):
    name: Word
    stages: list[Expression]


class Fair(Property):
    transitions: list[Expression]


class Final(Property):
    predicate: Expression


class Forall(Expression):
    domains: list[Variables]
    condition: Expression


class Numbered(Expression):
    """Such as `worker#2`."""

    owner: Expression
    number: Word


class Pattern(Node):
    name: Word | None
    value: Expression | Word | RecordPattern
    """A word is the `?` of an undefined value."""


class RecordPattern(Node):
    fields: list[Pattern]


class Event(Expression):
    sign: Word
    subject: Expression
    patterns: list[Pattern]
