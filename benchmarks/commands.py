"""Time the commands on small, large and growing inputs: python -m benchmarks.commands

Each is a whole process, and the best of three counts.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from random import Random

from benchmarks.measure import FCCE, MODELS, Command, Measurement, measure, print_table
from estelle.support.data import SPECS

WINDOW_8 = {"M": 8, "top": 7, "W": 4}
GROWING = {"counter": (200_000, 2_000_000), "buffer": (300, 950), "linked_list": (17, 20), "workers": (8, 10)}
ANY_RESULT = (0, 1)


def best(command: Command) -> Measurement:
    return min((measure(command, exit_codes=ANY_RESULT) for _ in range(3)), key=lambda run: run.seconds)


def explore(path: Path, **constants: int) -> Command:
    flags = [f"--const={name}={value}" for name, value in constants.items()]
    return [FCCE, "explore", path, *flags, "--max-configurations=0", "--max-instances=10", "--json"]


def python(call: str) -> Command:
    return [sys.executable, "-c", f"import fcce; {call}"]


def row(name: str, run: Measurement, beside: Measurement) -> list[str]:
    return [name, f"{run.seconds:.2f}", f"{run.megabytes:,.0f}", f"{run.seconds / beside.seconds:.2f}"]


def small(folder: Path) -> Iterator[list[str]]:
    paper, suite = SPECS / "paper_abp.stl", folder / "suite.json"
    gen = best([FCCE, "gen", paper, "-o", suite])
    yield row("`gen` paper_abp", gen, gen)
    yield row("`--help`", best([FCCE, "--help"]), gen)
    for command in ("check", "explore", "tree", "simulate"):
        yield row(f"`{command}` paper_abp", best([FCCE, command, paper]), gen)
    yield row("`score` paper_abp", best([FCCE, "score", paper, suite]), gen)
    yield row("`gen` abp, written to a file", best([FCCE, "gen", SPECS / "abp.stl", "-o", suite]), gen)
    for command in ("explore", "gen"):
        first = measure(["env", f"XDG_CACHE_HOME={folder / command}", FCCE, command, SPECS / "abp.stl"])
        yield row(f"`{command}` abp, first run after installing", first, gen)


def large(folder: Path) -> Iterator[list[str]]:
    window = MODELS / "window.stl"
    explored = best(explore(window, **WINDOW_8))
    yield row("`explore` window M=8", explored, explored)
    first = measure(["env", f"XDG_CACHE_HOME={folder / 'explore'}", *explore(window, **WINDOW_8)])
    yield row("`explore` window M=8, as the first large graph", first, explored)
    arguments = f"{str(window)!r}, constants={WINDOW_8}, limits=fcce.Limits(suite_steps=0)"
    for function in ("explore", "generate"):
        run = best(python(f"fcce.{function}(fcce.load({arguments}))"))
        yield row(f"`fcce.{function}` window M=8", run, explored)


def machines(folder: Path) -> Iterator[list[str]]:
    """Random Mealy machines with three inputs and three outputs. The first input goes round all states."""
    for count in (100, 1000):
        chance, drawn, text = Random(count), folder / f"{count}.dot", folder / f"machine{count}.stl"
        edges = (
            f"s{state} -> s{chance.randrange(count) if given else (state + 1) % count} "
            f'[label="i{given}/o{chance.randrange(3)}"];'
            for state, given in product(range(count), range(3))
        )
        drawn.write_text("\n".join(["digraph {", "__start0 -> s0;", *edges, "}"]))
        load = f"fcce.load({str(text)!r})"
        commands: dict[str, Command] = {
            "`import`": [FCCE, "import", drawn, "-o", text],
            "`fcce.import_mealy`": python(f"fcce.import_mealy({str(drawn)!r})"),
            "`gen --complete`": [FCCE, "gen", text, "--complete", "-o", folder / "complete.json"],
            "`fcce.generate_complete`": python(f"fcce.generate_complete({load})"),
        }
        for name, command in commands.items():
            run = best(command)
            yield [f"{name}, {count:,} states", f"{run.seconds:.2f}", f"{run.megabytes:,.0f}"]


def growing(folder: Path) -> Iterator[list[str]]:
    pairs = {
        name: [explore(MODELS / f"{name}.stl", N=size) for size in sizes] for name, sizes in GROWING.items()
    }
    pairs["long text"] = []
    for lines in (500, 5000):
        text = measure([sys.executable, "-m", "benchmarks.long_specification", str(lines)]).output
        (folder / f"{lines}.stl").write_text(text)
        pairs["long text"].append(explore(folder / f"{lines}.stl"))
    for name, commands in pairs.items():
        runs = [best(command) for command in commands]
        yield [
            name,
            " → ".join(f"{json.loads(run.output)['edges']:,}" for run in runs),
            " → ".join(f"{run.seconds:.2f}" for run in runs),
            " → ".join(f"{run.megabytes:,.0f}" for run in runs),
        ]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print_table(["command", "s", "MB", "time over the first row's"], small(Path(name)))
        print()
        print_table(["command", "s", "MB", "time over the first row's"], large(Path(name)))
        print()
        print_table(["command", "s", "MB"], machines(Path(name)))
        print()
        print_table(["`explore`", "edges", "s", "MB"], growing(Path(name)))


if __name__ == "__main__":
    main()
