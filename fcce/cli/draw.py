import click

from fcce.api.draw import KINDS, draw
from fcce.cli.drawings import chosen_format, format_option, put
from fcce.cli.flags import INPUT, Flags, output_option, shared_flags
from fcce.cli.terminal import complain


@click.command()
@shared_flags()
@click.argument("spec", type=INPUT)
@click.option(
    "--kind",
    type=click.Choice(list(KINDS), case_sensitive=False),
    help="[default: architecture; machine with --body]",
)
@click.option("--body", "bodies", multiple=True, metavar="NAME", help="Draw only this body. Repeatable.")
@output_option("Write to this file: .svg, .png, .pdf, .dot or .txt.")
@format_option()
def command(
    spec: str, kind: str | None, bodies: tuple[str, ...], output: str | None, format: str | None, flags: Flags
) -> None:
    """Draw the architecture, state machines or interactions."""
    format = chosen_format(format, output)
    drawing = draw(flags.load(spec, needs_values=False), kind, bodies=bodies)
    put(drawing, format, output)
    complain(*(f"note: {caveat}" for caveat in drawing.caveats))
