"""How long a million-step trace takes to score, beside how long it takes to read.

Run `python -m benchmarks.scoring`. Times are processor seconds in one process, so only ratios carry over.
Scoring includes exploring the graph, and each figure is the least of three.
"""

import gc
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import fcce
from benchmarks.measure import print_table
from estelle.support.data import SPECS

STEPS = 1_000_000
CRITERIA = ["all-configurations", "all-transitions"]


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        gc.collect()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def traces(folder: Path) -> Iterator[tuple[str, fcce.Specification, Path]]:
    paper = fcce.load(SPECS / "paper_abp.stl")
    (walk,) = fcce.simulate(paper, steps=STEPS).walks
    (folder / "names").write_text(", ".join(arc.step[0].name for arc in walk.arcs()))
    yield "typed names, 37 edges", paper, folder / "names"

    station = fcce.load(SPECS / "abp.stl", components=("ab[1]",))
    simulation = fcce.simulate(station, steps=STEPS)
    simulation.save(folder / "station.json")
    yield "JSON, 744 edges", station, folder / "station.json"

    simulation = fcce.simulate(station, steps=2 * STEPS)
    shown = " ".join(simulation.replay.interface.exchange(arc.step) for arc in simulation.walks[0].arcs())
    lines = shown.replace(" ?", "\n?").replace(" !", "\n!").split("\n")
    (folder / "log").write_text("\n".join(lines[:STEPS]))
    yield "log with hidden steps, 744 edges", station, folder / "log"

    whole = fcce.load(SPECS / "abp.stl")
    tour = "".join(fcce.generate(whole).json_pieces())
    header, opening, sequences = tour.removesuffix("\n ]\n}\n").partition('"sequences": [')
    (folder / "tours.json").write_text(header + opening + ",".join([sequences] * 4) + "\n ]\n}\n")
    yield "JSON, four tours of 90,720 edges", whole, folder / "tours.json"


def row(title: str, specification: fcce.Specification, path: Path) -> list[str]:
    file = fcce.read_traces(path)
    result = fcce.score(specification, file, CRITERIA)
    if result.impossible or result.stopped or result.steps < STEPS:
        raise SystemExit(f"{title}: the trace was not scored to its end")
    reading = seconds(partial(fcce.read_traces, path))
    scoring = seconds(partial(fcce.score, specification, file, CRITERIA))
    plain = f"{seconds(lambda: json.loads(path.read_text())):.2f}" if path.suffix == ".json" else ""
    return [title, f"{result.steps:,}", plain, f"{reading:.2f}", f"{scoring:.2f}", f"{scoring / reading:.1f}"]


def main() -> None:
    gc.set_threshold(200_000, 20, 20)  # As the command line has it.
    heading = ["trace", "steps", "json.loads, s", "read, s", "score, s", "score / read"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(heading, (row(*each) for each in traces(Path(folder))))


if __name__ == "__main__":
    main()
