"""The specification's lines, highlighted, each with what the sequences did to it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from estelle.runtime.start import running_bodies
from estelle.support.diagnostics import Span
from fcce.render.highlighting import EstelleLexer
from fcce.render.page.evidence import Evidence, Measured
from fcce_generators.covering.model import Status
from fcce_generators.criteria.graph import EveryConfiguration, EveryEdge

MOST_DESCRIBED = 20_000
"""A criterion with more requirements does not colour lines, unless they are edges."""

_STYLES: dict[Any, str] = {
    Comment: "comment",
    Keyword.Constant: "literal",
    Keyword.Type: "type",
    Keyword: "keyword",
    Operator.Word: "keyword",
    Name.Function: "name",
    Name.Builtin: "type",
    Number: "literal",
    String: "literal",
}
Tallies = dict[int, Counter[Status]]
"""For each line, how many of its requirements have each status."""


class SourceLine(NamedTuple):
    tokens: list[tuple[str, str]]
    """Each with its style."""
    status: str
    """covered, partly, missed, unreached, or nothing."""
    covered: int
    required: int
    failure: str


def is_described(measured: Measured) -> bool:
    requirements = measured.subject.requirements
    return isinstance(requirements, EveryEdge | EveryConfiguration) or requirements.count <= MOST_DESCRIBED


def source_lines(evidence: Evidence) -> list[SourceLine]:
    tallies: Tallies = defaultdict(Counter)
    for measured in filter(is_described, evidence.measured):
        for lines, status, count in _placed(measured):
            for line in set(lines):
                tallies[line][status] += count
    transitions = _transition_tallies(evidence)
    failures = {error.line: error.message for error in evidence.analysis.errors}
    return [
        SourceLine(
            tokens,
            _status(tallies[number], transitions[number]),
            tallies[number][Status.COVERED],
            tallies[number][Status.COVERED] + tallies[number][Status.MISSED],
            failures.get(number, ""),
        )
        for number, tokens in enumerate(_highlighted(evidence.specification.model.source.text), 1)
    ]


def _placed(measured: Measured) -> Iterator[tuple[tuple[int, ...], Status, int]]:
    """Lines, with a status and how many requirements there have it. The edges of a step share lines."""
    requirements, statuses = measured.subject.requirements, measured.subject.statuses(measured.covered)
    if isinstance(requirements, EveryEdge):
        steps = requirements.graph.space.steps
        counts = np.bincount(requirements.view.edge_steps.astype(np.int64) * len(Status) + statuses)
        for key in np.flatnonzero(counts).tolist():
            step, status = divmod(key, len(Status))
            lines = tuple(firing.transition.span.line for firing in steps[step])
            yield lines, Status(status), int(counts[key])
    elif not isinstance(requirements, EveryConfiguration):
        for number, status in enumerate(statuses.tolist()):
            yield requirements.describe(number).lines, Status(status), 1


def _transition_tallies(evidence: Evidence) -> Tallies:
    subject, covered = evidence.transitions
    bodies = running_bodies(evidence.model.graph.space.program)
    transitions = (transition for body in bodies for transition in body.transitions)
    tallies: Tallies = defaultdict(Counter)
    for transition, status in zip(transitions, subject.statuses(covered).tolist(), strict=True):
        source, _, end = transition.span
        for line in range(transition.span.line, Span(source, end - 1, end).line + 1):
            tallies[line][Status(status)] += 1
    return tallies


def _status(own: Counter[Status], transitions: Counter[Status]) -> str:
    """A line's own requirements decide, but it is not called covered if its transition never fired."""
    tally = own if own and transitions[Status.COVERED] == transitions.total() else own + transitions
    if tally[Status.MISSED]:
        return "partly" if tally[Status.COVERED] else "missed"
    return "covered" if tally[Status.COVERED] else "unreached" if tally else ""


def _highlighted(text: str) -> list[list[tuple[str, str]]]:
    lines: list[list[tuple[str, str]]] = [[]]
    for _, kind, words in EstelleLexer().get_tokens_unprocessed(text.removesuffix("\n")):
        style = next((style for parent, style in _STYLES.items() if kind in parent), "")
        first, *others = words.split("\n")
        lines[-1].append((style, first))
        lines += [[(style, other)] for other in others]
    return lines
