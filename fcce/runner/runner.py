"""Running one test after another, and keeping what they have shown."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from estelle.space.walks import Walk
from estelle.support.diagnostics import InputError
from estelle.support.stops import Cause, Stopped
from fcce.formats.traces import LogRecord, TraceFile
from fcce.records import message_record
from fcce.runner.adapters import Adapter, Connection, InProcess, load_adapter
from fcce.runner.coverage import Coverage
from fcce.runner.online import Explorer
from fcce.runner.plans import attempts
from fcce.runner.process import Subprocess
from fcce.runner.results import TestRecord
from fcce.runner.session import Bench, Session
from fcce.runner.shrinking import Shrinker
from fcce.specification import Specification, require_open
from fcce.traces.replaying import Replayer
from fcce.traces.scoring import Scoring
from fcce.wording import counted
from generators.observable.actions import actions_of
from generators.observable.labels import Label
from generators.observable.replay import Replay
from generators.options import ReplayOptions, RunOptions

_SHOWN_EVENTS = 60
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
        scoring: Scoring | None = None,
    ) -> None:
        self.coverage = Coverage(scoring) if scoring else None
        self.replay = scoring.scorer.replay if scoring else Replay(specification.unbounded().space())
        self._replayer = Replayer(specification, self.replay, ReplayOptions())
        require_open(self.replay.space)
        self.bench = Bench(self.replay, connection, options)
        self.log: list[tuple[str, list[LogRecord]]] = []
        self._shrinker = Shrinker(self.bench)
        self._log_record = cache(self._as_record)
        self._hopeless = 0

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
        return self._conclude(walk.id, partial(attempts, self.bench, actions))

    def explore(self) -> Iterator[TestRecord]:
        """Online tests, up to the first that fails or breaks. Raises Stopped if they run out of steps."""
        assert self.coverage
        explorer = Explorer(self.bench, self.coverage)
        number = 0
        while explorer.has_more():
            number += 1
            test = self._conclude(f"run{number}", lambda: [explorer.session()])
            yield test
            if test.verdict in ("failed", "error"):
                return
        if explorer.is_cut_short:
            raise Stopped(Cause.STEPS, limit=self.bench.options.steps)

    @property
    def is_hopeless(self) -> bool:
        return self._hopeless >= _HOPELESS

    def _conclude(self, name: str, run: Callable[[], list[Session]]) -> TestRecord:
        if self._shrinker.interruption:
            raise self._shrinker.interruption
        self.replay.space.watch.announce(f"running {name}")
        began = time.monotonic()
        *_, last = sessions = run()
        for session in sessions:
            self.log.append((f"{name}: {session.verdict}", list(map(self._log_record, session.log()))))
            if self.coverage:
                self.coverage.credit(session)
        seconds = time.monotonic() - began
        test = TestRecord(
            id=name, verdict=last.verdict, attempts=len(sessions), inputs=last.inputs, seconds=seconds
        )
        is_hopeless = last.ending and (last.ending.is_hang or (last.verdict == "error" and not last.stimuli))
        self._hopeless = self._hopeless + 1 if is_hopeless else 0
        if last.verdict == "passed":
            return test
        if last.verdict == "inconclusive" or is_hopeless:
            return test.model_copy(update=self._explained(last))
        self.replay.space.watch.announce(f"shrinking {name}")
        shortest, is_finished = self._shrinker.shrink(last)
        notes = []
        if shortest is not last:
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
        }

    def _as_record(self, label: Label) -> LogRecord:
        message = self.replay.interface.message(label)
        assert message
        record = message_record(message, self.replay.interface)
        return LogRecord(direction="input" if label.is_input else "output", **dict(record))
