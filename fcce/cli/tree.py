import re

import click

import fcce
from estelle.support.options import options_of
from fcce.cli.drawings import chosen_format, format_option, put
from fcce.cli.flags import INPUT, Flags, flag_for, output_option, shared_flags
from fcce.cli.terminal import Exit, complain, say, say_result, stream
from fcce.render.drawings import FORMATS, MOST_NODES
from fcce.wording import counted
from fcce_generators.options import Options

_FORMATS = (*FORMATS, "aut")


def _configuration(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    match = re.fullmatch(r"↑?c?([0-9]{1,10})", (text or "").strip().lower())
    if text is not None and not match:
        raise click.BadParameter(f"name a configuration, such as c7, not {text}")
    return int(match[1]) if match else None


@click.command()
@shared_flags()
@click.argument("spec", type=INPUT)
@output_option("Write to this file: .svg, .png, .pdf, .dot, .txt, or .aut for the whole graph.")
@format_option(_FORMATS)
@click.option("--folded", is_flag=True, help="Draw the graph: an arrow back in place of each link.")
@click.option("--from", "root", callback=_configuration, metavar="cN", help="Start at this configuration.")
@click.option("--depth", type=click.IntRange(0), metavar="N", help="Stop after so many steps.")
@click.option(
    "--max-nodes",
    "nodes",
    type=click.IntRange(0, 2**31 - 1),
    metavar="N",
    help=f"Stop at about so many nodes, links included; 0 is no limit.  [default: {MOST_NODES}]",
)
@flag_for(options_of(Options)["view"])
def command(
    spec: str,
    output: str | None,
    format: str | None,
    folded: bool,
    root: int | None,
    depth: int | None,
    nodes: int | None,
    view: tuple[str, ...] | None,
    flags: Flags,
) -> Exit:
    """Draw the reachability tree, or export the graph."""
    format = chosen_format(format, output, _FORMATS)
    if format == "aut":
        if (root, depth, nodes) != (None, None, None):
            raise click.UsageError(".aut is the whole graph, so it takes no --from, --depth or --max-nodes")
        return _export(fcce.graph(flags.load(spec), view=view or ()), output)
    most = MOST_NODES if nodes is None else nodes
    drawn = fcce.tree(flags.load(spec), root=root, depth=depth, nodes=most, folded=folded, view=view or ())
    put(drawn, format, output, drawn.summary())
    return Exit.of(partial=drawn.stopped, finding=drawn.has_failures)


def _export(whole: fcce.ReachabilityGraph, output: str | None) -> Exit:
    if not output:
        stream(whole.aut_pieces())
    else:
        whole.save_aut(output)
        size = (
            f"{counted(whole.configuration_count, 'configuration')} and {counted(whole.edge_count, 'edge')}"
        )
        say_result(whole, lambda _: say(f"{size} written to {output}"))
    errors = whole.errors
    complain(*(error.excerpt for error in errors), *(f"note: {caveat}" for caveat in whole.caveats))
    if whole.stopped:
        complain(f"PARTIAL: {whole.stopped}")
    return Exit.of(partial=whole.stopped, finding=errors)
