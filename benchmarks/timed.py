"""Time exact timeouts beside a SPIN model whose clocks tick: python -m benchmarks.timed

Both are timed from source text to answer, as in `benchmarks.spin`, and must find that mutual exclusion holds.
SPIN's graph grows with the constants, so it is not run on the largest. Needs spin, gcc and GNU time.
"""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from benchmarks.measure import FCCE, MODELS, measure, print_table
from benchmarks.peers import GraphSize, Search, run_spin
from benchmarks.spin import steadiest

SITES = 7
WATCHDOG = Path(__file__).parent.parent / "tests" / "cases" / "watchdog.stl"
SPIN_STATES = {1: 1_100_000, 2: 11_000_000}
"""By the unit of time, about how many SPIN stores, to size its table and its stack."""


def explore(model: Path, constants: Mapping[str, int]) -> Search:
    flags = [f"--const={name}={value}" for name, value in constants.items()]
    cost = measure([FCCE, "explore", model, "--timeouts", "exact", *flags, "--json"])
    answer = json.loads(cost.output)
    return Search("fcce", cost, GraphSize(answer["configurations"], answer["edges"]))


def fischer(unit: int) -> list[str]:
    constants = {"N": SITES, "Write": 2 * unit, "Wait": 3 * unit}
    states = SPIN_STATES.get(unit, 0)
    search = partial(run_spin, MODELS / "fischer.pml", constants, states, states // 2)
    modes = [partial(search, mode) for mode in ("DFS", "BFS") if states]
    ours, *theirs = steadiest([partial(explore, MODELS / "fischer.stl", constants), *modes])
    row = [f"{2 * unit:,} and {3 * unit:,}", f"{ours.size.configurations:,}", f"{ours.cost.seconds:.2f}"]
    if not theirs:
        return [*row, "", "", ""]
    spin = min(theirs, key=lambda each: each.cost.seconds)
    if "errors: 0" not in spin.cost.output or "too small" in spin.cost.output:
        raise SystemExit(f"SPIN did not prove it:\n{spin.cost.output}")
    ratio = spin.cost.seconds / ours.cost.seconds
    return [*row, f"{spin.size.configurations:,}", f"{spin.cost.seconds:.2f}", f"{ratio:.1f}"]


def watchdog() -> Iterator[list[str]]:
    units = 1, 1000003
    runs = steadiest([partial(explore, WATCHDOG, {"Unit": unit}) for unit in units])
    times = {unit: run.cost.seconds for unit, run in zip(units, runs, strict=True)}
    return ([f"{unit:,}", f"{seconds:.2f}", f"{seconds / times[1]:.2f}"] for unit, seconds in times.items())


if __name__ == "__main__":
    explore(WATCHDOG, {})  # The kernel compiles once after installation, and is cached.
    heading = ["Write and Wait", "configurations", "fcce s", "SPIN states", "SPIN s", "times faster"]
    print_table(heading, map(fischer, (1, 2, 1_000_003)))
    print()
    print_table(["watchdog's Unit", "s", "time over the first row's"], watchdog())
