from typing import Any

import click

from fcce.cli.mutation_flags import mutation_flags, require_mutants
from fcce.cli.options import INPUT, Flags, json_option, max_hidden_option, output_option, shared_flags
from fcce.cli.recorded import load_with_traces
from fcce.cli.requirements import say_criteria
from fcce.cli.terminal import Exit, complain, say, say_json, say_limits

_SHOWN_COMPLAINTS = 5


@click.command()
@shared_flags(criteria=True)
@click.argument("spec", type=INPUT)
@click.argument("traces", type=INPUT, nargs=-1)
@output_option("Write the page to this file.", required=True)
@max_hidden_option
@mutation_flags
@json_option
def command(
    spec: str,
    traces: tuple[str, ...],
    output: str,
    max_hidden: int,
    as_json: bool,
    mutation: dict[str, Any],
    flags: Flags,
) -> Exit:
    """Write a page of coverage, findings, the graph and the sequences.

    It scores TRACES, or without any, generates a suite. The criterion mutation adds the surviving mutants.
    """
    require_mutants(mutation, flags.criteria())
    specification, files, criteria, options = load_with_traces(flags, spec, traces)
    from fcce.api.report import report
    from fcce.render.drawings.drawing import NO_DOT, has_dot

    made = report(specification, files or None, criteria, max_hidden=max_hidden, mutation=mutation, **options)
    made.save(output)
    evidence, analysis = made.evidence, made.evidence.analysis
    for complaint in (
        *(error.excerpt for error in analysis.errors),
        *evidence.complaints[:_SHOWN_COMPLAINTS],
    ):
        complain(complaint)
    if not has_dot():
        complain(f"warning: the page has its drawings as text: {NO_DOT}")
    if as_json:
        say_json(made.to_json())
    else:
        say_criteria([criterion.model_copy(update={"uncovered": []}) for criterion in evidence.criteria])
        say_limits(evidence.open_points, analysis.caveats, evidence.stopped)
        for omission in made.omissions:
            say(f"left out: {omission}")
        say(f"written to {output}")
    return Exit.of(partial=evidence.stopped, finding=analysis.errors or evidence.impossible)
