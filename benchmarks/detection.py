"""How many faulty implementations the default suite fails: python -m benchmarks.detection [NAME...]

Each mutant of an example is played against the suite of a plain `fcce gen`, as `fcce run --against` does, up
to the first test that fails. `fcce conforms` says which are faulty, with inputs at rest and exact timeouts.
The share is of those that are failed or are shown not to conform.
"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from random import Random

import click

import fcce
from benchmarks.measure import print_table
from fcce.coverage import coverage_model
from fcce.runner.runner import Runner, connection_to

SPECS = Path(__file__).parent.parent / "specs"
OPEN = [
    "faulty_handshake",
    "daemon_game",
    "transport",
    "sliding_window",
    "inres",
    "abracadabra",
    "tcp",
    "abp",
]
OUTCOMES = ["failed", "missed", "only silent", "conforming", "undecided"]
_UNBOUNDED = ("transport", "sliding_window")
"""These may lose or garble every frame, so no silence is long enough to fail an implementation."""
_LIMITS = fcce.Limits(configurations=4_000_000, seconds=15)


@cache
def example(name: str) -> tuple[fcce.Specification, fcce.Suite, list]:
    specification = fcce.load(SPECS / f"{name}.stl", components=["ab[1]"] if name == "abp" else [])
    return specification, fcce.generate(specification), fcce.mutants(specification)


def verdict(specification: fcce.Specification, suite: fcce.Suite, mutant: fcce.Specification) -> str:
    options, file = fcce.RunOptions(shrink_time=0), suite.trace_file()
    specification = specification.for_tests([file])
    model = coverage_model(specification, "all-transitions", fcce.Options())
    runner = Runner(specification, connection_to(fcce.Player(mutant), None, options), options, model)
    for test in map(runner.test, runner.walks(file)):
        if test.verdict in ("failed", "error"):
            return "failed"
    return "not failed"


def outcome(name: str, number: int) -> str:
    specification, suite, mutants = example(name)
    text = fcce.Source("mutant", mutants[number].text(specification.model.source))
    mutant = replace(specification, model=specification.check(text))
    pair = (
        replace(s.with_settings(timeouts="exact", inputs="rest"), limits=_LIMITS)
        for s in (mutant, specification)
    )
    try:
        if (conformity := fcce.conforms(*pair)).verdict == "holds":
            return "conforming"
    except fcce.InputError:  # It does not start, or has lost a point.
        return "failed"
    except fcce.Stopped:
        return "failed" if verdict(specification, suite, mutant) == "failed" else "undecided"
    found = verdict(specification, suite, mutant)
    if found == "failed" or conformity.verdict != "fails":
        return found if found == "failed" else "undecided"
    return "only silent" if name in _UNBOUNDED and conformity.difference[-1:] == ["silence"] else "missed"


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(OPEN))
@click.option(
    "--sample", default=100, show_default=True, help="Of each example's mutants, drawn with seed 0."
)
@click.option(
    "--show", is_flag=True, help="List the mutants that were not failed, though they may not conform."
)
def main(names: tuple[str, ...], sample: int, show: bool) -> None:
    def row(name: str) -> list[str]:
        _, suite, mutants = example(name)
        numbers = sorted(Random(0).sample(range(len(mutants)), min(sample, len(mutants))))
        with ProcessPoolExecutor() as pool:
            found = list(pool.map(partial(outcome, name), numbers))
        for number, each in zip(numbers, found, strict=True):
            if show and each not in ("failed", "conforming"):
                click.echo(f"{each}: {mutants[number].id}", err=True)
        counts = Counter(found)
        shares = (counts["failed"] / sum(map(counts.__getitem__, OUTCOMES[:n])) for n in (3, 2))
        figures = [suite.step_count, len(numbers), *map(counts.__getitem__, OUTCOMES)]
        return [name, *(f"{each:,}" for each in figures), *(f"{share:.0%}" for share in shares)]

    print_table(
        ["example", "steps", "mutants", *OUTCOMES, "share", "share of those that can fail"],
        map(row, names or OPEN),
    )


if __name__ == "__main__":
    main()
