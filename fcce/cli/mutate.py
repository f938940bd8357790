from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fcce.cli.mutation_flags import mutation_flags
from fcce.cli.options import (
    INPUT,
    Flags,
    comma_names,
    fail_under_option,
    json_option,
    max_hidden_option,
    shared_flags,
)
from fcce.cli.recorded import load_with_traces
from fcce.cli.terminal import Exit, complain, say, say_json, say_limits, say_table
from fcce.formats import JSON_VERSION
from fcce.wording import counted, percentage

if TYPE_CHECKING:
    from fcce.mutation.results import Judged, Mutation
    from fcce.specification import Specification

_VERDICTS = ("killed", "live", "equivalent", "extending", "unknown")
_SHOWN = 10
_SHOWN_STEPS = 12


def _list_operators(context: click.Context, _option: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        from generators.mutation.operators import OPERATORS

        say_table(["operator", "class", "change"], [each[:3] for each in OPERATORS.values()], left=3)
        context.exit()


@click.command()
@shared_flags()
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
@click.option(
    "--matrix",
    type=click.Path(dir_okay=False, writable=True),
    help="Try every sequence on every mutant, and write the kills as CSV.",
)
@click.option(
    "--compare-strategies", "compares", is_flag=True, help="Tell what each strategy saves and loses."
)
@fail_under_option("Make the exit code 1 if the score is lower.")
@mutation_flags
@click.option(
    "--unspecified",
    type=click.Choice(["ignore", "block"], case_sensitive=False),
    help="An input that no transition takes is dropped, or else ends the sequence.  [default: ignore]",
)
@max_hidden_option
@json_option
def command(
    spec: str,
    suites: tuple[str, ...],
    show: tuple[str, ...],
    only: tuple[str, ...],
    lists: bool,
    matrix: str | None,
    compares: bool,
    fail_under: float,
    unspecified: str | None,
    max_hidden: int,
    as_json: bool,
    mutation: dict[str, Any],
    flags: Flags,
) -> Exit:
    """Measure how many small faults a suite would find.

    Each mutant that no sequence kills is searched: it is live, equivalent, extending or unknown.
    """
    shown = _checked(show, matrix, bool(suites))
    specification, files, _, _ = load_with_traces(flags, spec, suites)
    if lists:
        return _list(specification, only, mutation, as_json)
    from fcce.api.mutate import mutate
    from generators.mutation.strategies import COMPARED

    recorded = (file.header.settings.unspecified for file in files if file.header)
    mutation["unspecified"] = unspecified or min(recorded, default="ignore")
    rivals = list(dict.fromkeys([*COMPARED, mutation.pop("strategy", "all")])) if compares else []
    result = mutate(
        specification,
        files or None,
        matrix=bool(matrix),
        compare=rivals,
        only=only,
        max_hidden=max_hidden,
        **mutation,
    )
    if matrix:
        _write_matrix(result, matrix)
    if as_json:
        say_json(result.to_json())
    else:
        _say_mutation(result, _VERDICTS if only else shown)
    _warn(result, "journal" in mutation)
    if result.score < fail_under:
        complain(f"the score of {percentage(result.score)} is under the mark of {fail_under:g}%")
    return Exit.of(partial=result.stopped, finding=result.score < fail_under)


def _checked(show: Sequence[str], matrix: str | None, has_suites: bool) -> Sequence[str]:
    """The verdicts to show. What is wrong is refused before the long run, not after."""
    if matrix and not has_suites:
        raise click.UsageError("--matrix needs a suite")
    if matrix and not Path(matrix).parent.is_dir():
        raise click.BadParameter(f"there is no folder {Path(matrix).parent}", param_hint="--matrix")
    names = [name.lower() for name in show]
    for name in set(names) - {"all", *_VERDICTS}:
        raise click.BadParameter(f"{name} is not one of all, {', '.join(_VERDICTS)}", param_hint="--show")
    return _VERDICTS if "all" in names else names


def _list(specification: Specification, only: Sequence[str], mutation: dict[str, Any], as_json: bool) -> Exit:
    from fcce.api.mutate import mutants

    found = mutants(specification, mutation.get("strategy", "all"), mutation.get("seed", 0), only)
    source = specification.model.source
    if as_json:
        listed = [each.to_json(source) for each in found]
        say_json({"version": JSON_VERSION, "mutants": len(found), "results": listed})
    else:
        for each in found:
            say(each.diff(source, context=3))
        complain(counted(len(found), "mutant"))
    return Exit.FINE


def _write_matrix(result: Mutation, path: str) -> None:
    from fcce.files import replacing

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
    say_limits(result.open_points, result.caveats, result.stopped)
    if not (result.sequences or result.strategies or shown):
        say("No sequence was given. `fcce gen SPEC --criterion mutation` makes one that kills the live ones.")


def _say_mutants(result: Mutation, listed: Iterable[Judged], most_steps: int | None) -> None:
    for mutant, outcome in listed:
        say(f"{mutant.id}: {result.verdict_text(outcome)}", bold=True)
        for line in result.changed_lines(mutant):
            say(f"  {line}", fg="red" if line.startswith("-") else "green")
        if witness := outcome.witness:
            say("  this would kill it:" if witness.kills else "  only the mutant can do this:")
            skipped = max(0, len(witness.steps) - (most_steps or len(witness.steps)))
            for line in [f"({counted(skipped, 'step')} first)"] * bool(skipped) + witness.steps[skipped:]:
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
