import click

import fcce
from fcce.cli.flags import INPUT, Flags, shared_flags
from fcce.cli.terminal import Exit, complain, say, say_limits, say_result, say_table
from fcce_generators.options import MutationOptions, Options
lazy from fcce.formats.suite import CriterionRecord


@click.command()
@shared_flags(Options, MutationOptions, criteria=True, without=["max_hidden"])
@click.argument("spec", type=INPUT)
@click.option("--no-mutation", is_flag=True, help="Leave out the mutation scores, which take the longest.")
def command(spec: str, no_mutation: bool, flags: Flags) -> Exit:
    """Compare what criteria cost and cover.

    Each gets a suite of its own, which is scored for all the others. Without --criterion, all but the path
    criteria are compared.
    """
    if no_mutation and flags.mutation:
        raise click.UsageError(f"--{next(iter(flags.mutation))} does nothing with --no-mutation")
    criteria = [flags.criteria] if "criteria" in flags.given else []
    result = fcce.compare(flags.load(spec), *criteria, **flags.keywords(Options))
    if not (no_mutation or result.partial):
        result.run_mutants(**flags.mutation)
    errors = result.contenders[0].suite.errors
    complain(*(error.excerpt for error in errors))
    say_result(result, _say_comparison)
    return Exit.of(partial=result.stopped, finding=errors)


def _say_comparison(result: fcce.Comparison) -> None:
    _say_costs(result)
    _say_coverage(result)
    _say_mutation(result)
    say_limits(result)


def _say_costs(result: fcce.Comparison) -> None:
    columns = ["requirements", "infeasible"]
    for name in ("unknown", "excluded", "missed"):
        if any(getattr(each.criterion, name) for each in result.contenders):
            columns.append(name)
    rows = []
    for each in result.contenders:
        counts = (getattr(each.criterion, name) for name in columns)
        rows.append([each.criterion.name, *counts, len(each.suite), each.suite.step_count])
    say_table(["criterion", *columns, "sequences", "steps"], rows)


def _say_coverage(result: fcce.Comparison) -> None:
    say("\nPer cent of each column's feasible requirements that the suite in each row covers:")
    rows = [
        [f"{number:>2} {each.criterion.name}", *map(_share, each.covers.values())]
        for number, each in enumerate(result.contenders, 1)
    ]
    say_table(["", *(str(number) for number in range(1, len(rows) + 1))], rows)
    say()


def _say_mutation(result: fcce.Comparison) -> None:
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
    share = criterion.coverage_without_unknown or 0
    return f"{share if share in (0, 100) else min(max(share, 1), 99):.0f}"
