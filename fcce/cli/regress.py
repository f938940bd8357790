from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fcce.cli.mutation_flags import mutation_flags
from fcce.cli.options import INPUT, Flags, json_option, max_hidden_option, output_option, shared_flags
from fcce.cli.recorded import load_with_traces
from fcce.cli.terminal import Exit, complain, say, say_json, say_table
from fcce.wording import counted, percentage
from generators.options import MUTATION

if TYPE_CHECKING:
    from fcce.regression.examining import ChangeRecord
    from fcce.regression.results import Regression

_SHOWN = 12
_EFFECTS = {
    "revealed": "revealed by",
    "new sequence": "revealed only by the new",
    "unobservable": "cannot be observed",
    "narrowing": "only removes a choice, so no test is sure to reveal it",
    "failing": "leads to a failing step",
    "unknown": "unknown",
    "unexamined": "",
}


@click.command()
@shared_flags(criteria=True)
@click.argument("old", type=INPUT)
@click.argument("new", type=INPUT)
@click.argument("suite", type=INPUT)
@output_option("Write the selected tests, as they are, to this file.")
@output_option("Write them as tests of NEW, with the new sequences, to this file.", names=["--updated"])
@click.option("--selective-mutation", is_flag=True, help="Keep only tests that kill a further mutant of OLD.")
@click.option("--minimise", "--minimize", is_flag=True, help="Keep the fewest tests that cover as much.")
@click.option(
    "--prioritise", "--prioritize", is_flag=True, help="Order the tests by the coverage that they add."
)
@click.option("--select-only", is_flag=True, help="Do not examine each change or look for new sequences.")
@mutation_flags
@max_hidden_option
@json_option
def command(
    old: str,
    new: str,
    suite: str,
    output: str | None,
    updated: str | None,
    select_only: bool,
    as_json: bool,
    mutation: dict[str, Any],
    flags: Flags,
    **choices: Any,
) -> Exit:
    """Select the tests of OLD's suite that the edits in NEW concern.

    The criteria and settings that the suite recorded are the defaults.
    """
    if output and updated and Path(output).resolve() == Path(updated).resolve():
        raise click.UsageError("--output and --updated name the same file")
    before, files, criteria, options = load_with_traces(flags, old, [suite])
    _require_use(flags, criteria, mutation, choices)
    after = load_with_traces(flags, new, [suite]).specification
    from fcce.api.regress import regress

    result = regress(
        before, after, files, criteria, examine=not select_only, **choices, **options, **mutation
    )
    written = [
        (tests, path) for tests, path in ((result.selection, output), (result.updated, updated)) if path
    ]
    for tests, path in written:
        tests.save(path)
    if as_json:
        say_json(result.to_json())
    else:
        _say_regression(result)
        for tests, path in written:
            say(f"{counted(len(tests.sequences), 'sequence')} written to {path}")
        if result.added and not updated:
            say("--updated FILE writes the selected tests for NEW, with the new sequences")
    if dropped := set(result.revealing) - set(result.selected):
        complain(
            f"warning: the reduction left out {len(dropped):,} of {len(result.revealing):,} revealing tests"
        )
    return Exit.of(partial=result.stopped, finding=any(each.status == "failing" for each in result.changes))


def _require_use(
    flags: Flags, criteria: Collection[str], mutation: dict[str, Any], choices: dict[str, Any]
) -> None:
    """A flag must not be ignored."""
    uses_criteria = choices["minimise"] or choices["prioritise"]
    if "criteria" in flags.given and not uses_criteria:
        raise click.UsageError("--criterion needs --minimise or --prioritise")
    if not (choices["selective_mutation"] or (uses_criteria and MUTATION in map(str.lower, criteria))):
        for name in sorted(mutation.keys() - {"budget", "observe"}):
            raise click.UsageError(f"--{name} needs --selective-mutation or --criterion {MUTATION}")


def _say_regression(result: Regression) -> None:
    if result.changes:
        say_table(["line", "change", "effect"], map(_row, result.changes), left=3)
    else:
        say("Nothing changed but layout, case or comments.")
    say(f"\n{counted(len(result.tests), 'test')}")
    kinds = ["obsolete", "traversing", "revealing", *["undecided"] * bool(result.undecided), "selected"]
    groups = {kind: getattr(result, kind) for kind in kinds}
    say_table(["", "", ""], ([kind, len(ids), _listed(ids)] for kind, ids in groups.items()), left=3)
    names = ["reduction", "precision", "recall", "Rothermel-Harrold precision"]
    figures = ("undefined" if value is None else percentage(value) for value in result.metrics)
    say(", ".join(f"{name} {figure}" for name, figure in zip(names, figures, strict=True)), bold=True)
    reasons = list(dict.fromkeys(result.obsolete.values()))[:_SHOWN]
    for note in [*(f"obsolete, as {reason}" for reason in reasons), *result.notes]:
        say(f"note: {note}")
    if result.stopped:
        say(f"PARTIAL: {result.stopped}", fg="yellow", bold=True)


def _row(change: ChangeRecord) -> list[str]:
    parts = f" ({', '.join(change.parts)})" * bool(change.parts)
    remark = change.remark and f"({change.remark})"
    effect = " ".join(filter(None, [_EFFECTS[change.status], _listed(change.sequences), remark]))
    return [
        str(change.new_line or f"old {change.old_line}"),
        f"{change.kind} {change.subject}{parts}",
        effect,
    ]


def _listed(ids: Collection[str]) -> str:
    return ", ".join(list(ids)[:_SHOWN]) + f" and {len(ids) - _SHOWN:,} more" * (len(ids) > _SHOWN)
