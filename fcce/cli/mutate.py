import csv
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

import fcce
from fcce.cli.flags import (
    INPUT,
    Flags,
    comma_names,
    fail_under_option,
    output_option,
    shared_flags,
)
from fcce.cli.terminal import Exit, complain, say, say_json, say_limits, say_result, say_table, wants_json
from fcce.files import replacing
from fcce.wording import counted, percentage, under_mark
from fcce_generators.options import MutationOptions
lazy from fcce.workers.executors import local_jobs
lazy from fcce.workers.worker import started_early
lazy from fcce_generators.mutation.operators import OPERATORS
lazy from fcce_generators.mutation.strategies import COMPARED

_VERDICTS = ("killed", "live", "equivalent", "extending", "unknown")
_SHOWN = 10
_SHOWN_STEPS = 12


def _list_operators(context: click.Context, _option: click.Parameter, is_asked: bool) -> None:
    if is_asked:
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
@click.option(
    "--exclude", multiple=True, callback=comma_names, metavar="ID|LINE", help="Set these aside, as in 40-45."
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
def command(
    spec: str,
    suites: tuple[str, ...],
    show: tuple[str, ...],
    only: tuple[str, ...],
    exclude: tuple[str, ...],
    lists: bool,
    matrix: str | None,
    compares: bool,
    fail_under: float | None,
    flags: Flags,
) -> Exit:
    """Measure how many small faults a suite would find.

    Each mutant that no sequence kills is searched: it is live, equivalent, extending or unknown.
    """
    shown = _checked(show, matrix, bool(suites))
    flags = flags.with_traces(suites)
    specification, options, mark = flags.load(spec), flags.keywords(MutationOptions), fail_under or 0
    if lists:
        return _list(specification, only, exclude, options)
    rivals = list(dict.fromkeys([*COMPARED, options.pop("strategy", "all")])) if compares else []
    jobs = 0 if only or options.get("cluster") else local_jobs(specification.limits, options.get("jobs"))
    with started_early(jobs, "fcce.mutation.trial"):
        result = fcce.mutate(
            specification,
            flags.files or None,
            matrix=bool(matrix),
            compare=rivals,
            only=only,
            exclude=exclude,
            **options,
        )
    if matrix:
        _write_matrix(result, matrix)
    say_result(result, partial(_say_mutation, shown=_VERDICTS if only else shown))
    _warn(result, "journal" in options)
    score = result.score
    if is_low := (score or 0) < mark:
        unmet = f"no mutant can be killed, so the mark of {mark:.15g}% is not met"
        complain(unmet if score is None else f"the score of {under_mark(score, mark)}")
    return Exit.of(partial=result.stopped, finding=is_low)


def _checked(show: Sequence[str], matrix: str | None, has_suites: bool) -> Sequence[str]:
    """The verdicts to show. Bad flags are refused here, before the long run."""
    if matrix and not has_suites:
        raise click.UsageError("--matrix needs a suite")
    names = [name.lower() for name in show]
    for name in set(names) - {"all", *_VERDICTS}:
        raise click.BadParameter(f"{name} is not one of all, {', '.join(_VERDICTS)}", param_hint="--show")
    return _VERDICTS if "all" in names else names


def _list(
    specification: fcce.Specification, only: Sequence[str], exclude: Sequence[str], mutation: dict[str, Any]
) -> Exit:
    found = fcce.mutants(
        specification, mutation.get("strategy", "all"), mutation.get("seed", 0), only, exclude
    )
    source = specification.model.source
    if wants_json():
        listed = [each.data(source) for each in found]
        say_json({"mutants": len(found), "results": listed})
    else:
        for each in found:
            say(each.diff(source, context=3))
        complain(counted(len(found), "mutant"))
    return Exit.FINE


def _write_matrix(result: fcce.Mutation, path: str) -> None:
    heading, *rows = result.matrix()
    # A spreadsheet would take an id that starts with a sign for a formula.
    heading = [f"'{name}" if name[:1] in "=+-@\t\r" else name for name in heading]
    with replacing(path) as file:
        csv.writer(file).writerows([heading, *rows])


def _say_mutation(result: fcce.Mutation, shown: Sequence[str]) -> None:
    if shown:
        listed = survivors = result.having(*shown)
    else:
        survivors = [each for each in result.having("live", "unknown") if not each.outcome.is_lost]
        listed = survivors[:_SHOWN] if result.sequences else []
    for mutant, outcome in listed:
        say(f"{mutant.id}: {result.verdict_text(outcome)}", bold=True)
        for line in result.changed_lines(mutant):
            say(f"  {line}", fg="red" if line.startswith("-") else "green")
        if outcome.difference is not None:
            say("  this would kill it:" if outcome.killing else "  only the mutant can do this:")
            _say_witness(outcome.difference, is_whole=bool(shown))
        say()
    if listed and len(listed) < len(survivors):
        say(f"and {len(survivors) - len(listed):,} more; --show live,unknown shows them all\n")
    columns = ["mutants", *_VERDICTS]
    rows = (
        [name, *(getattr(tally, each) for each in columns), percentage(tally.score)]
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


def _say_witness(lines: Sequence[str], is_whole: bool) -> None:
    last = lines if is_whole else lines[-_SHOWN_STEPS:]
    if len(last) < len(lines):
        say(f"    ({counted(len(lines) - len(last), 'step')} first)")
    for line in last:
        say(f"    {line}")


def _say_strategies(result: fcce.Mutation) -> None:
    rows = (
        [s.name, s.mutants, percentage(s.saving), len(s.effective), s.cost, percentage(s.score)]
        for s in result.strategies
    )
    say_table(["strategy", "mutants", "fewer", "effective tests", "their cost", "their score on all"], rows)
    for strategy in result.strategies:
        if strategy.name == "restricted":
            say(f"restricted keeps {','.join(strategy.operators)}")


def _warn(result: fcce.Mutation, has_journal: bool) -> None:
    complain(*(f"warning: {mutant.id}: {outcome.reason}" for mutant, outcome in result.lost))
    if result.stopped:
        complain(
            "run the same command to go on" if has_journal else "with --journal FILE, a run can be resumed"
        )
