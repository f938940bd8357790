"""The places of a specification that operators can change, each with what is in scope there."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from estelle.analysis.reach import reachable
from estelle.model import code
from estelle.model.machines import Body, Model, Transition
from estelle.model.types import Ordinal, Type
from estelle.support.diagnostics import Span
from estelle.syntax import tree
from estelle.syntax.parser import parse

InScope = tuple[code.Variable, ...]
REFERENCES = (code.Name, code.Element, code.FieldOf, code.Dereference, code.Exported)


class Edit(NamedTuple):
    start: int
    end: int
    text: str


Change = tuple[Edit, ...]
"""The edits that make one mutant. They do not overlap."""


def replacing(span: Span, text: str) -> Edit:
    return Edit(span.start, span.end, text)


def inserting(position: int, text: str) -> Edit:
    return Edit(position, position, text)


def host(kind: Type) -> Type:
    """A subrange's host type. Values with the same host can replace each other."""
    return kind.host if isinstance(kind, Ordinal) else kind


@dataclass(frozen=True)
class CodeUnit:
    """A transition or a routine."""

    body: Body
    declarations_at: int
    """Where a local variable can be declared."""
    references: dict[str, Type] = field(default_factory=dict)
    """The fields, elements and heap cells that it names."""


@dataclass(frozen=True)
class CodeSite:
    node: code.Node
    parent: code.Node | None
    unit: CodeUnit
    variables: InScope

    def alternatives(self, kind: Type) -> list[str]:
        """The variables in scope, and the parts of them that the unit names, that could have this type."""
        named = {variable.name: variable.type for variable in self.variables} | self.unit.references
        return [name for name, other in named.items() if host(other) is host(kind)]

    @property
    def is_target(self) -> bool:
        parent = self.parent
        return (isinstance(parent, code.Assign) and self.node is parent.target) or (
            isinstance(parent, code.For) and self.node is parent.control
        )


@dataclass(frozen=True)
class Written:
    """A transition with its own text, and its neighbours under the same `trans`."""

    transition: Transition
    node: tree.Transition
    before: Transition | None
    after: tree.Transition | None

    @property
    def end_of_clauses(self) -> int:
        return self.node.clauses[-1].span.end if self.node.clauses else self.node.span.start

    def own[T](self, kind: type[T]) -> list[T]:
        return [clause for clause in self.node.clauses if isinstance(clause, kind)]


class Sites:
    def __init__(self, specification: Model, bodies: Collection[Body]) -> None:
        """Only `bodies` and the routines that they call are changed."""
        self.text = specification.source.text
        self._syntax = list(_descendants(parse(specification.source)))
        self._everywhere = len(bodies) == len(specification.bodies)
        self._bodies = bodies
        self.transitions = self._written([each for body in bodies for each in body.transitions])
        self.initializers = self._written([each for body in bodies for each in body.initializers])
        written = self.transitions + self.initializers
        calls = reachable([each.transition for each in written])
        called = {node.routine for node in calls if isinstance(node, code.Call | code.RoutineName)}
        self._code = [site for each in written for site in _in_transition(each)]
        for body in specification.bodies:
            routines = [routine for routine in body.routines if body in bodies or routine in called]
            self._code += _in_routines(routines, body, tuple(body.variables))

    def of[T](self, kind: type[T] | tuple[type[T], ...]) -> Iterator[tuple[T, CodeSite]]:
        return ((site.node, site) for site in self._code if isinstance(site.node, kind))

    def declared[T](self, kind: type[T]) -> list[T]:
        """Syntax nodes that may be changed: in the chosen bodies or their headers, or outside any."""
        spans = [span for body in self._bodies for span in (body.span, body.header.span)]
        owners = [node for node in self._syntax if isinstance(node, tree.Body | tree.Header)]
        chosen = [owner.span for owner in owners if any(_holds(owner.span, span) for span in spans)]

        def counts(node: tree.Node) -> bool:
            is_owned = any(_holds(owner.span, node.span) for owner in owners)
            return self._everywhere or not is_owned or any(_holds(span, node.span) for span in chosen)

        return [node for node in self._syntax if isinstance(node, kind) and counts(node)]

    def constants(self, body: Body, kind: Type) -> dict[object, str]:
        """By value: the values of an enumeration, or else the constants of that type which the body uses."""
        if isinstance(kind, Ordinal) and kind.host.labels:
            return dict(enumerate(kind.host.labels))
        return self._constants.get((body, host(kind)), {})

    @cached_property
    def _constants(self) -> dict[tuple[Body, Type], dict[object, str]]:
        found: dict[tuple[Body, Type], dict[object, str]] = {}
        for constant, site in self.of(code.Constant):
            by_value = found.setdefault((site.unit.body, host(constant.type)), {})
            by_value.setdefault(constant.value, constant.span.text)
        return found

    def _written(self, transitions: list[Transition]) -> list[Written]:
        by_start, found = {each.span.start: each for each in transitions}, []
        for owner in self._syntax:
            if not isinstance(owner, tree.Root | tree.Body):
                continue
            # A `trans` or `initialize` ends the inheritance of clauses, so it counts as no neighbour.
            parts = (part for part in owner.parts if isinstance(part, tree.Transition | tree.Section))
            nodes = [None, *(part if isinstance(part, tree.Transition) else None for part in parts), None]
            for before, node, after in zip(nodes, nodes[1:], nodes[2:], strict=False):
                if node and node.span.start in by_start:
                    previous = by_start[before.span.start] if before else None
                    found.append(Written(by_start[node.span.start], node, previous, after))
        return found


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _descendants(node: tree.Node) -> Iterator[tree.Node]:
    """It and the declarations inside it."""
    yield node
    for value in vars(node).values():
        for part in value if isinstance(value, list) else (value,):
            if isinstance(part, tree.Node) and not isinstance(part, tree.Statement | tree.Expression):
                yield from _descendants(part)


def _in_transition(written: Written) -> Iterator[CodeSite]:
    transition = written.transition
    received = transition.when.parameters if transition.when else ()
    bound = (*transition.body.variables, *transition.choices, *received)
    unit = CodeUnit(transition.body, written.end_of_clauses)
    if transition.guard:
        yield from _inside(CodeSite(transition.guard, None, unit, bound))
    yield from _in_block(transition.block, unit, bound)


def _in_block(block: code.Block, unit: CodeUnit, outer: InScope) -> Iterator[CodeSite]:
    variables = (*outer, *block.variables)
    yield from _inside(CodeSite(block.statement, None, unit, variables))
    yield from _in_routines(block.routines, unit.body, variables)


def _in_routines(routines: list[code.Routine], body: Body, outer: InScope) -> Iterator[CodeSite]:
    for routine in routines:
        if block := routine.block:
            parameters = (each for each in routine.parameters if isinstance(each, code.Variable))
            yield from _in_block(block, CodeUnit(body, block.statement.span.start), (*outer, *parameters))


def _inside(site: CodeSite) -> Iterator[CodeSite]:
    yield site
    node, variables = site.node, site.variables
    if isinstance(node, REFERENCES) and not isinstance(node, code.Name):
        site.unit.references.setdefault(node.span.phrase, node.type)
    if isinstance(node, code.All | code.ForOne | code.Exist):
        variables = (*variables, *node.variables)
    for part in node.parts():
        is_label = isinstance(node, code.Arm) and part is not node.statement
        is_implied = isinstance(node, code.FieldOf) and part.span == node.span  # By a `with`.
        if not (is_label or is_implied):
            yield from _inside(replace(site, node=part, parent=node, variables=variables))
