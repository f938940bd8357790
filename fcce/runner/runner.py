"""`run`: tests against an implementation, with a verdict for each."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields
from functools import cache, partial
from typing import Any

from estelle.support.diagnostics import InputError
from estelle.support.settings import Stopped
from fcce.coverage import DEFAULT_CRITERION, Criteria, study, why_partial
from fcce.files import PathLike, replacing
from fcce.findings import caveats
from fcce.formats.log import log_text
from fcce.formats.traces import LogRecord, TraceFile
from fcce.records import message_record
from fcce.runner.adapters import Adapter, InProcess, Link, load_adapter
from fcce.runner.behaviour import Behaviour, require_open
from fcce.runner.coverage import Coverage
from fcce.runner.junit import junit_xml
from fcce.runner.online import Explorer
from fcce.runner.options import RunOptions
from fcce.runner.plans import Plan, attempts
from fcce.runner.process import Subprocess
from fcce.runner.results import RunRecord, TestRecord
from fcce.runner.session import Bench, Session
from fcce.runner.shrinking import Shrinker
from fcce.runner.suites import Planner
from fcce.runner.vocabulary import Vocabulary
from fcce.specification import Specification
from fcce.traces.scoring import Scoring, Traces, trace_files
from fcce.wording import counted
from generators.covering.model import Study
from generators.observable.logs import Shown
from generators.options import Options

_SHOWN_EVENTS = 60
_HOPELESS = 3
"""After this many tests in a row that hang or cannot start, the others are not run."""

AdapterSource = str | Adapter | Callable[[], Adapter]
"""`file.py:Class`, a class or another factory, or an instance. Only a factory can replace one that hung."""


@dataclass(frozen=True)
class Run:
    record: RunRecord
    log: list[tuple[str, list[LogRecord]]] = field(repr=False)
    """Each attempt, with a title."""

    def save_junit(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.write(junit_xml(self.record))

    def save_log(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.writelines(log_text(self.log, as_json=os.fspath(path).lower().endswith(".jsonl")))


def link_to(adapter: AdapterSource | None, command: str | Sequence[str] | None, options: RunOptions) -> Link:
    if command is not None and adapter is None:
        return Subprocess(command, options)
    if adapter is None or command is not None:
        raise InputError("name the implementation with either an adapter or a command")
    if isinstance(adapter, str):
        return InProcess(load_adapter(adapter), options)
    return InProcess(adapter if callable(adapter) else lambda: adapter, options)


class Runner:
    """Runs one test after another, and keeps what they have shown."""

    def __init__(
        self, specification: Specification, link: Link, options: RunOptions, scoring: Scoring | None = None
    ) -> None:
        self.coverage = Coverage(scoring) if scoring else None
        self.behaviour = Behaviour(specification, options, scoring.scorer.replay if scoring else None)
        self.bench = Bench(self.behaviour, Vocabulary(specification, self.behaviour.points), link, options)
        self.log: list[tuple[str, list[LogRecord]]] = []
        self._shrinker = Shrinker(self.bench)
        self._log_record = cache(self._as_record)
        self._hopeless = 0

    def test(self, plan: Plan) -> TestRecord:
        return self._conclude(plan.id, partial(attempts, self.bench, plan))

    def explore(self) -> Iterator[TestRecord]:
        """Online tests, up to the first that fails or breaks. Raises Stopped if they run out of steps."""
        assert self.coverage
        explorer = Explorer(self.bench, self.coverage)
        number = 0
        while explorer.has_more():
            yield (test := self._conclude(f"run{(number := number + 1)}", lambda: [explorer.session()]))
            if test.verdict in ("failed", "error"):
                return
        if explorer.is_cut_short:
            raise Stopped(f"--steps of {self.bench.options.steps:,} was reached")

    @property
    def is_hopeless(self) -> bool:
        return self._hopeless >= _HOPELESS

    def _conclude(self, name: str, run: Callable[[], list[Session]]) -> TestRecord:
        if self._shrinker.interruption:
            raise self._shrinker.interruption
        self.behaviour.space.watch.announce(f"running {name}")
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
        self.behaviour.space.watch.announce(f"shrinking {name}")
        shortest, is_finished = self._shrinker.shrink(last)
        notes = [f"shrunk from {counted(last.inputs, 'input')} to {shortest.inputs:,}"] * (
            shortest is not last
        )
        notes += ["shrinking was cut short"] * (not is_finished)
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

    def _as_record(self, shown: Shown) -> LogRecord:
        record = message_record(shown.message, self.behaviour.points)
        return LogRecord(direction="input" if shown.is_input else "output", **dict(record))


def run(
    specification: Specification,
    suite: Traces | None = None,
    *,
    adapter: AdapterSource | None = None,
    command: str | Sequence[str] | None = None,
    criteria: Criteria | None = DEFAULT_CRITERION,
    **options: Any,
) -> Run:
    """With no suite, the run is online. With no criteria, no coverage is measured, so no graph is explored.

    Further keywords are the fields of RunOptions and of Options.
    """
    chosen = RunOptions(**{f.name: options.pop(f.name) for f in fields(RunOptions) if f.name in options})
    files = [] if suite is None else trace_files(suite)
    if suite is None and not criteria:
        raise InputError("an online run needs a criterion to steer by")
    require_open(specification, specification.space())
    link = link_to(adapter, command, chosen)
    studied = (
        study(specification, criteria, Options(unspecified=chosen.unspecified, **options))
        if criteria
        else None
    )
    runner = Runner(specification, link, chosen, Scoring(specification, studied) if studied else None)
    planners = [(Planner(runner.behaviour, file), file) for file in files]
    plans = [planner.plan(trace) for planner, file in planners for trace in file.traces]
    if suite is not None and not plans:
        raise InputError("the suite has no sequence to run")
    tests: list[TestRecord] = []
    stopped = None
    with closing(link):
        try:
            for test in runner.explore() if suite is None else _tests(runner, plans):
                tests.append(test)  # One by one, so that a stop loses none.
        except (Stopped, KeyboardInterrupt) as stop:
            stopped = str(stop) or "interrupted"
    notes = [*caveats(studied.graph), *_coverage_notes(studied, runner, files, tests)] if studied else []
    if studied and suite is None and not any(test.verdict in ("failed", "error") for test in tests):
        stopped = stopped or why_partial(studied)  # It steered by a part of the requirements.
    if runner.coverage and runner.coverage.doubt:
        notes.append(f"{runner.coverage.doubt}, so more may have run than is credited")
    counts = Counter(test.verdict for test in tests)
    record = RunRecord(
        specification=specification.name,
        passed=counts["passed"],
        failed=counts["failed"],
        inconclusive=counts["inconclusive"],
        errors=counts["error"],
        not_run=[plan.id for plan in plans[len(tests) :]],
        tests=tests,
        criteria=runner.coverage.records() if runner.coverage else [],
        open_points=runner.behaviour.points.names,
        caveats=notes,
        partial=bool(stopped) and not runner.is_hopeless,
        stopped=stopped,
    )
    return Run(record, runner.log)


def _coverage_notes(
    studied: Study, runner: Runner, files: list[TraceFile], tests: list[TestRecord]
) -> Iterator[str]:
    if files and (reason := why_partial(studied)):
        yield f"coverage is of a partial graph: {reason}"
    assert runner.coverage
    headers = [file.header for file in files if file.header and not file.header.extends]
    claims = {c.name: c.covered or 0 for header in headers for c in header.criteria}
    is_lower = any((c.covered or 0) < claims.get(c.name, 0) for c in runner.coverage.records())
    if is_lower and [test.verdict for test in tests] == ["passed"] * sum(len(file.traces) for file in files):
        yield "less is credited than the suite claims: only what the interactions prove is counted"


def _tests(runner: Runner, plans: list[Plan]) -> Iterator[TestRecord]:
    for plan in plans:
        if runner.is_hopeless:
            raise Stopped(f"the implementation hung or could not start in {_HOPELESS} tests in a row")
        yield runner.test(plan)
