"""Tai's Boolean operator (bor) and Boolean and relational operator (bro) constraints of a predicate.

The rules leave open which members are paired. To avoid pairs that plainly contradict each other, each
constraint tracks which values its compared expressions can still have, sampled next to the constants.
"""

from collections import defaultdict
from typing import NamedTuple

from estelle.model import code
from estelle.model.code import Expression
from estelle.model.types import Ordinal
from estelle.runtime.predicates import TRUE_FOR, as_comparison, operands, symbol

_MIRRORED = str.maketrans("<>", "><")
_NEAR = 1e-9


class Constraint(NamedTuple):
    symbols: str
    """One for each operand: `t`, `f`, `<`, `=` or `>`."""
    values: dict[str, frozenset[float]]
    """The values that each subject may still have."""

    @property
    def is_possible(self) -> bool:
        return all(self.values.values())

    def then(self, other: Constraint) -> Constraint:
        shared = {subject: ours & other.values.get(subject, ours) for subject, ours in self.values.items()}
        return Constraint(self.symbols + other.symbols, other.values | shared)


class Constraints(NamedTuple):
    true: list[Constraint]
    false: list[Constraint]


class _NormalForm(NamedTuple):
    """An operand as a subject and a number. Two variables make one subject: their difference."""

    subject: str
    number: float = 0
    is_mirrored: bool = False
    bounds: Ordinal | None = None


def _text(node: Expression) -> str:
    return "".join(node.span.text.lower().split()).strip("()")


def _number(node: Expression) -> float | None:
    if isinstance(node, code.Unary) and node.operator == "-":
        number = _number(node.operand)
        return None if number is None else -number
    return node.value if isinstance(node, code.Constant) and not isinstance(node.value, tuple) else None


def _normal_form(node: code.Binary) -> _NormalForm:
    for subject, other, is_mirrored in ((node.left, node.right, False), (node.right, node.left, True)):
        if (number := _number(other)) is not None:
            bounds = subject.type if isinstance(subject.type, Ordinal) else None
            return _NormalForm(_text(subject), number, is_mirrored, bounds)
    sides = _text(node.left), _text(node.right)
    return _NormalForm(" ".join(sorted(sides)), 0, sides[0] > sides[1])


class _Builder:
    def __init__(self, predicate: Expression, relational: bool) -> None:
        self._relational = relational
        self._values: dict[str, set[float]] = defaultdict(set)
        for form in map(_normal_form, filter(None, map(as_comparison, operands(predicate)))):
            if bounds := form.bounds:
                near = {int(form.number) + distance for distance in (-1, 0, 1)} | {bounds.low, bounds.high}
                self._values[form.subject] |= {value for value in near if value in bounds.values}
            else:
                gap = _NEAR * max(1, abs(form.number))
                self._values[form.subject] |= {form.number - gap, form.number, form.number + gap}

    def of(self, node: Expression) -> Constraints:
        match node:
            case code.Unary(operator="not"):
                return Constraints(*reversed(self.of(node.operand)))
            case code.Binary(operator="and"):
                return _conjunction(self.of(node.left), self.of(node.right))
            case code.Binary(operator="or"):
                negated = (Constraints(*reversed(self.of(side))) for side in (node.left, node.right))
                return Constraints(*reversed(_conjunction(*negated)))
        if comparison := as_comparison(node):
            return self._comparison(comparison)
        return Constraints(*([Constraint(s, {f"?{_text(node)}": frozenset([s == "t"])})] for s in "tf"))

    def _comparison(self, node: code.Binary) -> Constraints:
        form, true = _normal_form(node), TRUE_FOR[node.operator]

        def constraint(shown: str, relations: str) -> Constraint:
            relations = relations.translate(_MIRRORED) if form.is_mirrored else relations
            values = self._values[form.subject]
            left = frozenset(value for value in values if symbol((value, form.number)) in relations)
            return Constraint(shown, {form.subject: left})

        false = "".join(relation for relation in "<=>" if relation not in true)
        if self._relational:
            return Constraints(*([constraint(each, each) for each in side] for side in (true, false)))
        return Constraints([constraint("t", true)], [constraint("f", false)])


def _conjunction(left: Constraints, right: Constraints) -> Constraints:
    def false_beside(pair: tuple[Constraint, Constraint]) -> list[Constraint]:
        return [*(each.then(pair[1]) for each in left.false), *map(pair[0].then, right.false)]

    pairs = _onto(left.true, right.true)
    false = max(map(false_beside, pairs), key=lambda each: sum(one.is_possible for one in each))
    return Constraints([first.then(second) for first, second in pairs], false)


def _onto(firsts: list[Constraint], seconds: list[Constraint]) -> list[tuple[Constraint, Constraint]]:
    """A smallest set of pairs that uses every member of both, with few contradictions."""
    if len(firsts) < len(seconds):
        return [(first, second) for second, first in _onto(seconds, firsts)]
    fitting = [[n for n, second in enumerate(seconds) if first.then(second).is_possible] for first in firsts]
    holders: dict[int, int] = {}

    def place(first: int, tried: set[int]) -> bool:
        """Find an augmenting path of the matching."""
        for second in fitting[first]:
            if second not in tried:
                tried.add(second)
                if second not in holders or place(holders[second], tried):
                    holders[second] = first
                    return True
        return False

    spare = [first for first in range(len(firsts)) if not place(first, set())]
    spare.sort(key=lambda first: bool(fitting[first]))
    partners = {first: second for second, first in holders.items()}
    partners |= zip(spare, (n for n in range(len(seconds)) if n not in holders), strict=False)
    return [(first, seconds[partners.get(n, (fitting[n] or [0])[0])]) for n, first in enumerate(firsts)]


def constraints(predicate: Expression, *, relational: bool) -> dict[str, bool]:
    """The symbols of each constraint, with the truth that they give the predicate."""
    true, false = _Builder(predicate, relational).of(predicate)
    return {each.symbols: truth for side, truth in ((true, True), (false, False)) for each in side}
