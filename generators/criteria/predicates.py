"""Tai's criteria on the operands of each predicate."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial

import numpy as np

from estelle.model import code
from estelle.model.code import Expression
from estelle.model.machines import Body
from estelle.runtime.facts import Judged, Observed, Went
from estelle.runtime.predicates import operands
from estelle.space.exploration import Graph
from fcce_generators.covering.requirements import Criterion, Requirement
from fcce_generators.criteria.control import Branches
from fcce_generators.criteria.substitution import feasible_constraints, fits, truth
from fcce_generators.criteria.textual import Sight
from fcce_generators.options import Options

Place = tuple[int, int]
"""Where a predicate starts and ends in the text."""
_WORDS = {"t": "t", "f": "f", "<": "lt", "=": "eq", ">": "gt"}


def _spell(operand: Expression, symbol: str) -> str:
    if symbol in "tf":
        return f"{operand.span.phrase} is {'true' if symbol == 't' else 'false'}"
    assert isinstance(operand, code.Binary)
    return f"{operand.left.span.phrase} {symbol} {operand.right.span.phrase}"


def _key(fact: Judged, per_instance: bool) -> tuple[Place, str]:
    return fact.predicate.span[1:], (fact.instance if per_instance else fact.instance.body).name


def _judgements(graph: Graph, per_instance: bool) -> dict[tuple[Place, str], set[str]]:
    """For each predicate and owner, all that its operands are seen to be anywhere in the graph."""
    guards, space = graph.guards, graph.space
    numbers = np.unique(np.concatenate([graph.edge_steps, guards.at_nodes.steps, guards.at_moves.steps]))
    facts = [fact for number in numbers.tolist() for firing in space.steps[number] for fact in firing.facts]
    seen = defaultdict(set)
    for fact in (*facts, *(fact for start, _ in space.starts for fact in start.journal.facts)):
        if isinstance(fact, Judged):
            seen[_key(fact, per_instance)].add(fact.operands)
    return seen


class Predicates(Branches):
    """The tests that `for` and `forone` make without a predicate are asked for as branches."""

    watches_guards = True

    def __init__(self, name: str, graph: Graph, options: Options) -> None:
        self._name = name
        self._constraints: dict[tuple[Place, str], list[str]] = {}
        self._seen = _judgements(graph, options.per_instance)
        super().__init__(graph, options)

    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for predicate in self.sites.predicates(body):
            name, place = self.sites[predicate], predicate.span[1:]
            seen = self._seen[place, owner]
            self._constraints[place, owner] = feasible_constraints(
                predicate, seen, relational=self._name == "bro"
            )
            for symbols in self._constraints[place, owner]:
                text = f"{owner}: {name.text} is {str(truth(predicate, symbols)).lower()}"
                if symbols not in "tf" or len(symbols) > 1:
                    text += ", where " + ", ".join(map(_spell, operands(predicate), symbols, strict=True))
                words = "-".join(map(_WORDS.__getitem__, symbols))
                identifier = f"{self._name}:{owner}.{name.id}:{words}"
                yield (place, symbols), Requirement(identifier, text, (name.line,))
        for key, requirement in super().candidates(body, owner):
            match key:
                case (code.For(), _) | (code.ForOne(), False):
                    yield key, requirement._replace(id=requirement.id.replace("branch", self._name, 1))

    def shown_by(self, fact: Hashable) -> Iterator[Sight]:
        if isinstance(fact, Went):
            yield from super().shown_by(fact)
        elif isinstance(fact, Judged):
            key, parts = _key(fact, self.options.per_instance), list(operands(fact.predicate))
            for symbols in self._constraints.get(key, ()):
                if fits(parts, symbols, fact.operands):
                    yield fact.instance, (key[0], symbols)


_SUMMARIES = {
    "bor": "the values of each predicate's operands that expose wrong Boolean operators",
    "bro": "the same, and those that expose wrong relational operators",
}
CRITERIA = [
    Criterion(name, summary, partial(Predicates, name), True, Observed.PREDICATES | Observed.BRANCHES)
    for name, summary in _SUMMARIES.items()
]
