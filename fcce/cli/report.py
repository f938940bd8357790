from typing import Any, cast

import click

import fcce
from fcce.cli.flags import INPUT, Flags, output_option, shared_flags
from fcce.cli.requirements import say_criteria
from fcce.cli.terminal import Exit, complain, noted, say, say_json, say_limits, wants_json
from fcce.render.drawings import NO_DOT, has_dot
from fcce_generators.options import MutationOptions, Options

_SHOWN_COMPLAINTS = 5


@click.command()
@shared_flags(Options, MutationOptions, criteria=True)
@click.argument("spec", type=INPUT)
@click.argument("traces", type=INPUT, nargs=-1)
@output_option("Write the page to this file.", required=True)
def command(spec: str, traces: tuple[str, ...], output: str, flags: Flags) -> Exit:
    """Write a page of coverage, findings, the graph and the sequences.

    It scores TRACES, or without any, generates a suite. The criterion mutation adds the surviving mutants.
    """
    flags.require_mutants()
    flags = flags.with_traces(traces)
    specification, mutation = flags.load(spec), cast(Any, flags.mutation)
    made = fcce.report(
        specification, flags.files or None, flags.criteria, mutation=mutation, **flags.keywords(Options)
    )
    noted(made).save(output)
    evidence, analysis = made.evidence, made.evidence.analysis
    complain(*(error.excerpt for error in analysis.errors), *evidence.complaints[:_SHOWN_COMPLAINTS])
    if not has_dot():
        complain(f"warning: the page has its drawings as text: {NO_DOT}")
    if wants_json():
        say_json(made.to_json())
    else:
        say_criteria(evidence.criteria, 0)
        say_limits(made)
        for omission in made.omissions:
            say(f"left out: {omission}")
        say(f"written to {output}")
    has_failed = made.verification and made.verification.has_fault
    return Exit.of(partial=made.stopped, finding=analysis.errors or evidence.impossible or has_failed)
