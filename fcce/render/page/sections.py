"""The sections of a report. Each is a function that fills in a template of the same name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from estelle.support.options import options_of
from fcce.formats.names import spell_sequence
from fcce.mutation.results import Mutation, Tried
from fcce.render.drawings.tree import Tree
from fcce.render.page.charts import chart_data
from fcce.render.page.commands import command
from fcce.render.page.evidence import MOST_STEPS, Evidence
from fcce.render.page.figures import figures, node_details
from fcce.render.page.source import MOST_DESCRIBED, is_described, source_lines
from fcce.wording import counted, spell_stop
from fcce_generators.criteria.graph import EveryEdge
from fcce_generators.mutation.verdicts import Verdict
from fcce_generators.options import Options

_MOST_OF_A_VERDICT = 500
_SURVIVING = Verdict.LIVE, Verdict.UNKNOWN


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
    analysis = evidence.analysis
    searched = f"Only {counted(analysis.configurations, 'configuration')} were searched for findings"
    omissions = [f"{searched}: {spell_stop(analysis.stop)}."] if analysis.stop else []
    return PageSection(
        "findings", "Findings", {"analysis": analysis, "search": evidence.findings_search}, omissions
    )


def source(evidence: Evidence) -> PageSection:
    omissions = [
        f"{each.subject.name} has over {MOST_DESCRIBED:,} requirements, too many to colour the source."
        for each in evidence.measured
        if not is_described(each)
    ]
    survivors = defaultdict(list)
    for verdict in _SURVIVING:
        for place, (mutant, _) in enumerate(evidence.mutation.having(verdict) if evidence.mutation else ()):
            survivors[mutant.line].append((mutant.id, place < _MOST_OF_A_VERDICT))
    return PageSection(
        "source", "Source", {"lines": source_lines(evidence), "survivors": survivors}, omissions
    )


def graph(evidence: Evidence) -> PageSection:
    edges = evidence.edges.subject.requirements
    assert isinstance(edges, EveryEdge)
    tree, count = Tree(edges.view), edges.view.digraph.node_count
    draw_from = command("tree", evidence.specification, view=evidence.model.options.view) + " --from"
    drawn = f"The tree shows {len(tree.nodes):,} of {counted(count, 'configuration')}"
    omissions = [f"{drawn}; `{draw_from} c{number}` goes on." for number in tree.frontier[:1]]
    values = {"figures": list(figures(evidence, tree)), "nodes": node_details(evidence, tree)}
    return PageSection(
        "graph", "Graph", values | {"table": evidence.configurations, "draw_from": draw_from}, omissions
    )


def sequences(evidence: Evidence) -> PageSection:
    charts, told = evidence.charts, []
    if len(charts) < evidence.sequence_count:
        told.append(f"{len(charts):,} of {evidence.sequence_count:,} sequences are charted.")
    if not all(chart.is_whole for chart in charts):
        told.append(f"No sequence fits whole, so the chart stops at step {MOST_STEPS:,}.")
    if told:
        told.append("Coverage counts every step.")
    if told and not isinstance(evidence.traces, list):
        usual, model = options_of(Options), evidence.model
        options = {name: value for name, value in vars(model.options).items() if value != usual[name].default}
        criteria = [subject.name for subject in model.subjects]
        lines = [each.span.phrase for each in evidence.specification.stated("cover")]
        generating = command(
            "gen", evidence.specification, "-o", "suite.json", criteria=criteria, property=lines, **options
        )
        told.append(f"`{generating}` writes them all.")
    return PageSection(
        "sequences", "Sequences", {"data": chart_data(evidence)}, [" ".join(told)] if told else []
    )


def terms(_evidence: Evidence) -> PageSection:
    return PageSection("terms", "Terms", {})


def mutants(evidence: Evidence, mutation: Mutation) -> PageSection:
    showing = command(
        "mutate", evidence.specification, *evidence.file_names, strategy=mutation.strategy, show="all"
    )
    omissions = [
        f"The first {_MOST_OF_A_VERDICT} of {count:,} {verdict} mutants are listed; `{showing}` shows all."
        for verdict in Verdict
        if verdict is not Verdict.KILLED and (count := len(mutation.having(verdict))) > _MOST_OF_A_VERDICT
    ]
    groups: dict[str, list[Tried]] = defaultdict(list)
    for tried in mutation.having(Verdict.LIVE)[:_MOST_OF_A_VERDICT]:
        groups[spell_sequence(killing) if (killing := tried.outcome.killing) else ""].append(tried)
    largest_first = sorted(groups.items(), key=lambda group: -len(group[1]))
    values = {"mutation": mutation, "most": _MOST_OF_A_VERDICT, "groups": largest_first}
    return PageSection("mutation", "Mutants", values, omissions)


SECTIONS: list[Callable[[Evidence], PageSection]] = [coverage, findings, source, graph, sequences, terms]
