"""The declarations of a text, nested as they are written."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from estelle.support.diagnostics import Span
from estelle.syntax import tree


class Symbol(NamedTuple):
    name: Span
    kind: str
    """A SymbolKind of the Language Server Protocol."""
    whole: Span
    children: list[Symbol]


def outline(nodes: Iterable[tree.Node]) -> list[Symbol]:
    return [symbol for node in nodes for symbol in _symbols(node)]


def _symbols(node: tree.Node) -> Iterator[Symbol]:
    def named(word: tree.Word, kind: str, parts: Iterable[tree.Node] = ()) -> Symbol:
        return Symbol(word.span, kind, node.span, outline(parts))

    match node:
        case tree.Root():
            yield named(node.name, "Module", node.parts)
        case tree.Channel():
            yield named(
                node.name, "Interface", (each for group in node.groups for each in group.interactions)
            )
        case tree.Interaction():
            yield named(node.name, "Event")
        case tree.Header():
            yield named(node.name, "Struct", node.parts)
        case tree.Body() | tree.ExternalBody():
            yield named(node.name, "Class", getattr(node, "parts", ()))
        case tree.ConstantDefinition():
            yield named(node.name, "Constant")
        case tree.TypeDefinition():
            yield named(node.name, "TypeParameter")
        case tree.Variables():
            yield from (
                named(word, "Field" if isinstance(node, tree.Points) else "Variable") for word in node.names
            )
        case tree.States():
            yield from (named(word, "EnumMember") for word in node.names)
        case tree.StateSet():
            yield named(node.name, "Enum")
        case tree.Routine():
            yield named(node.heading.name, "Function", getattr(node.block, "declarations", ()))
        case tree.Transition(name=tree.Word() as name):
            yield named(name, "Method", node.declarations)
        case tree.Transition(clauses=[first, *_]):
            yield Symbol(first.span, "Method", node.span, outline(node.declarations))
        case tree.Require() | tree.Cover():
            yield named(node.name, "Property")
