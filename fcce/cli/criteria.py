import click

from fcce.cli.flags import json_option
from fcce.cli.terminal import say_json, say_table
from generators.options import MUTATION


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List the criteria."""
    from generators.criteria import CRITERIA

    summaries = {name: criterion.summary for name, criterion in CRITERIA.items()}
    summaries[MUTATION] = "kill every mutant that can be killed; `fcce mutate` lists and scores them"
    if as_json:
        criteria = [{"name": name, "summary": summary} for name, summary in summaries.items()]
        say_json({"criteria": criteria})
    else:
        say_table(["", ""], summaries.items(), left=2)
