"""A specification's text as named items, each with a shape that ignores layout, case and comments."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from estelle.model.machines import Body, Model, Transition
from estelle.support.diagnostics import Span
from estelle.syntax import tree
from estelle.syntax.parser import parse

BodyPath = tuple[str, ...]
"""The lower-case names of a body and of those around it. The specification's is empty."""
BodyTree = tree.Root | tree.Body | tree.ExternalBody
_Definition = tree.ConstantDefinition | tree.TypeDefinition | tree.Channel | tree.Header | tree.StateSet

_NOUNS: dict[type, str] = {
    tree.ConstantDefinition: "constant",
    tree.TypeDefinition: "type",
    tree.Channel: "channel",
    tree.Header: "module",
    tree.StateSet: "stateset",
    tree.Variables: "variable",
    tree.ModuleVariables: "module variable",
    tree.Points: "point",
}


def shape(part: object) -> Hashable:
    match part:
        case tree.Word():
            return part.text if part.kind == "STRING" else part.key
        case tree.Parenthesised():
            return shape(part.inner)
        case tree.Node():
            fields = (value for name, value in vars(part).items() if name != "span")
            return type(part).__name__, *map(shape, fields)
        case list():
            return tuple(shape(each) for each in part if not isinstance(each, tree.Empty))
    return None


class Item(NamedTuple):
    subject: str
    span: Span
    shape: Hashable
    acts_unnamed: bool = False
    """Adding or removing it can matter though nothing else is edited."""


class OutlinedTransition(NamedTuple):
    transition: Transition
    node: tree.Transition
    parts: dict[str, Hashable]
    """The shape of each clause in force, and of the `block`."""

    @property
    def name(self) -> str:
        return self.node.name.key if self.node.name else ""

    @property
    def subject(self) -> str:
        return f"transition {self.transition.name}"

    def only(self, *parts: str) -> Hashable:
        return tuple(map(self.parts.get, parts))

    def standalone(self) -> str:
        """Its text with every clause that it inherits."""
        transition, (source, start, end) = self.transition, self.node.span
        clauses = {keyword: span.text for keyword, span in transition.clauses.items()}
        if transition.choices:
            choices = "; ".join(f"{each.name}: {each.type.name}" for each in transition.choices)
            clauses["any"] = f"any {choices} do"
        if transition.rivals is not None:
            guards = [f"not ({rival.span.text})" for rival in transition.rivals]
            clauses["provided"] = f"provided {' and '.join(guards) or 'true'}"
        rest = source.text[self.node.clauses[-1].span.end if self.node.clauses else start : end]
        return f"trans {' '.join(clauses.values())} {rest}"


class Outline:
    def __init__(self, model: Model) -> None:
        self.model, self.text = model, model.source.text
        self.bodies: dict[BodyPath, Body] = {}
        self.trees: dict[BodyPath, BodyTree] = {}
        self._written: dict[Transition, OutlinedTransition] = {}
        self._enter((), model.root, parse(model.source))
        self.paths = {body: path for path, body in self.bodies.items()}

    def _enter(self, path: BodyPath, body: Body, scope: BodyTree) -> None:
        self.bodies[path], self.trees[path] = body, scope
        nodes = {part.span.end: part for part in _parts(scope) if isinstance(part, tree.Transition)}
        clauses = {clause.span: shape(clause) for node in nodes.values() for clause in node.clauses}
        for transition in body.transitions + body.initializers:
            node = nodes[transition.span.end]
            parts = {keyword: clauses[span] for keyword, span in transition.clauses.items()}
            if choices := transition.choices:
                parts["any"] = tuple((each.name.lower(), each.type.name.lower()) for each in choices)
            parts["block"] = shape([node.declarations, node.statement])
            self._written[transition] = OutlinedTransition(transition, node, parts)
        inner = (part for part in _parts(scope) if isinstance(part, tree.Body | tree.ExternalBody))
        by_name = {part.name.key: part for part in inner}
        for child in body.bodies:
            self._enter((*path, child.name.lower()), child, by_name[child.name.lower()])

    def of(self, transition: Transition) -> OutlinedTransition:
        return self._written[transition]

    def written(self, path: BodyPath) -> list[OutlinedTransition]:
        return list(map(self.of, self.bodies[path].transitions))

    def items(self, path: BodyPath) -> dict[str, Item]:
        """All of a body but its transitions and what its inner bodies hold, by lower-case subject."""
        scope, body = self.trees[path], self.bodies[path]
        found = [item for part in _parts(scope) for item in _items(part)]
        for number, each in enumerate(body.initializers, 1):
            subject = "initialize" if number == 1 else f"initialize {number}"
            found.append(Item(subject, each.span, tuple(sorted(self.of(each).parts.items())), True))
        if isinstance(scope, tree.Root):
            found += [item for option in scope.options for item in _items(option)]
            if word := scope.module_class:
                found.append(Item("class of the specification", word.span, word.key, True))
        place = f" of {body.name}" if path else ""
        return {item.subject.lower(): item._replace(subject=item.subject + place) for item in found}


def _parts(scope: BodyTree) -> list[tree.Node]:
    return [] if isinstance(scope, tree.ExternalBody) else scope.parts


def _items(part: tree.Node) -> Iterator[Item]:
    match part:
        case tree.Variables():
            noun = _NOUNS[type(part)]
            yield from (Item(f"{noun} {name.text}", part.type.span, shape(part.type)) for name in part.names)
        case tree.States():
            yield from (Item(f"state {name.text}", name.span, None) for name in part.names)
        case tree.Routine():
            subject = f"{part.heading.kind.key} {part.heading.name.text}"
            if isinstance(part.block, tree.Word) and part.block.key == "forward":
                subject = f"forward {subject}"
            yield Item(subject, part.span, shape(part))
        case tree.Body() | tree.ExternalBody():
            yield Item(f"body {part.name.text}", part.span, (type(part).__name__, part.header.key))
        case tree.DefaultQueue():
            yield Item("default queue", part.span, shape(part), True)
        case tree.Timescale():
            yield Item("timescale", part.span, shape(part))
        case _ if isinstance(part, _Definition):
            yield Item(f"{_NOUNS[type(part)]} {part.name.text}", part.span, shape(part))
