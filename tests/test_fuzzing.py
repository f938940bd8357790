"""Samples with their parts swapped about. Those that still check must run, and alike with traced numbers."""

import random
import re
from collections import defaultdict

import pytest

import fcce
from estelle.runtime import run
from estelle.space.memo import forest
from estelle.support.diagnostics import InputError
from estelle.syntax import tree
from estelle.syntax.parser import parse
from tests.support import CASES, EXAMPLES, from_text

SAMPLES = [path.read_text() for path in [*sorted(CASES.glob("*.stl")), *EXAMPLES]]
KINDS = (tree.Expression, tree.Statement, tree.Clause, tree.Type)
WRAPPINGS = {
    tree.Expression: [
        *(f"{name}(@)" for name in ("trunc", "round", "abs", "sqr", "succ", "pred", "ord", "odd", "not ")),
        *(f"(@ {operator} #)" for operator in ("+", "-", "*", "div", "mod", "and", "or", "<", "=")),
        "(-@)",
        "(@ in [#, #])",
        "([@] <= [#..#])",
        "round(@ / #)",
        "ord(chr(@))",
        "(exist z: boolean suchthat (z = (@)))",
    ],
    tree.Statement: [
        "begin @; $ end",
        "begin $; @ end",
        "if # then @",
        "repeat @ until #",
        "case # of 0: @; 1..2: $ end",
        "all z: boolean do @",
        "forone z: 0..2 suchthat z <> ord(#) do @",
    ],
    tree.Clause: ["@ priority 1", "@ delay(#)", "any z: boolean do @", ""],
    tree.Type: ["integer", "-3..3", "real"],
}
SETTINGS = [
    {},
    {"queue_bound": 1, "max_instances": 2},
    {"timeouts": "idle"},
    {"closed": True},
    {"reductions": ("dead-values", "stubborn")},
]


def spans_by_kind(text):
    spans, pending = defaultdict(list), [parse(fcce.Source("sample", text))]
    for node in pending:
        for kind in KINDS:
            if isinstance(node, kind):
                spans[kind].append(node.span)
        for value in vars(node).values():
            pending += [
                part
                for part in (value if isinstance(value, list) else [value])
                if isinstance(part, tree.Node)
            ]
    return spans


def changed(text, spans, chance):
    kind = chance.choice(list(spans))
    span = chance.choice(spans[kind])

    def filled(hole):
        others = spans.get({"#": tree.Expression, "$": tree.Statement, "%": kind}.get(hole[0]))
        return chance.choice(others).text if others else span.text

    pattern = chance.choice(["%", chance.choice(WRAPPINGS[kind])])
    return text[: span.start] + re.sub("[@#$%]", filled, pattern) + text[span.end :]


def loaded(text, **settings):
    constants = dict.fromkeys(re.findall(r"(\w+) = any integer", text), 2)
    limits = fcce.Limits(configurations=300, branching=200)
    return from_text(text, constants=constants, limits=limits, **settings)


def mutant(chance, attempts=12):
    text = chance.choice(SAMPLES)
    spans = spans_by_kind(text)
    for _ in range(attempts):
        candidate = changed(text, spans, chance)
        try:
            loaded(candidate)
        except InputError:
            continue
        text, spans = candidate, spans_by_kind(candidate)
    return text


def explored(text, settings):
    try:
        return fcce.explore(loaded(text, **settings)).to_json() | {"stopped": None}
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("seed", range(40))
def test_a_mutant_runs_alike_with_and_without_tracing(seed, monkeypatch):
    monkeypatch.setattr(run, "MAX_STATEMENTS", 2000)
    chance = random.Random(seed)
    text, settings = mutant(chance), chance.choice(SETTINGS)
    results = []
    for traces in (False, True):
        monkeypatch.setattr(forest, "_rarely_hits", lambda *_, answer=traces: answer)
        results.append(explored(text, settings))
    assert results[0] == results[1], text
