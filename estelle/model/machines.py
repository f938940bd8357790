"""A checked specification: channels, module headers, and bodies that are extended state machines."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from enum import StrEnum

from estelle.model.code import Block, Constant, Expression, Routine, Variable
from estelle.model.types import Record, Type
from estelle.support.diagnostics import Diagnostic, Source, Span
from estelle.support.entity import Entity


class Interaction(Entity):
    name: str
    span: Span = field(repr=False)
    parameters: Record
    """A field for each parameter, so the arguments of an output are one value."""
    senders: frozenset[str]
    """The roles that may output it, spelled as in the channel's `roles`."""


class Channel(Entity):
    name: str
    span: Span = field(repr=False)
    roles: tuple[str, str]
    interactions: list[Interaction]


class PointType(Type):
    channel: Channel
    role: str
    common_queue: bool

    def sender(self, *, sent: bool) -> str:
        """The role that outputs what leaves by such a point, or else what arrives at it."""
        roles = self.channel.roles
        return self.role if sent else roles[roles[0] == self.role]

    def interactions(self, *, sent: bool) -> list[Interaction]:
        sender = self.sender(sent=sent)
        return [interaction for interaction in self.channel.interactions if sender in interaction.senders]


class Point(Entity):
    """A declared interaction point, or an array of them."""

    name: str
    span: Span = field(repr=False)
    type: Type
    offset: int
    """An instance's points are numbered like cells: the header's first, then the internal ones."""


class ModuleClass(StrEnum):
    UNATTRIBUTED = ""
    SYSTEMPROCESS = "systemprocess"
    SYSTEMACTIVITY = "systemactivity"
    PROCESS = "process"
    ACTIVITY = "activity"

    @property
    def fires_children_together(self) -> bool:
        return self in (ModuleClass.SYSTEMPROCESS, ModuleClass.PROCESS)


class Header(Type):
    """A module header, which is also the type of a module variable."""

    span: Span = field(repr=False)
    module_class: ModuleClass
    parameters: list[Variable]
    exports: list[Variable]
    points: list[Point]


class When(Entity):
    point: Expression
    interaction: Interaction
    parameters: list[Variable]
    """One for each of the interaction's. Transitions under one written clause share them."""


class Delay(Entity):
    least: Expression
    most: Expression | None
    """None for `*`. For `delay(e)` it is `least` itself."""


class Transition(Entity):
    """A transition as written, with the clauses that it inherits. An `initialize` alternative is one too."""

    name: str
    """Its own, or `body#position`. Initialisations are `body#initialize`, then `body#initialize2`, ..."""
    span: Span = field(repr=False)
    """From its first own clause to the `;` after its block."""
    body: Body = field(repr=False)
    block: Block = field(repr=False)
    sources: tuple[int, ...] | None = None
    """Indices into the body's states. None is any state."""
    target: int | None = None
    """None is `to same`."""
    when: When | None = None
    guard: Expression | None = None
    rivals: list[Expression] | None = None
    """For `provided otherwise`, which has no guard: the guards that must all be false."""
    priority: int | None = None
    delay: Delay | None = None
    choices: list[Variable] = field(default_factory=list)
    """The variables of its `any` clauses, outermost first."""
    clauses: dict[str, Span] = field(default_factory=dict, repr=False)
    """Where each clause in force is written, by keyword. Other transitions may share one."""

    @property
    def is_initial(self) -> bool:
        return self in self.body.initializers

    @property
    def guards(self) -> list[Expression]:
        """What its `provided` clause evaluates: its guard, or its rivals."""
        return [self.guard] if self.guard else self.rivals or []

    @property
    def bound_variables(self) -> list[Variable]:
        """What its `any` and `when` clauses bind, in the order that its translated functions take them."""
        return [*self.choices, *(self.when.parameters if self.when else ())]

    def moves(self) -> Iterator[tuple[int, int]]:
        """Each control state that it can fire in, with the state that it then leads to."""
        for source in self.body.state_numbers if self.sources is None else self.sources:
            yield source, source if self.target is None else self.target


class Body(Entity):
    name: str
    span: Span = field(repr=False)
    header: Header = field(repr=False)
    external: bool = False
    variables: list[Variable] = field(default_factory=list, repr=False)
    """In order of offset: the header's parameters, its exports, then variables and module variables."""
    points: list[Point] = field(default_factory=list, repr=False)
    """In order of offset: the header's, then the internal ones."""
    states: list[str] = field(default_factory=list, repr=False)
    routines: list[Routine] = field(default_factory=list, repr=False)
    bodies: list[Body] = field(default_factory=list, repr=False)
    initializers: list[Transition] = field(default_factory=list, repr=False)
    transitions: list[Transition] = field(default_factory=list, repr=False)
    declared: dict[str, Constant | Type] = field(default_factory=dict, repr=False)
    """Its constants and types, by name."""
    state_sets: dict[str, tuple[int, ...]] = field(default_factory=dict, repr=False)
    """By lower-case name."""

    @property
    def all_transitions(self) -> list[Transition]:
        return self.initializers + self.transitions

    @property
    def state_numbers(self) -> range:
        """A body that declares no states has one."""
        return range(max(1, len(self.states)))

    def family(self) -> Iterator[Body]:
        """This body and all declared inside it, in the order of the text."""
        yield self
        for body in self.bodies:
            yield from body.family()


class Model(Entity):
    source: Source
    root: Body
    """The specification's own declarations, under its name."""
    timescale: str | None
    warnings: list[Diagnostic]
    primitives: list[Routine]
    """The routines that Python must supply, if they are called."""
    types: dict[str, Type]
    """Declared types by lower-case name; of two with one name, the outermost."""
    is_long: bool = False
    """It has a literal beyond maxint, so its arithmetic may pass maxint too."""
    guessed: Mapping[str, str] = field(default_factory=dict)
    """The values that stand in for constants which have none. Such a model is only checked and drawn."""

    @property
    def name(self) -> str:
        return self.root.name

    @property
    def bodies(self) -> list[Body]:
        return list(self.root.family())

    @property
    def transitions(self) -> list[Transition]:
        return [transition for body in self.bodies for transition in body.transitions]

    @property
    def all_transitions(self) -> list[Transition]:
        return [transition for body in self.bodies for transition in body.all_transitions]
