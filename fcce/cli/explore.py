from __future__ import annotations

from typing import TYPE_CHECKING

import click

import fcce
from fcce.cli.flags import INPUT, Flags, json_option, shared_flags
from fcce.cli.terminal import Exit, say, say_json, say_limits
from fcce.wording import counted, spell_contents

if TYPE_CHECKING:
    from fcce.findings import Finding

_SHOWN_STEPS = 60


@click.command()
@shared_flags()
@click.argument("spec", type=INPUT)
@click.option("--allow-deadlock", is_flag=True, help="A deadlock does not make the exit code 1.")
@json_option
def command(spec: str, allow_deadlock: bool, as_json: bool, flags: Flags) -> Exit:
    """Find deadlocks, failing steps and dead transitions."""
    analysis = fcce.explore(flags.load(spec))
    if as_json:
        say_json(analysis.to_json())
    else:
        _say_analysis(analysis)
    return Exit.of(
        partial=analysis.partial, finding=analysis.errors or (analysis.deadlocks and not allow_deadlock)
    )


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
    receptions = analysis.unspecified_receptions
    figures = {
        "deadlocks": f"{analysis.deadlocks:,}",
        "failing lines": f"{len(analysis.errors):,}",
        "stalled": f"{analysis.stalled:,}",
        "unspecified receptions": "not decided" if receptions is None else f"{receptions:,}",
        "dead transitions": f"{len(analysis.dead):,}",
        "cut steps": f"{analysis.cut:,}",
        "can return to its start": {True: "always", False: "not always", None: "not decided"}[
            analysis.returns_to_start
        ],
    }
    for name, figure in figures.items():
        say(f"  {name:<24} {figure}")
    say_limits(analysis)


def say_finding(finding: Finding, *, with_trail: bool = True) -> None:
    place = "" if finding.configuration is None else f" in c{finding.configuration}"
    is_fault = finding.kind in ("deadlock", "failing step")
    say(f"{finding.kind}{place}: {finding.message}", fg="red" if is_fault else "yellow", bold=is_fault)
    if finding.excerpt:
        say(finding.excerpt)
    if with_trail and (trail := finding.trail):
        steps = trail.steps[-_SHOWN_STEPS:]
        earlier = trail.omitted + len(trail.steps) - len(steps)
        say(f"  ... {counted(earlier, 'step')}" if earlier else f"  from c{trail.start}")
        width = min(40, max((len(step.fired) for step in steps), default=0))
        for number, step in enumerate(steps, earlier + 1):
            say(f"  {number:>3}. {step.fired:<{width}}  {spell_contents(step.changes)}".rstrip())
        if ending := spell_contents({name: text for name, text in trail.end.items() if text != "<>"}):
            say(f"  where {ending}")
    say()
