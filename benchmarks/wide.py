"""A value that the implementation picks, beside SPIN: python -m benchmarks.wide

fcce splits the tickets into a few cases, and SPIN issues each, so their graphs differ. The last row has fcce
list them too, for fewer tickets. Whole processes are timed as in `benchmarks.spin`.
"""

from functools import partial

from benchmarks.measure import MODELS, print_table
from benchmarks.peers import run_spin
from benchmarks.spin import Benchmark, run_fcce, steadiest


def row(count: int, *flags: str) -> list[str]:
    benchmark = Benchmark("tickets", {"N": count}, depth=4 * count, flags=flags)
    spin = partial(run_spin, MODELS / "tickets.pml", benchmark.constants, count, benchmark.depth, "DFS")
    run_fcce(benchmark)  # Compiles.
    ours, theirs = steadiest([partial(run_fcce, benchmark), spin])
    if theirs.size.configurations < count or "too small" in theirs.cost.output:
        raise SystemExit(f"SPIN did not issue every ticket:\n{theirs.cost.output}")
    sizes = (f"{each.size.configurations:,}" for each in (ours, theirs))
    seconds = ours.cost.seconds, theirs.cost.seconds, theirs.cost.seconds / ours.cost.seconds
    return [" ".join([f"{count:,}", *flags]), *sizes, *(f"{each:.2f}" for each in seconds)]


if __name__ == "__main__":
    heading = ["tickets", "configurations", "SPIN states", "fcce s", "SPIN s", "times faster"]
    print_table(heading, [row(65_535), row(2_000, "--split-above=2000")])
