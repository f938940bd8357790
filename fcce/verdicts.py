"""Replaying the traces of a file: which are legal, and why the others are not."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from typing import Literal, NamedTuple

from estelle.diagnostics import InputError
from estelle.runtime.inputs import all_values
from estelle.runtime.steps import Step
from estelle.runtime.values import spell_step
from estelle.settings import Stopped
from fcce.expectations import Expectations, unknown_names
from fcce.formats.notation import spell_data, spell_record, squeezed
from fcce.formats.suite import Record, StepRecord, SuiteHeader
from fcce.formats.traces import LogRecord, Trace, TraceFile
from fcce.specification import Specification
from generators.criteria.base import OUTSIDE
from generators.following import Expected, Fit, Front
from generators.inference import LogFollower
from generators.scoring import Scorer

Verdict = Literal["legal", "impossible", "undecided"]
_LISTED = 20
_SAMPLED = "inputs whose values are not given were only sampled; give them, as in ?u.request(7)"


class Refusal(Record):
    """The first step or interaction that no path explains."""

    position: int
    """From 1."""
    line: int | None
    step: str
    configurations: list[int]
    """The first few where the specification could be, of those in the explored graph."""
    possible: list[str]
    message: str


class Judged(NamedTuple):
    trace: Trace
    verdict: Verdict
    fit: Fit
    is_planned: bool
    """The file's numbers of configurations were used."""
    refusal: Refusal | None
    doubt: str | None


class Judge:
    def __init__(self, specification: Specification, scorer: Scorer, max_hidden: int) -> None:
        self._specification = specification
        self._scorer = scorer
        self._replay = scorer.replay
        self._expectations = Expectations(scorer.replay.points)
        self._logs = LogFollower(scorer.replay, max_hidden)
        self._declared = {transition.name.lower() for transition in specification.model.transitions}
        self._expected: dict[tuple[str, bool], Expected] = {}
        self._is_guess = cache(self._takes_sample)

    def judge(self, file: TraceFile) -> Iterator[Judged]:
        if file.is_typed:
            self._require_known_names(file)
        table = [self._expect(step, file.is_typed) for step in file.steps]
        is_planned = self._has_same_graph(file.header)
        for trace in file.traces:
            steps = [] if file.interactions else list(map(table.__getitem__, trace.entries))
            if file.interactions:
                fit = self._logs.infer(self._expectations.log(file.interactions, trace.entries))
            elif is_planned:
                fit = self._scorer.follow_plan(steps, trace.start, trace.targets)
            else:
                fit = self._scorer.follower.follow(steps)
            yield self._judged(file, trace, fit, is_planned)

    def _expect(self, step: StepRecord, is_typed: bool) -> Expected:
        key = step.model_dump_json(exclude={"target"}, exclude_unset=True), is_typed
        if key not in self._expected:
            self._expected[key] = self._expectations.step(step, is_typed=is_typed)
        return self._expected[key]

    def _require_known_names(self, file: TraceFile) -> None:
        for entry, step in enumerate(file.steps):
            for complaint in unknown_names(step, self._declared):
                trace = next(trace for trace in file.traces if entry in trace.entries)
                raise InputError(f"{file.name}:{trace.lines[trace.entries.index(entry)]}: {complaint}")

    def _has_same_graph(self, header: SuiteHeader | None) -> bool:
        ours = self._specification
        settings = {"constants": ours.constants, "types": ours.types, **asdict(ours.settings)}
        return bool(
            header
            and header.digest == ours.digest
            and all(getattr(header.settings, name) == value for name, value in settings.items())
        )

    def _judged(self, file: TraceFile, trace: Trace, fit: Fit, is_planned: bool) -> Judged:
        if fit.refused is None:
            # Only a log is followed on past a doubt.
            is_followed = bool(file.interactions) or len(fit.layers) == len(trace.entries)
            return Judged(trace, "legal" if is_followed else "undecided", fit, is_planned, None, fit.doubt)
        assert fit.front
        record = (file.interactions or file.steps)[trace.entries[fit.refused]]
        objection = self._expectations.objection(record)
        doubt = None if objection else fit.doubt or self._doubt_of_samples(file, trace, fit)
        line = trace.lines[fit.refused] if trace.lines else None
        refusal = self._refusal(record, fit.refused + 1, line, fit.front, objection, is_certain=not doubt)
        return Judged(trace, "undecided" if doubt else "impossible", fit, is_planned, refusal, doubt)

    # Inputs without values.

    def _doubt_of_samples(self, file: TraceFile, trace: Trace, fit: Fit) -> str | None:
        """Other values could have led further, unless no control state here allows the step at all."""
        assert fit.front and fit.refused is not None
        if not self._replay.space.program.inputs.sampled:
            return None
        entries = set(trace.entries[: fit.refused + 1])
        if file.interactions:
            records = (file.interactions[entry] for entry in entries)
            is_open = any(r.direction != "output" and "parameters" not in r.model_fields_set for r in records)
            return _SAMPLED if is_open else None
        names = (
            file.steps[e].fired for e in entries if self._expect(file.steps[e], file.is_typed).offered is None
        )
        is_open = any(self._is_guess(name) for fired in names for name in fired)
        fired = file.steps[trace.entries[fit.refused]].fired
        return _SAMPLED if is_open and all(self._is_in_state(name, fit.front) for name in fired) else None

    def _takes_sample(self, name: str) -> bool:
        channels = {gate.type.channel for gate in self._replay.points.gates}
        inputs = [interaction for channel in channels for interaction in channel.interactions]
        if not self._specification.settings.components:
            last = squeezed(name).rpartition(".")[2]
            named = (t for t in self._specification.model.transitions if t.name.lower() == last)
            inputs = [t.when.interaction for t in named if t.when and t.when.interaction in inputs]
        cells = (scalar for interaction in inputs for _, scalar in interaction.parameters.cells())
        return any(self._specification.settings.domains or all_values(scalar) is None for scalar in cells)

    def _is_in_state(self, name: str, front: Front) -> bool:
        last = squeezed(name).rpartition(".")[2]
        states = [
            transition.sources is None or configuration.read(instance.state) in transition.sources
            for configuration in map(self._replay.space.configuration, front.configurations)
            for instance in configuration.instances()
            for transition in instance.body.transitions
            if transition.name.lower() == last
        ]
        return any(states) or not states

    # Saying why.

    def _refusal(
        self,
        record: StepRecord | LogRecord,
        position: int,
        line: int | None,
        front: Front,
        objection: str,
        *,
        is_certain: bool,
    ) -> Refusal:
        located = map(self._scorer.locator.configuration, front.configurations[:_LISTED])
        numbers = sorted(number for number in located if number != OUTSIDE)
        possible: list[str] = []
        with suppress(Stopped):
            possible = self._possible(record, front)
            objection = objection or self._failure(record, front)
        if isinstance(record, LogRecord):
            text = spell_record(record)
            told = f"interaction {position}, {text}, {'cannot happen' if is_certain else 'was not explained'}"
        else:
            text = _spell_claim(record)
            told = f"step {position}, {text}, {'cannot' if is_certain else 'was not seen to'} fire"
            told += f" in c{numbers[0]}" if len(numbers) == len(front.nodes) == 1 else ""
        more = f" and {len(possible) - _LISTED:,} more" * (len(possible) > _LISTED)
        listed = ", ".join(possible[:_LISTED]) or "nothing"
        return Refusal(
            position=position,
            line=line,
            step=text,
            configurations=numbers,
            possible=possible[:_LISTED],
            message=f"{told}{objection and f' ({objection})'}; possible there: {listed}{more}",
        )

    def _possible(self, record: StepRecord | LogRecord, front: Front) -> list[str]:
        points = self._replay.points
        if isinstance(record, LogRecord):
            return [
                "!?"[shown.is_input] + points.spell(shown.message) for shown in self._logs.possible(front)
            ]

        def spell(step: Step) -> str:
            if "outputs" in record.model_fields_set:
                return f"{spell_step(step, with_input=False)} {points.exchange(step)}".rstrip()
            return spell_step(step)

        arcs = (arc for source in front.configurations for arc in self._replay.arcs(source))
        return list(dict.fromkeys(spell(arc.step) for arc in arcs if arc.target >= 0))

    def _failure(self, record: StepRecord | LogRecord, front: Front) -> str:
        if isinstance(record, LogRecord):
            return ""
        expected = self._expectations.step(record, is_typed=True)
        arcs = (arc for source in front.configurations for arc in self._replay.arcs(source, expected.offered))
        failures = (firing.failure for arc in arcs if expected.fits(arc.step) for firing in arc.step)
        failure = next(filter(None, failures), None)
        return f"it fails at line {failure.span.line}: {failure.message}" if failure else ""


def _spell_claim(step: StepRecord) -> str:
    def firing(name: str) -> str:
        made = ", ".join(f"{c.name} = {spell_data(c.value)}" for c in step.choices if c.transition == name)
        return name + (made and f"({made})")

    messages = [
        spell_record(LogRecord.model_validate(dict(message) | {"direction": direction}))
        for direction, some in (("input", step.inputs), ("output", step.outputs))
        for message in some
    ]
    return " ".join([" + ".join(map(firing, step.fired)), *messages]).strip()
