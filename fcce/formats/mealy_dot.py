"""Mealy machines in DOT, as model-learning tools write them."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cache
from html import unescape
from operator import itemgetter
from typing import Any, NamedTuple, NoReturn

from pyparsing import ParseBaseException, ParserElement, ParseResults

from estelle.support.diagnostics import Diagnostic, InputError, Source, SourceError, Span, did_you_mean

MAX_CHARACTERS = 500_000
MAX_NESTING = 3
"""Levels of subgraphs. Each doubles the time that the parser takes."""

_QUOTED = r'"(?:[^"\\]|\\.)*+"?'
_BRACKETS = re.compile(rf"{_QUOTED}|/\*.*?(?:\*/|\Z)|(?://|#)[^\n]*|[{{}}<]", re.DOTALL)
_ANGLES = re.compile("[<>]")
_LINE_BREAK = re.compile(r"<(?:br\b[^<>]*|/tr\s*)>", re.IGNORECASE)
_ESCAPES = {'"': '"', "\\": "\\", "n": "\n", "l": "\n", "r": "\n"}

Statement = dict[str, Any]


class MealyEdge(NamedTuple):
    source: str
    input: str
    output: str
    target: str


class MealyMachine(NamedTuple):
    captions: dict[str, str]
    """What a drawing calls each node."""
    start: str
    edges: list[MealyEdge]


class _Arrow(NamedTuple):
    source: str
    target: str
    label: str
    """As written, with its quotes or angle brackets."""
    span: Span


def read_mealy(source: Source, start: str | None = None) -> MealyMachine:
    """`start` names the start state, in place of the file's mark."""
    captions: dict[str, str] = {}
    arrows = list(_arrows(_graph(source), source, captions, ""))
    degrees = Counter(node for arrow in arrows for node in (arrow.source, arrow.target))
    marks, edges = [], list[MealyEdge]()
    for arrow in arrows:
        if arrow.source.lower().startswith("__start") or not (
            _lines(arrow.label) or degrees[arrow.source] > 1
        ):
            marks.append(arrow)
        else:
            edges += (MealyEdge(arrow.source, *exchange, arrow.target) for exchange in _exchanges(arrow))
    if not edges:
        raise InputError(f"{source.name} has no edge with a label of the form input/output")
    used = {node for edge in edges for node in (edge.source, edge.target)} | {mark.target for mark in marks}
    states = {node: caption for node, caption in captions.items() if node in used}
    first = _marked(marks, source) if start is None else _named(start, states)
    return MealyMachine(states, first, list(dict.fromkeys(edges)))


def _refuse(span: Span, message: str, hint: str = "") -> NoReturn:
    raise SourceError(Diagnostic(span, message, hint))


def _marked(marks: list[_Arrow], source: Source) -> str:
    if not marks:
        ways = "add an edge such as __start0 -> s0, or name it with --start"
        raise InputError(f"{source.name} marks no start state; {ways}")
    for mark in marks:
        if mark.target != marks[0].target:
            _refuse(mark.span, "this marks a second start state", "label the edge, or choose with --start")
    return marks[0].target


def _named(name: str, states: dict[str, str]) -> str:
    nodes = [name] if name in states else [node for node, caption in states.items() if caption == name]
    if len(nodes) != 1:
        hint = "" if nodes else did_you_mean(name, [*states, *states.values()])
        raise InputError(f"--start: {len(nodes) or 'no'} states are called {name}" + (hint and f"; {hint}"))
    return nodes[0]


@cache
def _grammar() -> ParserElement:
    """pydot's own entry point prints its errors, and forgets where things stood."""

    def locate(_text: str, offset: int, edges: ParseResults) -> None:
        for edge in edges:
            edge.obj_dict["offset"] = offset

    with warnings.catch_warnings(action="ignore"):  # It uses names that pyparsing has deprecated.
        from pydot.dot_parser import GraphParser
    GraphParser.edge_stmt.add_parse_action(locate)
    return GraphParser.parser


def _graph(source: Source) -> Statement:
    _require_limits(source)
    try:
        graphs = _grammar().parse_string(source.text, parse_all=True)
    except ParseBaseException as error:
        hint = 'a machine reads: digraph { __start0 -> s0; s0 -> s1 [label="input/output"]; }'
        offset = min(error.loc, len(source.text))
        if odd := next((c for c in error.line if not (c.isprintable() or c in "\t\r")), None):
            hint = f"this line holds the invisible character U+{ord(odd):04X}"
        _refuse(Span(source, offset, offset + 1), "this cannot be read as DOT", hint)
    except (TypeError, AttributeError, KeyError, AssertionError) as error:
        # pydot passes attributes on as keywords, where some clash with its own.
        raise InputError(f"{source.name} has an attribute that cannot be read: {error}") from None
    if len(graphs) > 1:
        raise InputError(f"{source.name} holds {len(graphs)} graphs; keep one in a file")
    graph: Statement = graphs[0].obj_dict
    if graph["type"] != "digraph":
        raise InputError(f"{source.name} holds an undirected graph; a Mealy machine is a digraph")
    return graph


def _require_limits(source: Source) -> None:
    text, position, depth = source.text, 0, 0
    if len(text) > MAX_CHARACTERS:
        _refuse(Span(source, 0, 0), f"the text is longer than the limit of {MAX_CHARACTERS:,} characters")
    while match := _BRACKETS.search(text, position):
        position = _end_of_html(text, match.start()) if match[0] == "<" else match.end()
        depth += (match[0] == "{") - (match[0] == "}")
        if depth > 1 + MAX_NESTING:
            _refuse(Span(source, *match.span()), f"subgraphs nest deeper than the limit of {MAX_NESTING}")


def _end_of_html(text: str, start: int) -> int:
    depth = 0
    for angle in _ANGLES.finditer(text, start):
        depth += 1 if angle[0] == "<" else -1
        if not depth:
            return angle.end()
    return len(text)


def _arrows(graph: Statement, source: Source, captions: dict[str, str], label: str) -> Iterator[_Arrow]:
    """In the order of the text, noting nodes on the way. `label` is the default for edges."""
    parts = (
        each for kind in ("nodes", "edges", "subgraphs") for same in graph[kind].values() for each in same
    )
    for part in sorted(parts, key=itemgetter("sequence")):
        attributes = {_text(key).lower(): value or "" for key, value in part["attributes"].items()}
        if part["type"] == "subgraph":
            yield from _arrows(part, source, captions, label)
        elif part["type"] == "edge":
            span = Span(source, part["offset"], part["offset"] + 1)
            if not all(isinstance(end, str) for end in part["points"]):
                _refuse(span, "an edge must join two nodes, not subgraphs")
            tail, head = map(_node, part["points"])
            captions.setdefault(tail, tail)
            captions.setdefault(head, head)
            yield _Arrow(tail, head, attributes.get("label", label), span)
        elif part["name"] == "edge":
            label = attributes.get("label", label)
        elif part["name"] not in ("node", "graph"):
            node, caption = _node(part["name"]), " ".join(_lines(attributes.get("label", "")))
            captions[node] = caption if caption not in ("", "\\N") else captions.get(node, node)


def _node(written: str) -> str:
    """Without the port that may follow it."""
    quoted = re.match(_QUOTED, written, re.DOTALL)
    return _text(quoted[0] if quoted else written if written.startswith("<") else written.partition(":")[0])


def _text(written: str) -> str:
    if written.startswith("<"):
        return unescape(re.sub("<[^<>]*>", "", _LINE_BREAK.sub("\n", re.sub(r"\s+", " ", written[1:-1]))))
    if written.startswith('"'):
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), written[1:-1])
    return written


def _lines(label: str) -> list[str]:
    return [line.strip() for line in _text(label).split("\n") if line.strip()]


def _exchanges(arrow: _Arrow) -> list[tuple[str, str]]:
    """The inputs and outputs that one label stands for."""
    lines = _lines(arrow.label)
    if arrow.label.startswith("<") and len(lines) == 2 and "/" not in lines[0] and lines[1][0] != "/":
        pairs = [(each, lines[1]) for each in lines[0].split(" | ")]
    else:
        lines = lines if lines and all("/" in line for line in lines) else [" ".join(lines)]
        if "/" not in lines[0]:
            _refuse(arrow.span, "this edge has no label of the form input/output")
        pairs = [line.partition(" / " if " / " in line else "/")[::2] for line in lines]
    if not all(given.strip() for given, _ in pairs):
        _refuse(arrow.span, "this edge's label has no input before its /")
    return [(given.strip(), answer.strip()) for given, answer in pairs]
