import click

from estelle.support.diagnostics import InputError


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, hidden=True)  # Editors pass it.
def command() -> None:
    """Serve an editor, by the Language Server Protocol."""
    try:
        from fcce.editing.server import server
    except ModuleNotFoundError:
        raise InputError("the language server needs pygls: pip install pygls") from None
    server.start_io()
