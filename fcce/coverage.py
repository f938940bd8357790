"""The coverage model of a specification, and the records that tell what became of its requirements."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import islice
from operator import or_
from typing import Any

import numpy as np

from estelle.graph.digraph import Flags
from estelle.support.diagnostics import OptionError
from fcce.findings import caveats, stop_reason
from fcce.formats.suite import CriterionRecord, RequirementRecord
from fcce.specification import Specification
from fcce_generators.covering.model import CoverageModel, Status, Subject
from fcce_generators.criteria import criterion_named
from fcce_generators.observable.interface import Interface
from fcce_generators.options import MUTATION, PURPOSES, Options

Criteria = str | Iterable[str]
MAX_LISTED = 1000


def coverage_model(
    specification: Specification, criteria: Criteria, options: Options, *, salvages: bool = False
) -> CoverageModel:
    chosen = dict.fromkeys(map(criterion_named, [criteria] if isinstance(criteria, str) else criteria))
    if not chosen:
        raise OptionError("criteria", "name at least one criterion")
    observed = reduce(or_, (criterion.observes for criterion in chosen))
    kinds = ("final", "cover") if any(each.name == PURPOSES for each in chosen) else ("final",)
    seen = specification.stated(*kinds)
    if "cover" in kinds:
        if not specification.stated("cover"):
            raise OptionError("criteria", f"{PURPOSES} needs a `cover` line", "name a file with --properties")
        specification = specification.with_settings(
            reductions=specification.settings.order_keeping_reductions
        )
    model = CoverageModel(
        specification.space(observed=observed, properties=seen), list(chosen), options, salvages=salvages
    )
    can_race = (
        model.graph.is_ever_busy or sum(bool(each.delay) for each in specification.model.transitions) > 1
    )
    if can_race and not model.stopped and (lacking := model.may_need_races):
        names = [subject.name for subject in lacking]
        for wider in specification.ever_wider():
            # The widest graph is taken only if it reaches more, since no tester can hurry a timer.
            racing = coverage_model(wider, names, replace(options, exclude=()), salvages=salvages)
            if not model.with_races or _feasible(racing) > _feasible(model.with_races):
                model.with_races = racing
            if racing.stopped or not racing.may_need_races:
                break
        for subject, other in zip(
            lacking, model.with_races.subjects if model.with_races else (), strict=False
        ):
            subject.with_races = other
    return model


def _feasible(model: CoverageModel) -> int:
    return sum(int(subject.feasible.sum()) for subject in model.subjects)


def apart_from_mutation(criteria: Criteria) -> tuple[list[str], bool]:
    """The criteria other than mutation, and whether mutation was asked for."""
    names = [criteria] if isinstance(criteria, str) else list(criteria)
    others = [name for name in names if name.lower() != MUTATION]
    return others, len(others) < len(names)


def limits_of(model: CoverageModel) -> dict[str, Any]:
    """The keywords of Result, for a result that was computed on the model's graph."""
    graph = model.graph
    stop = model.stopped and stop_reason(graph)
    return {"open_points": Interface(graph.space).names, "caveats": caveats(graph), "stop": stop}


def requirement_records(
    subject: Subject, covered: Flags, missed: str, why: str = ""
) -> Iterator[RequirementRecord]:
    """Describe the uncovered requirements. Feasible ones get the status `missed` and the reason `why`."""
    statuses = subject.statuses(covered)
    for number in map(int, np.flatnonzero(statuses != Status.COVERED)):
        status = Status(statuses[number])
        word, reason = missed, why
        if status is not Status.MISSED:
            word, reason = status.name.lower(), subject.reason(number, status)
        described = subject.requirements.describe(number)._asdict()
        yield RequirementRecord.model_validate(described | {"status": word, "reason": reason})


def status_counts(subject: Subject, covered: Flags) -> dict[str, Any]:
    statuses = subject.statuses(covered)
    counts = {status.name.lower(): int(np.count_nonzero(statuses == status)) for status in Status}
    return {"name": subject.name, "requirements": len(covered), "notes": subject.requirements.notes, **counts}


def criterion_record(subject: Subject, covered: Flags, why_missed: str = "") -> CriterionRecord:
    counts = status_counts(subject, covered)
    lacking = min(MAX_LISTED, counts["requirements"] - counts["covered"])
    uncovered = islice(requirement_records(subject, covered, "missed", why_missed), lacking)
    return CriterionRecord(**counts, uncovered=list(uncovered))
