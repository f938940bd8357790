from typing import Any

import click

import fcce
from estelle.support.options import options_of
from estelle.support.settings import Limits
from fcce.cli.flags import INPUT, encoding_option, flag_for, json_option, output_option, protect_inputs
from fcce.cli.terminal import complain, say, say_json, stream, wants_json, watcher
from fcce.wording import counted


@click.command("import")
@click.argument("model", type=INPUT)
@output_option("Write the specification to this file.")
@click.option("--silence", multiple=True, metavar="OUTPUT", help="An output that means none. Repeatable.")
@click.option("--start", metavar="STATE", help="The start state, in place of the one that the file marks.")
@click.option(
    "--split",
    type=click.Choice(["first", "last"], case_sensitive=False),
    help="The slash that parts input from output, where a label has several.",
)
@flag_for(options_of(Limits)["memory"])
@flag_for(options_of(Limits)["seconds"])
@encoding_option
@json_option
def command(
    model: str,
    output: str | None,
    silence: tuple[str, ...],
    start: str | None,
    split: Any,
    encoding: str,
    **limits: Any,
) -> None:
    """Turn a Mealy machine in DOT into a specification."""
    protect_inputs()
    watcher(Limits(**{name: value for name, value in limits.items() if value is not None}))
    imported = fcce.import_mealy(model, silence=silence, start=start, split=split, encoding=encoding)
    complain(*map(str, imported.warnings))
    if output:
        imported.save(output)
    if wants_json():
        counts = {"states": imported.states, "transitions": imported.transitions}
        labels = {"inputs": imported.inputs, "outputs": imported.outputs}
        say_json({**counts, **labels, "text": imported.source.text})
    elif output:
        sizes = imported.states, imported.transitions, len(imported.inputs), len(imported.outputs)
        say(", ".join(map(counted, sizes, ["state", "transition", "input", "output"], strict=True)))
        say(f"written to {output}")
    else:
        stream([imported.source.text])
