"""What the commands that draw have in common."""

import sys
from collections.abc import Callable, Iterable

import click

import fcce
from fcce.cli.flags import Command
from fcce.cli.terminal import say, say_all, say_json, stream, wants_json
from fcce.files import descriptor_of
from fcce.render.drawings import FORMATS, format_of, require_dot


def format_option(formats: tuple[str, ...] = FORMATS) -> Callable[[Command], Command]:
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", type=choice, help="[default: by the output's suffix; text without one]")


def chosen_format(format: str | None, output: str | None, formats: tuple[str, ...] = FORMATS) -> str:
    """The format to write. One that cannot be written is refused now, before the search."""
    if format and wants_json() and not output:
        raise click.UsageError(f"--json and --format {format} both print the result; name a file with -o")
    if format in ("png", "pdf") and not output and sys.stdout.isatty():
        raise click.UsageError(f"a terminal cannot show {format.upper()}; name a file with -o")
    format = format or (format_of(output, formats) if output and descriptor_of(output) is None else "text")
    require_dot(format)
    return format


def put(drawing: fcce.Drawing, format: str, output: str | None, notes: Iterable[str] = ()) -> None:
    if output:
        drawing.save(output, format)
    if wants_json():
        say_json(drawing.to_json())
    elif output:
        for line in (*notes, f"written to {output}"):
            say(line)
    elif format == "text":
        say_all(f"{line}\n" for line in drawing.lines())
    elif format in ("png", "pdf"):
        content = drawing.render(format)
        stream([])  # Clears the progress line.
        click.echo(content, nl=False)
    else:
        stream([drawing.render(format).decode()])
