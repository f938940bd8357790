"""How long `gen` takes for each structural criterion, as a multiple of its time for all-transitions.

Run `python -m benchmarks.criteria [SPEC...]`. Each time is the processor time of a whole process that writes
its suite. That of all-transitions is the least of three, so noise can only raise a ratio.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import FCCE, Command, measure, print_table
from estelle.support.data import SPECS
from fcce_generators.criteria import CRITERIA


def seconds(path: Path, criterion: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command: Command = [FCCE, "gen", path, "--criterion", criterion, "-o", Path(folder) / "suite.json"]
        before = os.times()
        measure(command, exit_codes=(0, 1))
        after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def rows(paths: list[Path]) -> Iterator[list[str]]:
    baselines = {path: min(seconds(path, "all-transitions") for _ in range(3)) for path in paths}
    yield ["all-transitions, s", *(f"{baseline:.2f}" for baseline in baselines.values())]
    for name in (criterion.name for criterion in CRITERIA.values() if criterion.is_textual):
        yield [name, *(f"{seconds(path, name) / baseline:.1f}" for path, baseline in baselines.items())]


if __name__ == "__main__":
    chosen = [Path(argument) for argument in sys.argv[1:]] or sorted(SPECS.glob("*.stl"))
    print_table(["criterion", *(path.stem for path in chosen)], rows(chosen))
