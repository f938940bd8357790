"""`run`: tests against an implementation, with a verdict for each."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Unpack

from estelle.support.diagnostics import InputError
from estelle.support.stops import INTERRUPTED, Stopped
from fcce.coverage import Criteria, coverage_model, limits_of
from fcce.files import PathLike, replacing
from fcce.formats.log import log_text
from fcce.formats.suite import CriterionRecord
from fcce.formats.traces import LogRecord, TraceFile
from fcce.keywords import RunKeywords
from fcce.results import Result
from fcce.runner.junit import junit_xml
from fcce.runner.results import RunRecord, TestRecord
from fcce.runner.runner import AdapterSource, Runner, connection_to
from fcce.specification import Specification, require_open
from fcce.traces.scoring import Scoring
from fcce.traces.sources import Traces, trace_files
from fcce.wording import spell_stop
from generators.options import DEFAULT_CRITERION, Options, RunOptions


@dataclass(repr=False)
class Run(Result):
    specification: str
    tests: list[TestRecord]
    not_run: list[str]
    criteria: list[CriterionRecord]
    log: list[tuple[str, list[LogRecord]]] = field(repr=False)
    """Each attempt, with a title."""
    is_hopeless: bool = False
    """It was the implementation that stopped the run, so that is a finding and no limit."""

    @property
    def partial(self) -> bool:
        return self.stop is not None and not self.is_hopeless

    @property
    def record(self) -> RunRecord:
        counts = Counter[str](test.verdict for test in self.tests)
        own = {name: getattr(self, name) for name in ("specification", "tests", "not_run", "criteria")}
        verdicts = {verdict: counts[verdict] for verdict in ("passed", "failed", "inconclusive")}
        return RunRecord.model_validate({**own, **verdicts, "errors": counts["error"], **self.limits()})

    def data(self) -> dict[str, Any]:
        return self.record.model_dump(mode="json", exclude_none=True)

    def save_junit(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.write(junit_xml(self.record))

    def save_log(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.writelines(log_text(self.log, as_json=os.fspath(path).lower().endswith(".jsonl")))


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
    require_open(specification.space())
    connection = connection_to(adapter, command, tuning)
    model = coverage_model(specification, criteria, options) if criteria else None
    runner = Runner(specification, connection, tuning, Scoring(specification, model) if model else None)
    walks = [walk for file in files for walk in runner.walks(file)]
    if suite is not None and not walks:
        raise InputError("the suite has no sequence to run")
    result = Run(specification.name, [], [], [], runner.log, open_points=runner.replay.interface.names)
    with closing(connection):
        try:
            for test in runner.explore() if suite is None else map(runner.test, walks):
                result.tests.append(test)  # One by one, so that a stop loses none.
        except (Stopped, KeyboardInterrupt) as error:
            result.stop = error.stop if isinstance(error, Stopped) else INTERRUPTED
    result.not_run, result.is_hopeless = [walk.id for walk in walks[len(result.tests) :]], runner.is_hopeless
    if model and runner.coverage:
        graph, result.criteria = Result(**limits_of(model)), runner.coverage.records()
        result.caveats = [*graph.caveats, *_coverage_notes(result, files, graph.stopped)]
        if runner.coverage.doubt:
            result.caveats.append(
                f"{spell_stop(runner.coverage.doubt)}, so more may have run than is credited"
            )
        if suite is None and not any(test.verdict in ("failed", "error") for test in result.tests):
            result.stop = result.stop or graph.stop  # It steered by a part of the requirements.
    return result


def _coverage_notes(result: Run, files: list[TraceFile], why_partial: str | None) -> Iterator[str]:
    if files and why_partial:
        yield f"coverage is of a partial graph: {why_partial}"
    headers = [file.header for file in files if file.header and not file.header.extends]
    claims = {c.name: c.covered or 0 for header in headers for c in header.criteria}
    is_lower = any((c.covered or 0) < claims.get(c.name, 0) for c in result.criteria)
    if is_lower and not result.not_run and all(test.verdict == "passed" for test in result.tests):
        yield "less is credited than the suite claims: only what the interactions prove is counted"
