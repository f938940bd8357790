"""From the engine's objects to the records that files and results are made of."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Flags
from estelle.runtime.instances import Message
from estelle.runtime.steps import Step
from estelle.runtime.values import to_data
from fcce.formats.suite import (
    ChoiceRecord,
    CriterionRecord,
    MessageRecord,
    RequirementRecord,
    SettingsRecord,
    StepRecord,
)
from fcce.specification import Specification
from generators.covering.model import Status, Subject
from generators.observable.interface import Points
from generators.options import Options

MAX_LISTED = 1000


def message_record(message: Message, points: Points) -> MessageRecord:
    parameters = to_data(message.cells, message.interaction.parameters)
    return MessageRecord(
        point=points.name(message.port), interaction=message.interaction.name, parameters=parameters
    )


def step_record(step: Step, points: Points, target: int | None = None) -> StepRecord:
    return StepRecord(
        fired=[firing.name for firing in step],
        choices=[
            ChoiceRecord(transition=firing.name, name=choice.name, value=to_data(choice.cells, choice.type))
            for firing in step
            for choice in firing.choices
        ],
        inputs=[message_record(message, points) for message in points.inputs(step)],
        outputs=[message_record(message, points) for message in points.outputs(step)],
        target=target,
    )


def settings_record(specification: Specification, options: Options) -> SettingsRecord:
    given = {"constants": dict(specification.constants), "types": dict(specification.types)}
    return SettingsRecord.model_validate(given | asdict(specification.settings) | asdict(options))


def requirement_records(
    subject: Subject, statuses: NDArray[np.int8], which: Flags, missed: tuple[str, str]
) -> Iterator[RequirementRecord]:
    """`missed` is the status and the reason to give those that are feasible and not covered."""
    for number in map(int, np.flatnonzero(which)):
        status = Status(statuses[number])
        word, reason = (
            missed if status is Status.MISSED else (status.name.lower(), subject.reason(number, status))
        )
        described = subject.requirements.describe(number)._asdict()
        yield RequirementRecord.model_validate(described | {"status": word, "reason": reason})


def criterion_record(subject: Subject, covered: Flags, why_missed: str = "") -> CriterionRecord:
    statuses = subject.statuses(covered)
    counts = {status.name.lower(): int(np.count_nonzero(statuses == status)) for status in Status}
    uncovered = requirement_records(subject, statuses, statuses != Status.COVERED, ("missed", why_missed))
    listed = {"notes": subject.requirements.notes, "uncovered": list(islice(uncovered, MAX_LISTED))}
    return CriterionRecord.model_validate(
        {"name": subject.name, "requirements": len(statuses)} | counts | listed
    )
