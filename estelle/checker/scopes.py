"""What names mean, and how errors are gathered.

A block's names are all entered first, and each is given its meaning when it is first asked for, so the order
of declarations does not matter. An error is recorded and raises Refused, which is caught at the nearest
expression, statement or declaration. Whatever depends on that is dropped in silence: one fault, one message.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from estelle.checker.mentions import Mention, Mentions
from estelle.model.code import Block, Constant, Expression, For, Routine, Variable
from estelle.model.machines import Body, Channel, Header, Interaction, Point
from estelle.model.types import Field, Ordinal, Pointer, Type
from estelle.support import text_limits
from estelle.support.diagnostics import Diagnostic, SourceError, Span, did_you_mean
from estelle.syntax import tree

UNKNOWN = Type("unknown")
"""The type of something whose error has been reported."""

BODIES, STATES, LABELS = "body ", "state ", "label "
ROLES, TRANSITIONS = "role ", "transition "
"""Name spaces, as prefixes of keys."""

EXIST_HINT = "after `exist ... suchthat`, put the whole condition in parentheses"


class Refused(Exception):
    """The construct being checked has an error, which has been reported."""


class FieldInScope(NamedTuple):
    alias: Variable
    field: Field


class RequiredRoutine(NamedTuple):
    name: str


class NamedStates(NamedTuple):
    """A state, or a set of them."""

    indices: tuple[int, ...]
    is_set: bool


class GotoLabel(NamedTuple):
    ends: Block | None
    """The block at whose end it stands, if it does."""


Meaning = (
    Constant | Type | Variable | FieldInScope | Routine | RequiredRoutine | GotoLabel
    | Channel | Point | Body | NamedStates
)  # fmt: skip

_NOUNS: dict[type, str] = {
    Constant: "a constant",
    Header: "a module header",
    Type: "a type",
    Variable: "a variable",
    FieldInScope: "a field",
    Routine: "a routine",
    RequiredRoutine: "a routine",
    Channel: "a channel",
    Point: "an interaction point",
    Body: "a body",
    NamedStates: "a state",
    GotoLabel: "a label",
}


def noun(kind: type) -> str:
    return next(_NOUNS[base] for base in kind.__mro__ if base in _NOUNS)


@dataclass(eq=False)
class Context:
    """The state that all scopes share. A `with` on it counts one level of nesting."""

    constants: dict[str, str]
    """The text of each `--const`, by lower-case name."""
    type_texts: dict[str, str]
    supplied: frozenset[str]
    diagnostics: dict[Diagnostic, None] = field(default_factory=dict)
    depth: int = 0
    is_long: bool = False
    """A literal beyond maxint has been met."""
    common_queues: bool | None = None
    root_constants: set[str] = field(default_factory=set)
    constant_names: dict[str, str] = field(default_factory=dict)
    open_type_names: dict[str, str] = field(default_factory=dict)
    types: dict[str, tuple[int, Type]] = field(default_factory=dict)
    """Declared types, each with the depth of its declaration."""
    type_depths: dict[Type, int] = field(default_factory=dict)
    holding_pointers: set[Type] = field(default_factory=set)
    enumerations: dict[tree.Enumeration, Ordinal] = field(default_factory=dict)
    loose_pointers: list[tuple[Pointer, Scope, tree.Word]] = field(default_factory=list)
    primitives: list[Routine] = field(default_factory=list)
    undeclared: dict[str, Routine] = field(default_factory=dict)
    routines: list[Routine] = field(default_factory=list)
    pure: set[Routine] = field(default_factory=set)
    borrowed: list[tuple[Span, Routine]] = field(default_factory=list)
    """Where a body names a routine of a body around it."""
    read_only: dict[Variable, str] = field(default_factory=dict)
    """Variables that may not be assigned just now, and what they are."""
    loops: list[tuple[For, Variable]] = field(default_factory=list)
    guess: Callable[[int], int] | None = None
    """From the count of constants that had no value before it, a value for the next."""
    guessed: dict[str, str] = field(default_factory=dict)
    received: set[Variable] = field(default_factory=set)
    complete: dict[Body, Scope] = field(default_factory=dict)
    """The bodies checked so far. Of outer ones, `init` takes only these, so none can hold itself."""
    bound_by_exist: set[str] = field(default_factory=set)
    results_set: set[Routine] = field(default_factory=set)
    mentions: Mentions | None = None
    extension: Callable[[Scope, tree.Expression, Type | None], Expression | None] | None = None
    """Has the first word on each expression, where properties are checked."""

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1

    def in_order(self) -> list[Diagnostic]:
        return sorted(self.diagnostics, key=lambda diagnostic: diagnostic.span.start)


@dataclass(eq=False)
class Entry:
    name: str
    span: Span | None
    body: Body
    meaning: Meaning | None = None
    define: Callable[[], Meaning] | None = None
    defining: bool = False

    def resolve(self) -> Meaning | None:
        """The meaning, or None if the declaration has an error."""
        if self.define:
            define, self.define, self.defining = self.define, None, True
            try:
                self.meaning = define()
            except Refused:
                self.meaning = None
            self.defining = False
        return self.meaning


@dataclass(eq=False)
class Scope:
    context: Context
    body: Body
    parent: Scope | None = None
    routines: tuple[Routine, ...] = ()
    """The routines whose blocks this is inside, outermost first."""
    entries: dict[str, Entry] = field(default_factory=dict)
    incomplete: bool = False
    """An error has hidden some of its names, so an undeclared name is not reported."""

    def inner(self) -> Scope:
        return Scope(self.context, self.body, self, self.routines, incomplete=self.incomplete)

    def error(self, span: Span, message: str, hint: str = "") -> None:
        self.context.diagnostics[Diagnostic(span, message, hint)] = None

    def warn(self, span: Span, message: str, hint: str = "") -> None:
        self.context.diagnostics[Diagnostic(span, message, hint, "warning")] = None

    def refuse(self, span: Span, message: str, hint: str = "") -> NoReturn:
        self.error(span, message, hint)
        raise Refused

    def nested(self, span: Span, levels: int = 1) -> Context:
        if self.context.depth + levels > text_limits.NESTING:
            self.error(span, f"this is nested deeper than the limit of {text_limits.NESTING} levels")
            raise SourceError(*self.context.in_order())
        return self.context

    def declare(self, word: tree.Word, meaning: Meaning | Callable[[], Meaning], space: str = "") -> Entry:
        """Enter a name with its meaning, or with what will work that out."""
        entry = Entry(word.text, word.span, self.body)
        if callable(meaning):
            entry.define = meaning
        else:
            entry.meaning = meaning
        self.note_declaration(word, entry)
        earlier = self.entries.setdefault(space + word.key, entry)
        if earlier is not entry:
            hint = f"the other is on line {earlier.span.line}" if earlier.span else ""
            self.error(word.span, f"`{word.text}` is declared twice", hint)
            self.entries[space + word.key] = Entry(word.text, earlier.span, self.body)
        return entry

    def note_declaration(self, word: tree.Word, thing: object, space: str = "") -> None:
        if mentions := self.context.mentions:
            mentions.declarations.append(Mention(word, thing, space))

    def note_use(self, word: tree.Word, thing: object, space: str = "") -> None:
        if (mentions := self.context.mentions) and thing:
            mentions.uses.append(Mention(word, thing, space))

    def offer(self, word: tree.Word, names: Iterable[str]) -> None:
        if mentions := self.context.mentions:
            mentions.offer(word.span, names)

    def member[Member: Field | Variable | Point | Interaction](
        self, word: tree.Word, members: Sequence[Member]
    ) -> Member | None:
        """The first of that name among the fields, points or interactions of something."""
        found = next((each for each in members if each.name.lower() == word.key), None)
        if self.context.mentions:
            self.offer(word, (each.name for each in members))
            self.note_use(word, found)
        return found

    def admit(self, name: str, meaning: Meaning, span: Span | None = None) -> None:
        """Enter a name that was declared elsewhere."""
        self.entries[name.lower()] = Entry(name, span, self.body, meaning)

    def find(self, key: str) -> Entry | None:
        scope: Scope | None = self
        while scope:
            if entry := scope.entries.get(key):
                return entry
            scope = scope.parent
        return None

    def meaning(self, word: tree.Word, space: str = "", like: tuple[type, ...] = (object,)) -> Meaning:
        entry = self.find(space + word.key)
        if self.context.mentions:
            self.offer(word, self.names(space, like))
            self.note_use(word, entry)
        if entry is None:
            self._refuse_undeclared(word, space, like)
        if entry.defining:
            self.refuse(word.span, f"`{word.text}` is defined in terms of itself")
        meaning = entry.resolve()
        if meaning is None:
            raise Refused
        if entry.body is not self.body:
            if isinstance(meaning, Variable | Point | NamedStates):
                message = f"`{word.text}` is {noun(type(meaning))} of the outer body `{entry.body.name}`"
                hint = "a body cannot use the variables, points or states around it"
                self.refuse(word.span, message, hint)
            if isinstance(meaning, Routine):
                self.context.borrowed.append((word.span, meaning))
        return meaning

    def expect[Wanted](self, word: tree.Word, kind: type[Wanted], space: str = "") -> Wanted:
        meaning = self.meaning(word, space, (kind,))
        if not isinstance(meaning, kind):
            self.refuse(word.span, f"`{word.text}` is {noun(type(meaning))}, not {noun(kind)}")
        return meaning

    def names(self, space: str = "", like: tuple[type, ...] = (object,)) -> Iterator[str]:
        """The names in scope that mean, or may yet mean, one of `like`."""
        scope: Scope | None = self
        while scope and len(self.context.diagnostics) < text_limits.HINTS:
            for key, entry in scope.entries.items():
                if key == space + entry.name.lower() and (entry.define or isinstance(entry.meaning, like)):
                    yield entry.name
            scope = scope.parent

    def _refuse_undeclared(self, word: tree.Word, space: str, like: tuple[type, ...]) -> NoReturn:
        if self.incomplete and not space:
            raise Refused
        hint = did_you_mean(word.text, self.names(space, like))
        if not space and word.key in self.context.bound_by_exist:
            hint = EXIST_HINT
        if not space and self.find(STATES + word.key):
            hint = "a state can be named only by `from`, `to` and `stateset`"
        self.refuse(word.span, f"{space}`{word.text}` is not declared", hint)
