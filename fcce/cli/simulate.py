from collections.abc import Iterator
from functools import cache

import click

import fcce
from fcce.cli.flags import INPUT, Flags, output_option, shared_flags
from fcce.cli.requirements import say_criteria
from fcce.cli.terminal import Exit, complain, noted, say, say_all, say_limits, stream, wants_json
from fcce.wording import counted, numbered, remarked
from fcce_generators.options import Options
lazy from estelle.runtime.values import spell_step
lazy from fcce.cli.interactive import Prompt, quoted
lazy from fcce.formats.timing import Timings
lazy from fcce_generators.criteria import criterion_named


@click.command()
@shared_flags(Options, criteria=True, without=["max_hidden"])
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
def command(
    spec: str, runs: int, steps: int, seed: int, interactive: bool, output: str | None, flags: Flags
) -> Exit:
    """Run a specification, at random or step by step.

    No bound applies, so its graph may be infinite. With --criterion, the runs are scored too.
    """
    if interactive and wants_json():
        raise click.UsageError("--interactive prints no JSON; save the session with -o")
    specification = flags.load(spec)
    for name in flags.criteria:
        criterion_named(name)
    if interactive:
        simulation = Prompt(specification, seed, output, [spec, flags.given.get("primitives")]).run()
    else:
        simulation = fcce.simulate(specification, runs, steps, seed)
    try:
        if "criteria" in flags.typed:
            result = fcce.score(specification, simulation, flags.criteria, **flags.keywords(Options))
            simulation.criteria, simulation.options = result.criteria, result.model.options
            simulation.caveats = list(dict.fromkeys([*simulation.caveats, *result.caveats]))
            simulation.stop = simulation.stop or result.stop
    finally:
        noted(simulation)
        if output and simulation.runs:
            simulation.save(output)
    if wants_json():
        stream(simulation.json_pieces())
    else:
        if not interactive:
            say_all(_printed(simulation) if output or "criteria" in flags.typed else _steps(simulation))
        _say_summary(simulation, output)
    complain(*map(str, simulation.failures))
    return Exit.of(partial=simulation.partial, finding=simulation.failures)


def _say_summary(simulation: fcce.Simulation, output: str | None) -> None:
    if simulation.criteria:
        say_criteria(simulation.criteria, 0)
    seed = "" if simulation.seed is None else f", seed {simulation.seed}"
    say(f"{counted(len(simulation), 'run')}, {counted(simulation.step_count, 'step')}{seed}", bold=True)
    say_limits(simulation)
    if output and simulation.runs:
        say(f"written to {output}")


def _printed(simulation: fcce.Simulation) -> Iterator[str]:
    for run in simulation.runs.values():
        if run.printed:
            yield run.printed.removesuffix("\n") + "\n"
        if run.ending:
            yield f"{run.id} ends after {counted(len(run.arcs), 'step')}: {run.ending}\n"


def _steps(simulation: fcce.Simulation) -> Iterator[str]:
    steps, interface = simulation.replay.space.steps, simulation.replay.interface
    columns = cache(lambda n: (spell_step(steps[n], with_input=False), interface.exchange(steps[n])))
    printed = cache(lambda n: quoted(firing.printed for firing in steps[n]))
    timings = Timings()
    for run in simulation.runs.values():
        yield f"{run.id}: {counted(len(run.arcs), 'step')} from c{run.origin}\n"
        yield quoted(run.start.journal.printed)
        rows = [columns(arc.number) for arc in run.arcs]
        for position, remark in timings.remarks(run.walk()).items():
            rows[position] = remarked(rows[position][0], remark), rows[position][1]
        for arc, line in zip(run.arcs, numbered(rows), strict=True):
            yield f"{line}\n{printed(arc.number)}"
        if run.failed:
            yield quoted(firing.printed for firing in run.failed.step)
        yield f"       {run.ending}\n\n" if run.ending else "\n"
