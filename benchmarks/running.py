"""How long `run` takes over one long test, by the way in which the implementation is reached.

Run `python -m benchmarks.running`. Times are wall seconds in one process, with the default timeout of 1 s,
and include replaying the suite and measuring coverage.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

import fcce
from benchmarks.measure import print_table

EXAMPLES = Path(__file__).parent.parent / "examples"
STEPS = 20_000
STEPS_WITH_WAITS = 500


def row(title: str, specification: fcce.Specification, steps: int, **implementation: Any) -> list[str]:
    walk = fcce.simulate(specification, steps=steps)
    start = time.perf_counter()
    record = fcce.run(specification, walk, **implementation).record
    seconds = time.perf_counter() - start
    if record.passed != len(record.tests):
        raise SystemExit(f"{title}: not every test passed")
    return [title, f"{steps:,}", f"{seconds:.2f}", f"{1000 * seconds / steps:.2f}"]


def main() -> None:
    turnstile, program = fcce.load(EXAMPLES / "turnstile.stl"), EXAMPLES / "turnstile.pl"
    with tempfile.TemporaryDirectory() as folder:
        (plain := Path(folder) / "plain.pl").write_text(
            program.read_text().replace(", sync =>", ", other =>")
        )
        ways = [
            ("in process", STEPS, {"adapter": fcce.Player(turnstile)}),
            ("child process, with sync", STEPS, {"command": ["perl", program]}),
            ("child process, without", STEPS_WITH_WAITS, {"command": ["perl", plain]}),
        ]
        rows = (row(title, turnstile, steps, **implementation) for title, steps, implementation in ways)
        print_table(["implementation", "inputs", "s", "ms an input"], rows)


if __name__ == "__main__":
    main()
