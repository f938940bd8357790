"""Sequences from anywhere, in the one form that is replayed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from fcce.formats.suite import MessageRecord, SequenceRecord, StepRecord, SuiteHeader


class LogRecord(MessageRecord):
    """One line of a log. Where `parameters` is not set, any values fit."""

    direction: Literal["input", "output"] | None = None


@dataclass(frozen=True)
class Trace:
    id: str
    entries: Sequence[int]
    """For each step or interaction, its place in the file's table."""
    start: int | None = None
    targets: Sequence[int | None] = ()
    outcome: int = 0
    lines: Sequence[int] = ()
    """The line of each entry, in a log or a typed file."""
    times: Sequence[float | None] = ()
    """The seconds of each entry, in a log that has any."""


@dataclass(frozen=True)
class TraceFile:
    """Equal entries are kept once: in `steps`, without their targets, or for a log in `interactions`.

    A field that a record does not set is left open. Values given by position have the keys `1`, `2`, ...
    """

    name: str
    traces: list[Trace]
    steps: list[StepRecord] = field(default_factory=list)
    interactions: list[LogRecord] = field(default_factory=list)
    header: SuiteHeader | None = None
    is_typed: bool = False
    """A person wrote it, so a step may leave out some of its choices."""

    @classmethod
    def of(
        cls, sequences: Iterable[SequenceRecord], name: str = "", header: SuiteHeader | None = None
    ) -> Self:
        numbers: dict[str, int] = {}
        steps: list[StepRecord] = []

        def number(step: StepRecord) -> int:
            text = step.model_dump_json(exclude={"target"}, exclude_unset=True)
            if numbers.setdefault(text, len(steps)) == len(steps):
                steps.append(step)
            return numbers[text]

        traces = []
        for each in sequences:
            entries, targets = list(map(number, each.steps)), [step.target for step in each.steps]
            traces.append(Trace(each.id, entries, each.start, targets, each.outcome))
        return cls(name, traces, steps, header=header)

    def sequences(self) -> Iterator[SequenceRecord]:
        """Each trace as a record. A log has no steps to give."""
        for trace in self.traces if not self.interactions else ():
            steps = [self.steps[entry] for entry in trace.entries]
            if trace.targets:
                pairs = zip(steps, trace.targets, strict=True)
                steps = [step.model_copy(update={"target": target}) for step, target in pairs]
            yield SequenceRecord(id=trace.id, start=trace.start, outcome=trace.outcome, steps=steps)
