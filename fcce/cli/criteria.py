import click

from fcce.cli.options import json_option
from fcce.cli.terminal import say_json, say_table
from fcce.formats import JSON_VERSION


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List the criteria."""
    from generators.criteria import CRITERIA

    if as_json:
        criteria = [{"name": name, "summary": criterion.summary} for name, criterion in CRITERIA.items()]
        say_json({"version": JSON_VERSION, "criteria": criteria})
    else:
        say_table(["", ""], [(name, criterion.summary) for name, criterion in CRITERIA.items()], left=2)
