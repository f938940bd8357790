"""Time `fcce explore` beside SPIN and Rumur: python -m benchmarks.spin [NAME...]

Every tool is timed as whole processes, from source text to answer, and all must find the same graph.
SPIN searches both depth-first and breadth-first, and its faster mode counts. A ratio above 1 is in
fcce's favour. Needs spin, rumur, gcc and GNU time.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import geometric_mean

import click

from benchmarks.measure import FCCE, MODELS, measure, print_table
from benchmarks.peers import GraphSize, Search, run_rumur, run_spin


@dataclass(frozen=True)
class Benchmark:
    model: str
    constants: Mapping[str, int]
    depth: int  # enough stack for SPIN's depth-first search, and little more
    flags: Sequence[str] = ()
    twin_constants: Mapping[str, int] = field(default_factory=dict)


def window(modulus: int, width: int, bound: int, depth: int) -> Benchmark:
    constants = {"M": modulus, "top": modulus - 1, "W": width}
    return Benchmark("window", constants, depth, ["--queue-bound", str(bound)], {"B": bound})


BENCHMARKS = {
    "philosophers-3": Benchmark("philosophers", {"N": 3}, depth=300),
    "philosophers-7": Benchmark("philosophers", {"N": 7}, depth=2_200_000),
    "window-4": window(modulus=4, width=3, bound=2, depth=80_000),
    "window-8": window(modulus=8, width=4, bound=2, depth=410_000),
    "window-5": window(modulus=5, width=4, bound=3, depth=8_500_000),
    "commit-3": Benchmark("commit", {"N": 3}, depth=100),
    "commit-9": Benchmark("commit", {"N": 9}, depth=100),
    "election-11": Benchmark("election", {"N": 11}, depth=200, flags=["--queue-bound", "11"]),
    "coherence-5": Benchmark("coherence", {"N": 5}, depth=2_000_000),
    "puzzle-5": Benchmark("puzzle", {"N": 5}, depth=1_900_000),
    "checksum-4": Benchmark("checksum", {"N": 4}, depth=2_000),
    "checksum-9": Benchmark("checksum", {"N": 9}, depth=1_900_000),
    "lockstep-64": Benchmark("lockstep", {"N": 64}, depth=730_000),
    "counter-1000000": Benchmark("counter", {"N": 1_000_000}, depth=1_010_000),
    "buffer-500": Benchmark("buffer", {"N": 500}, depth=1_600),
    "linked-list-16": Benchmark("linked_list", {"N": 16}, depth=90_000),
    "workers-10": Benchmark("workers", {"N": 10}, depth=60_000, flags=["--max-instances", "10"]),
}

LARGE = ("philosophers-7", "window-8", "window-5", "commit-9")
SHORT_SECONDS = 5
HEADING = [
    *["model", "configurations", "edges", "fcce s", "fcce MB"],
    *["SPIN mode", "SPIN s", "SPIN MB", "SPIN least MB", "time ratio", "memory ratio"],
    *["Rumur s", "Rumur MB", "Rumur time ratio"],
]


@dataclass(frozen=True)
class Comparison:
    name: str
    fcce: Search
    spin_modes: Sequence[Search]
    rumur: Search | None

    @property
    def spin(self) -> Search:
        return min(self.spin_modes, key=lambda search: search.cost.seconds)

    @property
    def time_ratio(self) -> float:
        return self.spin.cost.seconds / self.fcce.cost.seconds

    @property
    def memory_ratio(self) -> float:
        return self.spin.cost.megabytes / self.fcce.cost.megabytes

    def row(self) -> list[str]:
        least = min(search.cost.megabytes for search in self.spin_modes)
        rumur = ["", "", ""]
        if self.rumur:
            rumur = [*_cost_cells(self.rumur), f"{self.rumur.cost.seconds / self.fcce.cost.seconds:.2f}"]
        return [
            *[self.name, *(f"{count:,}" for count in self.fcce.size), *_cost_cells(self.fcce)],
            *[self.spin.tool.removeprefix("SPIN "), *_cost_cells(self.spin), f"{least:,.0f}"],
            *[f"{self.time_ratio:.2f}", f"{self.memory_ratio:.2f}", *rumur],
        ]


def _cost_cells(search: Search) -> list[str]:
    return [f"{search.cost.seconds:.2f}", f"{search.cost.megabytes:,.0f}"]


def run_fcce(benchmark: Benchmark, *more: str) -> Search:
    constants = [f"--const={name}={value}" for name, value in benchmark.constants.items()]
    flags = [*constants, *benchmark.flags, *more, "--max-configurations", "0", "--allow-deadlock", "--json"]
    cost = measure([FCCE, "explore", MODELS / f"{benchmark.model}.stl", *flags])
    answer = json.loads(cost.output)
    return Search("fcce", cost, GraphSize(answer["configurations"], answer["edges"]))


def steadiest(searches: Sequence[Callable[[], Search]]) -> list[Search]:
    """A short run is noisy, so for every tool alike it is the best of three. The tools take turns."""
    runs = [[search()] for search in searches]
    for _ in range(2):
        for search, own in zip(searches, runs, strict=True):
            own += [search()] if own[0].cost.seconds < SHORT_SECONDS else []
    return [min(own, key=lambda run: run.cost.seconds) for own in runs]


def compare(name: str) -> Comparison:
    benchmark = BENCHMARKS[name]
    constants = {**benchmark.constants, **benchmark.twin_constants}
    promela, murphi = (MODELS / f"{benchmark.model}.{suffix}" for suffix in ("pml", "m"))
    states = run_fcce(benchmark).size.configurations  # This also compiles what the job needs of the engine.
    spin = partial(run_spin, promela, constants, states, benchmark.depth)
    tools = [partial(run_fcce, benchmark), partial(spin, "DFS"), partial(spin, "BFS")]
    fcce, *peers = steadiest([*tools, partial(run_rumur, murphi, constants)] if murphi.exists() else tools)
    spin_modes, rumur = peers[:2], next(iter(peers[2:]), None)
    for peer in [*spin_modes, rumur]:
        if peer and not same_graph(fcce.size, peer.size):
            raise SystemExit(f"{name}: fcce found {fcce.size}, but {peer.tool} found {peer.size}")
    return Comparison(name, fcce, spin_modes, rumur)


def same_graph(ours: GraphSize, theirs: GraphSize) -> bool:
    """SPIN prints eight digits, so a longer count of edges is compared only that far."""
    unprinted_digits = max(0, len(str(ours.edges)) - 8)
    return (
        ours.configurations == theirs.configurations and abs(ours.edges - theirs.edges) < 10**unprinted_digits
    )


@click.command(help=__doc__, epilog=f"Each NAME is the start of some of these: {', '.join(BENCHMARKS)}.")
@click.argument("names", nargs=-1)
def main(names: tuple[str, ...]) -> None:
    for prefix in names:
        if not any(name.startswith(prefix) for name in BENCHMARKS):
            raise click.UsageError(f"no benchmark starts with {prefix!r}; there are {', '.join(BENCHMARKS)}")
    done: list[Comparison] = []

    def rows() -> Iterator[list[str]]:
        for name in BENCHMARKS:
            if name.startswith(names or ""):
                done.append(compare(name))
                yield done[-1].row()

    print_table(HEADING, rows())
    time = geometric_mean(comparison.time_ratio for comparison in done)
    memory = geometric_mean(comparison.memory_ratio for comparison in done)
    print(f"\nSPIN over fcce, geometric mean: time {time:.2f}, memory {memory:.2f}")
    if len(large := [each.time_ratio for each in done if each.name in LARGE]) == len(LARGE):
        print(f"On the {len(LARGE)} large graphs: time {geometric_mean(large):.2f}")


if __name__ == "__main__":
    main()
