import sys

import click

import fcce
from fcce.cli.flags import INPUT, Flags, output_option, shared_flags
from fcce.cli.requirements import say_criteria
from fcce.cli.score import complaints
from fcce.cli.terminal import Exit, complain, noted, say, say_all, say_limits, stream, wants_json
from fcce.formats import SUITE_FORMATS
from fcce_generators.options import MutationOptions, Options

_STEPS_ON_A_TERMINAL = 300


@click.command()
@shared_flags(Options, MutationOptions, criteria=True)
@click.argument("spec", type=INPUT)
@output_option("Write the suite to this file.")
@click.option(
    "--format",
    type=click.Choice(list(SUITE_FORMATS), case_sensitive=False),
    help="Of the suite.  [default: by the output's suffix, else json; text without an output]",
)
@click.option(
    "--extend",
    type=INPUT,
    multiple=True,
    metavar="TRACES",
    help="Generate only what this suite, trace file or log leaves uncovered. Repeatable.",
)
@click.option("--complete", is_flag=True, help="Catch every wrong output and wrong target state.")
@click.option(
    "--extra-states",
    type=click.IntRange(0),
    metavar="N",
    help="With --complete: how many more states an implementation may have.  [default: 0]",
)
def command(
    spec: str,
    output: str | None,
    format: str | None,
    extend: tuple[str, ...],
    complete: bool,
    extra_states: int | None,
    flags: Flags,
) -> Exit:
    """Generate the shortest test sequences for criteria."""
    if wants_json() and not output and format not in (None, "json"):
        raise click.UsageError(f"--json and --format {format} both print the suite; name a file with -o")
    if extra_states is not None and not complete:
        raise click.UsageError("--extra-states needs --complete")
    if complete and (extend or "criteria" in flags.typed):
        raise click.UsageError("--complete stands alone; save its suite, and add to that with --extend")
    flags.require_mutants()
    flags, given = flags.with_traces(extend), None
    specification, options = flags.load(spec), flags.keywords(Options)
    options |= flags.mutation if flags.has_mutants and not complete else {}
    suite: fcce.Suite
    if extend:
        extension = fcce.extend(specification, flags.files, flags.criteria, **options)
        suite, given = extension, extension.given
    elif complete:
        suite = fcce.generate_complete(specification, extra_states or 0, **options)
    else:
        suite = fcce.generate(specification, flags.criteria, **options)
    noted(suite)
    complain(*(complaints(given) if given else ()), *(error.excerpt for error in suite.errors))
    if output:
        suite.save(output, format)
    if wants_json():
        stream(suite.json_pieces())
    elif format and not output:
        stream(suite.pieces(format))
        if suite.stopped:
            complain(f"PARTIAL: {suite.stopped}")
    else:
        _say_suite(suite, output, has_view="view" in options)
    return Exit.of(partial=suite.partial, finding=suite.errors or (given and given.impossible))


def _say_suite(suite: fcce.Suite, output: str | None, has_view: bool) -> None:
    is_long = suite.step_count > _STEPS_ON_A_TERMINAL
    shows_steps = not output and not (is_long and sys.stdout.isatty())
    if shows_steps:
        say_all(suite.pieces("text"))
    if suite.complete:
        say(suite.complete.claim)
    else:
        say_criteria(suite.criteria)
    say(suite.summary, bold=True)
    say_limits(suite)
    if output:
        say(f"written to {output}")
    elif not shows_steps:
        say("The steps are too many to show: write them with -o suite.json.")
    if is_long and not (shows_steps or has_view or suite.complete):
        say("For a smaller suite, try --criterion all-transition-pairs or all-potential-uses.")
