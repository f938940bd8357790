"""SPIN and Rumur on the twins of our models, each timed from source text to answer."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import NamedTuple

from benchmarks.measure import Command, Measurement, measure_in_turn

PAN_FLAGS = ["-O2", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-DNOBOUNDCHECK", "-DMEMLIM=20000"]


class GraphSize(NamedTuple):
    configurations: int
    edges: int


@dataclass(frozen=True)
class Search:
    tool: str
    cost: Measurement
    size: GraphSize


def run_spin(source: Path, constants: Mapping[str, int], states: int, depth: int, mode: str) -> Search:
    """Search in mode DFS or BFS, with a hash table for `states` and a stack for `depth`."""
    defines = [f"-D{name}={value}" for name, value in constants.items()]
    cost = _build_and_run(
        ["spin", "-o1", "-o2", *defines, "-a", source],
        ["gcc", *PAN_FLAGS, *(["-DBFS"] if mode == "BFS" else []), "-o", "pan", "pan.c"],
        ["./pan", "-E", "-n", f"-w{states.bit_length()}", f"-m{depth}"],
    )
    # SPIN counts the arrival in the initial state as a transition.
    edges = _count("transitions", cost.output) - 1
    return Search(f"SPIN {mode}", cost, GraphSize(_count("states, stored", cost.output), edges))


def run_rumur(template: Path, constants: Mapping[str, int]) -> Search:
    """Search on every core. Murphi has no way to set a constant, so they are filled into the text."""
    with tempfile.NamedTemporaryFile("w", suffix=".m") as source:
        source.write(Template(template.read_text()).substitute(constants))
        source.flush()
        options = ["--deadlock-detection", "off", "--counterexample-trace", "off", "--colour", "off"]
        cost = _build_and_run(
            ["rumur", *options, "--output", "checker.c", source.name],
            ["gcc", "-std=c11", "-O3", "-march=native", "-o", "checker", "checker.c", "-lpthread"],
            ["./checker"],
        )
    return Search(
        "Rumur", cost, GraphSize(_count("states,", cost.output), _count("rules fired", cost.output))
    )


def _build_and_run(*commands: Command) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        return measure_in_turn(commands, Path(folder))


def _count(label: str, output: str) -> int:
    """The last number that stands before a label. SPIN writes large ones with an exponent."""
    return round(float(re.findall(rf"(\d[\d.e+]*) {label}", output)[-1]))
