"""`requirements`: what criteria ask of a specification."""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np

from estelle.support.stops import Cause, Stop
from fcce.coverage import Criteria, coverage_model, limits_of, requirement_records, status_counts
from fcce.formats.suite import CriterionRecord, RequirementRecord, as_data
from fcce.keywords import CriterionKeywords
from fcce.results import Result
from fcce.specification import Specification, require_start
from fcce_generators.covering.model import CoverageModel, Subject
from fcce_generators.options import DEFAULT_CRITERION, Options
from fcce_generators.sequences.paths import Extent


class RequirementList(Result):
    """The counts of each criterion. The requirements themselves are described lazily, by iterating."""

    def __init__(self, model: CoverageModel) -> None:
        super().__init__(**limits_of(model))
        self.model = model
        self.criteria = [_counted(subject) for subject in model.subjects]
        for subject in model.subjects:
            if not self.stop and subject.requirements.extent in (Extent.MORE, Extent.AT_LEAST):
                self.stop = Stop(Cause.PATHS, f"not all of {subject.name} was counted", model.options.limit)

    def of(self, criterion: str) -> Iterator[RequirementRecord]:
        """The requirements of one criterion, or none if they could not be counted."""
        subject = next(subject for subject in self.model.subjects if subject.name == criterion)
        if subject.requirements.extent is Extent.EXACT:
            yield from requirement_records(
                subject, np.zeros(subject.requirements.count, np.bool_), "feasible"
            )

    def __iter__(self) -> Iterator[RequirementRecord]:
        return (requirement for criterion in self.criteria for requirement in self.of(criterion.name))

    def data(self) -> dict[str, Any]:
        return {"criteria": as_data(self.criteria, "uncovered")}


def _counted(subject: Subject) -> CriterionRecord:
    count, extent, notes = subject.requirements.count, subject.requirements.extent, subject.requirements.notes
    if extent is not Extent.EXACT:
        words = extent.value if extent is Extent.INFINITE else f"{extent.value} {count:,}"
        return CriterionRecord(name=subject.name, extent=words, notes=notes)
    counts = status_counts(subject, np.zeros(count, np.bool_))
    return CriterionRecord.model_validate(counts | {"covered": None, "missed": None})


def requirements(
    specification: Specification, criteria: Criteria = DEFAULT_CRITERION, **options: Unpack[CriterionKeywords]
) -> RequirementList:
    model = coverage_model(specification.for_tests(), criteria, Options.of(options))
    require_start(model.graph.space)
    return RequirementList(model)
