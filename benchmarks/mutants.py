"""Time a mutant beside SPIN's compile and search of one model: python -m benchmarks.mutants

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
from statistics import mean

import click

from benchmarks.measure import FCCE, MODELS, measure, print_table
from benchmarks.peers import run_spin
from estelle.support.data import SPECS

EXAMPLES = ("abp", "inres")
HEADING = ["example", "configurations", "mutants", "killed", "unknown", "ms a mutant", "SPIN ms", "ratio"]


def processor_seconds[Result](run: Callable[[], Result]) -> tuple[float, Result]:
    def so_far() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, result = so_far(), run()
    return so_far() - before, result


def compare(name: str, criterion: str, strategy: str, folder: Path) -> tuple[float, float, list[str]]:
    spec, suite = str(SPECS / f"{name}.stl"), folder / "suite.json"
    size = json.loads(measure([FCCE, "explore", spec, "--json"]).output)
    measure([FCCE, "gen", spec, "-c", criterion, "-o", suite])
    measure([FCCE, "mutate", spec, suite, "--strategy", "machine", "--jobs", "1"])  # Compiles.
    ours, run = processor_seconds(
        lambda: measure([FCCE, "mutate", spec, suite, "--strategy", strategy, "--json"])
    )
    result, states = json.loads(run.output), size["configurations"]
    fan, rest = divmod(size["edges"], states)
    ring = partial(run_spin, (MODELS / "ring.pml").resolve(), {"N": states, "FAN": fan, "REST": rest}, states)
    runs = [processor_seconds(partial(ring, states + 10, mode)) for mode in ("DFS", "BFS")]
    spin, search = min(runs, key=lambda run: run[0])
    if search.size != (states, size["edges"]):
        raise SystemExit(f"{name}: the ring has {search.size}, which is not the example's size")
    cost = ours / result["mutants"]
    counts = (f"{count:,}" for count in (states, result["mutants"], result["killed"], result["unknown"]))
    return cost, spin, [name, *counts, f"{1000 * cost:.0f}", f"{1000 * spin:.0f}", f"{spin / cost:.1f}"]


@click.command(help=__doc__)
@click.option("--strategy", default="all", help="With fewer mutants, start-up weighs more.")
@click.option("--criterion", default="all-declared-transitions", show_default=True)
def main(strategy: str, criterion: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs, rows = zip(
            *(compare(name, criterion, strategy, Path(folder)) for name in EXAMPLES), strict=True
        )
    print_table(HEADING, rows)
    print(f"\nSPIN over a mutant, on average: {mean(theirs) / mean(ours):.1f}")


if __name__ == "__main__":
    main()
