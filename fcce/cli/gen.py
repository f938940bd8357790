from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from fcce.cli.mutation_flags import mutation_flags, require_mutants
from fcce.cli.options import INPUT, Flags, json_option, max_hidden_option, output_option, shared_flags
from fcce.cli.recorded import load_with_traces
from fcce.cli.requirements import say_criteria
from fcce.cli.score import complaints
from fcce.cli.terminal import Exit, complain, say, say_limits, stream
from fcce.formats.writers import SUITE_FORMATS, suite_pieces
from generators.options import MUTATION

if TYPE_CHECKING:
    from fcce.api.generate import Suite

_STEPS_ON_A_TERMINAL = 300


@click.command()
@shared_flags(criteria=True)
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
@max_hidden_option
@mutation_flags
@json_option
def command(
    spec: str,
    output: str | None,
    format: str | None,
    extend: tuple[str, ...],
    complete: bool,
    extra_states: int | None,
    max_hidden: int,
    as_json: bool,
    mutation: dict[str, Any],
    flags: Flags,
) -> Exit:
    """Generate the shortest test sequences for criteria."""
    if as_json and not output and format not in (None, "json"):
        raise click.UsageError(f"--json and --format {format} both print the suite; name a file with -o")
    if extra_states is not None and not complete:
        raise click.UsageError("--extra-states needs --complete")
    if complete and (extend or "criteria" in flags.given):
        raise click.UsageError("--complete stands alone; save its suite, and add to that with --extend")
    require_mutants(mutation, flags.criteria())
    if MUTATION in map(str.lower, flags.criteria()):
        suite, impossible = _adequate(flags, spec, extend, max_hidden=max_hidden, **mutation), 0
    elif extend:
        suite, impossible = _extension(flags, spec, extend, max_hidden)
    else:
        suite, impossible = _complete(flags, spec, extra_states or 0) if complete else _suite(flags, spec), 0
    for error in suite.errors:
        complain(error.excerpt)
    if output:
        suite.save(output, format)
    if as_json:
        stream(suite.json_pieces())
    elif format and not output:
        stream(suite_pieces(suite, format))
        if suite.header.stopped:
            complain(f"PARTIAL: {suite.header.stopped}")
    else:
        _say_suite(suite, output)
    return Exit.of(partial=suite.header.partial, finding=suite.errors or impossible)


def _suite(flags: Flags, spec: str) -> Suite:
    specification = flags.load(spec)
    from fcce.api.generate import generate

    return generate(specification, flags.criteria(), **flags.options())


def _adequate(flags: Flags, spec: str, paths: tuple[str, ...], **mutation: Any) -> Suite:
    specification, files, criteria, options = load_with_traces(flags, spec, paths)
    from fcce.api.generate import generate

    return generate(specification, criteria, given=files, **options, **mutation)


def _complete(flags: Flags, spec: str, extra_states: int) -> Suite:
    specification = flags.load(spec)
    from fcce.api.complete import generate_complete

    return generate_complete(specification, extra_states, **flags.options())


def _extension(flags: Flags, spec: str, paths: tuple[str, ...], max_hidden: int) -> tuple[Suite, int]:
    """With the number of given sequences that are impossible."""
    specification, files, criteria, options = load_with_traces(flags, spec, paths)
    from fcce.extension import extend

    suite = extend(specification, files, criteria, max_hidden=max_hidden, **options)
    for complaint in complaints(suite.given):
        complain(complaint)
    return suite, len(suite.given.impossible)


def _say_suite(suite: Suite, output: str | None) -> None:
    header, is_long = suite.header, suite.step_count > _STEPS_ON_A_TERMINAL
    shows_steps = not output and not (is_long and sys.stdout.isatty())
    if shows_steps:
        stream(suite_pieces(suite, "text"))
    if header.complete:
        say(header.complete.claim)
    else:
        say_criteria(header.criteria)
    say(suite.summary, bold=True)
    say_limits(header.open_points, header.caveats, header.stopped)
    if output:
        say(f"written to {output}")
    elif not shows_steps:
        say("The steps are too many to show: write them with -o suite.json.")
    if is_long and not (shows_steps or header.settings.view or header.complete):
        say("For a smaller suite, try --criterion all-declared-transitions, --view control or --component.")
