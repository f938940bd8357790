"""For every example and criterion, whether the generated suite scores what it claims.

Run `python -m benchmarks.claims [SPEC...]`. The tests do the same on the first configurations of each.
"""

import sys
from pathlib import Path

import fcce
from benchmarks.measure import print_table
from estelle.support.data import SPECS
from fcce_generators.criteria import CRITERIA

LENGTH_OF_ALL_PATHS = 4


def agrees(specification: fcce.Specification, criterion: str) -> bool | None:
    """None if there are too many paths to make a suite."""
    options = {"max_length": LENGTH_OF_ALL_PATHS} if criterion == "all-paths" else {}
    try:
        suite = fcce.generate(specification, criterion, **options)
    except fcce.Stopped:
        return None
    result = fcce.score(
        specification, fcce.Source("suite", "".join(suite.json_pieces())), criterion, **options
    )
    claimed, scored = (
        each[0].model_dump(exclude={"uncovered"}) for each in (suite.header.criteria, result.criteria)
    )
    return claimed == scored and not result.impossible


def row(path: Path) -> list[str]:
    specification = fcce.load(path)
    outcomes = {criterion: agrees(specification, criterion) for criterion in CRITERIA}
    counts = (list(outcomes.values()).count(outcome) for outcome in (True, None))
    return [
        path.stem,
        *map(str, counts),
        ", ".join(name for name in outcomes if outcomes[name] is False) or "0",
    ]


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:]] or sorted(SPECS.glob("*.stl"))
    print_table(["example", "agree", "stopped at a limit", "differ"], map(row, paths))
