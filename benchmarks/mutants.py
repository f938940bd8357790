"""Count the mutants that stay unknown, and time one beside a run of SPIN: python -m benchmarks.mutants

A mutant's cost is the processor time of a whole `fcce mutate` of one criterion's suite, workers and
start-up included, over the number of mutants. SPIN's is that of spin, gcc and pan, in its faster mode, on a
plain ring of as many configurations and edges, which costs it no more than the protocol would. A ratio of 10
means that ten mutants cost one run of SPIN. Needs spin, gcc and GNU time.
"""

import json
import resource
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

import fcce
from benchmarks.measure import FCCE, MODELS, measure, print_table
from benchmarks.peers import run_spin
from estelle.support.data import SPECS

SAMPLES = {"abracadabra": "random:20", "tcp": "random:8"}
"""All mutants of these would take an hour."""
BESIDE_SPIN = ("abp", "inres")
HEADING = ["example", "mutants", "killed", "unknown", "share", "ms a mutant", "SPIN ms", "ratio"]


def processor_seconds[Result](run: Callable[[], Result]) -> tuple[float, Result]:
    def so_far() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, result = so_far(), run()
    return so_far() - before, result


def spin_seconds(spec: Path) -> float:
    size = json.loads(measure([FCCE, "explore", spec, "--json"]).output)
    states = size["configurations"]
    fan, rest = divmod(size["edges"], states)
    ring = partial(run_spin, (MODELS / "ring.pml").resolve(), {"N": states, "FAN": fan, "REST": rest}, states)
    runs = [processor_seconds(partial(ring, states + 10, mode)) for mode in ("DFS", "BFS")]
    seconds, search = min(runs, key=lambda run: run[0])
    if search.size != (states, size["edges"]):
        raise SystemExit(f"{spec.stem}: the ring has {search.size}, which is not the example's size")
    return seconds


def row(name: str, criterion: str, folder: Path) -> list[str]:
    spec, suite = Path(str(SPECS / f"{name}.stl")), folder / "suite.json"
    fcce.generate(fcce.load(spec), criterion).save(suite)
    command = [FCCE, "mutate", spec, suite, "--seed", "1", "--json", "--strategy"]
    measure([*command, "swap-class"])  # Compiles.
    seconds, run = processor_seconds(lambda: measure([*command, SAMPLES.get(name, "all")]))
    mutants, killed, unknown = map(json.loads(run.output).get, ("mutants", "killed", "unknown"))
    cost, spin = seconds / mutants, spin_seconds(spec) if name in BESIDE_SPIN else None
    counts = f"{mutants:,}", f"{killed:,}", f"{unknown:,}", f"{unknown / mutants:.1%}"
    beside = (f"{1000 * spin:.0f}", f"{spin / cost:.1f}") if spin else ("", "")
    return [f"{name}, {SAMPLES[name]}" if name in SAMPLES else name, *counts, f"{1000 * cost:.0f}", *beside]


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--criterion", default="all-declared-transitions", show_default=True)
def main(names: tuple[str, ...], criterion: str) -> None:
    every = sorted(each.name.removesuffix(".stl") for each in SPECS.iterdir() if each.name.endswith(".stl"))
    with tempfile.TemporaryDirectory() as folder:
        print_table(HEADING, (row(name, criterion, Path(folder)) for name in names or every))


if __name__ == "__main__":
    main()
