from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from fcce.cli.options import INPUT, Flags, json_option, shared_flags
from fcce.cli.terminal import Exit, percentage, say, say_limits, say_table, stream
from fcce.formats import JSON_VERSION

if TYPE_CHECKING:
    from fcce.coverage import RequirementList
    from fcce.formats.suite import CriterionRecord, RequirementRecord

_SHOWN_UNCOVERED = 20


@click.command()
@shared_flags(criteria=True)
@click.argument("spec", type=INPUT)
@click.option("--count", "count_only", is_flag=True, help="Only count them.")
@json_option
def command(spec: str, count_only: bool, as_json: bool, flags: Flags) -> Exit:
    """List what criteria require."""
    specification = flags.load(spec)
    from fcce.coverage import requirements

    listed = requirements(specification, flags.criteria(), **flags.options())
    if as_json:
        stream(_json_pieces(listed, count_only))
    else:
        if not count_only:
            stream(f"{spell_requirement(requirement)}\n" for requirement in listed)
            say()
        say_criteria(listed.criteria)
        say_limits(listed.open_points, listed.caveats, listed.stopped)
    return Exit.of(partial=listed.stopped)


def _json_pieces(listed: RequirementList, count_only: bool) -> Iterator[str]:
    limits = {"open_points": listed.open_points, "caveats": listed.caveats, "stopped": listed.stopped}
    yield json.dumps({"version": JSON_VERSION, "partial": bool(listed.stopped), **limits})[:-1]
    yield ', "criteria": ['
    for number, criterion in enumerate(listed.criteria):
        yield (
            "," * bool(number)
            + "\n "
            + criterion.model_dump_json(exclude_none=True, exclude={"uncovered"})[:-1]
        )
        if not count_only:
            yield ',"list":['
            for position, requirement in enumerate(listed.of(criterion.name)):
                yield "," * bool(position) + "\n  " + requirement.model_dump_json()
            yield "]"
        yield "}"
    yield "\n]}\n"


def spell_requirement(requirement: RequirementRecord) -> str:
    lines = ", ".join(map(str, requirement.lines))
    where = lines and f" (line{'s' * (len(requirement.lines) > 1)} {lines})"
    reason = requirement.reason and f": {requirement.reason}"
    status = "" if requirement.status == "feasible" else f"  [{requirement.status}{reason}]"
    return f"{requirement.id}  {requirement.text}{where}{status}"


def say_criteria(criteria: Sequence[CriterionRecord], most_uncovered: int = _SHOWN_UNCOVERED) -> None:
    """The table of counts, and then what was not covered."""
    is_scored = any(criterion.covered is not None for criterion in criteria)
    columns = ["covered"] * is_scored
    columns += [
        name
        for name in ("missed", "infeasible", "unknown", "excluded")
        if any(getattr(c, name) for c in criteria)
    ]
    rows = [
        [
            c.name,
            c.extent or c.requirements,
            *(getattr(c, name) or 0 for name in columns),
            *[_coverage(c)] * is_scored,
        ]
        for c in criteria
    ]
    say_table(["criterion", "requirements", *columns, *["coverage"] * is_scored], rows)
    for criterion in criteria:
        for note in criterion.notes:
            say(f"{criterion.name}: {note}")
        if criterion.uncovered:
            say(f"\nnot covered for {criterion.name}:")
            for requirement in criterion.uncovered[:most_uncovered]:
                say(f"  {spell_requirement(requirement)}")
            more = (
                (criterion.requirements or 0)
                - (criterion.covered or 0)
                - len(criterion.uncovered[:most_uncovered])
            )
            say(f"  and {more:,} more\n" if more else "")


def _coverage(criterion: CriterionRecord) -> str:
    known = (
        f" ({percentage(criterion.coverage_without_unknown)} without unknown)" if criterion.unknown else ""
    )
    return percentage(criterion.coverage) + known
