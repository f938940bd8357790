"""Renew spin_verdicts.json: python -m tests.properties.record. Needs spin and gcc.

The twin of a graph is one process with a transition for each edge. Fairness is a counter that goes round the
conditions, and a run is fair if it goes round again and again. For a strongly fair transition the twin
guesses at the start whether that will fire again and again, or will in the end never be offered.

SPIN is usually built without `next`. So the twin keeps the last few values of each atom, and a formula is
read that many steps late.
"""

import json
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, islice, product
from pathlib import Path

from tests.properties.random_properties import random_case

VERDICTS = Path(__file__).with_name("spin_verdicts.json")
CASES, _LAG = 80, 3
_WORDS = {
    "always": "[]",
    "eventually": "<>",
    "next": "",
    "not": "!",
    "and": "&&",
    "or": "||",
    "implies": "->",
}
_WORDS |= {"until": "U", "unless": "W"}


def _ltl(formula, atoms, age=_LAG):
    word, *operands = formula
    if word in ("is", "fires"):
        return f"a{atoms.setdefault(formula, len(atoms))}_{age}"
    parts = [_ltl(each, atoms, age - (word == "next")) for each in operands]
    return f"({_WORDS[word]} {parts[0]})" if len(parts) == 1 else f"({parts[0]} {_WORDS[word]} {parts[1]})"


def twin(case, formula):
    atoms, instances = {}, sorted({name for node in range(len(case.edges)) for name in case.due(node)})
    claim = _ltl(formula, atoms)
    conditions = len(instances) + len(case.fair)

    def arrive(node, fired=(), movers=(), stops=0):
        met = [str(int(name in movers or name not in case.due(node))) for name in instances]
        met += ["1" if name in fired else f"rare{n}" for n, name in enumerate(case.fair)]
        banned = [f"rare{n}" for n, name in enumerate(case.fair) if name in case.offered(node)]
        is_met = " || ".join(f"(turn == {n} && {each})" for n, each in enumerate(met)) or "0"
        return "; ".join(
            [
                f"node = {node}; started = 1; stopped = {stops}",
                f"banned = banned || (armed && ({' || '.join(banned) or 0}))",
                f"ready = (lag == {_LAG}); lag = lag + 1 - ready",
                *(f"a{n}_{age} = a{n}_{age - 1}" for n in atoms.values() for age in range(_LAG, 0, -1)),
                *(f"a{n}_0 = {int(case.is_true(atom, node, fired))}" for atom, n in atoms.items()),
                f"turn = turn + ({is_met}); round = (turn == {conditions}); turn = turn * (1 - round)",
                "round = round && armed && !banned",
            ]
        )

    options = ["!armed; armed = 1"]
    for node, guess in product(range(case.initial_count), product((0, 1), repeat=len(case.fair))):
        options.append(f"!started; {''.join(f'rare{n} = {g}; ' for n, g in enumerate(guess))}{arrive(node)}")
    for node, edges in enumerate(case.edges):
        here = f"started && node == {node}"
        moves = [f"{here} && !stopped; {arrive(e.target, e.fired, e.movers)}" for e in edges if e.target >= 0]
        moves += [] if case.due(node) or case.offered(node) else [f"{here}; {arrive(node, stops=1)}"]
        options += dict.fromkeys(moves) or [f"{here}; round = 0"]
    flags = ["started", "stopped", "armed", "banned", "round", "ready"]
    flags += [f"a{n}_{age}" for n in atoms.values() for age in range(_LAG + 1)]
    flags += [f"rare{n}" for n in range(len(case.fair))]
    return "\n".join(
        [
            f"short node; byte turn, lag; bool {', '.join(flags)};",
            "active proctype graph() { do",
            *(f":: d_step {{ {each} }}" for each in options),
            "od }",
            f"ltl {{ ([] <> round) -> (!ready U (ready && {claim})) }}",
        ]
    )


def spin_verdict(case, formula):
    """None where SPIN takes too long to translate the formula."""
    with tempfile.TemporaryDirectory() as folder, suppress(subprocess.TimeoutExpired):

        def run(*command, timeout=None):
            done = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, check=True, timeout=timeout
            )
            return done.stdout

        Path(folder, "twin.pml").write_text(twin(case, formula))
        run("spin", "-a", "twin.pml", timeout=3)
        run("gcc", "-w", "-DNOREDUCE", "-o", "pan", "pan.c")
        output = run("./pan", "-a", "-m1000000", "-w20")
        assert "too small" not in output
        return "holds" if re.search(r"errors: 0\b", output) else "fails"


def spin_verdicts(case):
    return [spin_verdict(case, formula) for formula in case.formulas]


if __name__ == "__main__":
    seeds = list(islice(filter(random_case, count()), CASES))
    with ThreadPoolExecutor(2) as pool:
        found = dict(zip(seeds, pool.map(spin_verdicts, map(random_case, seeds)), strict=True))
    VERDICTS.write_text("{\n" + ",\n".join(f'"{s}": {json.dumps(v)}' for s, v in found.items()) + "\n}\n")
