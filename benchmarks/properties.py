"""Time `fcce verify`: python -m benchmarks.properties

An invariant that holds is timed beside a plain `explore`, in turns, and the median of five counts. A liveness
property that needs weak fairness is timed beside SPIN's search for acceptance cycles with -f. All are whole
processes, from source text to answer. Needs spin, gcc and GNU time.
"""

import re
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import FCCE, MODELS, Measurement, measure, measure_in_turn, print_table
from benchmarks.spin import BENCHMARKS

INVARIANTS = {
    "philosophers-7": "forall i: seat do not ((p[i] = eating) and (p[i mod N + 1] = eating))",
    "window-8": "(s.next - s.base) mod M <= W",
}
SEATS, STACK = 7, 12_000_000
LIVENESS = "always (p[1] = eating implies eventually p[1] = thinking)"
CLAIM = "ltl { [] ((ph[0]:s == 3) -> <> (ph[0]:s == 0)) }"
TURNS = 5


def fcce(name: str, *command: str) -> Measurement:
    benchmark = BENCHMARKS[name]
    constants = [f"--const={key}={value}" for key, value in benchmark.constants.items()]
    model = MODELS / f"{benchmark.model}.stl"
    return measure([FCCE, *command, model, *constants, *benchmark.flags, "--max-configurations", "0"])


def invariant_row(name: str) -> list[str]:
    commands = (
        ("explore", "--allow-deadlock"),
        ("verify", "--property", f"require p: always {INVARIANTS[name]}"),
    )
    turns = [[fcce(name, *command).seconds for command in commands] for _ in range(1 + TURNS)][1:]
    plain, checked = map(median, zip(*turns, strict=True))
    return [name, f"{plain:.2f}", f"{checked:.2f}", f"{checked / plain:.2f}"]


def spin() -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.pml").write_text((MODELS / "philosophers.pml").read_text() + CLAIM)
        flags = ["-O2", "-DNOREDUCE", "-DNOBOUNDCHECK", "-DNFAIR=5", "-DMEMLIM=20000"]
        commands = [
            ["spin", "-o1", "-o2", f"-DN={SEATS}", "-a", "model.pml"],
            ["gcc", *flags, "-o", "pan", "pan.c"],
            ["./pan", "-a", "-f", "-n", "-w24", f"-m{STACK}"],
        ]
        cost = measure_in_turn(commands, Path(folder))
    if not re.search(r"errors: 0\b", cost.output) or "too small" in cost.output:
        raise SystemExit(f"SPIN did not prove the property:\n{cost.output}")
    return cost


def main() -> None:
    print_table(["model", "explore s", "invariant s", "ratio"], map(invariant_row, INVARIANTS))
    runs = [
        fcce(f"philosophers-{SEATS}", "verify", "--property", f"require p: {LIVENESS}") for _ in range(4)
    ][1:]
    ours, theirs = sorted(runs, key=lambda run: run.seconds)[1], spin()
    figures = [ours.seconds, ours.megabytes, theirs.seconds, theirs.megabytes, theirs.seconds / ours.seconds]
    print()
    heading = ["liveness", "fcce s", "fcce MB", "SPIN s", "SPIN MB", "time ratio"]
    print_table(heading, [[f"philosophers-{SEATS}", *(f"{each:,.1f}" for each in figures)]])


if __name__ == "__main__":
    main()
