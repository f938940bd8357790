from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from fcce.cli.mutation_flags import mutation_flags
from fcce.cli.options import INPUT, Flags, json_option, shared_flags
from fcce.cli.terminal import Exit, complain, say, say_json, say_limits, say_table

if TYPE_CHECKING:
    from fcce.api.compare import Comparison, Contender
    from fcce.formats.suite import CriterionRecord


@click.command()
@shared_flags(criteria=True)
@click.argument("spec", type=INPUT)
@click.option("--no-mutation", is_flag=True, help="Leave out the mutation scores, which take the longest.")
@mutation_flags
@json_option
def command(spec: str, no_mutation: bool, as_json: bool, mutation: dict[str, Any], flags: Flags) -> Exit:
    """Compare what criteria cost and cover.

    Each gets a suite of its own, which is scored for all the others. Without --criterion, all but the path
    criteria are compared.
    """
    if no_mutation and mutation:
        raise click.UsageError(f"--{next(iter(mutation))} does nothing with --no-mutation")
    specification = flags.load(spec)
    from fcce.api.compare import DEFAULT_CRITERIA, compare

    result = compare(specification, flags.criteria(DEFAULT_CRITERIA), **flags.options())
    if not (no_mutation or result.stopped):
        result.run_mutants(**mutation)
    for error in (errors := result.contenders[0].suite.errors):
        complain(error.excerpt)
    if as_json:
        say_json(result.to_json())
    else:
        _say_costs(result)
        _say_coverage(result)
        _say_mutation(result)
        say_limits(result.open_points, result.caveats, result.stopped)
    return Exit.of(partial=result.stopped, finding=errors)


def _say_costs(result: Comparison) -> None:
    unmet = [
        name
        for name in ("infeasible", "unknown", "excluded", "missed")
        if name == "infeasible" or any(getattr(each.criterion, name) for each in result.contenders)
    ]

    def row(each: Contender) -> list[object]:
        counts = (getattr(each.criterion, name) for name in ("name", "requirements", *unmet))
        return [*counts, len(each.suite), each.suite.step_count]

    say_table(["criterion", "requirements", *unmet, "sequences", "steps"], map(row, result.contenders))


def _say_coverage(result: Comparison) -> None:
    say("\nPer cent of each column's feasible requirements that the suite in each row covers:")
    rows = [
        [f"{number:>2} {each.criterion.name}", *map(_share, each.covers.values())]
        for number, each in enumerate(result.contenders, 1)
    ]
    say_table(["", *(str(number) for number in range(1, len(rows) + 1))], rows)
    say()


def _say_mutation(result: Comparison) -> None:
    columns = ("mutants", "killed", "live", "equivalent", "extending", "unknown")
    rows = [
        [each.criterion.name, *(getattr(tally, name) for name in columns), tally.spelled_score]
        for each in result.contenders
        if (tally := each.mutation)
    ]
    if rows:
        say_table(["suite", *columns, "mutation score"], rows)
        say()


def _share(criterion: CriterionRecord) -> str:
    """Whole numbers keep the table narrow. Only all is 100, and only none is 0."""
    if not (criterion.covered or criterion.missed):
        return "-"
    share = criterion.coverage_without_unknown
    return f"{share if share in (0, 100) else min(max(share, 1), 99):.0f}"
