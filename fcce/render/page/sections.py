"""The sections of a report. Each is a function that fills in a template of the same name."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from estelle.runtime.steps import Step
from fcce.formats.charts import lifeline_name, lifelines, marks
from fcce.formats.timing import Timings
from fcce.mutation.results import Mutation
from fcce.render.drawings.tree import Tree
from fcce.render.page.evidence import Evidence
from fcce.render.page.figures import figures, node_details, shortened
from fcce.render.page.source import MOST_DESCRIBED, is_described, source_lines
from fcce.wording import counted
from fcce_generators.criteria.graph import EveryEdge
from fcce_generators.mutation.comparison import Verdict

_LONGEST_LABEL = 90
_MOST_OF_A_VERDICT = 500


class PageSection(NamedTuple):
    name: str
    """Its anchor, and its template: `templates/NAME.html.jinja`."""
    title: str
    values: dict[str, Any]
    omissions: Sequence[str] = ()
    """What it leaves out, and which command shows that."""


def coverage(evidence: Evidence) -> PageSection:
    omissions = [
        f"{c.name}: the first {len(c.uncovered):,} of {lacking:,} uncovered requirements are listed."
        for c in evidence.criteria
        if (lacking := (c.requirements or 0) - (c.covered or 0)) > len(c.uncovered)
    ]
    values = {"criteria": evidence.criteria, "complaints": evidence.complaints}
    return PageSection("coverage", "Coverage", values, omissions)


def findings(evidence: Evidence) -> PageSection:
    analysis, is_partial = evidence.analysis, evidence.model.graph.is_partial
    searched = f"Only {counted(analysis.configurations, 'configuration')} were searched for findings"
    ending = "." if analysis.partial else "; `fcce explore` goes on."
    omissions = [searched + ending] if is_partial else []
    return PageSection("findings", "Findings", {"analysis": analysis, "is_partial": is_partial}, omissions)


def source(evidence: Evidence) -> PageSection:
    omissions = [
        f"{each.subject.name} has over {MOST_DESCRIBED:,} requirements, too many to colour the source."
        for each in evidence.measured
        if not is_described(each)
    ]
    return PageSection("source", "Source", {"lines": source_lines(evidence)}, omissions)


def graph(evidence: Evidence) -> PageSection:
    edges = evidence.edges.subject.requirements
    assert isinstance(edges, EveryEdge)
    tree, count = Tree(edges.view), edges.view.digraph.node_count
    drawn = f"The tree shows {len(tree.nodes):,} of {counted(count, 'configuration')}"
    omissions = [f"{drawn}; `fcce tree --from c{number}` goes on." for number in tree.frontier[:1]]
    values = {"figures": list(figures(evidence, tree)), "nodes": node_details(evidence, tree)}
    return PageSection("graph", "Graph", values, omissions)


def sequences(evidence: Evidence) -> PageSection:
    numbers, timings = dict[Step, int](), Timings()
    charts = [
        {
            **{name: getattr(chart, name) for name in ("size", "remark", "is_whole", "is_legal")},
            "name": chart.walk.id,
            "start": chart.configurations[0],
            "steps": [numbers.setdefault(arc.step, len(numbers)) for arc in chart.walk.arcs(chart.shown)],
            "targets": chart.configurations[1:],
            "timing": {at: text for at, text in timings.remarks(chart.walk).items() if at < chart.shown},
        }
        for chart in (*evidence.examples, *evidence.charts)
    ]
    shown = [list(marks(step)) for step in numbers]
    # Properties have a program of their own, whose instances are the same only by name.
    names = list(dict.fromkeys(map(lifeline_name, lifelines(e for step in shown for e in step))))
    places = {name: place for place, name in enumerate(names)}
    steps = [
        [
            [
                e.kind,
                places[lifeline_name(e.source)],
                places[lifeline_name(e.target)],
                shortened(e.text, _LONGEST_LABEL),
            ]
            for e in step
        ]
        for step in shown
    ]
    data = {"lifelines": names, "steps": steps, "charts": charts}
    return PageSection("sequences", "Sequences", {"data": data}, _omitted_steps(evidence))


def _omitted_steps(evidence: Evidence) -> list[str]:
    charts, told = evidence.charts, []
    if len(charts) < evidence.sequence_count:
        told.append(f"The first {len(charts):,} of {evidence.sequence_count:,} sequences are charted.")
    if cut := [chart for chart in charts if not chart.is_whole]:
        told.append(f"Charts stop at step {cut[0].shown:,}, which cuts {len(cut):,} short.")
    source = "" if isinstance(evidence.traces, list) else " `fcce gen` writes them all."
    return [f"{' '.join(told)} Coverage counts every step.{source}"] if told else []


def mutants(mutation: Mutation) -> PageSection:
    omissions = [
        f"The first {_MOST_OF_A_VERDICT} of {count:,} {verdict} mutants are listed; `fcce mutate` shows all."
        for verdict in Verdict
        if verdict is not Verdict.KILLED and (count := len(mutation.having(verdict))) > _MOST_OF_A_VERDICT
    ]
    return PageSection("mutation", "Mutants", {"mutation": mutation, "most": _MOST_OF_A_VERDICT}, omissions)


SECTIONS: list[Callable[[Evidence], PageSection]] = [coverage, findings, source, graph, sequences]
