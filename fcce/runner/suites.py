"""The sequences of a suite as plans."""

from collections.abc import Iterator

from estelle.support.diagnostics import InputError
from estelle.support.settings import Stopped
from fcce.formats.traces import Trace, TraceFile
from fcce.runner.behaviour import Behaviour, Reaction
from fcce.runner.plans import Plan, actions_of
from fcce.traces.expectations import Expectations
from generators.observable.following import StepFollower


class Planner:
    """Replays each sequence first, for its delays, and so that a stale suite blames no implementation."""

    def __init__(self, behaviour: Behaviour, file: TraceFile) -> None:
        if file.interactions:
            raise InputError(f"{file.name} is a log, not a suite; `fcce gen SPEC -o suite.json` writes one")
        self._behaviour = behaviour
        self._file = file
        self._follower = StepFollower(behaviour.replay)
        self._expectations = Expectations(behaviour.points)
        self._expected = [self._expectations.step(step, is_typed=file.is_typed) for step in file.steps]

    def plan(self, trace: Trace) -> Plan:
        return Plan(trace.id, actions_of(self._behaviour, self._steps(trace)))

    def _steps(self, trace: Trace) -> Iterator[Reaction]:
        fit = self._follower.follow(map(self._expected.__getitem__, trace.entries))
        if fit.refused is not None:
            raise self._impossible(trace, fit.refused)
        if len(fit.layers) < len(trace.entries):
            raise Stopped(fit.doubt)
        node = min(fit.start.nodes)
        for layer in fit.layers:
            source, arc, node = next(link for link in layer.shown if link.source == node)
            assert arc
            yield self._behaviour.reaction(source.configuration, arc)

    def _impossible(self, trace: Trace, position: int) -> InputError:
        step = self._file.steps[trace.entries[position]]
        place = self._file.name + (f":{trace.lines[position]}" if trace.lines else "")
        why = self._expectations.objection(step) or f"{' + '.join(step.fired) or 'it'} cannot happen there"
        advice = "generate the suite again from this specification, with these settings"
        return InputError(f"{place}{': ' * bool(place)}{trace.id}, step {position + 1}: {why}; {advice}")
