import click

import fcce
from estelle.support.options import Option
from fcce.cli.explore import say_trail
from fcce.cli.flags import INPUT, Flags, flag_for, output_option, shared_flags
from fcce.cli.terminal import Exit, say, say_limits, say_result
from fcce_generators.options import ReplayOptions

_MAP = Option("map", dict[str, str], {}, "Match a point with one of the service.", "POINT=POINT", 0, 0)


@click.command()
@shared_flags(ReplayOptions, without=["max_hidden"])
@click.argument("implementation", type=INPUT)
@click.argument("service", type=INPUT)
@flag_for(_MAP)
@output_option("Write the difference to this file, as a suite in the format of its suffix.")
def command(
    implementation: str, service: str, map: dict[str, str] | None, output: str | None, flags: Flags
) -> Exit:
    """Check that a protocol does only what its service allows."""
    pair = flags.load_pair(implementation, service, shares_components=False)
    result = fcce.conforms(*pair, map=map, **flags.keywords(ReplayOptions))
    if output and result.example:
        result.save(output)
    say_result(result, _say_conformance)
    return Exit.of(partial=result.verdict == "unknown", finding=result.verdict == "fails")


def _say_conformance(result: fcce.Conformance) -> None:
    if result.verdict == "fails":
        say(f"fails: {result.reason}", fg="red", bold=True)
        if result.trail:
            say_trail(result.trail)
        say(f"a tester sees: {' '.join(result.difference)}")
        if result.allowed:
            say(f"allowed instead: {' or '.join(result.allowed)}")
    else:
        say(
            (" " if result.verdict == "holds" else ": ").join(filter(None, [result.verdict, result.reason])),
            bold=True,
        )
    say_limits(result)
