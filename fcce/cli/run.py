from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fcce.cli.options import INPUT, Command, Flags, json_option, output_option, shared_flags
from fcce.cli.recorded import load_with_traces
from fcce.cli.requirements import say_criteria
from fcce.cli.terminal import Exit, say, say_json, say_limits
from fcce.runner.options import RunOptions
from fcce.wording import counted

if TYPE_CHECKING:
    from fcce.runner.results import RunRecord

_SHOWN_A_VERDICT = 5
_SHOWN_UNCOVERED = 5
_COLOURS = {"inconclusive": "yellow", "error": "red", "failed": "red"}


def _tuning(flag: str, kind: Any, metavar: str, help: str) -> Callable[[Command], Command]:
    default = getattr(RunOptions, flag[2:].replace("-", "_"))
    return click.option(flag, type=kind, default=default, show_default=True, metavar=metavar, help=help)


@click.command()
@shared_flags(criteria=True)
@click.argument("spec", type=INPUT)
@click.argument("suite", type=INPUT, required=False)
@click.option("--adapter", metavar="FILE.py:CLASS", help="The implementation, in this process.")
@click.option(
    "--command", "program", metavar="'PROGRAM ARGS'", help="The implementation, as a child process."
)
@click.option("--against", type=INPUT, help="Another specification, played as the implementation.")
@click.option("--seed", type=int, default=0, show_default=True, help="For the choices of --against.")
@click.option("--online", is_flag=True, help="Take no suite: choose each input from what is still uncovered.")
@_tuning("--steps", click.IntRange(1), "N", "The most inputs, outputs and waits that --online plans.")
@_tuning("--timeout", click.FLOAT, "SECONDS", "How long an output that is due may take.")
@_tuning("--time-factor", click.FLOAT, "FACTOR", "Multiplies the specification's delays.")
@_tuning("--retries", click.IntRange(0), "N", "How often an inconclusive test is tried again.")
@_tuning("--shrink-time", click.FloatRange(0), "SECONDS", "For finding shorter failures, in all.")
@click.option("--no-coverage", is_flag=True, help="Only give verdicts, which needs no graph.")
@output_option("Write the verdicts to this file as JUnit XML.", names=("--junit",))
@output_option("Write what was sent and heard to this file, for score.", names=("--log",))
@json_option
def command(
    spec: str,
    suite: str | None,
    adapter: str | None,
    program: str | None,
    against: str | None,
    seed: int,
    online: bool,
    no_coverage: bool,
    junit: str | None,
    log: str | None,
    as_json: bool,
    flags: Flags,
    **tuning: Any,
) -> Exit:
    """Run tests against an implementation.

    The criteria and settings that the suite recorded are the defaults.
    """
    if online == (suite is not None):
        raise click.UsageError("give either a SUITE, which `fcce gen SPEC -o suite.json` writes, or --online")
    if sum(each is not None for each in (adapter, program, against)) != 1:
        raise click.UsageError("name the implementation with one of --adapter, --command and --against")
    _require_distinct([junit, log, adapter and adapter.rpartition(":")[0]])
    specification, files, criteria, options = load_with_traces(flags, spec, [suite] if suite else [])
    from fcce.runner.player import Player
    from fcce.runner.runner import run

    tuning["unspecified"] = options.pop("unspecified")
    player = None
    if against:
        recorded = files[0].header.settings.model_dump() if files and files[0].header else None
        player = Player(flags.load(against, recorded), seed, RunOptions(**tuning))
    with redirect_stdout(sys.stderr), _ending_gently():  # What an adapter prints is no result.
        result = run(
            specification,
            None if online else files,
            adapter=player or adapter,
            command=program,
            criteria=None if no_coverage else criteria,
            **options,
            **tuning,
        )
    if junit:
        result.save_junit(junit)
    if log:
        result.save_log(log)
    record = result.record
    if as_json:
        say_json(record.model_dump(mode="json", exclude_none=True))
    else:
        _say_run(record, online)
    finding = record.failed or record.errors
    return Exit.of(partial=record.partial or (record.inconclusive and not finding), finding=finding)


def _require_distinct(paths: list[str | None]) -> None:
    resolved = [Path(path).resolve() for path in paths if path]
    if len(set(resolved)) < len(resolved):
        raise click.UsageError("--junit, --log and --adapter must name different files")


@contextmanager
def _ending_gently() -> Iterator[None]:
    """Being told to end is like Ctrl-C, so that the implementation is ended too."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if is_main and hasattr(signal, name)]
    usual = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in usual:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in usual:
            signal.signal(number, signal.SIG_DFL)


def _say_run(record: RunRecord, online: bool) -> None:
    for verdict, colour in _COLOURS.items():
        alike: dict[tuple[object, ...], list[Any]] = {}
        for test in sorted(record.tests, key=lambda test: len(test.sequence) + test.omitted):
            if test.verdict == verdict:
                alike.setdefault((test.reason, *test.sequence), []).append(test)
        for test, *others in list(alike.values())[:_SHOWN_A_VERDICT]:
            also = f" (and {counted(len(others), 'other test')})" * bool(others)
            say(f"{verdict.upper()} {test.title}{also}", fg=colour, bold=True)
            say(f"{test.explanation()}\n")
        if more := sum(map(len, list(alike.values())[_SHOWN_A_VERDICT:])):
            say(f"and {more:,} more with this verdict, which --json and --junit list\n")
    if record.criteria and (record.failed or record.errors):
        say_criteria([criterion.model_copy(update={"uncovered": []}) for criterion in record.criteria])
        say("Tests that failed or broke are not credited.")
    elif record.criteria:
        say_criteria(record.criteria, _SHOWN_UNCOVERED)
    say_limits(record.open_points, record.caveats, record.stopped)
    counts = [
        f"{record.passed:,} passed",
        f"{record.failed:,} failed",
        f"{record.inconclusive:,} inconclusive",
    ]
    counts += [counted(record.errors, "error")] * bool(record.errors)
    say(", ".join(counts + [f"{len(record.not_run):,} not run"] * bool(record.not_run)), bold=True)
    if record.inconclusive and not online:
        say("An implementation with choices of its own seldom keeps to a long plan: try --online.")
