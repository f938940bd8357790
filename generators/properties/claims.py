"""One property at a time: looking for a run that breaks it, or for a `cover`, one that meets it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from estelle.analysis.formulas import Composite, Formula, formula_of, is_made_of, parts_of
from estelle.model.code import Expression
from estelle.model.properties import Connective, Property
from estelle.runtime.inspection import TRUE, UNDEFINED
from estelle.space.exploration import Exploration
from estelle.space.space import NodeId, Space
from estelle.space.valuation import NodePredicate
from estelle.space.walks import Walk
from fcce_generators.properties.automaton import Automaton, normal
from fcce_generators.properties.fair_cycles import FairCycles
from fcce_generators.properties.product import Product
from fcce_generators.properties.runs import Propositions, Runs

_OF_ONE_MOMENT = ("not", "and", "or", "implies")


class Example(NamedTuple):
    """A run. With neither a cycle nor a stop, what comes after the walk does not matter."""

    walk: Walk
    cycle: int | None = None
    """How many steps come before those that repeat for ever."""
    stops: bool = False


class Claim(ABC):
    def __init__(self, stated: Property, space: Space) -> None:
        self.property, self._space = stated, space
        self.example: Example | None = None
        self.doubt = ""
        """Why it is not decided, though no example was found."""
        self.doubtful: Example | None = None
        """The way to where that doubt arises."""
        nodes = (node for part in stated.parts for node in part.walk())
        self.asks_what_is_possible = any(
            isinstance(n, Connective) and n.operator == "possibly" for n in nodes
        )

    @abstractmethod
    def idle_premises(self) -> list[Expression]:
        """Those of its implications that never occurred in what it has looked at."""


class Reachability(Claim):
    """An invariant, or a `cover` of one predicate. Each node is looked at as the search finds it."""

    def __init__(self, stated: Property, space: Space, sought: Formula) -> None:
        super().__init__(stated, space)
        self._sought, self._seen = NodePredicate(space, sought), 0
        self._premises = {
            written: NodePredicate(space, premise) for written, premise in _premises(stated).items()
        }

    def look(self, exploration: Exploration) -> None:
        first, self._seen = self._seen, exploration.node_count
        answers = self._sought.at(first, self._seen)
        if (answers == TRUE).any():
            self.example = Example(exploration.walk_to(first + int((answers == TRUE).argmax())))
        elif not self.doubt and answers.any():
            node = first + int((answers == UNDEFINED).argmax())
            self.doubt, self.doubtful = _why_undefined(self._sought, node), Example(exploration.walk_to(node))
        self._premises = {
            written: premise
            for written, premise in self._premises.items()
            if not (premise.at(first, self._seen) == TRUE).any()
        }

    def idle_premises(self) -> list[Expression]:
        return list(self._premises)


class Temporal(Claim):
    """Any other property. It is looked for in the product of the graph and an automaton."""

    def __init__(self, stated: Property, space: Space, sought: list[Formula]) -> None:
        """A run that satisfies any one of the `sought` formulas is an example."""
        super().__init__(stated, space)
        self._sought = sought
        self._runs: Runs

    def look(self, runs: Runs) -> None:
        """Raises Stopped if the formula is too large."""
        self._runs, self.doubt, self.doubtful = runs, "", None
        for formula in self._sought:
            automaton = Automaton(
                normal(formula, (propositions := Propositions()).number), self._space.watch.poll
            )
            if found := self._accepted(automaton, propositions, is_lenient=False):
                self.example = min(found, self.example or found, key=_length)
            elif not (self.example or self.doubt) and (gaps := runs.gaps_in(propositions)):
                self.doubtful = self._accepted(automaton, propositions, is_lenient=True)
                self.doubt = self._doubt(gaps, self.doubtful.walk) if self.doubtful else ""

    def _accepted(
        self, automaton: Automaton, propositions: Propositions, *, is_lenient: bool
    ) -> Example | None:
        runs = self._runs
        product = Product(runs, automaton, runs.letters(propositions, is_lenient=is_lenient))
        if (pair := product.finished()) is not None:
            return Example(runs.graph.walk_along(*product.way_to(pair)))
        if self.property.kind == "cover" or (self.example and self.example.cycle is None):
            return None
        if (pair := product.stopping()) is not None:
            return Example(runs.graph.walk_along(*product.way_to(pair)), stops=True)
        if not self.example and (
            found := FairCycles(runs, automaton, product.cycling(), product.nodes).nearest()
        ):
            start, stem = product.way_to(found[0])
            return Example(runs.graph.walk_along(start, [*stem, *found[1]]), len(stem))
        return None

    def _doubt(self, gaps: list[Formula], walk: Walk) -> str:
        for node in (*walk.targets.tolist()[::-1], walk.start):
            for formula in (each for each in gaps if self._runs.answers(each)[node] == UNDEFINED):
                if is_made_of(formula, events=False):
                    return _why_undefined(NodePredicate(self._space, formula), node)
                return (
                    f"what it asks cannot be reached from c{self._space.number(node)} in the explored graph"
                )
        return "a predicate has no value"

    def idle_premises(self) -> list[Expression]:
        premises = _premises(self.property).items()
        return [
            written
            for written, premise in premises
            if not any(each.any() for case in premise.operands for each in self._runs.moments(case))
        ]


def claim_of(stated: Property, space: Space) -> Claim:
    if (sought := sought_predicate(stated)) is not None:
        return Reachability(stated, space, sought)
    formulas = list(map(formula_of, stated.parts))
    if stated.kind == "require":
        return Temporal(stated, space, [Composite("not", (each,)) for each in _conjuncts(formulas[0])])

    def preceded(rest: Formula, stage: Formula) -> Formula:
        return Composite("and", (stage, Composite("next", (Composite("eventually", (rest,)),))))

    return Temporal(stated, space, [Composite("eventually", (reduce(preceded, reversed(formulas)),))])


def sought_predicate(stated: Property) -> Formula | None:
    """If one configuration can decide the property, the predicate that it would satisfy."""
    formula = formula_of(stated.parts[0])
    if stated.kind == "cover":
        return formula if len(stated.parts) == 1 and is_made_of(formula, events=False) else None
    parts = list(_conjuncts(formula))
    invariants = [
        each.operands[0] for each in parts if isinstance(each, Composite) and each.operator == "always"
    ]
    if len(invariants) == len(parts) and all(is_made_of(each, events=False) for each in invariants):
        return Composite("not", (Composite("and", tuple(invariants)),))
    return None


def _conjuncts(formula: Formula, *, negated: bool = False) -> Iterator[Formula]:
    """Parts that can be checked one by one, such as the cases of a `forall`. Each has a small automaton."""
    if isinstance(formula, Composite) and not is_made_of(formula, events=False):
        if formula.operator == "not":
            yield from _conjuncts(formula.operands[0], negated=not negated)
            return
        if formula.operator == ("or" if negated else "and"):
            yield from (part for each in formula.operands for part in _conjuncts(each, negated=negated))
            return
        if formula.operator == ("eventually" if negated else "always"):
            yield from (
                Composite("always", (part,)) for part in _conjuncts(formula.operands[0], negated=negated)
            )
            return
    yield Composite("not", (formula,)) if negated else formula


def _premises(stated: Property) -> dict[Expression, Composite]:
    """For each premise of one moment, as it is written: that it occurs for some values of the quantifiers."""
    cases: dict[Expression, dict[Formula, None]] = {}
    for part in parts_of(formula_of(stated.parts[0])) if stated.kind == "require" else ():
        if isinstance(part, Composite) and part.origin:
            cases.setdefault(part.origin, {})[part.operands[0]] = None
    return {
        written: Composite("or", tuple(some))
        for written, some in cases.items()
        if all(p.operator in _OF_ONE_MOMENT for p in parts_of(next(iter(some))) if isinstance(p, Composite))
    }


def _why_undefined(predicate: NodePredicate, node: NodeId) -> str:
    failure = predicate.failure_at(node)
    return f"it cannot be evaluated: {failure.message}" if failure else "it cannot be evaluated"


def _length(example: Example) -> tuple[bool, int]:
    return example.cycle is not None, len(example.walk.steps)
