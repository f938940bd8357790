from collections.abc import Iterable

import click

from estelle.support.diagnostics import Diagnostic, SourceError
from fcce.cli.flags import INPUT, Flags, shared_flags
from fcce.cli.terminal import say, say_json, wants_json
from fcce.wording import counted


@click.command()
@shared_flags()
@click.argument("spec", type=INPUT)
def command(spec: str, flags: Flags) -> None:
    """Check syntax, names, types and the static rules."""
    try:
        model = flags.load(spec, needs_values=False).model
    except SourceError as error:
        if wants_json():
            _say_diagnostics(error.diagnostics)
        raise
    if wants_json():
        _say_diagnostics(model.warnings)
        return
    sizes = [counted(len(model.bodies) - 1, "body", "bodies"), counted(len(model.transitions), "transition")]
    say(f"{spec}: no errors, {counted(len(model.warnings), 'warning')} ({', '.join(sizes)})")
    if model.guessed:
        say(f"note: to run it, give {' '.join(f'--const {name}=...' for name in model.guessed)}")


def _say_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    lists: dict[str, list[object]] = {"errors": [], "warnings": []}
    for each in diagnostics:
        place = {"file": each.span.source.name, "line": each.span.line, "column": each.span.column}
        lists[f"{each.severity}s"].append(place | {"message": each.message, "hint": each.hint})
    say_json(lists)
