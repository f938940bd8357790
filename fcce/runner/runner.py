"""Running one test after another, and keeping what they have shown."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import count
from random import Random
from typing import Any

from estelle.space.walks import Walk
from estelle.support.diagnostics import InputError
from estelle.support.stops import Cause, Stopped
from fcce.formats.traces import LogRecord, TraceFile
from fcce.records import message_record
from fcce.runner.adapters import Adapter, Connection, InProcess, load_adapter
from fcce.runner.coverage import Coverage
from fcce.runner.online import Explorer
from fcce.runner.plans import attempts, unhurried_attempts
from fcce.runner.process import Subprocess
from fcce.runner.results import TestRecord
from fcce.runner.session import Bench, Session
from fcce.runner.shrinking import Shrinker
from fcce.runner.wandering import Wanderer
from fcce.specification import RACE, Specification, require_open
from fcce.traces.replaying import Replayer
from fcce.traces.scoring import Scoring
from fcce.wording import counted
from fcce_generators.covering.model import CoverageModel
from fcce_generators.observable.actions import Send, Wait, actions_of
from fcce_generators.observable.labels import Label
from fcce_generators.observable.replay import Replay
from fcce_generators.options import ReplayOptions, RunOptions
from fcce_generators.strategies.drawing import ValueDrawer

_SHOWN_EVENTS = 60
_SHOWN_VALUES = 12
_STEPS_A_GOAL = 100
"""What a test that has left its plan may take for each of its requirements, besides --steps."""
_HOPELESS = 3
"""After this many tests in a row that hang or cannot start, the others are not run."""

AdapterSource = str | Adapter | Callable[[], Adapter]
"""`file.py:Class`, a class or another factory, or an instance. Only a factory can replace one that hung."""


def connection_to(
    adapter: AdapterSource | None, command: str | Sequence[str] | None, options: RunOptions
) -> Connection:
    if command is not None and adapter is None:
        return Subprocess(command, options)
    if adapter is None or command is not None:
        raise InputError("name the implementation with either an adapter or a command")
    if isinstance(adapter, str):
        return InProcess(load_adapter(adapter), options)
    return InProcess(adapter if callable(adapter) else lambda: adapter, options)


class Runner:
    def __init__(
        self,
        specification: Specification,
        connection: Connection,
        options: RunOptions,
        model: CoverageModel | None = None,
    ) -> None:
        """Without a coverage model, a test can only keep to its plan."""
        judges_times = not specification.ignores_times
        if specification.settings.timeouts == "exact":  # Times are judged with a tolerance instead.
            specification = specification.with_settings(timeouts="any")
        scoring = Scoring(specification, model) if model else None
        self.coverage = Coverage(scoring) if scoring else None
        self.replay = scoring.scorer.replay if scoring else Replay(specification.unbounded().space())
        self._replayer = Replayer(specification, self.replay, ReplayOptions())
        require_open(self.replay.space)
        self.bench = Bench(self.replay, connection, options, judges_times=judges_times)
        self.log: list[tuple[str, list[LogRecord]]] = []
        self._drawer = ValueDrawer(self.replay, Random(options.seed))
        self._shrinker = Shrinker(self.bench, self._drawer)
        self._wanderer = Wanderer(self.bench)
        self._log_record = cache(self._as_record)
        self._hopeless = 0
        self._expects_output = self._has_heard = self._was_mistimed = False

    @cached_property
    def _explorer(self) -> Explorer:
        assert self.coverage
        return Explorer(self.bench, self.coverage)

    def walks(self, file: TraceFile) -> list[Walk]:
        """Sequences are replayed first, so that a stale suite blames no implementation."""
        if file.interactions:
            raise InputError(f"{file.name} is a log, not a suite; `fcce gen SPEC -o suite.json` writes one")
        return self._replayer.walks([file])

    def test(self, walk: Walk) -> TestRecord:
        if self.is_hopeless:
            raise Stopped(
                Cause.OTHER, f"the implementation hung or could not start in {_HOPELESS} tests in a row"
            )
        return self.attempt(walk)

    def attempt(self, walk: Walk) -> TestRecord:
        actions = actions_of(self.replay, walk.moves(), self.bench.options.blocks)
        self._expects_output |= any(isinstance(each, Wait) and each.output for each in actions)
        began, is_replanned = self._begin(walk.id), self.coverage and not walk.id.startswith(RACE)
        retries = 0 if is_replanned else self.bench.options.retries
        sessions = self._judged(walk.id, partial(attempts, self.bench, actions, retries))
        planned = sessions[-1]
        if not self.coverage or planned.oracle.doubt or (planned.ending and not planned.ending.is_departure):
            return self._record(walk.id, sessions, began)
        goals = self._explorer.open(purpose := self._explorer.purpose(walk))
        if not planned.ending:
            self.coverage.excuses |= dict.fromkeys(goals, self.coverage.why_unseen)
            return self._record(walk.id, sessions, began)
        if failing := self._first_to_fail(walk.id, unhurried_attempts(self.bench, actions)):
            return self._record(walk.id, sessions + failing, began)
        self._explorer.steps_left = self.bench.options.steps + _STEPS_A_GOAL * len(goals)
        has_race = any(isinstance(each, Send) and each.is_racing for each in actions)
        for session in (
            self._explorer.sessions(goals, "unforceable" if has_race else "declined") if goals else ()
        ):
            sessions += self._judged(walk.id, self._repeating(session))
            if sessions[-1].ending:
                return self._record(walk.id, sessions, began)
        spare = len(walk.steps) - sum(len(each.stimuli) for each in sessions)
        wanderings = self._wanderer.sessions(spare if any(map(self.coverage.lacks, purpose)) else 0)
        if failing := self._first_to_fail(walk.id, wanderings):
            return self._record(walk.id, sessions + failing, began)
        test = self._record(walk.id, [*(each for each in sessions if each is not planned), planned], began)
        if missed := self._explorer.open(goals):
            return test.model_copy(update={"note": f"{counted(len(missed), 'requirement')} missed"})
        note = f"it left the plan, as it may: {planned.ending.observed or 'a way'} in place of "
        kept = test.model_dump(include={"id", "attempts", "inputs", "seconds"})
        return TestRecord(
            **kept, verdict="passed", note=note + " or ".join(planned.ending.expected or ["another"])
        )

    def explore(self) -> Iterator[TestRecord]:
        """Online tests, with each failure once. Raises Stopped if they run out of steps."""
        options, explorer, seen = self.bench.options, self._explorer, set[str | None]()
        sessions = explorer.soak(options.duration) if options.duration else explorer.sessions()
        for number in count(1):
            began = self._begin(name := f"run{number}")
            if not (
                session := next((each for each in sessions if number == 1 or not each.did_nothing), None)
            ):
                break
            self._expects_output |= explorer.expects_output
            last = (tried := self._judged(name, self._repeating(session)))[-1]
            if last.failure not in seen:
                yield (test := self._record(name, tried, began))
                seen |= {test.failure} - {None}
                if test.verdict in ("failed", "error") and not options.keep_going:
                    return
            if self.is_hopeless:
                return
        if explorer.steps_left <= 0 and explorer.open():
            raise Stopped(Cause.STEPS, limit=options.steps)

    def reviewed(self, test: TestRecord) -> TestRecord:
        """Where silence is always allowed, an implementation that is not there would pass."""
        if test.verdict == "passed" and self._expects_output and not self._has_heard:
            reason = "no output came in the whole run, though some were planned"
            return test.model_copy(update={"verdict": "inconclusive", "reason": reason})
        return test

    @property
    def is_hopeless(self) -> bool:
        return self._hopeless >= _HOPELESS

    def _begin(self, name: str) -> float:
        if self._shrinker.interruption:
            raise self._shrinker.interruption
        self.replay.space.watch.announce(f"running {name}")
        return time.monotonic()

    def _first_to_fail(self, name: str, sessions: Iterable[Session]) -> list[Session]:
        """With those that confirm it."""
        judged = (self._judged(name, self._repeating(session)) for session in sessions)
        return next((each for each in judged if each[-1].failure), [])

    def _repeating(self, session: Session) -> Callable[[], list[Session]]:
        """Gives the session, and after that a new one with its inputs and waits."""
        actions, first = [action for _, action in session.stimuli], [session]
        return lambda: [first.pop() if first else self.bench.session(lambda again: again.play(actions))]

    def _confirmed(self, run: Callable[[], list[Session]]) -> list[Session]:
        """A wrong time counts only if it comes again. On a virtual clock, many tries cost little."""
        last = (sessions := run())[-1]
        if not (last.ending and last.ending.rests_on_time):
            return sessions
        if not self.bench.connection.has_clock:
            return sessions + run()
        if self._was_mistimed or not last.ending.is_about_time:
            return sessions
        self._was_mistimed = True
        return [*sessions, again] if (again := self._shrinker.repeat(last)) else sessions + run()

    def _judged(self, name: str, run: Callable[[], list[Session]]) -> list[Session]:
        """Run it, and again with drawn values if it has wide ones. The last session gives the verdict."""
        sessions = self._confirmed(run)
        actions = [action for _, action in sessions[-1].stimuli]
        has_wide = any(isinstance(each, Send) and self._drawer.can_draw(each.input) for each in actions)
        if has_wide and sessions[-1].verdict in ("passed", "inconclusive"):
            drawn = self._confirmed(
                self._repeating(self.bench.session(lambda each: each.play(actions, self._drawer)))
            )
            sessions = [*sessions, *drawn] if drawn[-1].failure else [*drawn, *sessions]
        for session in sessions:
            self.log.append((f"{name}: {session.verdict}", list(map(self._log_record, session.log()))))
            self._has_heard |= bool(session.heard)
            if self.coverage:
                self.coverage.credit(session)
        last = sessions[-1]
        is_hopeless = last.ending and (last.ending.is_hang or (last.verdict == "error" and not last.stimuli))
        self._hopeless = self._hopeless + 1 if is_hopeless else 0
        return sessions

    def _record(self, name: str, sessions: list[Session], began: float) -> TestRecord:
        last, seconds = sessions[-1], time.monotonic() - began
        test = TestRecord(
            id=name, verdict=last.verdict, attempts=len(sessions), inputs=last.inputs, seconds=seconds
        )
        if last.did_nothing:
            reason = "it sent nothing, waited for nothing and heard nothing"
            return test.model_copy(update={"verdict": "inconclusive", "reason": reason})
        if last.verdict == "passed":
            return test
        if last.failure in self.bench.options.waive:
            return test.model_copy(update=self._explained(last) | {"verdict": "waived"})
        if last.verdict == "inconclusive" or self._hopeless:
            return test.model_copy(update=self._explained(last))
        self.replay.space.watch.announce(f"shrinking {name}")
        shortest, is_finished = self._shrinker.shrink(last)
        notes = []
        if shortest.inputs < last.inputs:
            notes.append(f"shrunk from {counted(last.inputs, 'input')} to {shortest.inputs:,}")
        if not is_finished:
            notes.append("shrinking was cut short")
        return test.model_copy(update=self._explained(shortest) | {"note": "; ".join(notes)})

    def _explained(self, session: Session) -> dict[str, Any]:
        ending = session.ending
        assert ending
        lines = session.story(ending.position)
        return {
            "reason": ending.reason,
            "sequence": tuple(lines[-_SHOWN_EVENTS:]),
            "omitted": max(0, len(lines) - _SHOWN_EVENTS),
            "expected": ending.expected,
            "observed": ending.observed,
            "failure": session.failure,
            **(self._situation(session) if ending.verdict == "failed" else {}),
        }

    def _situation(self, session: Session) -> dict[str, tuple[str, ...]]:
        """Where the specification probably was, and what could fire from there."""
        values = self.replay.space.configuration(session.oracle.likeliest.at).describe(with_large=False)
        firings = (firing for link in session.oracle.steps_ahead if link.arc for firing in link.arc.step)
        names = dict.fromkeys(f"{firing.name} (line {firing.transition.span.line})" for firing in firings)
        states = tuple(f"{name} = {value}" for name, value in values.items())
        return {"states": states[:_SHOWN_VALUES], "transitions": tuple(names)[:_SHOWN_VALUES]}

    def _as_record(self, label: Label) -> LogRecord:
        message = self.replay.interface.message(label)
        assert message
        record = message_record(message, self.replay.interface)
        return LogRecord(direction="input" if label.is_input else "output", **dict(record))
