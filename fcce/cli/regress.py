from typing import Any

import click

import fcce
from fcce.cli.flags import INPUT, Flags, output_option, shared_flags
from fcce.cli.terminal import Exit, complain, say, say_json, say_table, wants_json
from fcce.wording import counted, listed, percentage
from fcce_generators.options import MUTATION, MutationOptions, Options
lazy from fcce.regression.examining import ChangeRecord

_SHOWN = 12
_EFFECTS = {
    "revealed": "revealed by",
    "new sequence": "revealed only by the new",
    "unobservable": "cannot be observed",
    "narrowing": "only removes a choice, so no test is sure to reveal it",
    "widening": "only adds a choice, which an implementation need not take",
    "failing": "leads to a failing step",
    "unknown": "unknown",
    "unexamined": "",
}


@click.command()
@shared_flags(Options, MutationOptions, criteria=True)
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
@click.option("--first", type=click.IntRange(1), metavar="N", help="With --prioritise: keep only so many.")
@click.option("--select-only", is_flag=True, help="Do not examine each change or look for new sequences.")
def command(
    old: str,
    new: str,
    suite: str,
    output: str | None,
    updated: str | None,
    select_only: bool,
    flags: Flags,
    **choices: Any,
) -> Exit:
    """Select the tests of OLD's suite that the edits in NEW concern.

    The criteria and settings that the suite recorded are the defaults.
    """
    flags = flags.with_traces([suite])
    _require_use(flags, choices)
    before, after, options = flags.load(old), flags.load(new), flags.keywords(Options, MutationOptions)
    result = fcce.regress(
        before, after, flags.files, flags.criteria, examine=not select_only, **choices, **options
    )
    outputs = [(result.selection, output), (result.updated, updated)]
    written = [(tests, path) for tests, path in outputs if path]
    for tests, path in written:
        tests.save(path)
    if wants_json():
        say_json(result.to_json())
    else:
        _say_regression(result)
        for tests, path in written:
            say(f"{counted(len(tests), 'sequence')} written to {path}")
        if result.added and not updated:
            say("--updated FILE writes the selected tests for NEW, with the new sequences")
    if dropped := set(result.revealing) - set(result.selected):
        complain(
            f"warning: the reduction left out {len(dropped):,} of {len(result.revealing):,} revealing tests"
        )
    return Exit.of(partial=result.stopped, finding=any(each.status == "failing" for each in result.changes))


def _require_use(flags: Flags, choices: dict[str, Any]) -> None:
    """Refuse flags that would have no effect."""
    uses_criteria = choices["minimise"] or choices["prioritise"]
    if "criteria" in flags.typed and not uses_criteria:
        raise click.UsageError("--criterion needs --minimise or --prioritise")
    if not (choices["selective_mutation"] or (uses_criteria and flags.has_mutants)):
        for name in sorted(flags.typed.intersection(flags.mutation) - {"budget", "observe"}):
            raise click.UsageError(f"--{name} needs --selective-mutation or --criterion {MUTATION}")


def _say_regression(result: fcce.Regression) -> None:
    if result.changes:
        say_table(["line", "change", "effect"], map(_row, result.changes), left=3)
    else:
        say("Nothing changed but layout, case or comments.")
    say(f"\n{counted(len(result.tests), 'test')}")
    kinds = ["obsolete", "traversing", "revealing", "undecided", "selected"]
    groups = {kind: getattr(result, kind) for kind in kinds if kind != "undecided" or result.undecided}
    say_table(["", "", ""], ([kind, len(ids), listed(ids, _SHOWN)] for kind, ids in groups.items()), left=3)
    names = ["reduction", "precision", "recall", "Rothermel-Harrold precision"]
    figures = ("undefined" if value is None else percentage(value) for value in result.metrics)
    say(", ".join(f"{name} {figure}" for name, figure in zip(names, figures, strict=True)), bold=True)
    reasons = list(dict.fromkeys(result.obsolete.values()))[:_SHOWN]
    for note in [*(f"obsolete, as {reason}" for reason in reasons), *result.notes]:
        say(f"note: {note}")
    if result.stopped:
        say(f"PARTIAL: {result.stopped}", fg="yellow", bold=True)


def _row(change: ChangeRecord) -> list[str]:
    parts = f" ({', '.join(change.parts)})" if change.parts else ""
    remark = change.remark and f"({change.remark})"
    effect = " ".join(filter(None, [_EFFECTS[change.status], listed(change.sequences, _SHOWN), remark]))
    return [
        str(change.new_line or f"old {change.old_line}"),
        f"{change.kind} {change.subject}{parts}",
        effect,
    ]
