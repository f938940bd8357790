import click

import fcce
from fcce.cli.flags import INPUT, Flags, fail_under_option, shared_flags
from fcce.cli.requirements import say_criteria
from fcce.cli.terminal import Exit, complain, say, say_json, say_limits, say_table, wants_json
from fcce.wording import counted, percentage, under_mark
from fcce_generators.options import Options, TimeOptions
lazy from fcce.formats.suite import CriterionRecord

_SHOWN_COMPLAINTS = 20


@click.command()
@shared_flags(Options, TimeOptions, criteria=True)
@click.argument("spec", type=INPUT)
@click.argument("traces", type=INPUT, nargs=-1, required=True)
@fail_under_option("Make the exit code 1 if any criterion's coverage is lower.")
def command(spec: str, traces: tuple[str, ...], fail_under: float | None, flags: Flags) -> Exit:
    """Measure what suites, typed sequences or logs cover.

    The criteria and settings that a suite recorded are the defaults.
    """
    flags = flags.with_traces(traces)
    result = fcce.score(flags.load(spec), flags.files, flags.criteria, **flags.keywords(Options, TimeOptions))
    low = under_the_mark(result.criteria, fail_under)
    if wants_json():
        say_json(result.to_json() | {"under_the_mark": [criterion.name for criterion in low]})
    else:
        _say_score(result)
    return Exit.of(partial=result.stopped, finding=low or result.impossible)


def under_the_mark(criteria: list[CriterionRecord], mark: float | None) -> list[CriterionRecord]:
    """Also complains of each."""
    if not mark:
        return []
    if all(criterion.coverage is None for criterion in criteria):
        complain(f"there is nothing to cover, so the mark of {mark:.15g}% is not met")
        return criteria
    low = []
    for criterion in criteria:
        if criterion.coverage is not None and criterion.coverage < mark:
            complain(f"{criterion.name}: {under_mark(criterion.coverage, mark)}")
            low.append(criterion)
    return low


def complaints(result: fcce.Score) -> list[str]:
    shown, more = result.complaints[:_SHOWN_COMPLAINTS], len(result.complaints) - _SHOWN_COMPLAINTS
    return [*shown, f"and {counted(more, 'more sequence')}"] if more > 0 else shown


def _say_score(result: fcce.Score) -> None:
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
    say_limits(result)


def _row(name: str, result: fcce.Score) -> list[object]:
    shares = (f"{c.covered:,} ({percentage(c.coverage)})" for c in result.criteria)
    return [name, len(result.sequences), result.steps, *shares]
