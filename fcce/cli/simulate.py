from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import click

from fcce.cli.options import INPUT, Flags, json_option, output_option, shared_flags
from fcce.cli.requirements import say_criteria
from fcce.cli.terminal import Exit, complain, say, say_limits, stream
from fcce.wording import counted

if TYPE_CHECKING:
    from fcce.api.simulate import Simulation


@click.command()
@shared_flags(criteria=True)
@click.argument("spec", type=INPUT)
@click.option(
    "--runs", type=click.IntRange(1), default=1, show_default=True, metavar="N", help="How many runs."
)
@click.option(
    "--steps", type=click.IntRange(0), default=20, show_default=True, metavar="N", help="In each run."
)
@click.option("--seed", type=int, default=1, show_default=True, metavar="N", help="Of the random choices.")
@click.option("--interactive", "-i", is_flag=True, help="Choose each step yourself.")
@output_option("Write the runs to this file, as traces in JSON.")
@json_option
def command(
    spec: str,
    runs: int,
    steps: int,
    seed: int,
    interactive: bool,
    output: str | None,
    as_json: bool,
    flags: Flags,
) -> Exit:
    """Run a specification, at random or step by step.

    No bound applies, so its graph may be infinite. With --criterion, the runs are scored too.
    """
    if interactive and as_json:
        raise click.UsageError("--interactive prints no JSON; save the session with -o")
    specification = flags.load(spec)
    from fcce.api.simulate import Simulation, simulate
    from fcce.cli.interactive import Session
    from generators.criteria import criterion_named

    for name in flags.criteria():
        criterion_named(name)
    if interactive:
        simulation = Simulation(specification)
        Session(simulation, seed, output, [spec, flags.values["primitives"]]).run()
    else:
        simulation = simulate(specification, runs, steps, seed)
    try:
        if "criteria" in flags.given:
            _score(simulation, flags)
    finally:
        if output and simulation.runs:
            simulation.save(output)
    if as_json:
        stream(simulation.json_pieces())
    else:
        if not interactive:
            stream(_printed(simulation) if output or "criteria" in flags.given else _steps(simulation))
        _say_summary(simulation, output)
    for error in simulation.errors:
        complain(str(error))
    return Exit.of(partial=simulation.header.partial, finding=simulation.errors)


def _score(simulation: Simulation, flags: Flags) -> None:
    from fcce.records import settings_record
    from fcce.traces.scoring import score

    result = score(simulation.specification, simulation, flags.criteria(), **flags.options())
    simulation.note(
        criteria=result.criteria,
        settings=settings_record(simulation.specification, result.study.options),
        caveats=list(dict.fromkeys([*simulation.header.caveats, *result.caveats])),
    )
    simulation.stop(result.stopped)


def _say_summary(simulation: Simulation, output: str | None) -> None:
    header = simulation.header
    if header.criteria:
        say_criteria([criterion.model_copy(update={"uncovered": []}) for criterion in header.criteria])
    seed = "" if header.seed is None else f", seed {header.seed}"
    say(f"{counted(len(simulation), 'run')}, {counted(simulation.step_count, 'step')}{seed}", bold=True)
    say_limits(header.open_points, header.caveats, header.stopped)
    if output and simulation.runs:
        say(f"written to {output}")


def _printed(simulation: Simulation) -> Iterator[str]:
    for run in simulation.runs:
        if printed := run.printed:
            yield printed.removesuffix("\n") + "\n"
        if run.ending:
            yield f"{run.id} ends after {counted(len(run.walk.arcs), 'step')}: {run.ending}\n"


def _steps(simulation: Simulation) -> Iterator[str]:
    from estelle.runtime.values import spell_step
    from fcce.cli.interactive import quoted

    steps, points = simulation.replay.space.steps, simulation.replay.points
    fired = cache(lambda number: spell_step(steps[number], with_input=False))

    @cache
    def line(number: int, width: int) -> str:
        printed = "".join(firing.printed for firing in steps[number])
        return f"{fired(number):<{width}}  {points.exchange(steps[number])}".rstrip() + "\n" + quoted(printed)

    for run in simulation.runs:
        walk = run.walk
        yield f"{run.id}: {counted(len(walk.arcs), 'step')} from c{walk.origin}\n"
        yield quoted("".join(walk.start.journal.printed))
        width = min(40, max((len(fired(arc.number)) for arc in walk.arcs), default=0))
        for position, arc in enumerate(walk.arcs, 1):
            yield f"  {position:>3}. {line(arc.number, width)}"
        yield quoted("".join(firing.printed for firing in walk.failed or ()))
        yield f"       {run.ending}\n\n" if run.ending else "\n"
