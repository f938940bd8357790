"""Mealy and Moore machines in DOT, as model-learning tools write them."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

from estelle.support.diagnostics import Diagnostic, InputError, OptionError, Source, did_you_mean
from fcce.formats.dot import DotEdge, DotGraph, read_dot, refuse

Slash = Literal["first", "last"]
_MOORE_CAPTION = re.compile(r"\{?(.*?)(?:\||/|\n)(.*?)\}?", re.DOTALL)
"""A state and its output, as a record, around a slash, or on two lines."""
_WHICH_SLASH = "write ` / ` between input and output, or choose with --split first or --split last"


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
    warnings: list[Diagnostic]


def read_mealy(source: Source, start: str | None = None, split: Slash | None = None) -> MealyMachine:
    """`start` names the start state, in place of the file's mark."""
    graph, warnings = read_dot(source), list[Diagnostic]()

    def warn(arrow: DotEdge, message: str, hint: str = "") -> None:
        warnings.append(Diagnostic(arrow.span, message, hint, "warning"))

    for arrow in graph.merged:
        warn(arrow, "this edge is left out: in a strict graph, or with one key, two nodes have one edge")
    marks, arrows = _marks_and_arrows(graph)
    if not arrows:
        raise InputError(f"{source.name} has no edge with a label of the form input/output")
    used = {node for arrow in arrows for node in arrow[:2]} | {mark.head for mark in marks}
    lines = {
        node: label.lines(N=node) if label else [] for node, label in graph.nodes.items() if node in used
    }
    captions = {node: " ".join(lines[node]) or node for node in lines}
    if states := _moore_states(lines, arrows):
        warn(
            arrows[0],
            "this is a Moore machine: each input is answered by the output of the state it leads to",
        )
        captions = {node: caption or node for node, (caption, _) in states.items()}
        found = [(a, each, states[a.head][1]) for a in arrows for each in _lines(a) or _exchanges(a, None)[0]]
    else:
        found = [(arrow, *exchange) for arrow in arrows for exchange in _exchanges(arrow, split)]
        if not split:
            _question_slashes(arrows, found, warn)
    edges: dict[MealyEdge, DotEdge] = {}
    for arrow, given, answer in found:
        if (same := edges.setdefault(MealyEdge(arrow.tail, given, answer, arrow.head), arrow)) is not arrow:
            warn(arrow, f"this edge is left out: it repeats one on line {same.span.line}")
    first = _marked(marks, source) if start is None else _named(start, captions)
    for mark in marks:
        if mark.head != first:
            warn(mark, f"this edge is left out: it has no label, and the start is {captions[first]}")
        elif "/" in "".join(_lines(mark)) or len(_lines(mark)) > 1:
            warn(mark, "this edge only marks the start, so its label is left out")
    return MealyMachine(captions, first, list(edges), warnings)


def _lines(arrow: DotEdge) -> list[str]:
    return arrow.label.lines(T=arrow.tail, H=arrow.head)


def _marks_and_arrows(graph: DotGraph) -> tuple[list[DotEdge], list[DotEdge]]:
    """The edges that mark the start, and the others."""
    degrees = Counter(node for arrow in graph.edges for node in arrow[:2])
    marks, arrows = list[DotEdge](), list[DotEdge]()
    for arrow in graph.edges:
        is_mark = arrow.tail.lower().startswith("__start") or (degrees[arrow.tail] == 1 and not _lines(arrow))
        (marks if is_mark else arrows).append(arrow)
    return marks, arrows


def _moore_states(lines: dict[str, list[str]], arrows: list[DotEdge]) -> dict[str, tuple[str, str]]:
    """Each node's caption and output, if all nodes have an output and some edge has none."""
    matches = {node: _MOORE_CAPTION.fullmatch("\n".join(text)) for node, text in lines.items()}
    if not all(matches.values()) or all(_pairs(arrow, "first") for arrow in arrows):
        return {}
    return {node: (match[1].strip(), " ".join(match[2].split())) for node, match in matches.items() if match}


def _marked(marks: list[DotEdge], source: Source) -> str:
    if not marks:
        ways = "add an edge such as __start0 -> s0, or name it with --start"
        raise InputError(f"{source.name} marks no start state; {ways}")
    for mark in marks:
        if mark.head != marks[0].head:
            refuse(mark.span, "this marks a second start state", "label the edge, or choose with --start")
    return marks[0].head


def _named(name: str, states: dict[str, str]) -> str:
    nodes = [name] if name in states else [node for node, caption in states.items() if caption == name]
    if len(nodes) != 1:
        hint = "" if nodes else did_you_mean(name, [*states, *states.values()])
        raise OptionError("start", f"{len(nodes) or 'no'} states are called {name}", hint)
    return nodes[0]


def _pairs(arrow: DotEdge, split: Slash | None) -> list[tuple[str, str]]:
    """The inputs and outputs that one label stands for, if it has any."""
    lines = _lines(arrow)
    if arrow.label.is_html and len(lines) == 2 and "/" not in lines[0] and lines[1][0] != "/":
        return [(each.strip(), lines[1]) for each in lines[0].split(" | ")]
    lines = lines if all("/" in line for line in lines) else [" ".join(lines)]
    divide = str.rpartition if split == "last" else str.partition
    parts = (divide(line, " / " if " / " in line else "/") for line in lines if "/" in line)
    return [(given.strip(), answer.strip()) for given, _, answer in parts]


def _exchanges(arrow: DotEdge, split: Slash | None) -> list[tuple[str, str]]:
    if not (pairs := _pairs(arrow, split)):
        hint = "a Moore machine is read too, if the label of every node is of the form state|output"
        refuse(arrow.span, "this edge has no label of the form input/output", hint)
    if not all(given for given, _ in pairs):
        hint = _WHICH_SLASH if pairs != _pairs(arrow, "last") else ""
        refuse(arrow.span, "this edge's label has no input before its /", hint)
    return pairs


def _question_slashes(
    arrows: list[DotEdge], found: list[tuple[DotEdge, str, str]], warn: Callable[[DotEdge, str, str], None]
) -> None:
    """A label with several slashes is split at the first, unless there are signs that this is wrong."""
    uses = Counter((arrow.tail, given) for arrow, given, _ in found)
    doubtful = [
        a for a in arrows if a.label.written.count("/") > 1 and _pairs(a, "first") != _pairs(a, "last")
    ]
    for arrow in doubtful:
        is_path = any(re.search(r"\s/\S", line) for line in _lines(arrow) if " / " not in line)
        if is_path or any(uses[arrow.tail, given] > 1 for given, _ in _pairs(arrow, "first")):
            refuse(arrow.span, "this label is ambiguous, since it has more than one /", _WHICH_SLASH)
    if doubtful:
        warn(doubtful[0], "labels with more than one /, such as this, are split at the first", _WHICH_SLASH)
