"""Replaying the traces of a file: which are legal, and why the others are not."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from estelle.runtime.steps import Step, failure_of
from estelle.runtime.values import spell_step
from estelle.space.walks import Walk
from estelle.support.diagnostics import InputError, did_you_mean
from estelle.support.stops import Stop, Stopped
from fcce.formats.notation import spell_data, spell_record
from fcce.formats.suite import StepRecord, Stored, SuiteHeader
from fcce.formats.traces import LogRecord, Trace, TraceFile
from fcce.specification import Specification
from fcce.traces.expectations import Expectations
from fcce.traces.guesses import GUESSED, UNSHOWN, Guesses, declared_name
from fcce.wording import listed, spell_stop
from fcce_generators.covering.requirements import OUTSIDE
from fcce_generators.observable.clocks import Scale, Timers, first_mistimed
from fcce_generators.observable.following import Expected, Fit, Front, StepFollower
from fcce_generators.observable.logs import LogFollower
from fcce_generators.observable.replay import Replay
from fcce_generators.options import ReplayOptions
from fcce_generators.scoring.scorer import Scorer

Legality = Literal["legal", "impossible", "undecided"]
_LISTED = 20


class RefusalRecord(Stored):
    """The first step or interaction that no path explains."""

    position: int
    """From 1."""
    line: int | None
    step: str
    configurations: list[int]
    """The first few where the specification could be, of those in the explored graph."""
    possible: list[str]
    message: str


class Replayed(NamedTuple):
    trace: Trace
    verdict: Legality
    fit: Fit
    is_planned: bool
    """The file's numbers of configurations were used."""
    refusal: RefusalRecord | None
    doubt: Stop | None
    before_guess: Fit | None = None
    """If the values of some input had to be guessed, the paths up to there."""


class Replayer:
    """Checks each step of a trace. With a scorer, a suite's targets choose among paths that fit."""

    def __init__(
        self,
        specification: Specification,
        replay: Replay,
        options: ReplayOptions,
        scorer: Scorer | None = None,
        scale: Scale | None = None,
    ) -> None:
        """With a scale, the times of a log are judged. The replay must then let any timer fire first."""
        self._timers = Timers(replay, scale) if scale else None
        self._specification, self.replay, self._scorer = specification, replay, scorer
        self.follower = scorer.follower if scorer else StepFollower(replay, blocks=options.blocks)
        self._expectations = Expectations(replay.interface)
        self._logs = LogFollower(replay, options.max_hidden)
        self._declared = {transition.name.lower() for transition in specification.model.transitions}
        self._expected: dict[tuple[str, bool], Expected] = {}
        self._guesses = Guesses(replay)

    def walks(self, files: Sequence[TraceFile]) -> list[Walk]:
        """One path for each trace. Raises InputError for one that the specification itself cannot follow."""
        walks = []
        for file in files:
            for trace, _, fit, _, refusal, doubt, _ in self.replayed(file):
                if len(fit.layers) < len(trace.entries) and not self._ends_in_failure(file, trace, fit):
                    line = f":{refusal.line}" if refusal and refusal.line else ""
                    why = spell_stop(doubt) if doubt else refusal and refusal.message
                    problem = f"{trace.id} cannot be followed in the specification itself: {why}"
                    raise InputError(f"{file.name or 'the sequences'}{line}: {problem}")
                name = f"{file.name}: {trace.id}" if len(files) > 1 else trace.id
                walks.append(self.follower.walk(fit, name))
        return walks

    def _ends_in_failure(self, file: TraceFile, trace: Trace, fit: Fit) -> bool:
        """Version 1 suites for mutation may end in a failing step. The test is then what comes before it."""
        is_last = bool(file.header) and fit.refused == len(trace.entries) - 1
        return bool(is_last and fit.front and self._failure(file.steps[trace.entries[-1]], fit.front))

    def replayed(self, file: TraceFile) -> Iterator[Replayed]:
        self.replay.space.watch.announce(f"replaying {file.name or 'sequences'}")
        if file.is_typed:
            self._require_known_names(file)
        table = self.expectations_of(file)
        if self._scorer:
            step_count = sum(len(trace.entries) for trace in file.traces)
            self._scorer.anticipate({each.offered for each in table}, step_count)
        is_planned = self.has_same_graph(file.header)
        records: Sequence[StepRecord | LogRecord] = file.interactions or file.steps
        guesses = {n for n, each in enumerate(records) if self._guesses.is_guess(each)}
        observed = self._expectations.log_reader(file.interactions)

        def follow(trace: Trace, entries: Sequence[int]) -> Fit:
            if file.interactions:
                return self._logs.infer(observed(entries))
            steps = list(map(table.__getitem__, entries))
            if is_planned and self._scorer:
                return self._scorer.follow_plan(steps, trace.start, trace.targets)
            return self.follower.follow(steps)

        for trace in file.traces:
            fit, guess = follow(trace, trace.entries), None
            if guesses and self.replay.space.program.inputs.partial:
                guess = next((n for n, entry in enumerate(trace.entries) if entry in guesses), None)
            before = None if guess is None else follow(trace, trace.entries[:guess])
            judged = self._judged(file, trace, fit, is_planned, guess)._replace(before_guess=before)
            yield self._timed(file, judged) if trace.times and guess is None else judged

    def _timed(self, file: TraceFile, replayed: Replayed) -> Replayed:
        trace, timers = replayed.trace, self._timers
        if not (timers and replayed.verdict != "impossible"):
            return replayed
        if not (wrong := first_mistimed(timers, replayed.fit, trace.times)):
            return replayed
        position, objection = wrong
        text = spell_record(file.interactions[trace.entries[position]])
        refusal = RefusalRecord(
            position=position + 1,
            line=trace.lines[position],
            step=text,
            configurations=[],
            possible=[],
            message=f"interaction {position + 1}, {text}, cannot happen at that time: {objection}",
        )
        return replayed._replace(verdict="impossible", refusal=refusal, doubt=None)

    def expectations_of(self, file: TraceFile) -> list[Expected]:
        return [self._expect(step, file.is_typed) for step in file.steps]

    def _expect(self, step: StepRecord, is_typed: bool) -> Expected:
        key = step.model_dump_json(exclude={"target"}, exclude_unset=True), is_typed
        if key not in self._expected:
            self._expected[key] = self._expectations.step(step, is_typed=is_typed)
        return self._expected[key]

    def _require_known_names(self, file: TraceFile) -> None:
        for entry, step in enumerate(file.steps):
            for name in (name for name in step.fired if declared_name(name) not in self._declared):
                trace = next(trace for trace in file.traces if entry in trace.entries)
                place = f"{file.name}:{trace.lines[trace.entries.index(entry)]}"
                hint = did_you_mean(declared_name(name), self._declared)
                raise InputError(f"{place}: there is no transition {name}" + (hint and f"; {hint}"))

    def has_same_graph(self, header: SuiteHeader | None) -> bool:
        ours = self._specification
        settings = {"constants": ours.constants, "types": ours.types, **vars(ours.settings)}
        is_same_text = bool(header and header.digest == ours.digest)
        return is_same_text and all(getattr(header and header.settings, n) == v for n, v in settings.items())

    def _judged(
        self, file: TraceFile, trace: Trace, fit: Fit, is_planned: bool, guess: int | None
    ) -> Replayed:
        if fit.refused is None:
            # At a doubt, following stops short of the end, except in a log.
            is_followed = bool(file.interactions) or len(fit.layers) == len(trace.entries)
            return Replayed(trace, "legal" if is_followed else "undecided", fit, is_planned, None, fit.doubt)
        assert fit.front
        record = (file.interactions or file.steps)[trace.entries[fit.refused]]
        objection, doubt = self._expectations.objection(record, is_typed=file.is_typed), fit.doubt
        if guess is not None and guess <= fit.refused and self._guesses.is_in_state(record, fit.front):
            doubt = doubt or GUESSED
        if self._guesses.may_have_missed_a_choice(file, trace.entries[: fit.refused + 1]):
            doubt = doubt or UNSHOWN
        # In a closed specification, the point that is lacking may be that of an instance yet to be made.
        if objection and (self.replay.space.program.is_static or not self.replay.interface.is_closed):
            doubt = None
        line = trace.lines[fit.refused] if trace.lines else None
        refusal = self._refusal(record, fit.refused + 1, line, fit.front, objection, is_certain=not doubt)
        return Replayed(trace, "undecided" if doubt else "impossible", fit, is_planned, refusal, doubt)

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
    ) -> RefusalRecord:
        numbers = []
        if self._scorer:
            located = map(self._scorer.locator.configuration, front.places[:_LISTED])
            numbers = sorted(number for number in located if number != OUTSIDE)
        possible: list[str] = []
        with suppress(Stopped):
            possible = self._possible(record, front)
            objection = objection or self._failure(record, front)
        if not front.nodes and self.replay.space.failed_starts:
            failure = self.replay.space.failed_starts[0]
            objection = f"initialisation fails at line {failure.span.line}: {failure.message}"
        if isinstance(record, LogRecord):
            text = spell_record(record)
            told = f"interaction {position}, {text}, {'cannot happen' if is_certain else 'was not explained'}"
        else:
            text = _spell_claim(record)
            told = f"step {position}, {text}, {'cannot' if is_certain else 'was not seen to'} fire"
            told += f" in c{numbers[0]}" if len(numbers) == len(front.nodes) == 1 else ""
        instead = listed(possible, _LISTED) or "nothing"
        return RefusalRecord(
            position=position,
            line=line,
            step=text,
            configurations=numbers,
            possible=possible[:_LISTED],
            message=f"{told}{objection and f' ({objection})'}; possible there: {instead}",
        )

    def _possible(self, record: StepRecord | LogRecord, front: Front) -> list[str]:
        interface = self.replay.interface
        if isinstance(record, LogRecord):
            return list(map(interface.spell, self._logs.possible(front)))

        def spell(step: Step) -> str:
            if "outputs" in record.model_fields_set:
                return f"{spell_step(step, with_input=False)} {interface.exchange(step)}".rstrip()
            return spell_step(step)

        arcs = (arc for source in front.places for arc in self.replay.arcs(source))
        return list(dict.fromkeys(spell(arc.step) for arc in arcs if arc.target >= 0))

    def _failure(self, record: StepRecord | LogRecord, front: Front) -> str:
        if isinstance(record, LogRecord):
            return ""
        expected = self._expectations.step(record, is_typed=True)
        arcs = (arc for source in front.places for arc in self.replay.arcs(source, expected.offered))
        failure = next(filter(None, (failure_of(arc.step) for arc in arcs if expected.fits(arc.step))), None)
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
