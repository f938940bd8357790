from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import click

from fcce.cli.options import INPUT, Flags, json_option, output_option, shared_flags
from fcce.cli.requirements import say_criteria
from fcce.cli.terminal import Exit, complain, counted, say, say_limits, stream

if TYPE_CHECKING:
    from fcce.suites import Suite

_STEPS_ON_A_TERMINAL = 300


@click.command()
@shared_flags(criteria=True)
@click.argument("spec", type=INPUT)
@output_option("Write the suite to this file.")
@json_option
def command(spec: str, output: str | None, as_json: bool, flags: Flags) -> Exit:
    """Generate the shortest test sequences for criteria."""
    specification = flags.load(spec)
    from fcce.suites import generate

    suite = generate(specification, flags.criteria(), **flags.options())
    for error in suite.errors:
        complain(error.excerpt)
    if output:
        suite.save(output)
    if as_json:
        stream(suite.json_pieces())
    else:
        _say_suite(suite, output)
    return Exit.of(partial=suite.header.partial, finding=suite.errors)


def _say_suite(suite: Suite, output: str | None) -> None:
    header, is_long = suite.header, suite.step_count > _STEPS_ON_A_TERMINAL
    shows_steps = not output and not (is_long and sys.stdout.isatty())
    if shows_steps:
        stream(_steps(suite))
    say_criteria(header.criteria)
    quality = (
        "the least possible"
        if header.optimal
        else f"not proved least; none costs under {header.lower_bound:,}"
    )
    size = f"{counted(len(suite), 'sequence')}, {counted(suite.step_count, 'step')}"
    say(f"{size}: cost {header.cost:,}, {quality}", bold=True)
    say_limits(header.open_points, header.caveats, header.stopped)
    if output:
        say(f"written to {output}")
    elif not shows_steps:
        say("The steps are too many to show: write them with -o suite.json.")
    if is_long and not shows_steps and not header.settings.view:
        say("For a smaller suite, try --criterion all-declared-transitions, --view control or --component.")


def _steps(suite: Suite) -> Iterator[str]:
    from estelle.runtime.values import spell_step

    text = cache(lambda step: (spell_step(step, with_input=False), suite.points.exchange(step)))
    for name, start, moves in suite.walks():
        yield f"{name}: {counted(len(moves), 'step')} from c{start}\n"
        width = min(40, max((len(text(step)[0]) for step, _ in moves), default=0))
        for number, (step, target) in enumerate(moves, 1):
            fired, exchange = text(step)
            yield f"  {number:>3}. {fired:<{width}}  {f'c{target}':<5} {exchange}".rstrip() + "\n"
        yield "\n"
