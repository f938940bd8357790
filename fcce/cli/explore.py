import click

import fcce
from fcce.cli.flags import INPUT, Flags, shared_flags
from fcce.cli.terminal import Exit, say, say_limits, say_result
from fcce.wording import counted, numbered, remarked, spell_contents
from fcce_generators.options import SwarmOptions
lazy from fcce.findings import Explanation, Finding

_SHOWN_STEPS = 60
_RETURNS = {True: "always", False: "not always", None: "not decided"}


@click.command()
@shared_flags(SwarmOptions)
@click.argument("spec", type=INPUT)
@click.option(
    "--allow-deadlock", is_flag=True, help="A deadlock or a stuck instance does not make the exit code 1."
)
def command(spec: str, allow_deadlock: bool, flags: Flags) -> Exit:
    """Find deadlocks, failing steps and dead transitions."""
    analysis = fcce.explore(flags.load(spec), **flags.keywords(SwarmOptions))
    say_result(analysis, _say_analysis)
    is_blocked = (analysis.deadlocks or analysis.stuck_instances) and not allow_deadlock
    return Exit.of(partial=analysis.partial, finding=analysis.errors or is_blocked)


def _say_analysis(analysis: fcce.Analysis) -> None:
    shown: set[int | None] = set()
    for finding in (*analysis.errors, *analysis.findings):
        say_finding(finding, with_trail=finding.configuration not in shown)
        shown.add(finding.configuration)
    for dead in analysis.dead:
        say(f"dead transition: {dead.body}.{dead.name}, line {dead.line} ({dead.status}: {dead.reason})")
    if analysis.dead:
        say()
    size = f"{counted(analysis.configurations, 'configuration')}, {counted(analysis.edges, 'edge')}"
    say(f"{analysis.specification}: {size}", bold=True)
    receptions, stuck, possible = (
        analysis.unspecified_receptions,
        analysis.stuck_instances,
        analysis.possible_deadlocks,
    )
    figures = {
        "deadlocks": f"{analysis.deadlocks:,}" + (f", and {possible:,} possible" if possible else ""),
        "stuck instances": "not decided" if stuck is None else f"{len(stuck):,}",
        "failing lines": f"{len(analysis.errors):,}",
        "stalled": f"{analysis.stalled:,}",
        "unspecified receptions": "not decided" if receptions is None else f"{receptions:,}",
        "dead transitions": f"{len(analysis.dead):,}",
        "cut steps": f"{analysis.cut:,}",
        "can return to its start": _RETURNS[analysis.returns_to_start],
    }
    for name, figure in figures.items():
        say(f"  {name:<24} {figure}")
    say_limits(analysis)


def say_finding(finding: Finding, *, with_trail: bool) -> None:
    place = "" if finding.configuration is None else f" in c{finding.configuration}"
    is_fault = finding.is_fault
    say(f"{finding.kind}{place}: {finding.message}", fg="red" if is_fault else "yellow", bold=is_fault)
    if finding.excerpt:
        say(finding.excerpt)
    if with_trail and finding.trail:
        say_trail(finding.trail)
    say()


def say_trail(trail: Explanation) -> None:
    steps = trail.steps[-_SHOWN_STEPS:]
    earlier = trail.omitted + len(trail.steps) - len(steps)
    say(f"  ... {counted(earlier, 'step')}" if earlier else f"  from c{trail.start}")
    rows = [(remarked(step.fired, step.timing), spell_contents(step.changes)) for step in steps]
    for line in numbered(rows, earlier + 1):
        say(line)
    if ending := spell_contents({name: text for name, text in trail.end.items() if text != "<>"}):
        say(f"  where {ending}")
