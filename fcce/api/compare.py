"""`compare`: what each criterion costs, and how much of the others its suite covers."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, Unpack

from fcce.coverage import Criteria, coverage_model, criterion_record, limits_of
from fcce.formats.suite import CriterionRecord
from fcce.keywords import CriterionKeywords, MutationKeywords
from fcce.mutation.campaign import Campaign
from fcce.mutation.results import Tally
from fcce.mutation.trial import Finish
from fcce.results import Result
from fcce.specification import Specification, require_start
from fcce.suites import Suite
from fcce_generators.covering import generation
from fcce_generators.covering.model import CoverageModel, Subject
from fcce_generators.criteria import CRITERIA
from fcce_generators.mutation.verdicts import Verdict
from fcce_generators.options import MutationOptions, Options

DEFAULT_CRITERIA = [
    "all-configurations",
    "all-transitions",
    *(c.name for c in CRITERIA.values() if c.is_textual),
]
"""All but the path criteria, which most graphs have too many paths for."""
_COUNTS = {"name", "requirements", "covered", "missed", "infeasible", "unknown", "excluded"}
_SHARES = ("covered", "coverage", "coverage_without_unknown")


@dataclass
class Entrant:
    """One criterion, with the suite that was made for it alone."""

    suite: Suite
    covers: dict[str, CriterionRecord] = field(repr=False)
    """What that suite meets of each criterion, its own too."""
    mutation: Tally | None = None
    """What became of the mutants under that suite, if they were run."""

    @property
    def criterion(self) -> CriterionRecord:
        return self.suite.criteria[0]

    def data(self) -> dict[str, Any]:
        suite, mutation = self.suite, {"mutation": self.mutation.data()} if self.mutation else {}
        covers = {name: {key: getattr(each, key) for key in _SHARES} for name, each in self.covers.items()}
        size = {"sequences": len(suite), "steps": suite.step_count, "optimal": suite.header.optimal}
        return self.criterion.model_dump(include=_COUNTS) | size | {"covers": covers} | mutation


class Comparison(Result):
    def __init__(self, specification: Specification, model: CoverageModel) -> None:
        require_start(model.graph.space)
        self.contenders = [_entrant(specification, model, subject) for subject in model.subjects]
        super().__init__(**limits_of(model))
        self._specification, self._unspecified = specification, model.options.unspecified

    def run_mutants(self, **options: Unpack[MutationKeywords]) -> None:
        """Give each contender its mutation score, from one run of the mutants."""
        campaign = Campaign(
            self._specification, MutationOptions.of({"unspecified": self._unspecified, **options})
        )
        finishes = campaign.run(campaign.chosen(), [each.suite.walks for each in self.contenders]).values()
        first = 0
        for each in self.contenders:
            places, first = range(first, first + len(each.suite)), first + len(each.suite)
            each.mutation = Tally.of(_verdict_within(finish, places) for finish in finishes)
        self.stop = self.stop or campaign.stop

    def data(self) -> dict[str, Any]:
        return {"criteria": [each.data() for each in self.contenders]}


def _verdict_within(finish: Finish, places: range) -> Verdict:
    if any(place in places for place in finish.killers):
        return Verdict.KILLED
    if any(place in places for place in finish.undecided):
        return Verdict.UNKNOWN
    if finish.killers or finish.killing:
        return Verdict.LIVE
    # Only another suite's sequence left it unknown, if the search found what it alone can do.
    return finish.verdict if finish.difference is None else Verdict.EXTENDING


def _entrant(specification: Specification, model: CoverageModel, subject: Subject) -> Entrant:
    alone = copy(model)
    alone.subjects = [subject]
    generated = generation.generate(alone)
    covers = {}
    for other in model.subjects:
        model.graph.space.watch.announce(f"scoring the suite of {subject.name} for {other.name}")
        met = generation.covered_by(model, other, generated)
        covers[other.name] = criterion_record(other, met)
    return Entrant(Suite.generated(specification, alone, generated), covers)


def compare(
    specification: Specification, criteria: Criteria = DEFAULT_CRITERIA, **options: Unpack[CriterionKeywords]
) -> Comparison:
    """Generate a suite for each criterion, all on one graph, and score it for the others."""
    specification = specification.for_tests()
    return Comparison(specification, coverage_model(specification, criteria, Options.of(options)))
