"""`compare`: what each criterion costs, and how much of the others its suite covers."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from fcce.api.generate import Suite
from fcce.api.mutate import mutation_scores
from fcce.coverage import Criteria, study, why_partial
from fcce.findings import caveats
from fcce.formats import JSON_VERSION
from fcce.formats.suite import CriterionRecord
from fcce.mutation.results import Tally
from fcce.records import criterion_record
from fcce.specification import Specification, require_start
from generators.covering import generation
from generators.covering.model import Study, Subject
from generators.criteria import CRITERIA
from generators.observable.interface import Points
from generators.options import Options

DEFAULT_CRITERIA = [
    "all-configurations",
    "all-transitions",
    *(c.name for c in CRITERIA.values() if c.is_textual),
]
"""All but the path criteria, which most graphs have too many paths for."""
_COUNTS = {"name", "requirements", "covered", "missed", "infeasible", "unknown", "excluded"}


@dataclass(frozen=True)
class Contender:
    """One criterion, with the suite that was made for it alone."""

    suite: Suite
    covers: dict[str, CriterionRecord] = field(repr=False)
    """What that suite meets of each criterion, its own too."""
    mutation: Tally | None = None
    """What became of the mutants under that suite, if they were run."""

    @property
    def criterion(self) -> CriterionRecord:
        return self.suite.header.criteria[0]

    def to_json(self) -> dict[str, Any]:
        covers = {
            name: {
                "covered": each.covered,
                "coverage": each.coverage,
                "coverage_without_unknown": each.coverage_without_unknown,
            }
            for name, each in self.covers.items()
        }
        mutation = {"mutation": self.mutation.to_json()} if self.mutation else {}
        size = {
            "sequences": len(self.suite),
            "steps": self.suite.step_count,
            "optimal": self.suite.header.optimal,
        }
        return self.criterion.model_dump(include=_COUNTS) | size | {"covers": covers} | mutation


class Comparison:
    def __init__(self, specification: Specification, studied: Study) -> None:
        require_start(studied.graph.space)
        self.study = studied
        self.contenders = [_contender(specification, studied, subject) for subject in studied.subjects]
        self.open_points = Points(studied.graph.space).names
        self.caveats = caveats(studied.graph)
        self.stopped = why_partial(studied)
        self._specification = specification

    def run_mutants(self, **options: Any) -> None:
        """Give each contender its mutation score. The keywords are the fields of MutationOptions."""
        suites, unspecified = [each.suite for each in self.contenders], self.study.options.unspecified
        tallies, stopped = mutation_scores(self._specification, suites, unspecified=unspecified, **options)
        self.contenders = [replace(c, mutation=t) for c, t in zip(self.contenders, tallies, strict=True)]
        self.stopped = self.stopped or stopped

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "criteria": [contender.to_json() for contender in self.contenders],
            "open_points": self.open_points,
            "caveats": self.caveats,
            "partial": bool(self.stopped),
            "stopped": self.stopped,
        }


def _contender(specification: Specification, studied: Study, subject: Subject) -> Contender:
    alone = copy(studied)
    alone.subjects = [subject]
    generated = generation.generate(alone)
    covers = {}
    for other in studied.subjects:
        studied.graph.space.watch.announce(f"scoring the suite of {subject.name} for {other.name}")
        met = generation.met_by(studied.graph, other.problem, generated.sequences)
        covers[other.name] = criterion_record(other, met)
    return Contender(Suite(specification, alone, generated), covers)


def compare(
    specification: Specification, criteria: Criteria = DEFAULT_CRITERIA, **options: Any
) -> Comparison:
    """All on one graph. The keywords are the fields of Options."""
    return Comparison(specification, study(specification, criteria, Options(**options)))
