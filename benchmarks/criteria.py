"""How long `gen` takes for each structural criterion, as a multiple of its time for all-transitions.

Run `python -m benchmarks.criteria [SPEC...]`. Each time is that of a whole process that writes its suite,
and the least of a few runs.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import FCCE, measure, print_table
from generators.criteria import CRITERIA

SPECS = Path(__file__).parent.parent / "specs"
RUNS = 2


def seconds(path: Path, criterion: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [FCCE, "gen", path, "--criterion", criterion, "-o", Path(folder) / "suite.json"]
        return min(measure(command, exit_codes=(0, 1)).seconds for _ in range(RUNS))


def rows(paths: list[Path]) -> Iterator[list[str]]:
    baselines = {path: seconds(path, "all-transitions") for path in paths}
    yield ["all-transitions, s", *(f"{baseline:.2f}" for baseline in baselines.values())]
    for name in (criterion.name for criterion in CRITERIA.values() if criterion.is_textual):
        yield [name, *(f"{seconds(path, name) / baseline:.1f}" for path, baseline in baselines.items())]


if __name__ == "__main__":
    chosen = [Path(argument) for argument in sys.argv[1:]] or sorted(SPECS.glob("*.stl"))
    print_table(["criterion", *(path.stem for path in chosen)], rows(chosen))
