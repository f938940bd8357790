from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

import fcce
from fcce.cli.flags import (
    INPUT,
    Flags,
    comma_names,
    fail_under_option,
    json_option,
    output_option,
    shared_flags,
)
from fcce.cli.terminal import Exit, complain, say, say_json, say_limits, say_table
from fcce.files import replacing
from fcce.wording import counted, percentage
from generators.options import MutationOptions

if TYPE_CHECKING:
    from fcce.mutation.results import Mutation, Tried

_VERDICTS = ("killed", "live", "equivalent", "extending", "unknown")
_SHOWN = 10
_SHOWN_STEPS = 12


def _list_operators(context: click.Context, _option: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        from generators.mutation.operators import OPERATORS

        say_table(["operator", "class", "change"], [each[:3] for each in OPERATORS.values()], left=3)
        context.exit()


@click.command()
@shared_flags(MutationOptions)
@click.argument("spec", type=INPUT)
@click.argument("suites", type=INPUT, nargs=-1, metavar="[SUITE]...")
@click.option(
    "--show",
    multiple=True,
    callback=comma_names,
    metavar="VERDICT|all",
    help="Show every mutant that has this verdict.  [default: the first live and unknown ones]",
)
@click.option(
    "--mutant", "only", multiple=True, callback=comma_names, metavar="ID", help="Run only this one."
)
@click.option("--list", "lists", is_flag=True, help="Print each mutant as a diff, and run none.")
@click.option(
    "--operators",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_operators,
    help="List the operators.",
)
@output_option("Try every sequence on every mutant, and write the kills as CSV.", names=["--matrix"])
@click.option(
    "--compare-strategies", "compares", is_flag=True, help="Tell what each strategy saves and loses."
)
@fail_under_option("Make the exit code 1 if the score is lower.")
@json_option
def command(
    spec: str,
    suites: tuple[str, ...],
    show: tuple[str, ...],
    only: tuple[str, ...],
    lists: bool,
    matrix: str | None,
    compares: bool,
    fail_under: float | None,
    as_json: bool,
    flags: Flags,
) -> Exit:
    """Measure how many small faults a suite would find.

    Each mutant that no sequence kills is searched: it is live, equivalent, extending or unknown.
    """
    shown = _checked(show, matrix, bool(suites))
    flags = flags.with_traces(suites)
    specification, options, mark = flags.load(spec), flags.keywords(MutationOptions), fail_under or 0
    if lists:
        return _list(specification, only, options, as_json)
    from generators.mutation.strategies import COMPARED

    rivals = list(dict.fromkeys([*COMPARED, options.pop("strategy", "all")])) if compares else []
    result = fcce.mutate(
        specification, flags.files or None, matrix=bool(matrix), compare=rivals, only=only, **options
    )
    if matrix:
        _write_matrix(result, matrix)
    if as_json:
        say_json(result.to_json())
    else:
        _say_mutation(result, _VERDICTS if only else shown)
    _warn(result, "journal" in options)
    if result.score < mark:
        complain(f"the score of {percentage(result.score)} is under the mark of {mark:g}%")
    return Exit.of(partial=result.stopped, finding=result.score < mark)


def _checked(show: Sequence[str], matrix: str | None, has_suites: bool) -> Sequence[str]:
    """The verdicts to show. What is wrong is refused before the long run, not after."""
    if matrix and not has_suites:
        raise click.UsageError("--matrix needs a suite")
    names = [name.lower() for name in show]
    for name in set(names) - {"all", *_VERDICTS}:
        raise click.BadParameter(f"{name} is not one of all, {', '.join(_VERDICTS)}", param_hint="--show")
    return _VERDICTS if "all" in names else names


def _list(
    specification: fcce.Specification, only: Sequence[str], mutation: dict[str, Any], as_json: bool
) -> Exit:
    found = fcce.mutants(specification, mutation.get("strategy", "all"), mutation.get("seed", 0), only)
    source = specification.model.source
    if as_json:
        listed = [each.data(source) for each in found]
        say_json({"mutants": len(found), "results": listed})
    else:
        for each in found:
            say(each.diff(source, context=3))
        complain(counted(len(found), "mutant"))
    return Exit.FINE


def _write_matrix(result: Mutation, path: str) -> None:
    heading, *rows = result.matrix()
    with replacing(path) as file:
        # A spreadsheet would take an id that starts with a sign for a formula.
        csv.writer(file).writerows([["'" * (name[:1] in "=+-@\t\r") + name for name in heading], *rows])


def _say_mutation(result: Mutation, shown: Sequence[str]) -> None:
    survivors = result.having(*shown) if shown else result.having("live", "unknown")
    survivors = [each for each in survivors if shown or not each.outcome.is_lost]
    listed = survivors if shown else survivors[:_SHOWN] if result.sequences else []
    _say_mutants(result, listed, None if shown else _SHOWN_STEPS)
    if listed and len(listed) < len(survivors):
        say(f"and {len(survivors) - len(listed):,} more; --show live,unknown shows them all\n")
    columns = ["mutants", *_VERDICTS]
    rows = (
        [name, *(getattr(tally, each) for each in columns), percentage(tally.score) if tally.killable else ""]
        for name, tally in result.by_operator.items()
    )
    say_table(["operator", *columns, "score"], rows)
    if result.strategies:
        say()
        _say_strategies(result)
    say(f"\n{result.tally}", bold=True)
    say_limits(result)
    if not (result.sequences or result.strategies or shown):
        say("No sequence was given. `fcce gen SPEC --criterion mutation` makes one that kills the live ones.")


def _say_mutants(result: Mutation, listed: Iterable[Tried], most_steps: int | None) -> None:
    for mutant, outcome in listed:
        say(f"{mutant.id}: {result.verdict_text(outcome)}", bold=True)
        for line in result.changed_lines(mutant):
            say(f"  {line}", fg="red" if line.startswith("-") else "green")
        if (lines := outcome.difference) is not None:
            say("  this would kill it:" if outcome.killing else "  only the mutant can do this:")
            if skipped := max(0, len(lines) - (most_steps or len(lines))):
                say(f"    ({counted(skipped, 'step')} first)")
            for line in lines[skipped:]:
                say(f"    {line}")
        say()


def _say_strategies(result: Mutation) -> None:
    rows = (
        [s.name, s.mutants, percentage(s.saving), len(s.effective), s.cost, percentage(s.score)]
        for s in result.strategies
    )
    say_table(["strategy", "mutants", "fewer", "effective tests", "their cost", "their score on all"], rows)
    for strategy in result.strategies:
        if strategy.name == "restricted":
            say(f"restricted keeps {','.join(strategy.operators)}")


def _warn(result: Mutation, has_journal: bool) -> None:
    for mutant, outcome in result.lost:
        complain(f"warning: {mutant.id}: {outcome.reason}")
    if result.stopped:
        complain(
            "run the same command to go on" if has_journal else "with --journal FILE, a run can be resumed"
        )
