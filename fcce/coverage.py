"""`requirements`: what criteria ask of a specification."""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from estelle.support.diagnostics import InputError
from fcce.findings import caveats, stop_reason
from fcce.formats.suite import CriterionRecord, RequirementRecord
from fcce.records import requirement_records
from fcce.specification import Specification, require_start
from generators.covering.model import Status, Study, Subject
from generators.criteria import criterion_named
from generators.observable.interface import Points
from generators.options import MUTATION, Options
from generators.sequences import Extent

Criteria = str | Iterable[str]
DEFAULT_CRITERION = "all-transitions"


def study(
    specification: Specification, criteria: Criteria, options: Options, *, salvages: bool = False
) -> Study:
    chosen = dict.fromkeys(map(criterion_named, [criteria] if isinstance(criteria, str) else criteria))
    if not chosen:
        raise InputError("name at least one criterion")
    observed = reduce(or_, (criterion.observes for criterion in chosen))
    return Study(specification.space(observed=observed), list(chosen), options, salvages=salvages)


def apart_from_mutation(criteria: Criteria) -> tuple[list[str], bool]:
    """The others, and whether it was among them."""
    names = [criteria] if isinstance(criteria, str) else list(criteria)
    others = [name for name in names if name.lower() != MUTATION]
    return others, len(others) < len(names)


def why_partial(studied: Study) -> str | None:
    return studied.stopped and stop_reason(studied.graph)


class RequirementList:
    """Counts at once, and the requirements themselves as they are asked for."""

    def __init__(self, studied: Study) -> None:
        self.study = studied
        self.criteria = [_counted(subject) for subject in studied.subjects]
        self.open_points = Points(studied.graph.space).names
        self.caveats = caveats(studied.graph)
        cut_short = (
            s.name for s in studied.subjects if s.requirements.extent in (Extent.MORE, Extent.AT_LEAST)
        )
        self.stopped = why_partial(studied) or next(
            (f"--limit was reached for {name}" for name in cut_short), None
        )

    def of(self, criterion: str) -> Iterator[RequirementRecord]:
        """Nothing, if they could not be counted."""
        subject = next(subject for subject in self.study.subjects if subject.name == criterion)
        if subject.requirements.extent is Extent.EXACT:
            every = np.ones(subject.requirements.count, np.bool_)
            yield from requirement_records(subject, subject.statuses(~every), every, ("feasible", ""))

    def __iter__(self) -> Iterator[RequirementRecord]:
        return (requirement for criterion in self.criteria for requirement in self.of(criterion.name))


def _counted(subject: Subject) -> CriterionRecord:
    count, extent, notes = subject.requirements.count, subject.requirements.extent, subject.requirements.notes
    if extent is not Extent.EXACT:
        words = extent.value if extent is Extent.INFINITE else f"{extent.value} {count:,}"
        return CriterionRecord(name=subject.name, extent=words, notes=notes)
    statuses = subject.statuses(np.zeros(count, np.bool_))
    unmet = (Status.INFEASIBLE, Status.UNKNOWN, Status.EXCLUDED)
    counts = {status.name.lower(): int(np.count_nonzero(statuses == status)) for status in unmet}
    return CriterionRecord.model_validate(
        {"name": subject.name, "requirements": count, "notes": notes} | counts
    )


def requirements(
    specification: Specification, criteria: Criteria = DEFAULT_CRITERION, **options: Any
) -> RequirementList:
    """The keywords are the fields of Options."""
    studied = study(specification, criteria, Options(**options))
    require_start(studied.graph.space)
    return RequirementList(studied)
