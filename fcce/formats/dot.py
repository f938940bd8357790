"""The DOT language, as Graphviz reads it. Only nodes, edges and their labels are kept."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from itertools import pairwise, product
from typing import NamedTuple, NoReturn

from estelle.support.diagnostics import Diagnostic, Source, SourceError, Span

MAX_CHARACTERS = 50_000_000
MAX_NESTING = 100
"""Levels of subgraphs."""
MAX_EDGES = 2_000_000
"""An edge between two subgraphs stands for one between each two of their nodes."""

_TOKEN = re.compile(
    r"""(?:[ \t\r\n\f\v\ufeff]++|/\*.*?\*/|(?://|\#)[^\n]*+)*+(?:
      (?P<quoted>"(?:[^"\\]++|\\.)*+")
    | (?P<mark>->|--|[][{}=;,:+])
    | (?P<word>[A-Za-z_\x80-\U0010ffff][\w\x80-\U0010ffff]*+)
    | (?P<number>-?(?:\.\d++|\d++\.?\d*+))
    | (?P<html><)
    | (?P<end>\Z)
    | (?P<stray>.))""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset(["strict", "graph", "digraph", "subgraph", "node", "edge"])
_NAMES = frozenset(["quoted", "word", "number", "html"])
_ANGLES = re.compile("[<>]")
_LINE_BREAK = re.compile(r"<(?:br\b[^<>]*|/tr\s*)>", re.IGNORECASE)
_ESCAPE_OR_ENTITY = re.compile(r"\\(.)|&#?\w{1,32};", re.DOTALL)
_ESCAPES = {'"': '"', "\\": "\\", "n": "\n", "l": "\n", "r": "\n"}
_EXAMPLE = 'a machine reads: digraph { __start0 -> s0; s0 -> s1 [label="input/output"]; }'


class DotText(NamedTuple):
    """An identifier or a label, without its quotes or outer angle brackets."""

    written: str = ""
    is_html: bool = False

    def lines(self, **names: str) -> list[str]:
        r"""What a drawing shows. `names` has what escapes such as \N stand for."""

        def meaning(match: re.Match[str]) -> str:
            return (_ESCAPES | names).get(match[1], match[0]) if match[1] else unescape(match[0])

        if self.is_html:
            text = unescape(re.sub("<[^<>]*>", "", _LINE_BREAK.sub("\n", re.sub(r"\s+", " ", self.written))))
        else:
            text = _ESCAPE_OR_ENTITY.sub(meaning, self.written)
        return [line.strip() for line in text.split("\n") if line.strip()]


class DotEdge(NamedTuple):
    tail: str
    head: str
    label: DotText
    span: Span


@dataclass
class DotGraph:
    nodes: dict[str, DotText | None] = field(default_factory=dict)
    """Each with its label, in the order of the text."""
    edges: list[DotEdge] = field(default_factory=list)
    merged: list[DotEdge] = field(default_factory=list)
    """Those that a later edge replaced, in a strict graph or by its `key`."""


@dataclass
class _Subgraph:
    defaults: dict[str, DotText]
    """The label of a new `node` or `edge`."""
    members: dict[str, None] = field(default_factory=dict)
    named: dict[str, _Subgraph] = field(default_factory=dict)


def read_dot(source: Source) -> DotGraph:
    """One directed graph. Raises SourceError."""
    if len(source.text) > MAX_CHARACTERS:
        refuse(Span(source, 0, 0), f"the text is longer than the limit of {MAX_CHARACTERS:,} characters")
    return _DotParser(source).graph()


def refuse(span: Span, message: str, hint: str = "") -> NoReturn:
    raise SourceError(Diagnostic(span, message, hint))


def _tokens(source: Source) -> Iterator[tuple[str, int, int]]:
    text, end = source.text, 0
    while match := _TOKEN.match(text, end):
        kind = match.lastgroup or ""
        start, end = match.span(kind)
        if kind == "html":
            end = _end_of_html(Span(source, start, end))
        elif kind == "mark" or (kind == "word" and match[kind].lower() in _KEYWORDS):
            kind = match[kind].lower()
        elif kind in ("word", "stray") and (odd := [c for c in match[kind] if not c.isprintable()]):
            hint = f"this holds the invisible character U+{ord(odd[0]):04X}"
            refuse(Span(source, start, end), "this cannot be read as DOT", hint)
        yield kind, start, end


def _end_of_html(opening: Span) -> int:
    depth = 0
    for angle in _ANGLES.finditer(opening.source.text, opening.start):
        depth += 1 if angle[0] == "<" else -1
        if not depth:
            return angle.end()
    refuse(opening, "this HTML label is never closed")


class _DotParser:
    """Recursive descent, with one token in hand."""

    def __init__(self, source: Source) -> None:
        self._source, self._tokens, self._graph = source, _tokens(source), DotGraph()
        self._kind, self._start, self._end = next(self._tokens)
        self._is_strict = False
        self._places: dict[tuple[str, str, object], int] = {}

    def graph(self) -> DotGraph:
        self._is_strict = self._take("strict")
        if self._kind == "graph":
            refuse(self._span, "this graph is undirected; a Mealy machine is a digraph")
        self._expect("digraph")
        if self._kind in _NAMES:
            self._name()
        self._statements([_Subgraph({})])
        if self._kind in ("strict", "graph", "digraph"):
            refuse(self._span, "a second graph starts here; keep one in a file")
        self._expect("end")
        return self._graph

    @property
    def _span(self) -> Span:
        return Span(self._source, self._start, self._end)

    def _take(self, kind: str) -> bool:
        if is_next := self._kind == kind:
            self._kind, self._start, self._end = next(self._tokens)
        return is_next

    def _expect(self, kind: str) -> None:
        if not self._take(kind):
            wanted = {"end": "the end of the file", "name": "a name"}.get(kind, f"`{kind}`")
            refuse(self._span, f"this cannot be read as DOT: expected {wanted}", _EXAMPLE)

    def _name(self) -> DotText:
        kind, text = self._kind, self._source.text[self._start : self._end]
        self._expect(kind if kind in _NAMES else "name")
        if kind not in ("quoted", "html"):
            return DotText(text)
        pieces = [text[1:-1]]
        while self._take("+"):
            pieces.append(self._source.text[self._start + 1 : self._end - 1])
            self._expect("quoted")
        text = "".join(pieces)
        if kind == "quoted" and "\\\n" in text:  # A backslash joins a line to the next.
            text = re.sub(r"(\\\\)|\\\n", lambda match: match[1] or "", text)
        return DotText(text, kind == "html")

    def _attributes(self) -> dict[str, DotText]:
        found = {}
        while self._take("["):
            while not self._take("]"):
                key = self._name().written.lower()
                found[key] = self._name() if self._take("=") else DotText()
                _ = self._take(",") or self._take(";")
        return found

    def _statements(self, scopes: list[_Subgraph]) -> None:
        if len(scopes) > 1 + MAX_NESTING:
            refuse(self._span, f"subgraphs nest deeper than the limit of {MAX_NESTING}")
        self._expect("{")
        while not self._take("}"):
            if (kind := self._kind) in ("graph", "node", "edge"):
                self._take(kind)
                if (label := self._attributes().get("label")) is not None:
                    scopes[-1].defaults[kind] = label
            else:
                self._nodes_or_edges(scopes)
            self._take(";")

    def _nodes_or_edges(self, scopes: list[_Subgraph]) -> None:
        span, first = self._span, self._name() if self._kind in _NAMES else None
        if first and self._take("="):
            self._name()
            return
        ends = [self._nodes(scopes, first)]
        while self._take("->"):
            ends.append(self._nodes(scopes))
        if self._kind == "--":
            refuse(self._span, "an edge of a digraph is written `->`")
        attributes = self._attributes()
        if first and len(ends) == 1 and "label" in attributes:
            self._graph.nodes.update(dict.fromkeys(ends[0], attributes["label"]))
        for tails, heads in pairwise(ends):
            if len(self._graph.edges) + len(self._graph.merged) + len(tails) * len(heads) > MAX_EDGES:
                refuse(span, f"with this, there are more than the limit of {MAX_EDGES:,} edges")
            for tail, head in product(tails, heads):
                label = attributes.get("label") or _default(scopes, "edge") or DotText()
                self._add(DotEdge(tail, head, label, span), attributes)

    def _add(self, edge: DotEdge, attributes: dict[str, DotText]) -> None:
        edges, key = self._graph.edges, True if self._is_strict else attributes.get("key")
        place = self._places.setdefault((edge.tail, edge.head, key), len(edges)) if key else len(edges)
        if place == len(edges):
            edges.append(edge)
        elif "label" in attributes:
            self._graph.merged.append(edges[place])
            edges[place] = edge
        else:
            self._graph.merged.append(edge)

    def _nodes(self, scopes: list[_Subgraph], first: DotText | None = None) -> list[str]:
        """One end of an edge: a subgraph, or nodes with commas between them."""
        if first is None and self._kind in ("subgraph", "{"):
            inner = _Subgraph({})
            if self._take("subgraph") and self._kind in _NAMES:
                inner = scopes[-1].named.setdefault(self._name().written, inner)
            self._statements([*scopes, inner])
            return list(inner.members)
        nodes = [self._node(scopes, first or self._name())]
        while self._take(","):
            nodes.append(self._node(scopes, self._name()))
        return nodes

    def _node(self, scopes: list[_Subgraph], name: DotText) -> str:
        while self._take(":"):  # A port only says where an edge is drawn.
            self._name()
        node = name.written if name.is_html else name.written.replace('\\"', '"')
        if node not in self._graph.nodes:
            self._graph.nodes[node] = _default(scopes, "node")
        for scope in scopes[1:]:
            scope.members[node] = None
        return node


def _default(scopes: list[_Subgraph], kind: str) -> DotText | None:
    return next((scope.defaults[kind] for scope in reversed(scopes) if kind in scope.defaults), None)
