"""The size of complete suites for Mealy machines in DOT, and the single faults that they miss.

python -m benchmarks.complete MODEL.dot...
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import fcce
from benchmarks.measure import print_table
from fcce.files import read_source
from fcce.formats.mealy_dot import read_mealy
from fcce_generators.complete.machine import Mealy, Word
from tests.complete.machines import single_faults, survivors


def tables(path: Path) -> tuple[Mealy, list[str]]:
    """Straight from the DOT file, which must give every state every input once. With the inputs' labels."""
    drawn = read_mealy(read_source(path))
    states = list(dict.fromkeys([drawn.start, *drawn.captions]))
    inputs = list(dict.fromkeys(edge.input for edge in drawn.edges))
    outputs = list(dict.fromkeys(edge.output for edge in drawn.edges))
    edges = {(edge.source, edge.input): edge for edge in drawn.edges}
    rows = [[edges[state, given] for given in inputs] for state in states]
    targets = [[states.index(edge.target) for edge in row] for row in rows]
    return Mealy(targets, [[outputs.index(edge.output) for edge in row] for row in rows]), inputs


def rows(path: Path) -> Iterator[list[str]]:
    imported, (machine, labels) = fcce.import_mealy(path), tables(path)
    symbols = {imported.inputs[label]: symbol for symbol, label in enumerate(labels)}
    specification = fcce.load(imported.source)
    fcce.explore(specification)  # So that loading the engine is not timed.
    for extra_states in (0, 1):
        began = time.process_time()
        suite = fcce.generate_complete(specification, extra_states)
        seconds = time.process_time() - began
        words: list[Word] = [
            tuple(symbols[step.inputs[0].interaction] for step in test.steps) for test in suite
        ]
        missed = sum(1 for _ in survivors(machine, words, single_faults(machine)))
        counts = extra_states, len(suite), suite.step_count, sum(1 for _ in single_faults(machine)), missed
        yield [path.stem, *(f"{count:,}" for count in counts), f"{seconds:.1f}"]


if __name__ == "__main__":
    heading = ["machine", "extra states", "sequences", "steps", "single faults", "missed", "CPU seconds"]
    print_table(heading, (row for name in sys.argv[1:] for row in rows(Path(name))))
