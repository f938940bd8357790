"""Tai's criteria on the operands of each predicate."""

from collections.abc import Hashable, Iterator
from functools import partial

from estelle.model import code
from estelle.model.code import Expression
from estelle.model.machines import Body
from estelle.runtime.facts import UNSEEN, Judged, Observed, Went
from estelle.runtime.predicates import is_true, operands
from estelle.space.exploration import Graph
from generators.covering.requirements import Criterion, Requirement
from generators.criteria.constraints import constraints
from generators.criteria.control import Branches
from generators.criteria.textual import Sight
from generators.options import Options

_WORDS = {"t": "t", "f": "f", "<": "lt", "=": "eq", ">": "gt"}


def _spell(operand: Expression, symbol: str) -> str:
    if symbol in "tf":
        return f"{operand.span.phrase} is {'true' if symbol == 't' else 'false'}"
    assert isinstance(operand, code.Binary)
    return f"{operand.left.span.phrase} {symbol} {operand.right.span.phrase}"


def _fits(operand: Expression, wanted: str, seen: str) -> bool:
    """An operand that could not be looked at has no say in the outcome, so it fits any symbol."""
    return seen in (wanted, UNSEEN) or wanted == "ft"[is_true(operand, seen)]


class Predicates(Branches):
    """The tests that `for` and `forone` make without a predicate are asked for as branches."""

    watches_guards = True

    def __init__(self, name: str, graph: Graph, options: Options) -> None:
        self._name = name
        self._constraints: dict[int, dict[str, bool]] = {}
        super().__init__(graph, options)

    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for predicate in self.sites.predicates(body):
            name, start = self.sites[predicate], predicate.span.start
            self._constraints[start] = constraints(predicate, relational=self._name == "bro")
            for symbols, truth in self._constraints[start].items():
                text = f"{owner}: {name.text} is {str(truth).lower()}"
                if symbols not in "tf" or len(symbols) > 1:
                    text += ", where " + ", ".join(map(_spell, operands(predicate), symbols))
                words = "-".join(map(_WORDS.__getitem__, symbols))
                identifier = f"{self._name}:{owner}.{name.id}:{words}"
                yield (start, symbols), Requirement(identifier, text, (name.line,))
        for key, requirement in super().candidates(body, owner):
            match key:
                case (code.For(), _) | (code.ForOne(), False):
                    yield key, requirement._replace(id=requirement.id.replace("branch", self._name, 1))

    def shown_by(self, fact: Hashable) -> Iterator[Sight]:
        if isinstance(fact, Went):
            yield from super().shown_by(fact)
        elif isinstance(fact, Judged):
            start, parts = fact.predicate.span.start, list(operands(fact.predicate))
            for symbols in self._constraints.get(start, ()):
                if all(map(_fits, parts, symbols, fact.operands)):
                    yield fact.instance, (start, symbols)


_SUMMARIES = {
    "bor": "the values of each predicate's operands that expose wrong Boolean operators",
    "bro": "the same, and those that expose wrong relational operators",
}
CRITERIA = [
    Criterion(name, summary, partial(Predicates, name), True, Observed.PREDICATES | Observed.BRANCHES)
    for name, summary in _SUMMARIES.items()
]
