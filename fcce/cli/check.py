import click

from estelle.support.diagnostics import Diagnostic, SourceError
from fcce.cli.flags import INPUT, Flags, json_option, shared_flags
from fcce.cli.terminal import say, say_json
from fcce.wording import counted


@click.command()
@shared_flags()
@click.argument("spec", type=INPUT)
@json_option
def command(spec: str, as_json: bool, flags: Flags) -> None:
    """Check syntax, names, types and the static rules."""
    try:
        model = flags.load(spec).model
    except SourceError as error:
        if as_json:
            _say_diagnostics(list(error.diagnostics))
        raise
    if as_json:
        _say_diagnostics(model.warnings)
        return
    sizes = [counted(len(model.bodies) - 1, "body", "bodies"), counted(len(model.transitions), "transition")]
    say(f"{spec}: no errors, {counted(len(model.warnings), 'warning')} ({', '.join(sizes)})")


def _say_diagnostics(diagnostics: list[Diagnostic]) -> None:
    lists = {
        f"{severity}s": [
            {
                "file": d.span.source.name,
                "line": d.span.line,
                "column": d.span.column,
                "message": d.message,
                "hint": d.hint,
            }
            for d in diagnostics
            if d.severity == severity
        ]
        for severity in ("error", "warning")
    }
    say_json({**lists})
