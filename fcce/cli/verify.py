import click

import fcce
from fcce.cli.explore import say_finding, say_trail
from fcce.cli.flags import INPUT, Flags, output_option, shared_flags
from fcce.cli.terminal import Exit, say, say_limits, say_result, say_table
from fcce.wording import counted
from fcce_generators.options import SwarmOptions
lazy from fcce.api.verify import PropertyResult


@click.command()
@shared_flags(SwarmOptions)
@click.argument("spec", type=INPUT)
@click.argument("file", type=INPUT, required=False, metavar="[FILE.properties]")
@output_option("Write the counterexamples to this file, as a suite in the format of its suffix.")
def command(spec: str, file: str | None, output: str | None, flags: Flags) -> Exit:
    """Verify invariants, temporal properties and assertions."""
    result = fcce.verify(flags.load(spec, *filter(None, [file])), **flags.keywords(SwarmOptions))
    if output:
        result.save(output)
    say_result(result, _say_verification)
    is_open = "unknown" in result.verdicts.values() and not result.has_fault
    return Exit.of(partial=result.partial or is_open, finding=result.has_fault)


def _say_verification(result: fcce.Verification) -> None:
    for finding in (*result.errors, *result.deadlocks):
        say_finding(finding, with_trail=True)
    for each in result.properties:
        if each.trail and each.verdict != "holds":
            say(f"{each.name} {'fails' if each.verdict == 'fails' else 'is unknown'}", fg="red", bold=True)
            say(f"  {each.text}")
            say_trail(each.trail)
            say(each.ending and f"  {each.ending}\n")
    if result.properties:
        rows = ([each.name, each.verdict, _remark(each)] for each in result.properties)
        say_table(["property", "verdict", ""], rows, left=3)
    counts = [counted(result.configurations, "configuration"), counted(len(result.errors), "failing line")]
    say(f"{result.specification}: {', '.join(counts)}", bold=True)
    say_limits(result)


def _remark(result: PropertyResult) -> str:
    remarks = [f"VACUOUS: `{premise}` never occurs" for premise in result.vacuous]
    if result.trail and result.verdict == "holds":
        remarks.append(f"in {counted(result.trail.omitted + len(result.trail.steps), 'step')}")
    elif result.kind == "cover" and result.verdict == "fails":
        return " ".join(["no run meets it", result.reason])
    return "; ".join(filter(None, [*remarks, result.reason]))
