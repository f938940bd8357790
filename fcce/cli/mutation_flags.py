"""The flags that say which mutants run, how they are judged, and where."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import click

from fcce.cli.options import Command, comma_names
from fcce.mutation.options import MutationOptions
from generators.options import MUTATION

_FLAGS = [
    click.option(
        "--strategy",
        metavar="NAME",
        help="all, random:N, selective:N, restricted, essential, wong, or a list of operators.",
    ),
    click.option(
        "--seed", type=click.IntRange(0), metavar="N", help="For the strategy random.  [default: 0]"
    ),
    click.option("--weak", is_flag=True, default=None, help="Any step that differs kills a mutant."),
    click.option(
        "--observe",
        multiple=True,
        callback=comma_names,
        metavar="POINT",
        help="See its outputs too. Repeatable.",
    ),
    click.option(
        "--budget",
        type=click.IntRange(1, 10**8),
        metavar="N",
        help=f"The most configurations to search for a mutant.  [default: {MutationOptions.budget}]",
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(0.01, 10**6),
        metavar="SECONDS",
        help=f"For one mutant.  [default: {MutationOptions.timeout}]",
    ),
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Mutants at once.  [default: all cores]",
    ),
    click.option("--cluster", metavar="ADDRESS", help="Run mutants on the Dask scheduler at this address."),
    click.option(
        "--journal",
        type=click.Path(dir_okay=False, writable=True),
        help="Keep verdicts in this file as they come, and resume from those that it has.",
    ),
]


def require_mutants(mutation: dict[str, Any], criteria: Sequence[str]) -> None:
    """A flag for mutants must not be ignored."""
    if mutation and MUTATION not in map(str.lower, criteria):
        raise click.UsageError(f"--{next(iter(mutation))} needs --criterion {MUTATION}")


def mutation_flags(command: Command) -> Callable[..., Any]:
    """Adds the flags, and passes those that were given as `mutation`: keywords for MutationOptions."""

    @functools.wraps(command)
    def collect(**arguments: Any) -> Any:
        names = [
            each.name for each in fields(MutationOptions) if each.name not in ("unspecified", "max_hidden")
        ]
        values = {name: arguments.pop(name) for name in names}
        if math.isnan(values["timeout"] or 0):
            raise click.BadParameter("it must be a number of seconds", param_hint="--timeout")
        return command(mutation={n: v for n, v in values.items() if v not in (None, ())}, **arguments)

    for flag in reversed(_FLAGS):
        flag(collect)
    return collect
