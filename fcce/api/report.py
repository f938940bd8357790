"""`report`: one page, which needs no other file and no network."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from fcce.coverage import DEFAULT_CRITERION, Criteria, apart_from_mutation, study
from fcce.files import PathLike, replacing
from fcce.formats import JSON_VERSION
from fcce.records import settings_record
from fcce.render.page.evidence import Evidence, generated, scored
from fcce.render.page.sections import SECTIONS, Section
from fcce.specification import Specification
from fcce.templating import render
from fcce.traces.scoring import Traces, trace_files
from generators.options import MAX_HIDDEN, Options


@dataclass(repr=False)
class Report:
    evidence: Evidence
    sections: list[Section]
    """More can be added before the page is made."""

    @property
    def omissions(self) -> list[str]:
        return [omission for section in self.sections for omission in section.omissions]

    def html(self) -> str:
        evidence = self.evidence
        settings = settings_record(evidence.specification, evidence.study.options)
        return render(
            "page",
            evidence=evidence,
            settings=settings.model_dump(mode="json", exclude_defaults=True),
            sections=[(each, Markup(render(each.name, **each.values))) for each in self.sections],
            style=_asset("page.css"),
            scripts=[_asset("graph.js"), _asset("charts.js")],
        )

    def save(self, path: PathLike) -> None:
        page = self.html()
        with replacing(path) as file:
            file.write(page)

    def to_json(self) -> dict[str, Any]:
        evidence = self.evidence
        return {
            "version": JSON_VERSION,
            "criteria": [each.model_dump(mode="json", exclude_none=True) for each in evidence.criteria],
            "sequences": evidence.sequence_count,
            "steps": evidence.step_count,
            "impossible": evidence.impossible,
            "analysis": evidence.analysis.to_json(),
            "omissions": self.omissions,
            "partial": bool(evidence.stopped),
            "stopped": evidence.stopped,
        }


def _asset(name: str) -> Markup:
    return Markup(files("fcce").joinpath("templates", name).read_text(encoding="utf-8"))


def report(
    specification: Specification,
    traces: Traces | None = None,
    criteria: Criteria = DEFAULT_CRITERION,
    *,
    max_hidden: int = MAX_HIDDEN,
    mutation: Mapping[str, Any] | None = None,
    **options: Any,
) -> Report:
    """On the traces, or without any on a generated suite. Further keywords are the fields of Options.

    The criterion `mutation` adds the mutants that survive, and `mutation` holds its MutationOptions.
    """
    given = None if traces is None else trace_files(traces)
    criteria, has_mutants = apart_from_mutation(criteria)
    if has_mutants and not criteria:
        criteria = DEFAULT_CRITERION
    studied = study(specification, criteria, Options(**options))
    evidence = (
        generated(specification, studied)
        if given is None
        else scored(specification, studied, given, max_hidden)
    )
    studied.graph.space.watch.announce("making the page")
    made = Report(evidence, [section(evidence) for section in SECTIONS])
    if has_mutants:
        from fcce.render.page.mutation import add_mutants

        add_mutants(made, max_hidden=max_hidden, **(mutation or {}))
    return made
