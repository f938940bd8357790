import click

from estelle.support.data import SPECS
from estelle.support.diagnostics import InputError, did_you_mean
from fcce.cli.flags import json_option, output_option, protect_inputs
from fcce.cli.terminal import say, say_json, say_table, stream, wants_json
from fcce.files import replacing


@click.command()
@click.argument("name", required=False)
@output_option("Write the named example to this file.")
@json_option
def command(name: str | None, output: str | None) -> None:
    """List the example specifications, or print one."""
    protect_inputs()
    shipped = sorted(SPECS.iterdir(), key=lambda file: file.name)
    examples = {file.name.removesuffix(".stl"): file for file in shipped if file.name.endswith(".stl")}
    if name is None:
        if output:
            raise click.UsageError("name the example to write")
        summaries = {
            key: file.read_text("utf-8").partition("\n")[0].strip("{} ") for key, file in examples.items()
        }
        if wants_json():
            listed = [
                {"name": key, "summary": summaries[key], "path": str(file)} for key, file in examples.items()
            ]
            say_json({"examples": listed})
        else:
            say_table(["", ""], summaries.items(), left=2)
            say("\nTo copy one: fcce examples abp -o abp.stl")
        return
    key = name.lower().removesuffix(".stl")
    if key not in examples:
        raise InputError(
            f"there is no example {name}; {did_you_mean(key, examples) or '`fcce examples` lists them'}"
        )
    text = examples[key].read_text("utf-8")
    if output:
        with replacing(output) as file:
            file.write(text)
    elif wants_json():
        say_json({"name": key, "text": text})
    else:
        stream([text])
