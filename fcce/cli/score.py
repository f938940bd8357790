from __future__ import annotations

from typing import TYPE_CHECKING

import click

from fcce.cli.options import INPUT, Flags, fail_under_option, json_option, max_hidden_option, shared_flags
from fcce.cli.recorded import load_with_traces
from fcce.cli.requirements import say_criteria
from fcce.cli.terminal import Exit, complain, say, say_json, say_limits, say_table
from fcce.wording import counted, percentage

if TYPE_CHECKING:
    from fcce.traces.scoring import Score

_SHOWN_COMPLAINTS = 20


@click.command()
@shared_flags(criteria=True)
@click.argument("spec", type=INPUT)
@click.argument("traces", type=INPUT, nargs=-1, required=True)
@fail_under_option("Make the exit code 1 if any criterion's coverage is lower.")
@max_hidden_option
@json_option
def command(
    spec: str, traces: tuple[str, ...], fail_under: float, max_hidden: int, as_json: bool, flags: Flags
) -> Exit:
    """Measure what suites, typed sequences or logs cover.

    The criteria and settings that a suite recorded are the defaults.
    """
    specification, files, criteria, options = load_with_traces(flags, spec, traces)
    from fcce.traces.scoring import score

    result = score(specification, files, criteria, max_hidden=max_hidden, **options)
    low = [criterion for criterion in result.criteria if criterion.coverage < fail_under]
    if as_json:
        say_json(result.to_json() | {"under_the_mark": [criterion.name for criterion in low]})
    else:
        say_score(result)
    for criterion in low:
        complain(f"{criterion.name}: {percentage(criterion.coverage)} is under the mark of {fail_under:g}%")
    return Exit.of(partial=result.stopped, finding=low or result.impossible)


def complaints(result: Score) -> list[str]:
    told = list(filter(None, (sequence.complaint for sequence in result.sequences)))
    more = len(told) - _SHOWN_COMPLAINTS
    return told[:_SHOWN_COMPLAINTS] + [f"and {counted(more, 'more sequence')}"] * (more > 0)


def say_score(result: Score) -> None:
    for complaint in complaints(result):
        say(f"{complaint}\n", fg="red")
    say_criteria(result.criteria)
    if len(result.files) > 1:
        rows = [_row(file.name, file) for file in result.files] + [_row("together", result)]
        say_table(["file", "sequences", "steps", *(criterion.name for criterion in result.criteria)], rows)
        say()
    remarks = {
        f"{len(result.impossible):,} impossible and not credited": result.impossible,
        f"{counted(result.outside, 'step')} outside the explored graph": result.outside,
    }
    size = f"{counted(len(result.sequences), 'sequence')}, {counted(result.steps, 'step')}"
    say("; ".join([size, *(remark for remark, applies in remarks.items() if applies)]), bold=True)
    say_limits(result.open_points, result.caveats, result.stopped)


def _row(name: str, result: Score) -> list[object]:
    shares = (f"{c.covered:,} ({percentage(c.coverage)})" for c in result.criteria)
    return [name, len(result.sequences), result.steps, *shares]
