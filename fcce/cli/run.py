from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any

import click

import fcce
from fcce.cli.flags import INPUT, Flags, output_option, shared_flags
from fcce.cli.requirements import say_criteria
from fcce.cli.terminal import Exit, say, say_limits, say_result
from fcce.wording import counted
from generators.options import Options, RunOptions

_SHOWN_A_VERDICT = 5
_SHOWN_UNCOVERED = 5
_COLOURS = {"inconclusive": "yellow", "error": "red", "failed": "red"}


@click.command()
@shared_flags(RunOptions, Options, criteria=True, without=["max_hidden"])
@click.argument("spec", type=INPUT)
@click.argument("suite", type=INPUT, required=False)
@click.option("--adapter", metavar="FILE.py:CLASS", help="The implementation, in this process.")
@click.option(
    "--command", "program", metavar="'PROGRAM ARGS'", help="The implementation, as a child process."
)
@click.option("--against", type=INPUT, help="Another specification, played as the implementation.")
@click.option("--seed", type=int, default=0, show_default=True, help="For the choices of --against.")
@click.option("--online", is_flag=True, help="Take no suite: choose each input from what is still uncovered.")
@click.option("--no-coverage", is_flag=True, help="Only give verdicts, which needs no graph.")
@output_option("Write the verdicts to this file as JUnit XML.", names=("--junit",))
@output_option("Write what was sent and heard to this file, for score.", names=("--log",))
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
    flags: Flags,
) -> Exit:
    """Run tests against an implementation.

    The criteria and settings that the suite recorded are the defaults.
    """
    if online == (suite is not None):
        raise click.UsageError("give either a SUITE, which `fcce gen SPEC -o suite.json` writes, or --online")
    if sum(each is not None for each in (adapter, program, against)) != 1:
        raise click.UsageError("name the implementation with one of --adapter, --command and --against")
    flags = flags.with_traces([suite] if suite else [])
    specification, criteria = flags.load(spec), None if no_coverage else flags.criteria
    player = (
        fcce.Player(flags.load(against), seed, RunOptions(**flags.keywords(RunOptions))) if against else None
    )
    with redirect_stdout(sys.stderr), _ending_gently():  # What an adapter prints is no result.
        result = fcce.run(
            specification,
            None if online else flags.files,
            adapter=player or adapter,
            command=program,
            criteria=criteria,
            **flags.keywords(Options, RunOptions),
        )
    if junit:
        result.save_junit(junit)
    if log:
        result.save_log(log)
    say_result(result, partial(_say_run, online=online))
    finding = result.failed or result.errors
    return Exit.of(partial=result.partial or (result.inconclusive and not finding), finding=finding)


@contextmanager
def _ending_gently() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, so that the implementation is shut down too."""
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


def _say_run(result: fcce.Run, online: bool) -> None:
    for verdict, colour in _COLOURS.items():
        alike: dict[tuple[object, ...], list[Any]] = {}
        for test in sorted(result.tests, key=lambda test: len(test.sequence) + test.omitted):
            if test.verdict == verdict:
                alike.setdefault((test.reason, *test.sequence), []).append(test)
        for test, *others in list(alike.values())[:_SHOWN_A_VERDICT]:
            also = f" (and {counted(len(others), 'other test')})" if others else ""
            say(f"{verdict.upper()} {test.title}{also}", fg=colour, bold=True)
            say(f"{test.explanation()}\n")
        if more := sum(map(len, list(alike.values())[_SHOWN_A_VERDICT:])):
            say(f"and {more:,} more with this verdict, which --json and --junit list\n")
    if result.criteria and (result.failed or result.errors):
        say_criteria(result.criteria, 0)
        say("Tests that failed or broke are not credited.")
    elif result.criteria:
        say_criteria(result.criteria, _SHOWN_UNCOVERED)
    say_limits(result)
    counts = [f"{getattr(result, verdict):,} {verdict}" for verdict in ("passed", "failed", "inconclusive")]
    if result.errors:
        counts.append(counted(result.errors, "error"))
    if result.not_run:
        counts.append(f"{len(result.not_run):,} not run")
    say(", ".join(counts), bold=True)
    if result.inconclusive and not online:
        say("An implementation with choices of its own seldom keeps to a long plan: try --online.")
