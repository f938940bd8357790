import sys
from contextlib import redirect_stdout
from typing import Any

import click

import fcce
from fcce.cli.flags import INPUT, Flags, fail_under_option, output_option, shared_flags
from fcce.cli.requirements import say_criteria
from fcce.cli.score import under_the_mark
from fcce.cli.terminal import Exit, say, say_limits, say_result
from fcce.wording import counted
from fcce_generators.options import Options, RunOptions

_SHOWN_A_VERDICT = 5
_SHOWN_UNCOVERED = 5
_COLOURS = {"waived": "yellow", "inconclusive": "yellow", "error": "red", "failed": "red"}


@click.command()
@shared_flags(RunOptions, Options, criteria=True, without=["max_hidden"])
@click.argument("spec", type=INPUT)
@click.argument("suite", type=INPUT, required=False)
@click.option("--adapter", metavar="FILE.py:CLASS", help="The implementation, in this process.")
@click.option(
    "--command", "program", metavar="'PROGRAM ARGS'", help="The implementation, as a child process."
)
@click.option("--against", type=INPUT, help="Another specification, played as the implementation.")
@fail_under_option("Exit with 1 if less of a criterion is covered.")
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
    fail_under: float | None,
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
    if fail_under and no_coverage:
        raise click.UsageError("--fail-under needs the coverage that --no-coverage leaves out")
    flags = flags.with_traces([suite] if suite else [])
    specification, played = flags.load_pair(spec, against) if against else (flags.load(spec), None)
    tuning, criteria = RunOptions(**flags.keywords(RunOptions)), None if no_coverage else flags.criteria
    split_above = specification.for_tests(flags.files).settings.split_above
    player = (
        fcce.Player(played.with_settings(split_above=split_above), tuning.seed, tuning) if played else None
    )
    with redirect_stdout(sys.stderr):  # What an adapter prints is no result.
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
    say_result(result, _say_run)
    finding = result.failed or result.errors or under_the_mark(result.criteria, fail_under)
    return Exit.of(partial=result.partial or (result.inconclusive and not finding), finding=finding)


def _say_run(result: fcce.Run) -> None:
    for verdict, colour in _COLOURS.items():
        alike: dict[tuple[object, ...], list[Any]] = {}
        for test in sorted(result.tests, key=lambda test: len(test.sequence) + test.omitted):
            if test.verdict == verdict:
                alike.setdefault((test.failure or (test.reason, *test.sequence),), []).append(test)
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
    if result.waived:
        counts.append(f"{result.waived:,} waived")
    if result.not_run:
        counts.append(f"{len(result.not_run):,} not run")
    say(", ".join(counts), bold=True)
    if result.inconclusive and not result.criteria:
        say("With --no-coverage a test cannot plan again when the implementation makes another choice.")
