"""The sections of a report. Each is a function that fills in a template of the same name."""

from collections.abc import Callable
from typing import Any, NamedTuple

from estelle.runtime.steps import Step
from fcce.render.charts import events, lifeline_name, lifelines
from fcce.render.drawings.tree import tree_of
from fcce.render.page.evidence import Evidence
from fcce.render.page.figures import figures, node_details, shortened
from fcce.render.page.source import MOST_DESCRIBED, is_described, source_lines
from fcce.wording import counted
from generators.criteria.graph import Edges

_LONGEST_LABEL = 90


class Section(NamedTuple):
    name: str
    """Its anchor, and its template: `templates/NAME.html.jinja`."""
    title: str
    values: dict[str, Any]
    omissions: tuple[str, ...] = ()
    """What it leaves out, and where that can be had."""


def coverage(evidence: Evidence) -> Section:
    omissions = (
        f"{c.name}: the first {len(c.uncovered):,} of {lacking:,} uncovered requirements are listed."
        for c in evidence.criteria
        if (lacking := (c.requirements or 0) - (c.covered or 0)) > len(c.uncovered)
    )
    values = {"criteria": evidence.criteria, "complaints": evidence.complaints}
    return Section("coverage", "Coverage", values, tuple(omissions))


def findings(evidence: Evidence) -> Section:
    analysis, is_partial = evidence.analysis, evidence.study.graph.is_partial
    searched = f"Only {counted(analysis.configurations, 'configuration')} were searched for findings"
    omissions = (searched + ("." if analysis.partial else "; `fcce explore` goes on."),) * is_partial
    return Section("findings", "Findings", {"analysis": analysis, "is_partial": is_partial}, omissions)


def source(evidence: Evidence) -> Section:
    omissions = (
        f"{each.subject.name} has over {MOST_DESCRIBED:,} requirements, too many to colour the source."
        for each in evidence.measured
        if not is_described(each)
    )
    return Section("source", "Source", {"lines": source_lines(evidence)}, tuple(omissions))


def graph(evidence: Evidence) -> Section:
    edges = evidence.edges.subject.requirements
    assert isinstance(edges, Edges)
    tree, count = tree_of(edges.view), edges.view.digraph.node_count
    drawn = f"The tree shows {len(tree.nodes):,} of {counted(count, 'configuration')}"
    omissions = [f"{drawn}; `fcce tree --from c{number}` goes on." for number in tree.frontier[:1]]
    values = {"figures": list(figures(evidence, tree)), "nodes": node_details(evidence, tree)}
    return Section("graph", "Graph", values, tuple(omissions))


def sequences(evidence: Evidence) -> Section:
    walks = evidence.walks
    numbers: dict[Step, int] = {}
    charts = [
        {
            **{
                name: getattr(walk, name)
                for name in ("name", "size", "start", "remark", "is_whole", "is_legal")
            },
            "steps": [numbers.setdefault(step, len(numbers)) for step, _ in walk.moves],
            "targets": [target for _, target in walk.moves],
        }
        for walk in walks
    ]
    shown = [list(events(step)) for step in numbers]
    places = {line: place for place, line in enumerate(lifelines(e for step in shown for e in step))}
    steps = [
        [[e.kind, places[e.source], places[e.target], shortened(e.text, _LONGEST_LABEL)] for e in step]
        for step in shown
    ]
    data = {"lifelines": list(map(lifeline_name, places)), "steps": steps, "charts": charts}
    return Section("sequences", "Sequences", {"data": data}, _omitted_steps(evidence))


def _omitted_steps(evidence: Evidence) -> tuple[str, ...]:
    walks = evidence.walks
    cut = [walk for walk in walks if not walk.is_whole]
    told = [
        len(walks) < evidence.sequence_count
        and f"The first {len(walks):,} of {evidence.sequence_count:,} sequences are charted.",
        cut and f"Charts stop at step {len(cut[0].moves):,}, which cuts {len(cut):,} short.",
    ]
    sentences = [each for each in told if isinstance(each, str)]
    rest = ["Coverage counts every step.", *["`fcce gen` writes them all."] * (evidence.suite is not None)]
    return (" ".join(sentences + rest),) if sentences else ()


SECTIONS: list[Callable[[Evidence], Section]] = [coverage, findings, source, graph, sequences]
