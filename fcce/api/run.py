"""`run`: tests against an implementation, with a verdict for each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, Unpack

from estelle.support.diagnostics import InputError
from estelle.support.stops import Stop, Stopped, stop_of
from fcce.coverage import Criteria, coverage_model, limits_of
from fcce.files import PathLike, replacing, suffix_of
from fcce.formats.log import log_text
from fcce.formats.suite import CriterionRecord, as_data
from fcce.formats.traces import LogRecord, TraceFile
from fcce.keywords import RunKeywords
from fcce.results import Result
from fcce.runner.junit import junit_xml
from fcce.runner.results import TestRecord
from fcce.runner.runner import AdapterSource, Runner, connection_to
from fcce.specification import Specification, require_open
from fcce.traces.sources import Traces, trace_files
from fcce.wording import spell_stop
from fcce_generators.options import DEFAULT_CRITERION, Options, RunOptions


@dataclass(repr=False)
class Run(Result):
    specification: str
    tests: list[TestRecord]
    not_run: list[str]
    criteria: list[CriterionRecord]
    log: list[tuple[str, list[LogRecord]]] = field(repr=False)
    """Each attempt, with a title."""
    is_hopeless: bool = False
    """The implementation kept hanging or failing to start. That stop is a finding, not a limit."""

    def __post_init__(self) -> None:
        verdicts = Counter(test.verdict for test in self.tests)
        self.passed, self.failed = verdicts["passed"], verdicts["failed"]
        self.inconclusive, self.errors = verdicts["inconclusive"], verdicts["error"]
        self.waived = verdicts["waived"]

    @property
    def partial(self) -> bool:
        return self.stop is not None and not self.is_hopeless

    @property
    def record(self) -> Self:
        """The run itself. Programs written for the first release read its counts and tests here."""
        return self

    def data(self) -> dict[str, Any]:
        plain = ("specification", "passed", "failed", "inconclusive", "errors", "waived", "not_run")
        records = {"tests": as_data(self.tests), "criteria": as_data(self.criteria)}
        return {name: getattr(self, name) for name in plain} | records

    def save_junit(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.write(junit_xml(self.specification, self.tests, self.not_run, self.stopped))

    def save_log(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.writelines(log_text(self.log, as_json=suffix_of(path) == ".jsonl"))


def run(
    specification: Specification,
    suite: Traces | None = None,
    *,
    adapter: AdapterSource | None = None,
    command: str | Sequence[str] | None = None,
    criteria: Criteria | None = DEFAULT_CRITERION,
    **keywords: Unpack[RunKeywords],
) -> Run:
    """With no suite, the run is online. With no criteria, it only gives verdicts, and explores no graph."""
    tuning, options = RunOptions.of(keywords, Options), Options.of(keywords, RunOptions)
    files = [] if suite is None else trace_files(suite)
    if suite is None and not criteria:
        raise InputError("an online run needs a criterion to steer by")
    specification = specification.for_tests(files)
    require_open(specification.space())
    connection = connection_to(adapter, command, tuning)
    model = coverage_model(specification, criteria, options) if criteria else None
    runner = Runner(specification, connection, tuning, model)
    walks = [walk for file in files for walk in runner.walks(file)]
    if suite is not None and not walks:
        raise InputError("the suite has no sequence to run")
    tests, stop = [], None
    try:
        for test in runner.explore() if suite is None else map(runner.test, walks):
            tests.append(test)  # One by one, so that a stop loses none.
    except (Stopped, KeyboardInterrupt) as error:
        stop = stop_of(error)
        runner.replay.space.watch.wind_up(stop)
    finally:
        complaint = runner.bench.close()
    not_run, tests = [walk.id for walk in walks[len(tests) :]], list(map(runner.reviewed, tests))
    if complaint:
        tests.append(
            TestRecord(id="close", verdict="error", attempts=1, inputs=0, seconds=0, reason=complaint)
        )
    result = Run(specification.name, tests, not_run, [], runner.log, runner.is_hopeless, stop=stop)
    result.open_points = runner.replay.interface.names
    if model and runner.coverage:
        graph, result.criteria = Result(**limits_of(model)), runner.coverage.records()
        result.caveats = [
            *graph.caveats,
            *_coverage_notes(result, files, graph.stopped, runner.coverage.doubt),
        ]
        if suite is None and not (result.failed or result.errors):
            result.stop = result.stop or graph.stop  # It steered by a part of the requirements.
    return result


def _coverage_notes(
    result: Run, files: list[TraceFile], why_partial: str | None, doubt: Stop | None
) -> Iterator[str]:
    if files and why_partial:
        yield f"coverage is of a partial graph: {why_partial}"
    headers = [file.header for file in files if file.header and not file.header.extends]
    claims = {c.name: c.covered or 0 for header in headers for c in header.criteria}
    is_lower = any((c.covered or 0) < claims.get(c.name, 0) for c in result.criteria)
    if is_lower and not result.not_run and result.passed == len(result.tests):
        yield "less is credited than the suite claims: only what the interactions prove is counted"
    if doubt:
        yield f"{spell_stop(doubt)}, so more may have run than is credited"
