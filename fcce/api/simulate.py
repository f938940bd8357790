"""`simulate`: random runs of a specification, whose graph may be infinite."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from random import Random
from typing import NamedTuple

from estelle.runtime.values import spell_step
from estelle.support.diagnostics import Diagnostic
from estelle.support.settings import Stopped
from fcce.files import PathLike, replacing
from fcce.formats.suite import RunRecord, SequenceRecord, SuiteHeader, step_opening, suite_text
from fcce.formats.traces import Trace, TraceFile
from fcce.records import settings_record, step_record
from fcce.specification import Specification
from generators.observable.replay import Replay
from generators.options import Options
from generators.strategies.random_walk import Walk


class Run(NamedTuple):
    id: str
    walk: Walk

    @property
    def printed(self) -> str:
        """What its `write` statements printed."""
        steps = [*(arc.step for arc in self.walk.arcs), self.walk.failed or ()]
        return "".join([*self.walk.start.journal.printed, *(f.printed for step in steps for f in step)])

    @property
    def ending(self) -> str | None:
        """What cut it short."""
        if failure := self.walk.failure:
            return (
                f"{spell_step(self.walk.failed or ())} fails at line {failure.span.line}: {failure.message}"
            )
        return "deadlock" if self.walk.is_deadlocked else None

    @property
    def head(self) -> RunRecord:
        """Its record without the steps."""
        start, outcome = self.walk.origin, self.walk.outcome
        return RunRecord(
            id=self.id, start=start, outcome=outcome, steps=[], ending=self.ending, printed=self.printed
        )


class Simulation:
    """Runs, which can be scored and saved as a suite can. Iterating gives each as a record."""

    def __init__(self, specification: Specification) -> None:
        limits = replace(specification.limits, configurations=0)
        limitless = replace(specification.unbounded(keeps_timeouts=True), limits=limits)
        self.specification = specification
        self.replay = replay = Replay(limitless.space(prints=True))
        self.runs: list[Run] = []
        self.header = SuiteHeader(
            specification=specification.name,
            digest=specification.digest,
            settings=settings_record(specification, Options()),
            open_points=replay.points.names,
        )
        self._record = cache(lambda number: step_record(replay.space.steps[number], replay.points))
        self.stop(replay.space.stopped_starting)

    def begin(self, outcome: int) -> Walk:
        """Add a run from one of the outcomes of initialisation."""
        self.runs.append(Run(f"r{len(self.runs) + 1}", Walk(self.replay, *self.replay.space.starts[outcome])))
        return self.runs[-1].walk

    def note(self, **fields: object) -> None:
        """Set fields of the header."""
        self.header = self.header.model_copy(update=fields)

    def stop(self, reason: str | None) -> None:
        if reason:
            self.note(partial=True, stopped=reason)

    @property
    def errors(self) -> list[Diagnostic]:
        """The failures that were met, one for each line."""
        failures = [*self.replay.space.failed_starts, *filter(None, (run.walk.failure for run in self.runs))]
        return list({failure.span.line: failure for failure in failures}.values())

    @property
    def step_count(self) -> int:
        return sum(len(run.walk.arcs) for run in self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __iter__(self) -> Iterator[SequenceRecord]:
        return self.trace_file().sequences()

    def trace_file(self) -> TraceFile:
        traces = [
            Trace(run.id, [arc.number for arc in run.walk.arcs], run.walk.origin, outcome=run.walk.outcome)
            for run in self.runs
        ]
        steps = list(map(self._record, range(len(self.replay.space.steps))))
        return TraceFile("", traces, steps, header=self.header)

    def json_pieces(self) -> Iterator[str]:
        """A step has no target, as there is no graph to number it."""
        text = cache(lambda number: step_opening(self._record(number)) + "null}")
        sequences = ((run.head, (text(arc.number) for arc in run.walk.arcs)) for run in self.runs)
        return suite_text(self.header, sequences)

    def save(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.writelines(self.json_pieces())


def simulate(specification: Specification, runs: int = 1, steps: int = 20, seed: int = 1) -> Simulation:
    """A run ends early at a deadlock or a failing step. The same seed gives the same runs."""
    simulation, random = Simulation(specification), Random(seed)
    space = simulation.replay.space
    try:
        with space.watch.interruptible():
            for number in range(runs if space.starts else 0):
                space.watch.activity = f"simulating run {number + 1:,} of {runs:,}"
                simulation.begin(random.randrange(len(space.starts))).wander(steps, random)
    except Stopped as stop:
        simulation.stop(str(stop))
    sampled = ["inputs were sampled; --domain lists other values"] * space.program.inputs.sampled
    simulation.note(seed=seed, caveats=sampled)
    return simulation
