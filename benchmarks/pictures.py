"""What drawing, exporting and reporting cost, beside the command that does the same search."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import FCCE, MODELS, measure, print_table

ABP = Path(__file__).parent.parent / "specs" / "abp.stl"
PHILOSOPHERS = [MODELS / "philosophers.stl", "--const", "N=7", "--max-configurations", "0"]
PAIRS = {
    "tree of philosophers N=7, beside explore": (["tree", *PHILOSOPHERS], "svg", ["explore", *PHILOSOPHERS]),
    ".aut of abp, beside explore": (["tree", ABP], "aut", ["explore", ABP]),
    "report of abp, beside gen": (["report", ABP], "html", ["gen", ABP, "-o", "suite.json"]),
    "CSV of abp, beside JSON": (["gen", ABP], "csv", ["gen", ABP, "-o", "suite.json"]),
    "Mermaid of abp, beside JSON": (["gen", ABP], "mmd", ["gen", ABP, "-o", "suite.json"]),
}


def rows(folder: Path) -> Iterator[list[str]]:
    for name, (command, suffix, peer) in PAIRS.items():
        output = folder / f"output.{suffix}"
        ours, theirs = (
            min(measure([FCCE, *words], folder, exit_codes=(0, 1)).seconds for _ in range(3))
            for words in ([*command, "-o", output], peer)
        )
        yield [name, f"{ours / theirs:.2f}", f"{output.stat().st_size / 2**20:.2f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["command", "ratio of times", "MB written"], rows(Path(scratch)))
