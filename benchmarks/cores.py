"""What a second core gains a search: python -m benchmarks.cores

Whole processes on one core and on two are run in turns, and the median of three counts. The serial share is
Karp and Flatt's, which charges start-up and all contention to the part that cannot be shared.
"""

from statistics import median

from benchmarks.measure import print_table
from benchmarks.spin import BENCHMARKS, LARGE, run_fcce


def row(name: str) -> list[str]:
    turns = [[run_fcce(BENCHMARKS[name], f"--jobs={jobs}").cost.seconds for jobs in (1, 2)] for _ in range(3)]
    one, two = (median(times) for times in zip(*turns, strict=True))
    spread = max(max(times) / min(times) for times in zip(*turns, strict=True)) - 1
    return [name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}", f"{2 * two / one - 1:.0%}", f"{spread:.0%}"]


if __name__ == "__main__":
    print_table(
        ["model", "one core s", "two cores s", "times faster", "serial share", "spread"],
        map(row, LARGE),
    )
