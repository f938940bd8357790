"""`simulate`: random runs of a specification, whose graph may be infinite."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from estelle.runtime.steps import failure_of
from estelle.space.walks import Walk
from estelle.support.stops import Stop, Stopped
from fcce.findings import value_caveats
from fcce.formats.suite import SequenceRecord, SimulatedRecord
from fcce.specification import Specification
from fcce.suites import Suite
from fcce_generators.observable.replay import Replay
from fcce_generators.options import Options
from fcce_generators.strategies.random_walk import Walker


class Simulation(Suite):
    """Random runs. Their steps have no targets, as there is no graph to number configurations."""

    def __init__(
        self, specification: Specification, replay: Replay, runs: Sequence[Walker], stop: Stop | None = None
    ) -> None:
        super().__init__(specification, Options(), [run.walk() for run in runs], has_targets=False)
        self.replay, self.runs = replay, {run.id: run for run in runs}
        self.open_points, self.stop = replay.interface.names, stop or replay.space.stopped_starting
        self.caveats = value_caveats(replay.space.program)
        met = [*replay.space.failed_starts, *(failure_of(run.failed.step) for run in runs if run.failed)]
        self.failures = list({failure.span.line: failure for failure in met if failure}.values())
        """One for each line."""

    def _head(self, walk: Walk) -> SequenceRecord:
        run = self.runs[walk.id]
        return SimulatedRecord(**dict(super()._head(walk)), ending=run.ending, printed=run.printed)


def limitless(specification: Specification) -> Replay:
    limits = replace(specification.limits, configurations=0)
    whole = specification.unbounded(keeps_timeouts=True).with_settings(inputs=specification.settings.inputs)
    return Replay(replace(whole, limits=limits).space(prints=True))


def simulate(specification: Specification, runs: int = 1, steps: int = 20, seed: int = 1) -> Simulation:
    """A run ends early at a deadlock or a failing step. The same seed gives the same runs."""
    replay, random, walkers, stop = limitless(specification), Random(seed), [], None
    space = replay.space
    try:
        with space.watch.interruptible():
            for number in range(1, runs + 1 if space.starts else 0):
                space.watch.activity = f"simulating run {number:,} of {runs:,}"
                walkers.append(Walker(replay, f"r{number}", *random.choice(space.starts)))
                walkers[-1].wander(steps, random)
    except Stopped as stopped:
        stop = stopped.stop
    simulation = Simulation(specification, replay, walkers, stop)
    simulation.seed = seed
    return simulation
