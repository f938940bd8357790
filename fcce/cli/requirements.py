import json
from collections.abc import Iterator, Sequence

import click

import fcce
from fcce.cli.flags import INPUT, Flags, shared_flags
from fcce.cli.terminal import Exit, noted, say, say_all, say_limits, say_table, stream, wants_json
from fcce.wording import percentage
from fcce_generators.options import Options
lazy from fcce.formats.suite import CriterionRecord, RequirementRecord

_SHOWN_UNCOVERED = 20


@click.command()
@shared_flags(Options, criteria=True, without=["max_hidden"])
@click.argument("spec", type=INPUT)
@click.option("--count", "count_only", is_flag=True, help="Only count them.")
def command(spec: str, count_only: bool, flags: Flags) -> Exit:
    """List what criteria require."""
    listed = fcce.requirements(flags.load(spec), flags.criteria, **flags.keywords(Options))
    if wants_json():
        stream(_json_pieces(noted(listed), count_only))
    else:
        if not count_only:
            say_all(f"{_spell_requirement(requirement)}\n" for requirement in listed)
            say()
        say_criteria(listed.criteria)
        say_limits(listed)
    return Exit.of(partial=listed.stopped)


def _json_pieces(listed: fcce.RequirementList, count_only: bool) -> Iterator[str]:
    """A requirement a line, since there may be millions."""
    keys = listed.to_json()
    criteria = keys.pop("criteria")
    yield json.dumps(keys)[:-1] + ', "criteria": ['
    for number, criterion in enumerate(criteria):
        yield f"{',' if number else ''}\n {json.dumps(criterion)[:-1]}"
        if not count_only:
            yield ', "list": ['
            for position, requirement in enumerate(listed.of(criterion["name"])):
                yield f"{',' if position else ''}\n  {requirement.model_dump_json()}"
            yield "]"
        yield "}"
    yield "\n]}\n"


def _spell_requirement(requirement: RequirementRecord) -> str:
    lines = ", ".join(map(str, requirement.lines))
    where = lines and f" ({'lines' if len(requirement.lines) > 1 else 'line'} {lines})"
    reason = requirement.reason and f": {requirement.reason}"
    status = "" if requirement.status == "feasible" else f"  [{requirement.status}{reason}]"
    return f"{requirement.id}  {requirement.text}{where}{status}"


def say_criteria(criteria: Sequence[CriterionRecord], most_uncovered: int = _SHOWN_UNCOVERED) -> None:
    """The table of counts, and then what was not covered."""
    is_scored = any(criterion.covered is not None for criterion in criteria)
    columns = [
        name
        for name in ("missed", "declined", "unforceable", "infeasible", "unknown", "excluded")
        if any(getattr(c, name) for c in criteria)
    ]
    first, last = (["covered"], ["coverage"]) if is_scored else ([], [])
    rows = []
    for each in criteria:
        counts = [getattr(each, name) or 0 for name in first + columns]
        rows.append([each.name, each.extent or each.requirements, *counts, *(_coverage(each) for _ in last)])
    say_table(["criterion", "requirements", *first, *columns, *last], rows)
    for criterion in criteria:
        for note in criterion.notes:
            say(f"{criterion.name}: {note}")
        if shown := criterion.uncovered[:most_uncovered]:
            say(f"\nnot covered for {criterion.name}:")
            for requirement in shown:
                say(f"  {_spell_requirement(requirement)}")
            more = (criterion.requirements or 0) - (criterion.covered or 0) - len(shown)
            say(f"  and {more:,} more\n" if more else "")


def _coverage(criterion: CriterionRecord) -> str:
    text = percentage(criterion.coverage)
    if criterion.unknown:
        text += f" ({percentage(criterion.coverage_without_unknown)} without unknown)"
    return text
