"""`report`: one page, which needs no other file and no network."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Unpack

from markupsafe import Markup

from fcce.api.mutate import mutate
from fcce.api.verify import Verification, verify
from fcce.coverage import Criteria, apart_from_mutation, coverage_model, limits_of
from fcce.files import PathLike, replacing
from fcce.formats.suite import as_data
from fcce.keywords import CriterionKeywords, MutationKeywords
from fcce.records import settings_record
from fcce.render.page.evidence import PROPERTY, Evidence
from fcce.render.page.sections import SECTIONS, PageSection, mutants
from fcce.results import Result
from fcce.specification import Specification
from fcce.templating import render
from fcce.traces.sources import Traces, trace_files
from fcce_generators.options import DEFAULT_CRITERION, Options


@dataclass(repr=False)
class Report(Result):
    evidence: Evidence
    sections: list[PageSection]
    """More can be added before the page is made."""
    verification: Verification | None = None

    @property
    def omissions(self) -> list[str]:
        return [omission for section in self.sections for omission in section.omissions]

    def html(self) -> str:
        evidence = self.evidence
        settings = settings_record(evidence.specification, evidence.model.options)
        return render(
            "page",
            report=self,
            settings=settings.model_dump(mode="json", exclude_defaults=True, exclude={"purposes"}),
            sections=[(each, Markup(render(each.name, **each.values))) for each in self.sections],
            style=_asset("page.css"),
            scripts=[_asset("graph.js"), _asset("charts.js")],
        )

    def save(self, path: PathLike) -> None:
        page = self.html()
        with replacing(path) as file:
            file.write(page)

    def data(self) -> dict[str, Any]:
        evidence = self.evidence
        return {
            "criteria": as_data(evidence.criteria),
            "sequences": evidence.sequence_count,
            "steps": evidence.step_count,
            "impossible": evidence.impossible,
            "analysis": evidence.analysis.to_json(),
            "omissions": self.omissions,
            **({"properties": self.verification.data()["properties"]} if self.verification else {}),
        }


def _asset(name: str) -> Markup:
    return Markup(files("fcce").joinpath("templates", name).read_text(encoding="utf-8"))


def report(
    specification: Specification,
    traces: Traces | None = None,
    criteria: Criteria = DEFAULT_CRITERION,
    *,
    mutation: MutationKeywords | None = None,
    **options: Unpack[CriterionKeywords],
) -> Report:
    """Report on the traces, or without any, on a generated suite.

    The criterion `mutation` adds the mutants that survive, and `mutation` holds the options for that.
    """
    given = None if traces is None else trace_files(traces)
    asked, specification = specification, specification.for_tests(given or ())
    criteria, has_mutants = apart_from_mutation(criteria)
    if has_mutants and not criteria:
        criteria = DEFAULT_CRITERION
    model = coverage_model(specification, criteria, Options.of(options))
    evidence = Evidence(asked, specification, model, given)
    verification = verify(asked) if asked.stated("require", "cover") else None
    extras = [_properties(evidence, verification)] if verification else []
    if has_mutants:
        replaying: MutationKeywords = {
            "unspecified": model.options.unspecified,
            "max_hidden": model.options.max_hidden,
        }
        evidence.mutation = mutate(specification, evidence.traces, **replaying | (mutation or {}))
        extras.insert(0, mutants(evidence, evidence.mutation))
    model.graph.space.watch.announce("making the page")
    first, *others = (section(evidence) for section in SECTIONS)
    made = Report(evidence, [first, *extras, *others], verification, **limits_of(model))
    made.stop = evidence.stop or next(
        (r.stop for r in (verification, evidence.mutation) if r and r.stop), None
    )
    return made


def _properties(evidence: Evidence, verification: Verification) -> PageSection:
    shown = [each for each in verification.properties if each.trail]
    evidence.add_examples(zip(verification.examples.walks, (each.ending for each in shown), strict=True))
    for walk, each in zip(verification.examples.walks, shown, strict=True):
        assert each.trail
        evidence.configurations.add_trail(walk.space, each.trail, PROPERTY)
    charts = {each.name: number for number, each in enumerate(shown)}
    return PageSection("properties", "Properties", {"verification": verification, "charts": charts})
