"""Random formulas for random specifications, and what they mean, from the text of each configuration."""

from functools import cache
from random import Random
from typing import NamedTuple

import fcce
from tests.random_specs import random_spec
from tests.support import from_text

STYLES = ("flat", "nested", "racing", "dynamic", "crossing")
FORMULAS = 5
_LARGEST = 150


class Edge(NamedTuple):
    fired: frozenset
    """The names of its transitions."""
    due: frozenset
    """The instances that had to fire."""
    movers: frozenset
    target: int
    """Negative if it is cut or fails."""


class Case(NamedTuple):
    specification: fcce.Specification
    contents: list
    edges: list
    initial_count: int
    fair: list
    formulas: list

    @property
    def lines(self):
        lines = [f"require p{n}: {spelled(formula)}" for n, formula in enumerate(self.formulas)]
        return fcce.Source("random.properties", "\n".join([*lines, *(f"fair {name}" for name in self.fair)]))

    def due(self, node):
        return {name for edge in self.edges[node] for name in edge.due}

    def offered(self, node):
        return {name for edge in self.edges[node] for name in edge.fired if name in self.fair}

    def is_true(self, atom, node, fired=()):
        return atom[1] in fired if atom[0] == "fires" else self.contents[node].get(atom[1]) == atom[2]


def edge_of(step, target=0):
    own = [firing for firing in step if not firing.environment]
    due = (f for f in own if not f.input and (f.delay is None or f.delay.most is not None))
    names = (frozenset(f.instance.name for f in some) for some in (due, own))
    return Edge(frozenset(firing.name for firing in own), *names, target)


@cache
def random_case(seed):
    """Or None, if its graph is too large or too dull."""
    random, made = Random(seed), random_spec(seed, STYLES[seed % len(STYLES)])
    specification = from_text(made.text, **vars(made.settings) | {"timeouts": "any", "inputs": "any"})
    space, edges = specification.space(), []
    while len(edges) < len(space.nodes) <= _LARGEST:
        _, targets, steps = space.successors([len(edges)])
        edges.append(
            [edge_of(space.steps[s], t) for s, t in zip(steps.tolist(), targets.tolist(), strict=True)]
        )
    if not 4 <= len(space.nodes) <= _LARGEST or space.program.assumptions():
        return None
    contents = [space.configuration(node).describe() for node in range(len(edges))]
    values = {name: {each.get(name, "?") for each in contents} for name in contents[0]}
    atoms = [
        ("is", name, value)
        for name, seen in values.items()
        if len(seen) > 1 and all(each.isdigit() or (each[0] == "s" and each[1:].isdigit()) for each in seen)
        for value in sorted(seen)
    ]
    names = sorted({name for some in edges for edge in some for name in edge.fired})
    atoms = random.sample(atoms, min(3, len(atoms))) + [("fires", random.choice(names)) for _ in range(2)]
    fair = random.sample(names, min(len(names), random.choice([0, 1, 2, 3])))
    formulas = [_formula(random, atoms, 3) for _ in range(FORMULAS - 2)]
    first, second = (_formula(random, atoms, 0) for _ in range(2))
    formulas += [("always", ("implies", first, ("eventually", second))), ("always", ("eventually", first))]
    return Case(specification, contents, edges, space.initial_count, fair, formulas)


def _formula(random, atoms, depth):
    if not depth or random.random() < 0.15:
        return random.choice(atoms) if random.random() < 0.7 else ("not", random.choice(atoms))
    unary = ["always", "always", "eventually", "eventually", "next", "not"]
    word = random.choice([*unary, "and", "or", "or", "implies", "until", "unless"])
    return word, *(_formula(random, atoms, depth - 1) for _ in range(1 if word in unary else 2))


def spelled(formula):
    word, *operands = formula
    if word in ("is", "fires"):
        return f"(fires {operands[0]})" if word == "fires" else f"({operands[0]} = {operands[1]})"
    parts = list(map(spelled, operands))
    return f"({word} {parts[0]})" if len(parts) == 1 else f"({parts[0]} {word} {parts[1]})"


def truth(case, formula, moments, loop):
    """At each of the moments (a node and what fired), if the last is followed by the one numbered `loop`."""
    word, *operands = formula
    if word in ("is", "fires"):
        return [case.is_true(formula, *moment) for moment in moments]
    parts, after = [truth(case, each, moments, loop) for each in operands], [*range(1, len(moments)), loop]
    first, last = parts[0], parts[-1]
    if word == "next":
        return [first[each] for each in after]
    now = {"not": lambda a, _: not a, "and": min, "or": max, "implies": lambda a, b: b or not a}
    if word in now:
        return list(map(now[word], first, last, strict=True))
    first = [True] * len(first) if word == "eventually" else first
    last = [False] * len(last) if word == "always" else last
    values = [word in ("always", "unless")] * len(moments)
    for _ in moments:
        values = [b or (a and values[later]) for a, b, later in zip(first, last, after, strict=True)]
    return values
