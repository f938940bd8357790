import click

from fcce.cli.flags import json_option
from fcce.cli.terminal import say_json, say_table, wants_json
from fcce_generators.options import MUTATION
lazy from fcce_generators.criteria import CRITERIA, purposes


@click.command()
@json_option
def command() -> None:
    """List the criteria."""
    summaries = {each.name: each.summary for each in (*CRITERIA.values(), purposes.CRITERION)}
    summaries[MUTATION] = "kill every mutant that can be killed; `fcce mutate` lists and scores them"
    if wants_json():
        criteria = [{"name": name, "summary": summary} for name, summary in summaries.items()]
        say_json({"criteria": criteria})
    else:
        say_table(["", ""], summaries.items(), left=2)
