"""What a second core gains a search: python -m benchmarks.cores

Whole processes are run in turns, and the median of five counts: one on one core, one on two, and two on one
core each at the same time. The last shows the most that this machine's second core can give to such work.
The serial time is how long the run on two cores leaves one idle, and its share is of the run on one core.
"""

from concurrent.futures import ThreadPoolExecutor
from statistics import mean, median

from benchmarks.measure import Measurement, print_table
from benchmarks.spin import BENCHMARKS, LARGE, run_fcce

HEADING = [
    "model",
    "one core s",
    "two cores s",
    "times faster",
    "the machine's most",
    "serial share",
    "spread",
]
TURNS = 5


def turn(name: str) -> tuple[float, float, float, float]:
    def run(jobs: int) -> Measurement:
        return run_fcce(BENCHMARKS[name], f"--jobs={jobs}").cost

    one, two = run(1), run(2)
    with ThreadPoolExecutor(2) as both:
        side_by_side = mean(each.seconds for each in both.map(run, (1, 1)))
    return one.seconds, two.seconds, side_by_side, 2 * two.seconds - two.processor_seconds


def row(name: str) -> list[str]:
    run_fcce(BENCHMARKS[name])  # Compiles.
    columns = list(zip(*(turn(name) for _ in range(TURNS)), strict=True))
    one, two, side_by_side, serial = map(median, columns)
    spread = max(max(times) / min(times) for times in columns[:2]) - 1
    figures = one, two, one / two, 2 * one / side_by_side
    return [name, *(f"{each:.2f}" for each in figures), f"{serial / one:.0%}", f"{spread:.0%}"]


if __name__ == "__main__":
    print_table(HEADING, map(row, LARGE))
