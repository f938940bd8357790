"""The section of a report that shows the mutants which its sequences leave alive."""

from typing import Any

from fcce.api.mutate import mutate
from fcce.api.report import Report
from fcce.render.page.sections import Section
from generators.mutation.comparison import Verdict

_MOST_OF_A_VERDICT = 500


def add_mutants(report: Report, **options: Any) -> None:
    """The keywords are the fields of MutationOptions."""
    evidence = report.evidence
    traces = evidence.files if evidence.suite is None else evidence.suite
    mutation = mutate(
        evidence.specification, traces, unspecified=evidence.study.options.unspecified, **options
    )
    evidence.stopped = evidence.stopped or mutation.stopped
    omissions = (
        f"The first {_MOST_OF_A_VERDICT} of {count:,} {verdict} mutants are listed; `fcce mutate` shows all."
        for verdict in Verdict
        if verdict is not Verdict.KILLED and (count := len(mutation.having(verdict))) > _MOST_OF_A_VERDICT
    )
    values = {"mutation": mutation, "most": _MOST_OF_A_VERDICT}
    report.sections.insert(1, Section("mutation", "Mutants", values, tuple(omissions)))
